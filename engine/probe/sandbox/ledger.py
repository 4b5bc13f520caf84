"""Records the history of a run's real files, in a log in the scratch folder that all the run's processes share."""

from __future__ import annotations

import contextlib
import hashlib
import os
from collections.abc import Callable
from time import time_ns
from typing import Any, NamedTuple

from .file_states import FileState, Fingerprint, Stamp, describe, private_opener, reading, remove, require_room
from .records import RecordFile
from .spellings import remember
from .system import paths

MAX_ORIGINAL_BYTES = 256 << 20
_MAX_TOTAL_BYTES = 2 << 30
_MAX_LISTED_NAMES = 500_000
_SECOND_NS = 1_000_000_000


class Write(NamedTuple):
    """The game's last change to one path."""

    frame: int
    fingerprint: Fingerprint
    is_append: bool  # whether it last opened the file for appending


class ExternalChange(NamedTuple):
    """Another program's change to a file that the game writes too."""

    frame: int  # the first frame that could see it
    appended: bytes  # if the program only appended; otherwise `state` has the whole file
    state: FileState | None


class Ledger:
    """One process's view of the shared log. Each `add` method appends a row, and `refresh` reads the others' rows."""

    def __init__(self, scratch: str) -> None:
        self.scratch = scratch
        self.originals: dict[str, FileState] = {}  # each path as it was before the game first changed it
        self.external_changes: dict[str, dict[str, ExternalChange]] = {}  # by path, then by a random id, oldest first
        self.written_by_workers: set[str] = set()
        self.last_writes: dict[str, Write] | None = None  # None until the last live process has reported them
        self.on_original: Callable[[str, FileState], None] = lambda path, state: None
        self._file = RecordFile(os.path.join(scratch, "ledger"))
        self._bytes_saved = 0
        self._listings: dict[bytes, list[str]] = {}  # in the order that the system gave a live frame
        self._names_listed = 0
        self._written_at_ns: dict[str, int] = {}  # about when the game last wrote each path

    def refresh(self) -> None:
        """Read the rows that other processes have added."""
        for row in self._file.read_new():
            self._apply(*row)

    def save_original(self, path: str) -> None:
        """Save a copy of PATH, unless there is one. Call this before a live frame changes it."""
        if path not in self.originals:
            self.refresh()
        if path not in self.originals:
            self.add_original(path, self.capture(path))

    def add_original(self, path: str, state: FileState) -> None:
        """Record STATE as what PATH held before the game first changed it."""
        self._add("original", path, tuple(state))

    def add_external_change(self, path: str, key: str, change: ExternalChange) -> None:
        """Record another program's CHANGE to PATH. It replaces an earlier one with the same KEY."""
        self._add("external", path, key, change.frame, change.appended, change.state and tuple(change.state))

    def add_worker_write(self, path: str) -> None:
        """Record that a worker process writes PATH."""
        if path not in self.written_by_workers:
            self._add("worker", path)

    def record_write_time(self, path: str) -> None:
        """Record that the game is writing PATH now, at most once a second.

        If the process dies before `set_last_writes`, only this time tells its writes from a later edit by the user.
        """
        if time_ns() > self._written_at_ns.get(path, 0) + _SECOND_NS:
            self._add("written", path, time_ns())

    def has_changed_since_last_write(self, path: str) -> bool:
        """Return whether the file PATH was modified well after the game last wrote it."""
        return describe(path).mtime_ns > self._written_at_ns.get(path, 0) + 2 * _SECOND_NS

    def add_listing(self, folder: str, names: list[str]) -> None:
        """Record the order in which the system listed NAMES, which cannot be worked out once a file is gone."""
        has_room = self._names_listed + len(names) <= _MAX_LISTED_NAMES
        if len(names) < 2 or not has_room:
            return
        key = _listing_key(folder, names)
        if self._listings.get(key) != names:
            self._add("listing", key, names)

    def in_live_order(self, folder: str, names: list[str]) -> list[str]:
        """Return NAMES in the order in which a live frame saw them in FOLDER, if one did."""
        return list(self._listings.get(_listing_key(folder, names), names))

    def set_last_writes(self, writes: dict[str, Write] | None) -> None:
        """Record how the live process has left its files. None means that a live process is running again."""
        rows = None if writes is None else {path: _serialize_write(write) for path, write in writes.items()}
        self._add("last_writes", rows)

    def capture(self, path: str) -> FileState:
        """Return the state of PATH, with a file's contents in a private copy that is named by their SHA-256."""
        state = describe(path)
        if state.kind != "file":
            return state
        try:
            if state.size > MAX_ORIGINAL_BYTES:
                raise OSError(f"it is larger than {MAX_ORIGINAL_BYTES >> 20} MiB")
            if self._bytes_saved + state.size > _MAX_TOTAL_BYTES:
                raise OSError(f"the game has overwritten more than {_MAX_TOTAL_BYTES >> 30} GiB of files")
            require_room(self.scratch, state.size)
            return state._replace(copy=self._copy(path))
        except OSError as error:
            return state._replace(kind="unknown", detail=error.strerror or str(error))

    def _copy(self, path: str) -> str:
        digest = hashlib.sha256()
        unfinished = os.path.join(self.scratch, f"copying-{os.urandom(8).hex()}")
        try:
            with reading(path) as source, open(unfinished, "xb", opener=private_opener) as copy:
                while block := source.read(1 << 20):
                    digest.update(block)
                    copy.write(block)
            finished = os.path.join(self.scratch, digest.hexdigest())
            if not os.path.exists(finished):  # On Windows it could not be replaced while a replay reads it.
                paths.when_free(lambda: os.replace(unfinished, finished))
            return finished
        finally:
            remove(unfinished)

    def _add(self, *row: Any) -> None:
        with contextlib.suppress(OSError):  # On a full disk the game must still run.
            self._file.append(*row)
        self.refresh()
        self._apply(*row)

    def _apply(self, *row: Any) -> None:
        """Take one row into the tables. Applying a row twice does no harm."""
        match row:
            case ("original", path, fields) if (path := remember(path)) not in self.originals:
                state = self.originals[path] = FileState(*fields)
                if state.copy:
                    self._bytes_saved += state.size
                self.on_original(path, state)
            case ("external", path, key, frame, appended, fields):
                change = ExternalChange(frame, appended, None if fields is None else FileState(*fields))
                self.external_changes.setdefault(remember(path), {})[key] = change
            case ("listing", key, names) if self._listings.get(key) != names:
                self._listings[key] = names
                self._names_listed += len(names)
            case ("written", path, written_at_ns):
                self._written_at_ns[remember(path)] = written_at_ns
            case ("worker", path):
                self.written_by_workers.add(remember(path))
            case ("last_writes", None):
                self.last_writes = None
            case ("last_writes", rows):
                self.last_writes = {remember(path): _deserialize_write(*fields) for path, fields in rows.items()}


def _serialize_write(write: Write) -> tuple[Any, ...]:
    stamp, tail = write.fingerprint
    return write.frame, None if stamp is None else tuple(stamp), tail, write.is_append


def _deserialize_write(frame: int, stamp: tuple[int, int, int] | None, tail: bytes, is_append: bool) -> Write:
    return Write(frame, Fingerprint(None if stamp is None else Stamp(*stamp), tail), is_append)


def _listing_key(folder: str, names: list[str]) -> bytes:
    return hashlib.sha256(os.fsencode("\0".join([paths.fold(folder), *sorted(names)]))).digest()
