"""Matches a file name that a user typed with the game's files, by the rules of this system."""

import os
from collections.abc import Callable, Sequence

from ..probe.sandbox.system import paths


def files_named(typed: str, files: Sequence[str]) -> list[str]:
    """Return those of FILES that TYPED is the whole path of, or else the end of.

    Either slash will do on Windows. Where disks ignore case, so does this, unless a file matches exactly.
    """
    spellings: tuple[Callable[[str], str], ...] = (str, paths.fold)
    for spell in spellings:
        wanted = spell(os.path.normpath(typed))
        spelled = {file: spell(os.path.normpath(file)) for file in files}
        whole = [file for file in files if spelled[file] == wanted]
        if found := whole or [file for file in files if spelled[file].endswith(os.sep + wanted)]:
            return found
    return []
