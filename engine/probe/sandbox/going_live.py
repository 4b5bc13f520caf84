"""Takes a game from a replay's overlay back to the real files.

If the replay has only repeated the frames that wrote those files, they are left as they are. In a new future they are
made to agree with the overlay, and whatever that overwrites or removes is first copied to a recovery folder.
"""

from __future__ import annotations

import contextlib
import filecmp
import os
import shutil
import stat
import time
from collections.abc import Iterator

from .descriptors import OpenFile, point_at, remap
from .file_states import Fingerprint, describe, recreate, remove, require_room
from .files import GameFiles
from .ledger import Write
from .overlay import NotKept, Overlay

_MAX_NAMED = 3


def leave_overlay(files: GameFiles, shared_until: int | None, recovery_root: str) -> None:
    """SHARED_UNTIL is the last frame that this future shares with the one that wrote the disk; None if it is that."""
    overlay = files.overlay
    assert overlay is not None
    files.flush()
    files.note_writes()
    files.ledger.refresh()
    held = [each for each in files.held() if each.path in overlay.paths]
    at_end = {each for each in held if each.is_writable and each.offset == os.fstat(each.descriptor).st_size}
    disk = _Disk(files, overlay, recovery_root)
    disk.update(shared_until, {each.path for each in held if each.flags & os.O_RDWR})
    working_folder = files.working_folder()
    files.overlay = None
    for file in held:
        disk.reopen(file, file in at_end and not file.flags & os.O_RDWR)
    with disk.reporting("a file that is mapped into memory"):
        remap(lambda path: real if (real := overlay.real_path(path)) != path and os.path.isfile(real) else None)
    with contextlib.suppress(OSError):
        os.chdir(working_folder or os.curdir)
    disk.finish()


