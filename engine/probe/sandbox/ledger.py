"""What all the processes of one run know about its real files. It lives in the run's scratch folder."""

from __future__ import annotations

import contextlib
import hashlib
import os
from collections.abc import Callable
from time import time_ns
from typing import Any, NamedTuple

from .file_states import FileState, Fingerprint, describe, private_opener, remove, require_room
from .records import RecordFile

LARGEST_KEPT = 256 << 20
_MAX_BYTES_KEPT = 2 << 30
_MAX_NAMES_KEPT = 500_000
_SECOND_NS = 1_000_000_000


class Write(NamedTuple):
    """The game's last change to one path."""

    frame: int
    fingerprint: Fingerprint
    is_append: bool  # whether it last opened the file for appending


class OutsideChange(NamedTuple):
    """Another program's change to a file that the game writes too."""

    frame: int  # the first that could see it
    appended: bytes  # if that is all that happened; else `state` has the whole
    state: FileState | None


class Ledger:
    def __init__(self, scratch: str) -> None:
        self.scratch = scratch
        self.originals: dict[str, FileState] = {}  # each path as it was before the game first changed it
        self.outside_changes: dict[str, dict[str, OutsideChange]] = {}  # by path, then by a random id, oldest first
        self.written_by_workers: set[str] = set()
        self.last_writes: dict[str, Write] | None = None  # None until the last live process has said what it left
        self.on_original: Callable[[str, FileState], None] = lambda path, state: None
        self._file = RecordFile(os.path.join(scratch, "ledger"))
        self._bytes_kept = 0
        self._listings: dict[bytes, list[str]] = {}  # in the order that the system gave a live frame
        self._names_kept = 0
        self._written_at_ns: dict[str, int] = {}  # about when the game last wrote each path

    def refresh(self) -> None:
        """Take in what other processes have added."""
        for row in self._file.read_new():
            self._apply(*row)

    def keep_original(self, path: str) -> None:
        """Call this before a live frame changes PATH."""
        if path not in self.originals:
            self.refresh()
        if path not in self.originals:
            self.add_original(path, self.capture(path))

    def add_original(self, path: str, state: FileState) -> None:
        self._add("original", path, tuple(state))

    def add_outside_change(self, path: str, key: str, change: OutsideChange) -> None:
        self._add("outside", path, key, change.frame, change.appended, change.state and tuple(change.state))

    def add_worker_write(self, path: str) -> None:
        if path not in self.written_by_workers:
            self._add("worker", path)

    def note_write_time(self, path: str) -> None:
        """For a process that dies before `set_last_writes`. One row a second is enough."""
        if time_ns() > self._written_at_ns.get(path, 0) + _SECOND_NS:
            self._add("written", path, time_ns())

    def has_changed_since_last_write(self, path: str) -> bool:
        """Whether the file PATH was modified well after the game last wrote it."""
        return describe(path).mtime_ns > self._written_at_ns.get(path, 0) + 2 * _SECOND_NS

    def add_listing(self, folder: str, names: list[str]) -> None:
        """A folder's order is the system's secret, and cannot be worked out once one of its files is gone."""
        has_room = self._names_kept + len(names) <= _MAX_NAMES_KEPT
        if len(names) > 1 and has_room and self._listings.get(key := _listing_key(folder, names)) != names:
            self._add("listing", key, names)

    def in_live_order(self, folder: str, names: list[str]) -> list[str]:
        return list(self._listings.get(_listing_key(folder, names), names))

    def set_last_writes(self, writes: dict[str, Write] | None) -> None:
        plain = {path: (frame, tuple(mark), appends) for path, (frame, mark, appends) in (writes or {}).items()}
        self._add("left", None if writes is None else plain)

    def capture(self, path: str) -> FileState:
        """The state of PATH, with a file's contents in a private copy that is named by their SHA-256."""
        state = describe(path)
        if state.kind != "file":
            return state
        try:
            if state.size > LARGEST_KEPT:
                raise OSError(f"it is larger than {LARGEST_KEPT >> 20} MiB")
            if self._bytes_kept + state.size > _MAX_BYTES_KEPT:
                raise OSError(f"the game has overwritten more than {_MAX_BYTES_KEPT >> 30} GiB of files")
            require_room(self.scratch, state.size)
            return state._replace(copy=self._copy(path))
        except OSError as error:
            return state._replace(kind="unknown", detail=error.strerror or str(error))

    def _copy(self, path: str) -> str:
        digest = hashlib.sha256()
        unfinished = os.path.join(self.scratch, f"copying-{os.urandom(8).hex()}")
        try:
            with open(path, "rb") as source, open(unfinished, "xb", opener=private_opener) as copy:
                while block := source.read(1 << 20):
                    digest.update(block)
                    copy.write(block)
            finished = os.path.join(self.scratch, digest.hexdigest())
            os.replace(unfinished, finished)
            return finished
        finally:
            remove(unfinished)

    def _add(self, *row: Any) -> None:
        with contextlib.suppress(OSError):  # On a full disk the game must still run.
            self._file.append(*row)
        self.refresh()
        self._apply(*row)

    def _apply(self, kind: str, *fields: Any) -> None:
        if kind == "original" and fields[0] not in self.originals:
            state = self.originals[fields[0]] = FileState(*fields[1])
            self._bytes_kept += state.size if state.copy else 0
            self.on_original(fields[0], state)
        elif kind == "outside":
            path, key, frame, appended, whole = fields
            change = OutsideChange(frame, appended, whole and FileState(*whole))
            self.outside_changes.setdefault(path, {})[key] = change
        elif kind == "listing" and self._listings.get(fields[0]) != fields[1]:
            self._listings[fields[0]] = fields[1]
            self._names_kept += len(fields[1])
        elif kind == "written":
            self._written_at_ns[fields[0]] = fields[1]
        elif kind == "worker":
            self.written_by_workers.add(fields[0])
        elif kind == "left":
            self.last_writes = fields[0] and {
                path: Write(frame, Fingerprint(*mark), appends) for path, (frame, mark, appends) in fields[0].items()
            }


def _listing_key(folder: str, names: list[str]) -> bytes:
    return hashlib.sha256(os.fsencode("\0".join([folder, *sorted(names)]))).digest()
