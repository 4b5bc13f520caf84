"""Gives a file one path, on a disk that takes `Save.txt` and `save.txt` for the same name.

The sandbox's tables are keyed by the first spelling that this process remembered. How the disk spells a name at some
moment is part of its `FileState`.
"""

from __future__ import annotations

import os

from .system import paths

_remembered: dict[str, str] = {}  # each path and all its folders, by their folded text


def usual(path: str) -> str:
    """Return the absolute PATH with the remembered spelling of as much of it as has one."""
    if not _remembered:
        return path
    folder, name = os.path.split(path)
    known = _remembered.get(paths.fold(path))
    if known is not None and (known == path or paths.ignores_case(folder)):
        return known
    return os.path.join(usual(folder), name) if name else path


def remember(path: str) -> str:
    """Return `usual(PATH)`, which stays the same from now on."""
    if not paths.MAY_IGNORE_CASE:
        return path
    known = part = usual(path)
    while paths.fold(part) not in _remembered:
        _remembered[paths.fold(part)] = part
        part = os.path.dirname(part)
    return known


def respelled(path: str, name: str) -> str:
    """Return PATH with NAME as its last part, if that is only another spelling of it."""
    folder, last = os.path.split(path)
    if name == last or paths.fold(name) != paths.fold(last) or not paths.ignores_case(folder):
        return path
    return os.path.join(folder, name)