class _Disk:
    def __init__(self, files: GameFiles, overlay: Overlay, recovery_root: str) -> None:
        self._files = files
        self._ledger = files.ledger
        self._overlay = overlay
        self._recovery = os.path.join(recovery_root, f"{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(3).hex()}")
        self._recovered: list[str] = []
        self._failures: list[str] = []

    def update(self, shared_until: int | None, being_edited: set[str]) -> None:
        """BEING_EDITED are open for reading and writing, so the game counts on their contents."""
        paths = self._overlay.paths
        left = self._ledger.last_writes or {}
        for path in paths & left.keys():
            self._files.find_outside_change(path, left[path])
        # A name that only the replay made up, as from `uuid`, is one that the game is going to use.
        wanted = {path for path in paths - self._ledger.originals.keys() if not os.path.lexists(path)}
        if shared_until is not None:
            wanted |= {path for path in paths if self._is_replaced(path, shared_until, path in being_edited)}
        for path in sorted(wanted, reverse=True):  # What is in a folder goes before the folder.
            with self.reporting(path):
                self._clear(path)
        for path in sorted(wanted):
            with self.reporting(path):
                self._fill(path)
                self._ledger.note_write_time(path)

    def reopen(self, file: OpenFile, at_end: bool) -> None:
        with self.reporting(file.path):
            if not os.path.exists(file.path):  # Someone has removed it. The game keeps a file with no name, as bare.
                return
            point_at(file, file.path, at_end)

    def finish(self) -> None:
        """Take the real files as they are now, and tell the user what happened to them."""
        files = self._files
        for path, changes in list(self._ledger.outside_changes.items()):
            for key, change in list(changes.items()):
                if change.frame > files.context.frame:  # It is on the disk from this frame on.
                    self._ledger.add_outside_change(path, key, change._replace(frame=files.context.frame))
                files.outside_changes_seen.add(key)
        for path in files.writes.keys() | self._ledger.outside_changes.keys():
            self._ledger.keep_original(path)
            files.adopt(path)
        self._ledger.set_last_writes(None)
        if self._recovered:
            names = [os.path.basename(path) for path in self._recovered[:_MAX_NAMED]]
            others = len(self._recovered) - len(names)
            listed = ", ".join(names) + (f" and {others} more" if others else "")
            files.context.on_notice(f"This future has changed {listed}. What was there is kept in {self._recovery}")
        for failure in self._failures:
            files.context.on_notice(failure)

    @contextlib.contextmanager
    def reporting(self, what: str) -> Iterator[None]:
        try:
            yield
        except (OSError, NotKept) as error:
            why = getattr(error, "strerror", None) or error
            self._failures.append(f"{what} is left as it is, though this future had it otherwise: {why}")

    def _is_replaced(self, path: str, shared_until: int, is_being_edited: bool) -> bool:
        """Whether either future has changed PATH since they parted, and nobody else has the last word on it."""
        ours, left = self._files.writes.get(path), self._ledger.last_writes
        is_ours = ours is not None and ours.frame > shared_until
        # If the live process died without a word, it may have written any of them. Only the time tells otherwise.
        if left is None and not is_ours and self._ledger.has_changed_since_last_write(path):
            unknown_write = Write(shared_until, Fingerprint(None, b""), is_append=False)
            if self._files.find_outside_change(path, unknown_write) is not None:
                return False
        is_theirs = left is None or (path in left and left[path].frame > shared_until)
        if not (is_ours or is_theirs or path in self._ledger.written_by_workers):
            return False
        changes = self._ledger.outside_changes.get(path, {})
        unseen = {key: each for key, each in changes.items() if key not in self._files.outside_changes_seen}
        if any(each.state is not None for each in unseen.values()):
            return is_ours or is_being_edited
        with self.reporting(path):
            for key, change in unseen.items():  # Lines that another program has added stay in the file.
                self._files.repeat_outside_change(path, key, change)
            return True
        return False

    def _clear(self, path: str) -> None:
        """Remove the real PATH, if the overlay has nothing there or something of another kind."""
        wanted, real = describe(self._overlay.where(path)), describe(path)
        self._ledger.keep_original(path)
        if real.kind in ("absent", "unknown") or (real.kind, real.detail) == (wanted.kind, wanted.detail):
            return
        if real.kind != "folder":
            self._recover(path)
            os.remove(path)
        elif not os.listdir(path):  # What others have put in a folder keeps it there.
            os.rmdir(path)

    def _fill(self, path: str) -> None:
        place = self._overlay.where(path)
        wanted, real = describe(place), describe(path)
        if path in self._overlay.unknown:
            raise NotKept(self._overlay.unknown[path].detail)
        if real.kind == "absent":
            recreate(wanted._replace(copy=place), path)
        elif real.kind == wanted.kind == "file":
            filecmp.clear_cache()
            if not filecmp.cmp(place, path, shallow=False):
                require_room(self._overlay.folder, 0)  # Else the replay's own writes may have been cut short.
                self._recover(path)
                if not real.mode & stat.S_IWUSR:
                    os.chmod(path, real.mode | stat.S_IWUSR)
                _overwrite(place, path)
            if describe(path).mode != wanted.mode:
                os.chmod(path, wanted.mode)
        elif real.kind == wanted.kind == "folder" and (real.mode ^ wanted.mode) & ~stat.S_IRWXU:
            os.chmod(path, wanted.mode)

    def _recover(self, path: str) -> None:
        """Copy PATH to the recovery folder. If that fails, PATH must not be changed."""
        os.makedirs(os.path.dirname(self._recovery), 0o700, exist_ok=True)
        os.makedirs(self._recovery, 0o700, exist_ok=True)
        state = describe(path)
        require_room(self._recovery, state.size)
        copy = Overlay(self._recovery, {}).place(path)
        remove(copy)
        recreate(state._replace(mode=0o600, copy=path), copy)
        self._recovered.append(path)


def _overwrite(source: str, path: str) -> None:
    """In place, since other programs may have PATH open. It grows first, so a full disk leaves it as it was."""
    with open(source, "rb") as new, open(path, "r+b", buffering=0) as raw:
        old_size, new_size = os.fstat(raw.fileno()).st_size, os.fstat(new.fileno()).st_size
        try:
            missing = new_size - raw.seek(0, os.SEEK_END)
            while missing > 0:
                missing -= raw.write(bytes(min(missing, 1 << 20)))
        except OSError:
            raw.truncate(old_size)
            raise
        raw.seek(0)
        shutil.copyfileobj(new, raw)
        raw.truncate(new_size)
