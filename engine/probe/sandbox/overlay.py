"""Holds the private copies that replace real files during a replay. A path with no entry here means the real file."""

from __future__ import annotations

import contextlib
import os
from typing import Any

from .file_states import FileState, describe, is_link, recreate, remove, require_room
from .spellings import remember, respelled, usual
from .system import paths

_MAX_LINKS = 40
_MAX_COPY_BYTES = 1 << 30


class FileUnavailable(Exception):
    """Raised when a replay cannot be shown a file as it was. The message says why."""


class Overlay:
    """A folder that mirrors the file system, with a copy of each file that differs from the real one."""

    def __init__(self, folder: str, states: dict[str, FileState]) -> None:
        self.folder = folder
        self._prefix = paths.fold(folder + os.sep)
        self.paths: set[str] = set()
        self.unknown: dict[str, FileState] = {}  # the files whose copies lack their old contents
        self._names: dict[str, set[str]] = {}  # the entries in each folder
        self._pending: dict[str, FileState] = {}  # A copy is made only when the game first touches its path.
        for path, state in states.items():
            self._add(remember(path), state)

    @classmethod
    def shared(cls, folder: str, entries: list[str], unknown: dict[str, tuple[Any, ...]]) -> Overlay:
        """Open another process's overlay. That process must have called `create_copies`."""
        overlay = cls(folder, dict.fromkeys(entries, FileState("absent")))
        overlay.unknown = {path: FileState(*state) for path, state in unknown.items()}
        overlay._pending.clear()
        return overlay

    def copy_path(self, path: str) -> str:
        """Return where the copy of PATH is, or would be."""
        return paths.for_system(os.path.join(self.folder, paths.mirrored(path)))

    def real_path(self, path: str) -> str:
        """Return the real path of which PATH is the copy, or PATH itself if it is outside the overlay."""
        place = paths.plain(path)
        start = len(self.folder) + 1
        return paths.unmirrored(place[start:]) if paths.fold(place[:start]) == self._prefix else path

    def locate(self, path: str) -> str:
        """Return where the replay finds PATH: at its copy, which is created if need be, or at PATH itself."""
        parent = os.path.dirname(path)
        if parent == path:
            return path
        parent_place = self.locate(parent)
        is_hidden = parent_place != parent and not os.path.isdir(parent_place)
        if path in self._pending:
            self._create_copy(path)
        return self.copy_path(path) if is_hidden or path in self.paths else path

    def resolve(self, path: str, follow: bool) -> str:
        """Do as `os.path.realpath`, with the links as the replay sees them. The last is resolved only if FOLLOW."""
        for _ in range(_MAX_LINKS):
            parent, name = os.path.split(path)
            if not name:
                return usual(paths.without_alias(path))
            path = usual(paths.without_alias(os.path.join(self.resolve(parent, follow=True), name)))
            if not follow or not is_link(place := self.locate(path)):
                break
            target = paths.plain(os.readlink(paths.for_system(place)))
            path = os.path.normpath(os.path.join(os.path.dirname(path), target))
        return path

    def copy_up(self, path: str) -> str:
        """Return the copy of PATH, which the replay may change. The first time, the real file is copied there."""
        if self.locate(path) == path:
            state = describe(path)
            if state.kind == "file" and state.size > _MAX_COPY_BYTES:
                state = state._replace(kind="unknown", detail=f"it is larger than {_MAX_COPY_BYTES >> 30} GiB")
            self._add(path, state._replace(copy=path) if state.kind == "file" else state)
            self._create_copy(path)
        elif path not in self.paths:
            self._add(path, FileState("absent"))
        if os.path.isdir(self.locate(os.path.dirname(path))):
            try:
                os.makedirs(os.path.dirname(self.copy_path(path)), exist_ok=True)
            except OSError as error:
                raise FileUnavailable(f"no copy of it can be made: {error.strerror}") from None
        return self.copy_path(path)

    def replace(self, path: str, state: FileState) -> None:
        """Give PATH another STATE, unless its copy is a folder."""
        if not os.path.isdir(self.copy_path(path)):
            with contextlib.suppress(PermissionError):  # On Windows, one that the game has open is written over.
                remove(self.copy_path(path))
            self.unknown.pop(path, None)
            self._add(path, state)

    def names_in(self, folder: str) -> set[str]:
        """Return the names in FOLDER that have entries here, including those of absent files."""
        return self._names.get(folder, set())

    def listing(self, folder: str) -> list[str]:
        """Return the names in FOLDER as the replay sees it."""
        real = os.listdir(paths.for_system(folder)) if describe(folder).kind == "folder" else []
        names = {usual(os.path.join(folder, name)): name for name in (*real, *sorted(self.names_in(folder)))}
        return [self._name(path) if path in self.paths else name for path, name in names.items() if self.exists(path)]

    def exists(self, path: str) -> bool:
        """Return whether the replay sees anything at PATH, without creating its copy."""
        if path in self._pending:
            return self._pending[path].kind != "absent"
        return os.path.lexists(self.copy_path(path) if path in self.paths else paths.for_system(path))

    def create_copies(self) -> None:
        """Create all the pending copies, so that another process can share the overlay."""
        for path in sorted(self._pending):
            self.locate(path)

    def _name(self, path: str) -> str:
        """Return the last part of PATH, which has an entry, as the replay has spelled it."""
        state = self._pending.get(path)
        name = paths.name_on_disk(self.copy_path(path)) if state is None else state.name
        return os.path.basename(respelled(path, name))

    def _add(self, path: str, state: FileState) -> None:
        self.paths.add(path)
        self._names.setdefault(os.path.dirname(path), set()).add(os.path.basename(path))
        self._pending[path] = state

    def _create_copy(self, path: str) -> None:
        state = self._pending.pop(path)
        try:
            if state.kind == "file":
                require_room(self.folder, state.size)
            recreate(state, self.copy_path(path))
        except OSError as error:
            state = state._replace(kind="unknown", chunks=(), copy="", detail=error.strerror or str(error))
            try:
                recreate(state, self.copy_path(path))
            except OSError:
                self._pending[path] = state
                raise FileUnavailable(f"no copy of it can be made: {state.detail}") from None
        if state.kind == "unknown":
            self.unknown[path] = state
