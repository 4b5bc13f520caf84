"""Tells a game's own source files from the libraries that it uses."""

from __future__ import annotations

import os
import sys
from functools import lru_cache

_ENGINE_FOLDER = os.path.dirname(os.path.dirname(os.path.abspath(__file__))) + os.sep
_STANDARD_LIBRARY = os.path.dirname(os.__file__) + os.sep
_LIBRARY_FOLDERS = {"site-packages", "dist-packages"}
_TOOLKIT_MARKS = {"pyglet": "clock.py", "arcade": "window_commands.py"}  # a file that each package has


def is_plumbing(filename: str) -> bool:
    """Return whether the file is Framescope's or Python's frozen code, which only serves to run the game."""
    return filename.startswith((_ENGINE_FOLDER, "<frozen "))


def is_installed(filename: str) -> bool:
    """Return whether the file lies in a folder of installed packages."""
    return not _LIBRARY_FOLDERS.isdisjoint(filename.split(os.sep))


def is_standard_library(filename: str) -> bool:
    """Return whether the file belongs to Python's standard library."""
    return filename.startswith("<frozen ") or (filename.startswith(_STANDARD_LIBRARY) and not is_installed(filename))


def called_by_game(through: str = "") -> bool:
    """Return whether the calling hook was called by the game or its libraries, and not by the standard library.

    Calls from the file THROUGH are skipped, and their own caller is judged.
    """
    caller = sys._getframe(1).f_back
    while caller is not None and caller.f_code.co_filename == through:
        caller = caller.f_back
    return caller is not None and not is_standard_library(caller.f_code.co_filename)


def is_games_own(filename: str, entry_file: str) -> bool:
    """Return whether the file is the game's own source.

    An installed file counts only if it is beside or below the entry file, as for a game that pip has installed.
    """
    if filename == entry_file:
        return True
    if not filename.endswith(".py") or is_plumbing(filename) or is_standard_library(filename):
        return False
    if not is_installed(filename):
        return not is_in_copy_of_toolkit(os.path.dirname(filename))
    folder = os.path.dirname(entry_file)
    in_package = is_installed(os.path.dirname(folder))
    return in_package and filename.startswith(folder + os.sep)


@lru_cache(maxsize=1024)
def is_in_copy_of_toolkit(folder: str) -> bool:
    """Return whether FOLDER is a part of a toolkit that a game has brought with it. Its examples are games."""
    parent, name = os.path.split(folder)
    if name in _TOOLKIT_MARKS and os.path.isfile(os.path.join(folder, _TOOLKIT_MARKS[name])):
        return True
    return name not in ("", "examples") and is_in_copy_of_toolkit(parent)
