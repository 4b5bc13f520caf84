"""Hooks the file functions that Windows' Python has in C, where other systems go through `os.stat` and `open`."""

from __future__ import annotations

import sys

assert sys.platform == "win32"

import _winapi
import ntpath
import os
from collections.abc import Callable
from typing import Any

from ...patching.patches import Patches
from ..files import GameFiles
from ..redirect import locate, replayed_files, reporting_paths, watched_files
from ..windows import descriptors, kernel, paths
from ..worker_sockets import is_workers_address

_READING_RIGHTS = kernel.GENERIC_READ | 0x12_00A9  # with FILE_GENERIC_READ and FILE_GENERIC_EXECUTE


def watch_windows_files(patches: Patches) -> None:
    """Install the hooks."""
    hooks: dict[tuple[Any, str], Callable[[Any], Any]] = {
        (ntpath, "_getfullpathname"): _full_path_hook,  # `abspath` uses it.
        (ntpath, "_getfinalpathname"): _final_path_hook,  # `realpath` uses it.
        (_winapi, "CopyFile2"): _copy_file_hook,  # `shutil.copy2` uses it, from Python 3.12 on.
        (_winapi, "CreateJunction"): _junction_hook,
        (_winapi, "CreateFile"): _create_file_hook,
        (os, "close"): _close_hook,
        (os, "dup"): _duplicate_hook,
        (os, "dup2"): _duplicate_hook,
    }
    for (module, name), make_hook in hooks.items():
        if hasattr(module, name):
            patches.function(module, name, make_hook(getattr(module, name)))


def _as_the_game_knows(files: GameFiles, place: Any, form: Callable[[str], str] = str) -> Any:
    """Return the path of which PLACE is the copy, in the given FORM, or else PLACE itself."""
    text = os.fsdecode(place)
    if (path := files.real_path(text)) == text:
        return place
    return os.fsencode(form(path)) if isinstance(place, bytes) else form(path)


def _full_path_hook(real: Callable[[Any], Any]) -> Callable[[Any], Any]:
    def full_path(path: Any) -> Any:
        # A replay may be in a folder that only its overlay has.
        files = replayed_files()
        return real(path) if files is None else _as_the_game_knows(files, real(path))

    return full_path


def _final_path_hook(real: Callable[[Any], Any]) -> Callable[[Any], Any]:
    def final_path(path: Any) -> Any:
        if (files := replayed_files()) is None:
            return real(path)
        with reporting_paths(path):
            return _as_the_game_knows(files, real(locate(path, "look")), paths.literal)

    return final_path


def _copy_file_hook(real: Callable[..., None]) -> Callable[..., None]:
    def copy_file(existing_file_name: str, new_file_name: str, *arguments: Any, **keywords: Any) -> None:
        real(locate(existing_file_name, "read"), locate(new_file_name, "replace"), *arguments, **keywords)

    return copy_file


def _junction_hook(real: Callable[[str, str], None]) -> Callable[[str, str], None]:
    return lambda target, path: real(target, locate(path, "change", follow=False))


def _create_file_hook(real: Callable[..., int]) -> Callable[..., int]:
    def create_file(name: str, access: int, sharing: int, security: int, disposition: int, /, *rest: Any) -> int:
        # What is written through a handle cannot be followed.
        if (files := watched_files()) is not None and not is_workers_address(name):
            if disposition == kernel.OPEN_EXISTING and not access & ~_READING_RIGHTS:
                name = locate(name, "read")
            elif not paths.is_harmless_device(os.path.abspath(name)):
                files.context.require_live(f"open {name} for writing")
        return real(name, access, sharing, security, disposition, *rest)

    return create_file


def _close_hook(real: Callable[[int], None]) -> Callable[[int], None]:
    def close(fd: int) -> None:
        descriptors.note_closed(fd)
        real(fd)

    return close


def _duplicate_hook(real: Callable[..., int]) -> Callable[..., int]:
    def duplicate(fd: int, *arguments: Any, **keywords: Any) -> int:
        made = real(fd, *arguments, **keywords)
        descriptors.note_duplicate(fd, made)
        return made

    return duplicate
