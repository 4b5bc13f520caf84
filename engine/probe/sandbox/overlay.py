"""Private copies that stand in for real files during a replay. A path that has no entry here is the real one."""

from __future__ import annotations

import os
from typing import Any

from .file_states import FileState, describe, recreate, remove, require_room

_MAX_LINKS = 40
_LARGEST_TAKEN = 1 << 30


class NotKept(Exception):
    """A replay cannot be shown a file as it was. The message says why."""


class Overlay:
    def __init__(self, folder: str, states: dict[str, FileState]) -> None:
        self.folder = folder
        self.paths: set[str] = set()
        self.unknown: dict[str, FileState] = {}  # the files whose copies lack their old contents
        self._names: dict[str, set[str]] = {}  # the entries in each folder
        self._pending: dict[str, FileState] = {}  # A copy is made only when the game first touches its path.
        for path, state in states.items():
            self._add(path, state)

    @classmethod
    def shared(cls, folder: str, paths: list[str], unknown: dict[str, tuple[Any, ...]]) -> Overlay:
        """Another process's overlay, after its `make_all`."""
        overlay = cls(folder, dict.fromkeys(paths, FileState("absent")))
        overlay.unknown = {path: FileState(*state) for path, state in unknown.items()}
        overlay._pending.clear()
        return overlay

    def place(self, path: str) -> str:
        """Where the copy of PATH is, or would be."""
        drive, rest = os.path.splitdrive(path)
        return os.path.join(self.folder, drive.strip(":\\/"), rest.lstrip(os.sep))

    def real_path(self, path: str) -> str:
        """The path that PATH stands in for, if it is inside the overlay."""
        if not path.startswith(self.folder + os.sep):
            return path
        rest = path[len(self.folder) :]
        return rest if os.sep == "/" else rest[1] + ":" + rest[2:]

    def where(self, path: str) -> str:
        """Where PATH is to be found now."""
        parent = os.path.dirname(path)
        if parent == path:
            return path
        parent_place = self.where(parent)
        is_hidden = parent_place != parent and not os.path.isdir(parent_place)
        if path in self._pending:
            self._make(path)
        return self.place(path) if is_hidden or path in self.paths else path

    def resolve(self, path: str, follow: bool) -> str:
        """Like `os.path.realpath`, with the links as the replay sees them. The last is kept unless FOLLOW."""
        for _ in range(_MAX_LINKS):
            parent, name = os.path.split(path)
            if not name:
                return path
            path = os.path.join(self.resolve(parent, follow=True), name)
            if not follow or not os.path.islink(place := self.where(path)):
                break
            path = os.path.normpath(os.path.join(os.path.dirname(path), os.readlink(place)))
        return path

    def take_in(self, path: str) -> str:
        """Return the place where PATH may be changed. The first time, the real file is copied there."""
        if self.where(path) == path:
            state = describe(path)
            if state.kind == "file" and state.size > _LARGEST_TAKEN:
                state = state._replace(kind="unknown", detail=f"it is larger than {_LARGEST_TAKEN >> 30} GiB")
            self._add(path, state._replace(copy=path) if state.kind == "file" else state)
            self._make(path)
        elif path not in self.paths:
            self._add(path, FileState("absent"))
        if os.path.isdir(self.where(os.path.dirname(path))):
            try:
                os.makedirs(os.path.dirname(self.place(path)), exist_ok=True)
            except OSError as error:
                raise NotKept(f"no copy of it can be made: {error.strerror}") from None
        return self.place(path)

    def replace(self, path: str, state: FileState) -> None:
        if not os.path.isdir(self.place(path)):
            remove(self.place(path))
            self.unknown.pop(path, None)
            self._add(path, state)

    def names_in(self, folder: str) -> set[str]:
        """The names in FOLDER that have entries here, whether or not they exist."""
        return self._names.get(folder, set())

    def listing(self, folder: str) -> list[str]:
        """The names in FOLDER as the replay sees it."""
        real = os.listdir(folder) if describe(folder).kind == "folder" else []
        names = dict.fromkeys([*real, *sorted(self.names_in(folder))])
        return [name for name in names if self.exists(os.path.join(folder, name))]

    def exists(self, path: str) -> bool:
        if path in self._pending:
            return self._pending[path].kind != "absent"
        return os.path.lexists(self.place(path) if path in self.paths else path)

    def make_all(self) -> None:
        """Before another process is to share the overlay."""
        for path in sorted(self._pending):
            self.where(path)

    def _add(self, path: str, state: FileState) -> None:
        self.paths.add(path)
        self._names.setdefault(os.path.dirname(path), set()).add(os.path.basename(path))
        self._pending[path] = state

    def _make(self, path: str) -> None:
        state = self._pending.pop(path)
        try:
            if state.kind == "file":
                require_room(self.folder, state.size)
            recreate(state, self.place(path))
        except OSError as error:
            state = state._replace(kind="unknown", chunks=(), copy="", detail=error.strerror or str(error))
            try:
                recreate(state, self.place(path))
            except OSError:
                self._pending[path] = state
                raise NotKept(f"no copy of it can be made: {state.detail}") from None
        if state.kind == "unknown":
            self.unknown[path] = state
