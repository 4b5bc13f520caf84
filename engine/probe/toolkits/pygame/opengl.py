"""Moves SDL from its dummy driver, which has no OpenGL, to one that has, when a game opens an OpenGL window."""

from __future__ import annotations

import os
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import TypeVar

import pygame

from ...gl.window import GLWindow
from .patching import replace

T = TypeVar("T")

# What a desktop gives a game that asks for nothing. A pbuffer would have 16 bits of colour, and 16 of depth.
_LEAST_BITS = {
    pygame.GL_RED_SIZE: 8,
    pygame.GL_GREEN_SIZE: 8,
    pygame.GL_BLUE_SIZE: 8,
    pygame.GL_DEPTH_SIZE: 24,
    pygame.GL_STENCIL_SIZE: 8,
}


class OpenGLDriver:
    """Opens the game's OpenGL windows, with the attributes that it has asked for."""

    def __init__(self, window: GLWindow) -> None:
        self.window = window
        self.keeping_settings: Callable[[], AbstractContextManager[None]] = nullcontext  # across a change of driver
        self._attributes: dict[int, int] = {}
        self._sdl = dict(vars(pygame.display))  # the real functions
        replace(pygame.display, self, "gl_set_attribute")

    def gl_set_attribute(self, flag: int, value: int, /) -> None:
        self._sdl["gl_set_attribute"](flag, value)
        self._attributes[flag] = value

    def reset(self) -> None:
        """Forget the context and the attributes, because the display module is about to quit."""
        self.window.close()
        self._attributes = {}

    def open(self, make_window: Callable[[], T], get_size: Callable[[], tuple[int, int]]) -> T:
        """Call MAKE_WINDOW, which leaves its context current, and return its result."""
        self.window.close()
        if pygame.display.get_driver() == "dummy":
            self._change_driver()
        for flag, value in self._attributes.items():
            self._sdl["gl_set_attribute"](flag, value)
        for flag, bits in _LEAST_BITS.items():
            self._sdl["gl_set_attribute"](flag, max(bits, self._attributes.get(flag, 0)))
        made = make_window()
        self.window.open(*get_size())
        return made

    def _change_driver(self) -> None:
        os.environ["SDL_HINT_EGL_DEVICE"] = str(self.window.prepare())
        if self.window.is_offscreen:
            os.environ["SDL_VIDEODRIVER"] = "offscreen"
        else:
            os.environ.pop("SDL_VIDEODRIVER", None)
        with self.keeping_settings():
            self._sdl["quit"]()
            self._sdl["init"]()
