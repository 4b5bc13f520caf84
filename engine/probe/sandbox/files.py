"""Decides which file each of the game's paths means.

A live frame uses the real files, and each is copied to the ledger before its first change. A replay uses an overlay,
which starts as the files were at that frame. `going_live` leads from the second state back to the first.
"""

from __future__ import annotations

import contextlib
import os
import shutil
import stat
import threading
import weakref
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from .context import Context
from .descriptors import OpenFile, open_files
from .file_states import ABSENT, TAIL_BYTES, FileState, Fingerprint, Stamp, describe, read_range, stamp, tail_before
from .ledger import Ledger, OutsideChange, Write
from .overlay import NotKept, Overlay

# look: at its name or size. replace: without reading what it held. move: a folder, with all that is in it.
Access = Literal["look", "read", "append", "replace", "change", "move"]

_LARGEST_SNAPSHOT = 64 << 20
_SNAPSHOT_BYTES_AT_ONCE, _SNAPSHOT_BYTES_A_FRAME = 1 << 20, 64 << 10
_HARMLESS_DEVICES = ("/dev/null", "/dev/zero", "/dev/tty", "/dev/stdout", "/dev/stderr", "/dev/fd/", "/proc/self/fd/")


class NotYet(Exception):
    """A snapshot now would copy too much, so soon after the last."""


class Snapshot(NamedTuple):
    """The files that the game has changed so far, as they are between two frames."""

    states: dict[str, FileState]
    writes: dict[str, Write]
    outside_changes_seen: frozenset[str]
    working_folder: str = ""


NO_FILES = Snapshot({}, {}, frozenset())


def is_harmless_device(path: str) -> bool:
    return path == os.devnull or path.startswith(_HARMLESS_DEVICES[-2:]) or path in _HARMLESS_DEVICES


