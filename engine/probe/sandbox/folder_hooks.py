"""Hooks for listing, entering and removing folders, which a replay sees as a mix of real files and copies."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Callable
from typing import Any

from .files import GameFiles
from .redirect import canonical_path, file_operation, locate, reporting_paths, resolve_path, watched_files
from .system import descriptors, paths


def listing_hook(real: Callable[..., Any], gives_entries: bool) -> Callable[..., Any]:
    """Return a hook for `listdir`, or with GIVES_ENTRIES for `scandir`. A replay gets the live run's order."""

    def hook(path: Any = None) -> Any:
        files = watched_files()
        if files is None:
            return real(path)
        given = os.curdir if path is None else path
        if files.overlay is None:
            found = real(path)
            _record_order(files, given, None if gives_entries else found)
            return found
        with file_operation(files, given, "look"):
            folder = descriptors.path_of(given) if isinstance(given, int) else given
            full = resolve_path(files, folder, None, follow=True)
            place = full and files.locate(full)
            if full is None or (place == full and not files.overlay.names_in(full)):
                return real(path)
            if not os.path.isdir(place or ""):
                with reporting_paths(given):
                    return real(place)
            names = files.ledger.in_live_order(full, files.overlay.listing(full))
        prefix = "" if isinstance(given, int) else os.fspath(given)
        encode: Callable[[str], Any] = os.fsencode if isinstance(prefix, bytes) else str
        if not gives_entries:
            return list(map(encode, names))
        return _ScandirIterator(
            [_DirEntry(encode(name), os.path.join(prefix, encode(name)), os.path.join(full, name)) for name in names]
        )

    return hook


def rmdir_hook(real: Callable[..., None]) -> Callable[..., None]:
    """Return a hook for `rmdir`."""

    def rmdir(path: Any, *, dir_fd: int | None = None) -> None:
        # `os.removedirs` goes on until this fails, so nothing is copied for a folder that is going to stay.
        files = watched_files()
        if files is None or not _has_contents(files, path, dir_fd):
            place = locate(path, "change", dir_fd, follow=False)
        elif files.overlay is None:
            place = path
        else:
            raise paths.not_empty_error(os.fspath(path))
        with reporting_paths(path):
            real(place, dir_fd=dir_fd)

    return rmdir


def chdir_hook(real: Callable[..., None]) -> Callable[..., None]:
    """Return a hook for `chdir`."""

    def chdir(path: Any) -> None:
        # The real folder is preferred, so that `getcwd` gives its name.
        place = locate(path, "look")
        if place is not path and os.path.isdir(place):
            with contextlib.suppress(OSError):
                return real(canonical_path(path))
        with reporting_paths(path):
            return real(place)

    return chdir


def getcwd_hook(real: Callable[[], Any]) -> Callable[[], Any]:
    """Return a hook for `getcwd` or `getcwdb` that hides the overlay's path."""

    def getcwd() -> Any:
        # A replay may be in a folder that only its overlay has.
        found = real()
        files = watched_files()
        if files is None or files.overlay is None:
            return found
        path = files.real_path(os.fsdecode(found))
        return os.fsencode(path) if isinstance(found, bytes) else path

    return getcwd


def _has_contents(files: GameFiles, path: Any, folder: int | None) -> bool:
    """Return whether the game would find PATH to be a folder that is not empty."""
    with file_operation(files, path, "look"):
        full = resolve_path(files, path, folder, follow=False)
        return full is not None and bool(files.names_in(full))


def _record_order(files: GameFiles, path: Any, names: list[Any] | None) -> None:
    """Record the order of a live listing of PATH. If NAMES is None, list the folder again to get it."""
    with files.lock, files.context.unwatched(), contextlib.suppress(OSError):
        if (full := resolve_path(files, path, None, follow=True)) is not None:
            files.ledger.add_listing(full, os.listdir(full) if names is None else list(map(os.fsdecode, names)))


class _DirEntry(os.PathLike):  # type: ignore[type-arg]
    """Replaces `os.DirEntry` for a folder that the overlay changes. It calls the hooked functions."""

    def __init__(self, name: Any, path: Any, full: str) -> None:
        self.name = name
        self.path = path
        self._full = full

    def __fspath__(self) -> Any:
        return self.path

    def __repr__(self) -> str:
        return f"<DirEntry {self.name!r}>"

    def stat(self, *, follow_symlinks: bool = True) -> os.stat_result:
        return os.stat(self._full, follow_symlinks=follow_symlinks)

    def inode(self) -> int:
        return self.stat(follow_symlinks=False).st_ino

    def is_dir(self, *, follow_symlinks: bool = True) -> bool:
        return os.path.isdir(self._full) and (follow_symlinks or not self.is_symlink())

    def is_file(self, *, follow_symlinks: bool = True) -> bool:
        return os.path.isfile(self._full) and (follow_symlinks or not self.is_symlink())

    def is_symlink(self) -> bool:
        return os.path.islink(self._full)

    def is_junction(self) -> bool:
        return bool(getattr(os.path, "isjunction", lambda path: False)(self._full))


class _ScandirIterator(contextlib.nullcontext):  # type: ignore[type-arg]
    """Replaces the result of `os.scandir`, which is both an iterator and a context manager."""

    def __init__(self, entries: list[_DirEntry]) -> None:
        super().__init__(self)
        self._remaining = iter(entries)

    def __iter__(self) -> _ScandirIterator:
        return self

    def __next__(self) -> _DirEntry:
        return next(self._remaining)

    def close(self) -> None:
        self._remaining = iter(())
