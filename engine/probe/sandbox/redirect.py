"""Turns a path that the game passes to a hooked function into the path on which the real call is made."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator
from typing import Any

from .files import Access, GameFiles
from .overlay import FileUnavailable
from .spellings import respelled, usual
from .system import descriptors, paths

_SEPARATORS = (os.sep, "/")

# The hooks are process-wide, and a library may hold on to one after it is removed, so they look this up on each call.
_hooked_files: GameFiles | None = None


def set_hooked_files(files: GameFiles | None) -> None:
    """Make the hooks act on FILES. With None, they pass every call through."""
    global _hooked_files
    _hooked_files = files


def watched_files() -> GameFiles | None:
    """Return the game's files if the current call is the game's, or else None."""
    files = _hooked_files
    return files if files is not None and files.context.is_watching else None


def replayed_files() -> GameFiles | None:
    """Return `watched_files` in a replay, and None in a live frame."""
    files = _hooked_files
    return None if files is None or files.overlay is None else watched_files()


def locate(path: Any, access: Access, folder: int | None = None, follow: bool = True) -> Any:
    """Prepare for ACCESS to PATH, and return what to pass to the system: PATH itself, or its copy in the overlay.

    PATH may be anything that a game passes as a file. FOLDER is the call's `dir_fd`, and FOLLOW says whether the call
    follows a link at the end of PATH.
    """
    files = _hooked_files
    if files is None or _can_skip(files, path, access) or not files.context.is_watching:
        return path
    if access not in ("look", "read"):
        files.context.before_effect()
    with file_operation(files, path, access), reporting_paths(path):
        if (full := resolve_path(files, path, folder, follow)) is None:
            return path
        if access == "move":
            for suffix in list(files.tree(full)):
                files.prepare(usual(full + suffix), access)
        place = files.prepare(full, access)
        if place == full and (files.overlay is None or usual(_absolute(path, folder)) == full):
            return path
        # The game's spelling is the one that a new file gets.
        place = paths.for_system(respelled(place, os.path.basename(_absolute(path, folder))))
    if os.fsdecode(path).endswith(_SEPARATORS):
        place += os.sep
    return os.fsencode(place) if isinstance(path, bytes) else place


def canonical_path(path: Any) -> str | None:
    """Return the resolved path under which `GameFiles` knows PATH, or None if it is not tracked."""
    assert _hooked_files is not None
    with _hooked_files.context.unwatched():
        return resolve_path(_hooked_files, path, None, follow=True)


@contextlib.contextmanager
def file_operation(files: GameFiles, path: Any, access: Access) -> Iterator[None]:
    """Run the sandbox's own work on PATH, locked and unhooked. Stop the replay if the file is unavailable."""
    try:
        with files.lock, files.context.unwatched():
            yield
    except FileUnavailable as why:
        verb = "read" if access in ("look", "read") else "write"
        files.context.stop(f"{verb} {os.fsdecode(path)}", f"a replay cannot be shown that file as it was: {why}")


def resolve_path(files: GameFiles, path: Any, folder: int | None, follow: bool) -> str | None:
    """Return the resolved form of PATH, or None for a descriptor, a harmless device or an invalid argument."""
    try:
        if not os.fspath(path):
            return None
        absolute = _absolute(path, folder)
        if paths.is_harmless_device(absolute):
            return None
        if os.pardir in os.fsdecode(path).split(os.sep) and folder is None:  # After a link, ".." is its target's.
            head, tail = os.path.split(os.fsdecode(path))
            absolute = os.path.normpath(os.path.join(paths.resolve_links(head), tail))
        return files.resolve(absolute, follow)
    except (TypeError, ValueError, OSError):  # A descriptor, or something that the real function is going to refuse.
        return None


@contextlib.contextmanager
def reporting_paths(path: Any, other: Any = None) -> Iterator[None]:
    """Make an `OSError` name the paths that the game passed, and not their copies."""
    try:
        yield
    except OSError as error:
        if error.filename is not None and not isinstance(path, int):
            error.filename = os.fspath(path)
        if error.filename2 is not None and other is not None:
            error.filename2 = os.fspath(other)
        raise


def _can_skip(files: GameFiles, path: Any, access: Access) -> bool:
    """Return whether a read of PATH needs no work. This must be quick: a game may read many files in each frame."""
    if access not in ("look", "read"):
        return False
    if files.overlay is not None:
        return not files.overlay.paths and not files.context.is_worker
    try:
        return not files.names or paths.fold(os.path.basename(os.fsdecode(path))) not in files.names
    except TypeError:
        return True


def _absolute(path: Any, folder: int | None) -> str:
    text = os.fsdecode(path)
    if folder is not None and not os.path.isabs(text):
        text = os.path.join(descriptors.path_of(folder), text)
    return paths.plain(os.path.abspath(text))
