"""Tracks the game's writes, and decides which file each of its paths means.

A live frame uses the real files, and each is copied to the ledger before its first change. A replay uses an overlay,
which starts as the files were at that frame. `disk_sync` leads from the overlay back to the real files.
"""

from __future__ import annotations

import contextlib
import os
import stat
import threading
import weakref
from collections.abc import Callable, Iterator
from typing import Any, Literal

from .context import Context
from .descriptors import OpenFile
from .file_states import (
    ABSENT,
    FileState,
    Fingerprint,
    Stamp,
    describe,
    is_link,
    read_range,
    remove_tree,
    stamp,
    tail_before,
)
from .ledger import ExternalChange, Ledger, Write
from .memory_maps import noted_files
from .overlay import FileUnavailable, Overlay
from .snapshots import MAX_SNAPSHOT_BYTES, Snapshot, SnapshotContents
from .spellings import remember, usual
from .system import descriptors, paths

# What a call does to a path. "look" reads only its metadata. "replace" discards its old contents, and "change" needs
# them. "move" is a change to a folder and to everything in it.
Access = Literal["look", "read", "append", "replace", "change", "move"]

_STALE_STAMP = Stamp(-1, -1, -1)  # It matches no file, so the next `note_writes` takes a fresh one.


class GameFiles:
    """The state of the files that the game has written, as of the current frame."""

    def __init__(self, context: Context, ledger: Ledger) -> None:
        self.context = context
        self.ledger = ledger
        self.overlay: Overlay | None = None  # in a replay
        self.writes: dict[str, Write] = {}  # the last write to each path, in the frames up to this one
        self.names: set[str] = set()  # the folded last part of each of those paths, for a quick test
        self.applied_changes: set[str] = set()  # the keys of the external changes that the game has seen
        self.opened: weakref.WeakKeyDictionary[Any, str] = weakref.WeakKeyDictionary()  # files open for writing
        self.in_use: set[str] = set()  # changed in this frame, or still open for writing
        # It is called with each path that the game opens for reading, and the contents if they are not the disk's.
        self.on_read: Callable[[Any, bytes | None], None] = lambda file, data: None
        # It gives the open databases, where the system does not list the files of C libraries.
        self.open_databases: Callable[[], set[str]] = set
        self.rewinds = 0
        self.lock = threading.RLock()
        self._contents = SnapshotContents({})
        self._append_offsets: dict[str, set[int]] = {}  # of the logs that the game holds open, at the last look

    def locate(self, path: str) -> str:
        """Return where the resolved PATH is to be found: in the overlay, or at PATH itself."""
        return path if self.overlay is None else self.overlay.locate(path)

    def real_path(self, place: str) -> str:
        """Return the path by which the game knows PLACE, which may be a copy in the overlay."""
        return place if self.overlay is None else self.overlay.real_path(place)

    def key_of(self, place: str) -> str:
        """Return the key in our tables for PLACE, which is a resolved path that the system has given."""
        return usual(self.real_path(place))

    def is_in_overlay(self, place: str) -> bool:
        return self.real_path(place) != place

    def resolve(self, path: str, follow: bool) -> str:
        """Return the absolute PATH with its links resolved. A link at its end is resolved only if FOLLOW."""
        if paths.is_device(path):
            return path
        if self.overlay is not None:
            return self.overlay.resolve(self.overlay.real_path(path), follow)
        if follow:
            return usual(paths.resolve_links(path))
        folder, name = os.path.split(path)
        return usual(paths.without_alias(os.path.join(paths.resolve_links(folder), name)))

    def prepare(self, path: str, access: Access) -> str:
        """Prepare for ACCESS to the resolved PATH, and return the path on which to make the call.

        Raise `FileUnavailable` if a replay cannot be shown the file as it was.
        """
        self.sync_external_changes(path)
        if access in ("look", "read"):
            place = self.locate(path)
        elif _is_special(self.locate(path)):
            self.context.require_live(f"write to {path}, which is a pipe or a device")
            return path
        elif self.overlay is not None and self._is_write_denied(path):
            return path  # The call fails, as it did live.
        else:
            place = self._prepare_change(path, access)
        if access in ("look", "append"):
            return place
        if self.overlay is None:
            if access != "replace" and self._is_original_missing(path):
                action = f"{'read' if access == 'read' else 'write'} {os.path.basename(path)}"
                reason = f"a replay cannot be shown that file as it was: {self.ledger.originals[path].detail}"
                self.context.note_unrepeatable(action, reason)
        elif (unknown := self.overlay.unknown.get(path)) is not None:
            if access == "replace":
                del self.overlay.unknown[path]
            elif access != "read" or not unknown.copy:
                raise FileUnavailable(unknown.detail)
        return place

    def working_folder(self) -> str:
        """Return the working folder as the game knows it, or "" if it has been removed."""
        try:
            return self.real_path(os.getcwd())
        except OSError:
            return ""

    def names_in(self, folder: str) -> list[str]:
        """Return the names that the game would find in the resolved FOLDER, if it is a readable folder."""
        place = paths.for_system(self.locate(folder))
        if not os.path.isdir(place) or is_link(place):
            return []
        try:
            return os.listdir(place) if self.overlay is None else self.overlay.listing(folder)
        except OSError:
            return []

    def tree(self, path: str) -> Iterator[str]:
        """Yield the suffix that each file and folder below PATH adds to it, parents first."""
        for name in self.names_in(path):
            yield os.sep + name
            yield from (os.sep + name + rest for rest in self.tree(usual(os.path.join(path, name))))

    def held(self) -> list[OpenFile]:
        """Return the files that are open, under the paths that the game knows them by."""
        return [file._replace(path=self.key_of(file.path)) for file in descriptors.open_files() if file.path]

    def held_by_handle(self) -> set[str]:
        """Return the paths of the open databases and memory maps that `held` cannot list, as on Windows."""
        if descriptors.LISTS_LIBRARIES_FILES:
            return set()
        return {*self.open_databases(), *map(self.key_of, noted_files())}

    def flush(self) -> None:
        """Write out what the game's open files have buffered."""
        self.note_writes()  # Afterwards, what another program has appended would look like the game's.
        for file in list(self.opened):
            with contextlib.suppress(OSError, ValueError):
                file.flush()

    def note_writes(self) -> None:
        """Record the changes to the files in use. Call this after the game's code has run.

        A write to a file that is already open passes through no hook, so it is found by the file's stamp.
        """
        if not self.in_use:
            return
        with self.lock:
            stamps = {path: stamp(self.locate(path)) for path in self.in_use}
            held = [file for file in self.held() if file.is_writable and file.path in self.in_use]
            by_handle = self.held_by_handle() & self.in_use
            # Writes through a memory map, which needs O_RDWR, need not change the modification time.
            maybe_mapped = {file.path for file in held if file.flags & os.O_RDWR}
            maybe_mapped |= {path for path in by_handle if stamps[path] is not None}
            offsets: dict[str, set[int]] = {}
            for file in held:
                if file.flags & os.O_APPEND:
                    offsets.setdefault(file.path, set()).add(file.offset)
            for path, now in stamps.items():
                write = self.writes[path]
                if now == write.fingerprint.stamp and path not in maybe_mapped:
                    continue
                if self._was_appended_externally(path, now, offsets.get(path)):
                    self.record_external_change(path)
                    continue
                if self.overlay is None:
                    self.ledger.record_write_time(path)
                tail = tail_before(self.locate(path), now.size) if now and write.is_append else b""
                self.writes[path] = Write(self.context.frame, Fingerprint(now, tail), write.is_append)
                self._contents.mark_changed(path, write.is_append)
            self.in_use = {file.path for file in held} | by_handle
            self._append_offsets = offsets

    def stamps_in_use(self) -> dict[str, Stamp | None]:
        """Return the stamp of each file in use, for `changed_since`."""
        return {path: stamp(path) for path in list(self.in_use)}

    def changed_since(self, stamps: dict[str, Stamp | None]) -> dict[str, bytes]:
        """Return the contents of each file that no longer matches STAMPS, unless it is very large."""
        changed = {path: now for path, before in stamps.items() if (now := stamp(path)) and now != before}
        small = {
            path: now.size for path, now in changed.items() if now.size <= MAX_SNAPSHOT_BYTES and os.path.isfile(path)
        }
        return {path: read_range(path, 0, size) for path, size in small.items()}

    def write_contents(self, contents: dict[str, bytes]) -> None:
        """In a replay, write the CONTENTS that a started program wrote live, by path."""
        for path, data in contents.items():
            with contextlib.suppress(OSError, FileUnavailable):
                place = self.prepare(usual(path), "replace")
                with open(descriptors.open_to_write(place), "wb") as file:
                    file.write(data)
                    file.truncate()

    def sync_external_changes(self, path: str) -> None:
        """Live, record what another program has done to PATH. In a replay, apply what it had done by now."""
        if self.overlay is not None:
            for key, change in self.ledger.external_changes.get(path, {}).items():
                if key not in self.applied_changes and change.frame <= self.context.frame:
                    self.replay_external_change(path, key, change)
        elif path in self.writes and path not in self.in_use and not self.context.is_worker:
            self.record_external_change(path)

    def record_external_change(self, path: str) -> None:
        """Record any change that another program has made to PATH, which the live game now sees."""
        if (key := self.detect_external_change(path, self.writes[path])) is not None:
            self._mark_applied(path, key)

    def detect_external_change(self, path: str, write: Write) -> str | None:
        """Add to the ledger how the real PATH differs from what WRITE left. Return the entry's key, if any."""
        before = write.fingerprint.stamp
        now = stamp(path)
        if now == before or os.path.isdir(path):
            return None
        self.ledger.refresh()
        if path in self.ledger.written_by_workers:  # They run again in a replay.
            return None
        change = None
        has_grown = write.is_append and before and now and before.size < now.size <= before.size + MAX_SNAPSHOT_BYTES
        if has_grown and before and now and tail_before(path, before.size) == write.fingerprint.tail:
            with contextlib.suppress(OSError):
                change = ExternalChange(self.context.frame, read_range(path, before.size, now.size), None)
        key = os.urandom(8).hex()
        change = change or ExternalChange(self.context.frame, b"", self.ledger.capture(path))
        self.ledger.add_external_change(path, key, change)
        return key

    def replay_external_change(self, path: str, key: str, change: ExternalChange) -> None:
        """Apply another program's CHANGE to the overlay."""
        assert self.overlay is not None
        if change.state is not None:
            self.overlay.replace(path, change.state)
        elif os.path.isdir(os.path.dirname(place := self.overlay.copy_up(path))):
            with open(place, "ab") as file:
                file.write(change.appended)
        self._mark_applied(path, key)

    def snapshot(self) -> Snapshot:
        """Return the state of the written files, for a checkpoint.

        Raise `OSError` if the files are too large, and `SnapshotTooSoon` if too much has changed since the last.
        """
        with self.lock:
            self.note_writes()
            self.ledger.refresh()
            contents = self._contents
            for path in self.ledger.written_by_workers:
                contents.mark_changed(path, is_append=False)
            for path in contents.changed_paths():
                self.sync_external_changes(path)
            changed = {path: self._describe(path) for path in contents.changed_paths()}
            self._require_open_files_known(changed)
            contents.update(changed, self.locate, self.ledger.originals, self.context.frame)
            return Snapshot(
                dict(contents.states), dict(self.writes), frozenset(self.applied_changes), self.working_folder()
            )

    def rewind(self, snapshot: Snapshot) -> None:
        """Begin a replay, in which the files are as SNAPSHOT says, or else as they were before the game ran."""
        self.rewinds += 1
        self.ledger.refresh()
        scratch = self.ledger.scratch
        folder = os.path.join(scratch, f"overlay-{os.urandom(8).hex()}")
        with contextlib.suppress(OSError):  # Then no copy can be made, and a replay stops at its first write.
            for name in os.listdir(scratch):
                if name.startswith("overlay-"):
                    remove_tree(os.path.join(scratch, name))
            os.mkdir(folder, 0o700)
        self.overlay = Overlay(folder, self.ledger.originals | snapshot.states)
        self.writes = dict(snapshot.writes)
        self._contents = SnapshotContents(snapshot.states)
        self.names = {paths.fold(os.path.basename(path)) for path in self.writes}
        self.applied_changes = set(snapshot.applied_changes)
        self.in_use = set()
        self._append_offsets = {}
        if working := snapshot.working_folder:
            with contextlib.suppress(OSError, FileUnavailable):
                os.chdir(working if os.path.isdir(working) else self.overlay.locate(usual(working)))

    def mark_in_use(self, path: str) -> None:
        """Go on tracking PATH, which is still open for writing from before the rewind."""
        if path in self.writes:
            self.in_use.add(path)
            self.refresh_fingerprint(path)

    def refresh_fingerprint(self, path: str) -> None:
        """Accept PATH as it is now, after a change that was not the game's."""
        if (write := self.writes.get(path)) is not None:
            place = self.locate(path)
            now = stamp(place)
            tail = tail_before(place, now.size) if now and write.is_append else b""
            self.writes[path] = write._replace(fingerprint=Fingerprint(now, tail))
        self._contents.mark_changed(path, is_append=False)

    def _prepare_change(self, path: str, access: Access) -> str:
        """Record that the game is about to change PATH, and return where it is to do so."""
        remember(path)
        if self.overlay is None:
            self.ledger.save_original(path)
            self.ledger.record_write_time(path)
            if self.context.is_worker:
                self.ledger.add_worker_write(path)
        place = path if self.overlay is None else self.overlay.copy_up(path)
        self._append_offsets.pop(path, None)
        is_append = access == "append" and (path not in self.in_use or self.writes[path].is_append)
        self.writes[path] = Write(self.context.frame, Fingerprint(_STALE_STAMP, b""), is_append)
        self.names.add(paths.fold(os.path.basename(path)))
        self.in_use.add(path)
        self._contents.mark_changed(path, is_append)
        return place

    def _is_write_denied(self, path: str) -> bool:
        """Return whether the system refuses changes to PATH. The overlay is writable, so it would hide that."""
        folder = os.path.dirname(path)
        if not os.path.isdir(folder) or self.locate(folder) != folder or not paths.refuses_changes(path):
            return False
        return os.path.lexists(path) or not os.path.lexists(self.locate(path))

    def _was_appended_externally(self, path: str, now: Stamp | None, offsets: set[int] | None) -> bool:
        """Return whether a log that the game holds open has grown, though the game's offset in it is the same."""
        before = self.writes[path].fingerprint.stamp
        if self.overlay is not None or self.context.is_worker or not (before and now and self.writes[path].is_append):
            return False
        return now.size > before.size and offsets is not None and offsets == self._append_offsets.get(path)

    def _mark_applied(self, path: str, key: str) -> None:
        self.applied_changes.add(key)
        self.refresh_fingerprint(path)

    def _is_original_missing(self, path: str) -> bool:
        return self.ledger.originals.get(path, ABSENT).kind == "unknown"

    def _describe(self, path: str) -> FileState:
        """Return PATH's state for a snapshot. A large file with no saved original is marked as unknown.

        Not even a restart could show that file, so it must not prevent a snapshot of the others.
        """
        state = describe(self.locate(path))
        if self.overlay is not None and path in self.overlay.unknown:
            return state._replace(kind="unknown", detail=self.overlay.unknown[path].detail)
        if state.size > MAX_SNAPSHOT_BYTES and self._is_original_missing(path):
            return state._replace(kind="unknown", detail=self.ledger.originals[path].detail)
        return state

    def _require_open_files_known(self, changed: dict[str, FileState]) -> None:
        """Raise `OSError` if the game is editing an open file whose contents a snapshot cannot hold."""
        for path in self.in_use:
            state = changed.get(path) or self._contents.states.get(path, ABSENT)
            if state.kind == "unknown" and not self.writes[path].is_append:
                raise OSError("the game has a file open that could not be kept")


def _is_special(path: str) -> bool:
    """Return whether PATH is a pipe, a socket or a device."""
    if paths.is_device(paths.plain(path)):
        return True
    try:
        return stat.S_IFMT(os.lstat(path).st_mode) not in (stat.S_IFREG, stat.S_IFDIR, stat.S_IFLNK)
    except (OSError, ValueError):
        return False