class GameFiles:
    def __init__(self, context: Context, ledger: Ledger) -> None:
        self.context = context
        self.ledger = ledger
        self.overlay: Overlay | None = None  # in a replay
        self.writes: dict[str, Write] = {}  # by the frames that led up to this one
        self.names: set[str] = set()  # the last part of each of those paths, for a quick test
        self.outside_changes_seen: set[str] = set()
        self.opened: weakref.WeakKeyDictionary[Any, str] = weakref.WeakKeyDictionary()  # for writing, with their paths
        self.in_use: set[str] = set()  # changed in this frame, or still open for writing
        self.lock = threading.RLock()
        self._states: dict[str, FileState] = {}  # as of the last snapshot
        self._changed: dict[str, bool] = {}  # since then, and whether only by appending
        self._snapshot_frame: int | None = None
        self._append_offsets: dict[str, set[int]] = {}  # of the logs that the game holds open, at the last look

    def where(self, path: str) -> str:
        return path if self.overlay is None else self.overlay.where(path)

    def is_in_overlay(self, place: str) -> bool:
        return self.overlay is not None and self.overlay.real_path(place) != place

    def resolve(self, path: str, follow: bool) -> str:
        """The one name of the absolute PATH. A link at its end is kept unless FOLLOW."""
        if self.overlay is not None:
            return self.overlay.resolve(self.overlay.real_path(path), follow)
        if follow:
            return os.path.realpath(path)
        return os.path.join(os.path.realpath(os.path.dirname(path)), os.path.basename(path))

    def prepare(self, path: str, access: Access) -> str:
        """Get ready for ACCESS to the resolved PATH, and return the place to do it. Raise `NotKept` if none will do."""
        self.catch_up(path)
        if access in ("look", "read"):
            place = self.where(path)
        elif _is_special(self.where(path)):
            self.context.only_live(f"write to {path}, which is a pipe or a device")
            return path
        elif self.overlay is not None and self._is_off_limits(path):
            return path  # The call fails, as it did live.
        else:
            place = self._prepare_change(path, access)
        if access in ("look", "append"):
            return place
        if self.overlay is None:
            self.context.is_unrepeatable |= access != "replace" and self._is_unkept(path)
        elif (unknown := self.overlay.unknown.get(path)) is not None:
            if access == "replace":
                del self.overlay.unknown[path]
            elif access != "read" or not unknown.copy:
                raise NotKept(unknown.detail)
        return place

    def working_folder(self) -> str:
        """Under the name that the game knows it by. Empty if it has been removed."""
        try:
            return self.overlay.real_path(os.getcwd()) if self.overlay is not None else os.getcwd()
        except OSError:
            return ""

    def names_in(self, folder: str) -> list[str]:
        """What the game would find in the resolved FOLDER. Nothing if that is a file or a link, or cannot be read."""
        place = self.where(folder)
        if not os.path.isdir(place) or os.path.islink(place):
            return []
        try:
            return os.listdir(folder) if self.overlay is None else self.overlay.listing(folder)
        except OSError:
            return []

    def tree(self, path: str) -> Iterator[str]:
        """What follows PATH in the name of each thing below it, parents first."""
        for name in self.names_in(path):
            yield os.sep + name
            yield from (os.sep + name + rest for rest in self.tree(os.path.join(path, name)))

    def held(self) -> list[OpenFile]:
        """The files that are open, under the paths that the game knows them by."""
        found = open_files()
        if os.name == "nt":
            found = [_as_open_file(file, path) for file, path in list(self.opened.items()) if not file.closed]
        real_path = self.overlay.real_path if self.overlay is not None else str
        return [each._replace(path=real_path(each.path)) for each in found if each.path]

    def flush(self) -> None:
        """Write out what the game's open files have buffered."""
        self.note_writes()  # Afterwards, what another program has appended would look like the game's.
        for file in list(self.opened):
            with contextlib.suppress(OSError, ValueError):
                file.flush()

    def note_writes(self) -> None:
        """Call this after the game's code has run. A file that is open changes with no word to the hooks."""
        if not self.in_use:
            return
        with self.lock:
            stamps = {path: stamp(self.where(path)) for path in self.in_use}
            held = [each for each in self.held() if each.is_writable and each.path in self.in_use]
            # Writes through a memory map, which needs O_RDWR, need not change the modification time.
            maybe_mapped = {each.path for each in held if each.flags & os.O_RDWR}
            offsets: dict[str, set[int]] = {}
            for file in held:
                if file.flags & os.O_APPEND:
                    offsets.setdefault(file.path, set()).add(file.offset)
            for path, now in stamps.items():
                write = self.writes[path]
                if now == write.fingerprint.stamp and path not in maybe_mapped:
                    continue
                if self._has_grown_by_another(path, now, offsets.get(path)):
                    self.note_outside_change(path)
                    continue
                if self.overlay is None:
                    self.ledger.note_write_time(path)
                tail = tail_before(self.where(path), now[1]) if now and write.is_append else b""
                self.writes[path] = Write(self.context.frame, Fingerprint(now, tail), write.is_append)
                self._changed[path] = self._changed.get(path, True) and write.is_append
            self.in_use, self._append_offsets = {each.path for each in held}, offsets

    def stamps_in_use(self) -> dict[str, Stamp]:
        return {path: stamp(path) for path in list(self.in_use)}

    def changed_since(self, stamps: dict[str, Stamp]) -> dict[str, bytes]:
        """The contents of each of those files that has changed, unless it is very large."""
        changed = {path: now for path, before in stamps.items() if (now := stamp(path)) and now != before}
        small = {path: now[1] for path, now in changed.items() if now[1] <= _LARGEST_SNAPSHOT and os.path.isfile(path)}
        return {path: read_range(path, 0, size) for path, size in small.items()}

    def fill(self, contents: dict[str, bytes]) -> None:
        """In a replay, give files what another program wrote to them."""
        for path, data in contents.items():
            with contextlib.suppress(OSError, NotKept), open(self.prepare(path, "replace"), "wb") as file:
                file.write(data)

    def catch_up(self, path: str) -> None:
        """Live, record what another program has done to PATH. In a replay, repeat what it had done by now."""
        if self.overlay is not None:
            for key, change in self.ledger.outside_changes.get(path, {}).items():
                if key not in self.outside_changes_seen and change.frame <= self.context.frame:
                    self.repeat_outside_change(path, key, change)
        elif path in self.writes and path not in self.in_use and not self.context.is_worker:
            self.note_outside_change(path)

    def note_outside_change(self, path: str) -> None:
        if (key := self.find_outside_change(path, self.writes[path])) is not None:
            self._saw_outside_change(path, key)

    def find_outside_change(self, path: str, write: Write) -> str | None:
        """Add to the ledger how the real PATH differs from what WRITE left there. Return the entry's key."""
        before, now = write.fingerprint.stamp, stamp(path)
        if now == before or os.path.isdir(path):
            return None
        self.ledger.refresh()
        if path in self.ledger.written_by_workers:  # They run again in a replay.
            return None
        change = None
        has_grown = write.is_append and before and now and before[1] < now[1] <= before[1] + _LARGEST_SNAPSHOT
        if has_grown and before and now and tail_before(path, before[1]) == write.fingerprint.tail:
            with contextlib.suppress(OSError):
                change = OutsideChange(self.context.frame, read_range(path, before[1], now[1]), None)
        key = os.urandom(8).hex()
        change = change or OutsideChange(self.context.frame, b"", self.ledger.capture(path))
        self.ledger.add_outside_change(path, key, change)
        return key

    def repeat_outside_change(self, path: str, key: str, change: OutsideChange) -> None:
        assert self.overlay is not None
        if change.state is not None:
            self.overlay.replace(path, change.state)
        elif os.path.isdir(os.path.dirname(place := self.overlay.take_in(path))):
            with open(place, "ab") as file:
                file.write(change.appended)
        self._saw_outside_change(path, key)

    def snapshot(self) -> Snapshot:
        """Raise `OSError` if the files are too large, and `NotYet` if too much of them has changed of late."""
        with self.lock:
            self.note_writes()
            self.ledger.refresh()
            for path in self.ledger.written_by_workers:
                self._changed[path] = False
            for path in list(self._changed):
                self.catch_up(path)
            found = {path: self._describe(path) for path in self._changed}
            starts = {path: self._bytes_unchanged(path, state) for path, state in found.items()}
            self._require_affordable(found, starts)
            for path, state in found.items():
                if state.kind == "file":
                    kept = self._states[path].chunks if starts[path] else ()
                    state = state._replace(chunks=(*kept, read_range(self.where(path), starts[path], state.size)))
                self._states[path] = state
                if state.kind == "absent" and self.ledger.originals.get(path) == state:
                    del self._states[path]  # A game may make a temporary file in every frame.
            if self._changed:
                self._snapshot_frame = self.context.frame
            self._changed = {}
            return Snapshot(
                dict(self._states), dict(self.writes), frozenset(self.outside_changes_seen), self.working_folder()
            )

    def rewind(self, snapshot: Snapshot) -> None:
        """Begin a replay, in which the files are as SNAPSHOT says, or else as they were before the game ran."""
        self.ledger.refresh()
        scratch = self.ledger.scratch
        folder = os.path.join(scratch, f"overlay-{os.urandom(8).hex()}")
        with contextlib.suppress(OSError):  # Then no copy can be made, and a replay stops at its first write.
            for name in os.listdir(scratch):
                if name.startswith("overlay-"):
                    shutil.rmtree(os.path.join(scratch, name), ignore_errors=True)
            os.mkdir(folder, 0o700)
        self.overlay = Overlay(folder, self.ledger.originals | snapshot.states)
        self.writes, self._states = dict(snapshot.writes), dict(snapshot.states)
        self.names = set(map(os.path.basename, self.writes))
        self.outside_changes_seen = set(snapshot.outside_changes_seen)
        self.in_use, self._changed, self._snapshot_frame = set(), {}, None
        self._append_offsets = {}
        if working := snapshot.working_folder:
            with contextlib.suppress(OSError, NotKept):
                os.chdir(working if os.path.isdir(working) else self.overlay.where(working))

    def keep_in_use(self, path: str) -> None:
        """PATH is still open for writing from before the rewind."""
        if path in self.writes:
            self.in_use.add(path)
            self.adopt(path)

    def adopt(self, path: str) -> None:
        """PATH has become another file, through no doing of the game's. Take it as it is now."""
        if (write := self.writes.get(path)) is not None:
            now = stamp(place := self.where(path))
            tail = tail_before(place, now[1]) if now and write.is_append else b""
            self.writes[path] = write._replace(fingerprint=Fingerprint(now, tail))
        self._changed[path] = False

    def _prepare_change(self, path: str, access: Access) -> str:
        if self.overlay is None:
            self.ledger.keep_original(path)
            self.ledger.note_write_time(path)
            if self.context.is_worker:
                self.ledger.add_worker_write(path)
        place = path if self.overlay is None else self.overlay.take_in(path)
        self._append_offsets.pop(path, None)
        is_append = access == "append" and (path not in self.in_use or self.writes[path].is_append)
        self.writes[path] = Write(self.context.frame, Fingerprint((-1, -1, -1), b""), is_append)
        self.names.add(os.path.basename(path))
        self.in_use.add(path)
        self._changed[path] = self._changed.get(path, True) and is_append
        return place

    def _is_off_limits(self, path: str) -> bool:
        """Whether the system lets nothing change PATH. The overlay is always writable, so it would hide that error."""
        folder = os.path.dirname(path)
        if os.access(folder, os.W_OK) or not os.path.isdir(folder) or self.where(folder) != folder:
            return False
        if not os.path.lexists(path):
            return not os.path.lexists(self.where(path))
        return hasattr(os, "geteuid") and os.lstat(path).st_uid != os.geteuid() and not os.access(path, os.W_OK)

    def _has_grown_by_another(self, path: str, now: Stamp, offsets: set[int] | None) -> bool:
        """Whether a log that the game holds open has grown, though the game's own place in it has not moved."""
        before = self.writes[path].fingerprint.stamp
        if self.overlay is not None or self.context.is_worker or not (before and now and self.writes[path].is_append):
            return False
        return now[1] > before[1] and offsets is not None and offsets == self._append_offsets.get(path)

    def _saw_outside_change(self, path: str, key: str) -> None:
        self.outside_changes_seen.add(key)
        self.adopt(path)

    def _is_unkept(self, path: str) -> bool:
        return self.ledger.originals.get(path, ABSENT).kind == "unknown"

    def _describe(self, path: str) -> FileState:
        """For a snapshot. A large file that not even a restart could show is left out, so the rest can be had."""
        state = describe(self.where(path))
        if self.overlay is not None and path in self.overlay.unknown:
            return state._replace(kind="unknown", detail=self.overlay.unknown[path].detail)
        if state.size > _LARGEST_SNAPSHOT and self._is_unkept(path):
            return state._replace(kind="unknown", detail=self.ledger.originals[path].detail)
        return state

    def _bytes_unchanged(self, path: str, now: FileState) -> int:
        """How much of PATH the last snapshot has already. A log that only grows is never copied twice."""
        before = self._states.get(path)
        if not self._changed[path] or before is None or not before.kind == now.kind == "file" or before.size > now.size:
            return 0
        # A file that is open for appending can still be emptied.
        end = b"".join(chunk[-TAIL_BYTES:] for chunk in before.chunks[-TAIL_BYTES:])[-TAIL_BYTES:]
        return before.size if tail_before(self.where(path), before.size).endswith(end) else 0

    def _require_affordable(self, found: dict[str, FileState], starts: dict[str, int]) -> None:
        in_use = {path: found.get(path) or self._states.get(path, ABSENT) for path in self.in_use}
        if any(state.kind == "unknown" and not self.writes[path].is_append for path, state in in_use.items()):
            raise OSError("the game has a file open that could not be kept")
        found = {path: state for path, state in found.items() if state.kind == "file"}
        kept = (each for each in (self._states | found).values() if each.kind == "file")
        if found and sum(each.size for each in kept) > _LARGEST_SNAPSHOT:
            raise OSError(f"the game has written over {_LARGEST_SNAPSHOT >> 20} MiB of files")
        if self._snapshot_frame is not None:
            allowed = _SNAPSHOT_BYTES_AT_ONCE + _SNAPSHOT_BYTES_A_FRAME * (self.context.frame - self._snapshot_frame)
            if sum(state.size - starts[path] for path, state in found.items() if path in self._states) > allowed:
                raise NotYet


def _is_special(path: str) -> bool:
    try:
        return stat.S_IFMT(os.lstat(path).st_mode) not in (stat.S_IFREG, stat.S_IFDIR, stat.S_IFLNK)
    except (OSError, ValueError):
        return False


def _as_open_file(file: Any, path: str) -> OpenFile:
    flags = (os.O_RDWR if file.readable() else os.O_WRONLY) | (os.O_APPEND if "a" in file.mode else 0)
    return OpenFile(file.fileno(), path, flags, os.lseek(file.fileno(), 0, os.SEEK_CUR))
