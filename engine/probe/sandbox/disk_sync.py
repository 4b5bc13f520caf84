"""Takes a game from a replay's overlay back to the real files.

If the replay has only repeated the frames that wrote those files, they are left as they are. In a new future they are
made to agree with the overlay, and whatever that overwrites or removes is first copied to a recovery folder.
"""

from __future__ import annotations

import contextlib
import os
import stat
import time
from collections.abc import Iterator

from .descriptors import OpenFile
from .file_states import Fingerprint, describe, have_same_contents, overwrite, recreate, remove, require_room
from .files import GameFiles
from .ledger import Write
from .memory_maps import remap
from .overlay import FileUnavailable, Overlay
from .spellings import respelled
from .system import descriptors, paths

_MAX_NAMES_SHOWN = 3
_real_time = time.time  # taken before a hosted game's clocks become virtual


def leave_overlay(files: GameFiles, shared_until: int | None, recovery_root: str) -> None:
    """Update the real files, and point the game's descriptors, memory maps and working folder at them.

    SHARED_UNTIL is the last frame that this future shares with the one that wrote the disk, or None if they are the
    same future.
    """
    overlay = files.overlay
    assert overlay is not None
    files.flush()
    files.note_writes()
    files.ledger.refresh()
    held = [file for file in files.held() if file.path in overlay.paths]
    at_end = {file for file in held if file.is_writable and file.offset == os.fstat(file.descriptor).st_size}
    disk = _DiskSync(files, overlay, recovery_root)
    being_edited = {file.path for file in held if file.flags & os.O_RDWR} | files.held_by_handle()
    disk.update(shared_until, being_edited, {file.path for file in held if file.is_temporary})
    working_folder = files.working_folder()
    files.overlay = None
    for file in held:
        disk.reopen(file, file in at_end and not file.flags & os.O_RDWR)

    def real_file(place: str) -> str | None:
        path = overlay.real_path(place)
        return path if path != place and os.path.isfile(path) else None

    with disk.reporting("a file that is mapped into memory"):
        remap(real_file)
    with contextlib.suppress(OSError):
        os.chdir(working_folder or os.curdir)
    disk.finish()


