"""A native game's picture: its newest draw list, rasterised only when someone wants to see it."""

import itertools
import time
from collections.abc import Callable
from contextlib import nullcontext
from typing import TYPE_CHECKING

from ..core.game import Picture
from .draw import DrawList
from .graphics import Graphics

if TYPE_CHECKING:
    from .framebuffer import Framebuffer

serials = itertools.count(1)


class Canvas:
    def __init__(
        self, graphics: Graphics, size: tuple[int, int], shared_with_game: bool, on_rasterised: Callable[[float], None]
    ) -> None:
        """SHARED_WITH_GAME: the game draws into the framebuffer with GL, and the list goes on top at once."""
        self.size = size
        self.drawn = DrawList()
        self._graphics = graphics
        self._shared = shared_with_game
        self._on_rasterised = on_rasterised
        self._framebuffer: Framebuffer | None = None
        self._is_waiting = not shared_with_game
        self._is_outdated = False
        self._serial = 0
        graphics.before_stopping, graphics.keeps_context = self._gl_is_stopping, shared_with_game

    def bind(self) -> "Framebuffer":
        self._graphics.renderer()
        if self._framebuffer is None:
            from .framebuffer import Framebuffer
            from .state import default_state

            with default_state() if self._shared else nullcontext():
                self._framebuffer = Framebuffer(*self.size, self._graphics.samples_in_use, with_depth=self._shared)
        self._framebuffer.bind()
        return self._framebuffer

    def clear_for_game(self) -> int:
        """Start from the game's own clear colour, with depth and stencil cleared too. Return the framebuffer."""
        from .gl import gl

        if self._is_outdated:
            self._drop_framebuffer()
        name = self.bind().name
        gl.glClear(gl.GL_COLOR_BUFFER_BIT | gl.GL_DEPTH_BUFFER_BIT | gl.GL_STENCIL_BUFFER_BIT)
        return name

    def show(self, drawn: DrawList) -> None:
        self.drawn, self._is_waiting = drawn, True

    def picture(self) -> Picture:
        began = time.perf_counter()
        if self._is_waiting or self._framebuffer is None:
            self._rasterise()
            self._on_rasterised((time.perf_counter() - began) * 1000)
        assert self._framebuffer is not None
        return Picture(*self.size, self._serial, texture=self._framebuffer.texture)

    def read(self) -> bytes:
        return self._rasterise(read=True)

    def delete(self) -> None:
        if self._framebuffer is not None:
            self._graphics.make_current()
            self._drop_framebuffer()
        self._graphics.before_stopping, self._graphics.keeps_context = (lambda: None), False

    def _gl_is_stopping(self) -> None:
        if self._shared:  # Only the game can draw its picture again, so this one stays until it does.
            self._is_outdated = True
        else:
            self._drop_framebuffer()
            self._is_waiting = True

    def _drop_framebuffer(self) -> None:
        if self._framebuffer is not None:
            self._framebuffer.delete()
        self._framebuffer, self._is_outdated = None, False

    def _rasterise(self, read: bool = False) -> bytes:
        framebuffer = self.bind()
        from .state import default_state

        was_waiting, self._is_waiting = self._is_waiting, False
        with default_state() if self._shared else nullcontext():
            if was_waiting:
                self._graphics.renderer().rasterise(self.drawn, framebuffer, clear=not self._shared)
                self._serial = next(serials)
            return framebuffer.read() if read else b""
