"""Finds the versions of pyglet and arcade without importing them, and refuses those that cannot be hosted."""

from __future__ import annotations

import importlib.metadata
import importlib.util
import sys
from typing import Any

from ...host.unsupported import LaunchError

_MAJOR_VERSIONS = {"pyglet": 2, "arcade": 3}


def installed_version(name: str) -> str:
    """Return the library NAME's version, or "" if pip did not install it. Raise `ImportError` if it is missing."""
    if importlib.util.find_spec(name) is None:
        raise ModuleNotFoundError(f"No module named {name!r}", name=name)
    try:
        return importlib.metadata.version(name)
    except importlib.metadata.PackageNotFoundError:
        return ""


def require_supported(pyglet: Any, is_arcade_game: bool) -> None:
    """Raise `LaunchError` if the module PYGLET, which may be the game's own copy, or arcade is too old or too new."""
    if is_arcade_game or "arcade" in sys.modules:
        _require("arcade", installed_version("arcade"))
    _require("pyglet", str(getattr(pyglet, "version", "")))


def _require(name: str, version: str) -> None:
    major = _MAJOR_VERSIONS[name]
    if version and version.partition(".")[0] != str(major):
        raise LaunchError(
            f"this game uses {name} {version}, and Framescope hosts only {name} {major}. If the game works with that, "
            f'install it with `{sys.executable} -m pip install "{name}>={major},<{major + 1}"`.'
        )
