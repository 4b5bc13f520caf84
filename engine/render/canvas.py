"""Holds a native game's newest draw list, and rasterises it only when its picture is asked for."""

import itertools
import time
from collections.abc import Callable
from contextlib import nullcontext
from typing import TYPE_CHECKING

from ..core.game import Picture
from ..core.kept_picture import KeptPicture, KeptPixels, Pixels
from .draw import DrawList
from .graphics import Graphics
from .image import Sheet
from .kept_drawing import KeptDrawing

if TYPE_CHECKING:
    from .framebuffer import Framebuffer

serials = itertools.count(1)


class Canvas:
    """Owns a native game's framebuffer, and the draw list that goes into it."""

    def __init__(
        self, graphics: Graphics, size: tuple[int, int], shared_with_game: bool, on_rasterised: Callable[[float], None]
    ) -> None:
        """With SHARED_WITH_GAME, the game draws into the framebuffer with GL, and the list is drawn on top."""
        self.size = size
        self.drawn = DrawList()
        self._graphics = graphics
        self._shared = shared_with_game
        self._on_rasterised = on_rasterised
        self._framebuffer: Framebuffer | None = None
        self._needs_rasterising = not shared_with_game
        self._is_outdated = False
        self._serial = 0
        self._last_read = b""  # if the game draws with GL, since each of its frames is read for its hash
        self._kept_sheets: set[Sheet] = set()  # those of the last picture that was kept
        graphics.before_stopping = self._gl_is_stopping
        graphics.keeps_context = shared_with_game

    def bind(self) -> "Framebuffer":
        """Start GL and create the framebuffer if need be, then bind and return it."""
        self._graphics.renderer()
        if self._framebuffer is None:
            from .framebuffer import Framebuffer
            from .state import default_state

            with default_state() if self._shared else nullcontext():
                self._framebuffer = Framebuffer(*self.size, self._graphics.samples_in_use, with_depth=self._shared)
        self._framebuffer.bind()
        return self._framebuffer

    def clear_for_game(self) -> int:
        """Clear to the game's own clear colour, with depth and stencil too. Return the framebuffer's GL name."""
        from .gl import gl

        if self._is_outdated:
            self._drop_framebuffer()
        name = self.bind().name
        gl.glClear(gl.GL_COLOR_BUFFER_BIT | gl.GL_DEPTH_BUFFER_BIT | gl.GL_STENCIL_BUFFER_BIT)
        return name

    def show(self, drawn: DrawList) -> None:
        """Make DRAWN the current draw list, without rasterising it yet."""
        self.drawn = drawn
        self._needs_rasterising = True

    def picture(self) -> Picture:
        """Return the picture as a texture, rasterising the list if it is new."""
        began = time.perf_counter()
        if self._needs_rasterising or self._framebuffer is None:
            self._rasterise()
            self._on_rasterised((time.perf_counter() - began) * 1000)
        assert self._framebuffer is not None
        return Picture(*self.size, self._serial, texture=self._framebuffer.texture)

    def read(self) -> bytes:
        """Return the picture as RGB rows, top first."""
        pixels = self._rasterise(read=True)
        if self._shared:
            self._last_read = pixels
        return pixels

    def keep(self, read: Callable[[DrawList], Pixels]) -> KeptPicture | None:
        """Return the picture for keeping. READ is what will rasterise its draw list."""
        if self._shared:
            return KeptPixels(Pixels(self.size, "RGB", self._last_read)) if self._last_read else None
        kept = KeptDrawing(self.drawn, read, self._kept_sheets)
        self._kept_sheets = set(kept.versions)
        return kept

    def read_instead(self, drawn: DrawList) -> Pixels:
        """Return the picture of another draw list, and leave the current one in place."""
        current = self.drawn
        self.show(drawn)
        try:
            return Pixels(self.size, "RGB", self.read())
        finally:
            self.show(current)

    def delete(self) -> None:
        """Free the framebuffer, and detach from `Graphics`."""
        if self._framebuffer is not None:
            self._graphics.make_current()
            self._drop_framebuffer()
        self._graphics.before_stopping = lambda: None
        self._graphics.keeps_context = False

    def _gl_is_stopping(self) -> None:
        if self._shared:  # Only the game can draw its picture again, so this one stays until it does.
            self._is_outdated = True
        else:
            self._drop_framebuffer()
            self._needs_rasterising = True

    def _drop_framebuffer(self) -> None:
        if self._framebuffer is not None:
            self._framebuffer.delete()
        self._framebuffer = None
        self._is_outdated = False

    def _rasterise(self, read: bool = False) -> bytes:
        framebuffer = self.bind()
        from .state import default_state

        needs_rasterising = self._needs_rasterising
        self._needs_rasterising = False
        with default_state() if self._shared else nullcontext():
            if needs_rasterising:
                self._graphics.renderer().rasterise(self.drawn, framebuffer, clear=not self._shared)
                self._serial = next(serials)
            return framebuffer.read() if read else b""