class _DiskSync:
    """Applies one overlay to the disk, and collects what the user must be told."""

    def __init__(self, files: GameFiles, overlay: Overlay, recovery_root: str) -> None:
        self._files = files
        self._ledger = files.ledger
        self._overlay = overlay
        now = time.strftime("%Y%m%d-%H%M%S", time.localtime(_real_time()))
        self._recovery = os.path.join(recovery_root, f"{now}-{os.urandom(3).hex()}")
        self._recovered: list[str] = []
        self._failures: list[str] = []

    def update(self, shared_until: int | None, being_edited: set[str], temporary: set[str]) -> None:
        """Make the real files agree with the overlay.

        The game has the paths BEING_EDITED open to read and write. It also has the TEMPORARY ones open, which the
        system removed as the live game left them.
        """
        entries = self._overlay.paths - temporary
        last_writes = self._ledger.last_writes or {}
        for path in entries & last_writes.keys():
            self._files.detect_external_change(path, last_writes[path])
        # A name that only the replay made up, as from `uuid`, is one that the game is going to use.
        to_update = {path for path in entries - self._ledger.originals.keys() if not os.path.lexists(path)}
        to_update |= temporary
        if shared_until is not None:
            to_update |= {path for path in entries if self._needs_update(path, shared_until, path in being_edited)}
        for path in sorted(to_update, reverse=True):  # What is in a folder goes before the folder.
            with self.reporting(path):
                self._remove_mismatch(path)
        for path in sorted(to_update):
            with self.reporting(path):
                self._write_from_overlay(path)
                self._ledger.record_write_time(path)

    def reopen(self, file: OpenFile, at_end: bool) -> None:
        """Point FILE's descriptor at the real file."""
        with self.reporting(file.path):
            # If someone has removed it, the game keeps a file with no name, as bare.
            if os.path.exists(paths.for_system(file.path)):
                descriptors.point_at(file, file.path, at_end)

    def finish(self) -> None:
        """Accept the real files as they are now, and tell the user what happened to them."""
        files = self._files
        for path, changes in list(self._ledger.external_changes.items()):
            for key, change in list(changes.items()):
                if change.frame > files.context.frame:  # It is on the disk from this frame on.
                    self._ledger.add_external_change(path, key, change._replace(frame=files.context.frame))
                files.applied_changes.add(key)
        for path in files.writes.keys() | self._ledger.external_changes.keys():
            self._ledger.save_original(path)
            files.refresh_fingerprint(path)
        self._ledger.set_last_writes(None)
        if self._recovered:
            names = [os.path.basename(path) for path in self._recovered[:_MAX_NAMES_SHOWN]]
            others = len(self._recovered) - len(names)
            listed = ", ".join(names) + (f" and {others} more" if others else "")
            files.context.on_notice(f"This future has changed {listed}. What was there is kept in {self._recovery}")
        for failure in self._failures:
            files.context.on_notice(failure)

    @contextlib.contextmanager
    def reporting(self, what: str) -> Iterator[None]:
        """Turn a failure to update WHAT into a notice for the user."""
        try:
            yield
        except (OSError, FileUnavailable) as error:
            why = getattr(error, "strerror", None) or error
            self._failures.append(f"{what} is left as it is, though this future had it otherwise: {why}")

    def _needs_update(self, path: str, shared_until: int, is_being_edited: bool) -> bool:
        """Return whether either future has changed PATH since they parted, and no external change wins over it.

        It also applies to the overlay any lines that another program has appended.
        """
        new_write = self._files.writes.get(path)
        last_writes = self._ledger.last_writes
        is_in_new_future = new_write is not None and new_write.frame > shared_until
        # A live process that died before reporting its writes may have written any path. A later time is an edit.
        if last_writes is None and not is_in_new_future and self._ledger.has_changed_since_last_write(path):
            unknown_write = Write(shared_until, Fingerprint(None, b""), is_append=False)
            if self._files.detect_external_change(path, unknown_write) is not None:
                return False
        is_in_old_future = last_writes is None or (path in last_writes and last_writes[path].frame > shared_until)
        if not (is_in_new_future or is_in_old_future or path in self._ledger.written_by_workers):
            return False
        changes = self._ledger.external_changes.get(path, {})
        unseen = {key: change for key, change in changes.items() if key not in self._files.applied_changes}
        if any(change.state is not None for change in unseen.values()):
            return is_in_new_future or is_being_edited
        with self.reporting(path):
            for key, change in unseen.items():  # Lines that another program has added stay in the file.
                self._files.replay_external_change(path, key, change)
            return True
        return False

    def _remove_mismatch(self, path: str) -> None:
        """Remove the real PATH, if the overlay has nothing there or something of another kind."""
        target = describe(self._overlay.locate(path))
        real = describe(path)
        self._ledger.save_original(path)
        if real.kind in ("absent", "unknown") or (real.kind, real.detail) == (target.kind, target.detail):
            return
        if real.kind != "folder":
            descriptors.let_go_of(path, self._recover(path))
            remove(path)
        elif not os.listdir(folder := paths.for_system(path)):  # What others have put in a folder keeps it there.
            paths.when_free(lambda: os.rmdir(folder))

    def _write_from_overlay(self, path: str) -> None:
        """Give the real PATH the contents, the mode and the spelling of its copy."""
        place = self._overlay.locate(path)
        target = describe(place)
        real = describe(path)
        on_disk = paths.for_system(path)
        if path in self._overlay.unknown:
            raise FileUnavailable(self._overlay.unknown[path].detail)
        if real.kind == "absent":
            recreate(target._replace(copy=place), path)
        elif real.kind == target.kind == "file":
            if not have_same_contents(place, path):
                require_room(self._overlay.folder, 0)  # Else the replay's own writes may have been cut short.
                self._recover(path)
                if not real.mode & stat.S_IWUSR:
                    os.chmod(on_disk, real.mode | stat.S_IWUSR)
                paths.when_free(lambda: overwrite(place, path))
            if describe(path).mode != target.mode:
                os.chmod(on_disk, target.mode)
        elif real.kind == target.kind == "folder" and (real.mode ^ target.mode) & ~stat.S_IRWXU:
            os.chmod(on_disk, target.mode)
        if real.kind == target.kind and respelled(path, real.name) != respelled(path, target.name):
            _change_case(on_disk, target.name)

    def _recover(self, path: str) -> str:
        """Copy PATH to the recovery folder, and return the copy. If that fails, PATH must not be changed."""
        os.makedirs(os.path.dirname(self._recovery), 0o700, exist_ok=True)
        os.makedirs(self._recovery, 0o700, exist_ok=True)
        state = describe(path)
        require_room(self._recovery, state.size)
        copy = Overlay(self._recovery, {}).copy_path(path)
        remove(copy)
        recreate(state if state.kind == "link" else state._replace(mode=0o600, copy=path), copy)
        self._recovered.append(path)
        return copy


def _change_case(path: str, name: str) -> None:
    """Spell the last part of PATH as NAME. It takes two steps, since some disks ignore a rename to the same name."""
    between = f"{path}.{os.urandom(3).hex()}"
    paths.when_free(lambda: os.rename(path, between))
    paths.when_free(lambda: os.rename(between, respelled(path, name)))
