"""Imports pyxel before the game does, in a way that leaves the game free to import pygame."""

from __future__ import annotations

import ctypes
import importlib
from contextlib import suppress


def import_with_private_sdl() -> None:
    """Import pyxel, and keep its SDL from taking the place of the one that comes with pygame.

    On Linux, pyxel makes the system's SDL global. pygame refuses an older one, so such a game imports pygame first.
    """
    usual, ctypes.RTLD_GLOBAL = ctypes.RTLD_GLOBAL, ctypes.RTLD_LOCAL  # type: ignore[misc]
    try:
        with suppress(ImportError):  # The next import is the usual one, and says what is wrong.
            importlib.import_module("pyxel")
    finally:
        ctypes.RTLD_GLOBAL = usual  # type: ignore[misc]
