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

_serials = itertools.count(1)


class Canvas:
    def __init__(
        self, graphics: Graphics, size: tuple[int, int], shared_with_game: bool, on_rasterised: Callable[[float], None]
    ) -> None:
        """SHARED_WITH_GAME: the game draws into the framebuffer with GL, and the list goes on top at once."""
        self._graphics = graphics
        self._size = size
        self._shared = shared_with_game
        self._on_rasterised = on_rasterised
        self._framebuffer: Framebuffer | None = None
        self._waiting: DrawList | None = None if shared_with_game else DrawList()
        self._serial = 0

    def bind(self) -> "Framebuffer":
        self._graphics.renderer()
        if self._framebuffer is None:
            from .framebuffer import Framebuffer

            self._framebuffer = Framebuffer(*self._size, self._graphics.samples_in_use, with_depth=self._shared)
        self._framebuffer.bind()
        return self._framebuffer

    def clear_for_game(self) -> None:
        """Start from the game's own clear colour, with depth and stencil cleared too."""
        from .gl import gl

        self.bind()
        gl.glClear(gl.GL_COLOR_BUFFER_BIT | gl.GL_DEPTH_BUFFER_BIT | gl.GL_STENCIL_BUFFER_BIT)

    def show(self, drawn: DrawList) -> None:
        self._waiting = drawn

    def picture(self) -> Picture:
        began, was_waiting = time.perf_counter(), self._waiting is not None
        if was_waiting or self._framebuffer is None:
            self._rasterise()
            self._on_rasterised((time.perf_counter() - began) * 1000)
        assert self._framebuffer is not None
        return Picture(*self._size, self._serial, texture=self._framebuffer.texture)

    def read(self) -> bytes:
        return self._rasterise(read=True)

    def delete(self) -> None:
        if self._framebuffer is not None:
            self._graphics.renderer()
            self._framebuffer.delete()

    def _rasterise(self, read: bool = False) -> bytes:
        framebuffer = self.bind()
        from .state import default_state

        drawn, self._waiting = self._waiting, None
        with default_state() if self._shared else nullcontext():
            if drawn is not None:
                self._graphics.renderer().rasterise(drawn, framebuffer, clear=not self._shared)
                self._serial = next(_serials)
            return framebuffer.read() if read else b""
