"""Moves SDL from its dummy driver, which has no OpenGL, to one that has, when a game opens an OpenGL window."""

from __future__ import annotations

import functools
import os
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any, TypeVar

import pygame

from ...gl.window import GLWindow
from ...patching.hooks import install_hook
from .patching import replace

T = TypeVar("T")

_UNSEEN_DRIVERS = ("dummy", "offscreen")
# What a desktop gives a game that asks for nothing. A pbuffer would have 16 bits of colour, and 16 of depth.
_LEAST_BITS = {
    pygame.GL_RED_SIZE: 8,
    pygame.GL_GREEN_SIZE: 8,
    pygame.GL_BLUE_SIZE: 8,
    pygame.GL_DEPTH_SIZE: 24,
    pygame.GL_STENCIL_SIZE: 8,
}


def unless_on_desktop(real: Callable[..., Any]) -> Callable[..., Any]:
    """Return a function that does nothing where REAL would bring a hidden window onto the user's desktop."""

    @functools.wraps(real)
    def call(*arguments: Any, **named: Any) -> Any:
        is_real_driver = pygame.display.get_init() and pygame.display.get_driver() not in _UNSEEN_DRIVERS
        return None if is_real_driver else real(*arguments, **named)

    return call


class _Clipboard:
    """Stands in for `pygame.scrap` under a real driver, where a replay would write to the user's own clipboard."""

    def __init__(self) -> None:
        self._contents: dict[str, bytes] = {}

    def put(self, kind: str, data: bytes, /) -> None:
        self._contents = {kind: bytes(data)}

    def get(self, kind: str, /) -> bytes | None:
        return self._contents.get(kind)

    def put_text(self, text: str, /) -> None:
        self.put(pygame.SCRAP_TEXT, text.encode())

    def get_text(self) -> str:
        return self._contents.get(pygame.SCRAP_TEXT, b"").decode(errors="replace")

    def has_text(self) -> bool:
        return bool(self.get_text())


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
        made = self._with_possible_samples(make_window)
        self.window.open(*get_size())
        return made

    def revive(self, earlier: pygame.Surface, screen: pygame.Surface) -> pygame.Surface:
        """Make the EARLIER screen, which the change of driver has closed, stand for SCREEN. pygame has only one."""
        pygame.Surface.__init__(earlier, screen.get_size(), 0, screen)
        real = self._sdl["get_surface"]
        install_hook(pygame.display, "get_surface", lambda: earlier if real() is screen else real())
        return earlier

    def _with_possible_samples(self, make_window: Callable[[], T]) -> T:
        """Call MAKE_WINDOW. llvmpipe multisamples only 4 times, where the game's author had a GPU that does 2 to 16."""
        try:
            return make_window()
        except pygame.error:
            if self.window.mode != "software" or self._attributes.get(pygame.GL_MULTISAMPLESAMPLES, 0) <= 4:
                raise
        self._sdl["gl_set_attribute"](pygame.GL_MULTISAMPLESAMPLES, 4)
        return make_window()

    def _change_driver(self) -> None:
        os.environ["SDL_HINT_EGL_DEVICE"] = str(self.window.prepare())
        if self.window.is_offscreen:
            os.environ["SDL_VIDEODRIVER"] = "offscreen"
        else:
            os.environ.pop("SDL_VIDEODRIVER", None)
            install_hook(pygame.display, "iconify", unless_on_desktop(self._sdl["iconify"]))
            if pygame.scrap:
                replace(pygame.scrap, _Clipboard(), "put get put_text get_text has_text")
        with self.keeping_settings():
            self._sdl["quit"]()
            self._sdl["init"]()
