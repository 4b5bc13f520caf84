"""Shows pyxel's screen, and stands in for its window: the title, the icon and the mouse cursor."""

from __future__ import annotations

import base64
from time import perf_counter
from typing import Any

import pyxel

from ...frame_report import FrameReport, Image
from ...host.pixels import PixelWriter
from .canvases import Canvases
from .handles import CURSOR, SCREEN, memory_of
from .palette import BGRA, Palette, colored, current_palette, opacity
from .patching import wrap

DEFAULT_TITLE = "Pyxel"


class Display:
    """Copies the screen to the shared memory, and reports what the game asks of its window."""

    def __init__(self, pixels: PixelWriter, canvases: Canvases) -> None:
        self.is_seen = True  # If not, a later picture will take the place of this frame's.
        self._pixels = pixels
        self._canvases = canvases
        self._title = ""
        self._shows_cursor = False
        self._icon: Image | None = None  # until it has been reported
        self._window_scale: int | None = None  # likewise
        self._presented: tuple[bytes, Palette, tuple[int, int]] | None = None  # until it has been written
        wrap(pyxel, "title", self._set_title)
        wrap(pyxel, "icon", self._set_icon)
        wrap(pyxel, "mouse", self._mouse)
        wrap(pyxel, "resize", self._resize)

    def open(self, title: str | None, display_scale: int | None) -> None:
        """Show the new, empty screen."""
        self._title = DEFAULT_TITLE if title is None else title
        self._shows_cursor = False
        self._window_scale = 0 if display_scale is None else max(1, int(display_scale))
        self._canvases.note_resized()
        self.present()

    def draw_cursor(self, x: int, y: int) -> None:
        """Draw the mouse cursor on the screen itself, as pyxel does, if the game has asked for one."""
        if self._shows_cursor:
            with self._canvases.whole_screen():
                SCREEN.blt(x, y, CURSOR, 0, 0, *size_of(CURSOR), 0)

    def present(self) -> None:
        """Take the screen as it is for the frame's picture."""
        self._presented = bytes(memory_of(SCREEN)), current_palette(), size_of(SCREEN)

    def report(self, report: FrameReport) -> None:
        """Write the picture, and add the title and any new request of the window to REPORT."""
        report["title"] = self._title
        if self._presented is not None and self.is_seen:
            began = perf_counter()
            (indexes, palette, size), self._presented = self._presented, None
            self._pixels.write(memoryview(colored(indexes, palette, BGRA)), *size)
            report["present_ms"] = (perf_counter() - began) * 1000
        if self._window_scale is not None:
            report["window_scale"], self._window_scale = self._window_scale, None
            report["pointer"] = {"is_visible": False, "is_grabbed": False, "is_relative": False}
        if self._icon is not None:
            report["icon"], self._icon = self._icon, None

    def _set_title(self, real: Any, /, title: str) -> None:
        real(title)
        self._title = str(title)

    def _set_icon(self, real: Any, /, data: list[str], scale: int, colkey: int | None = None) -> None:
        real(data, scale, colkey)
        rows = ["".join(row.split()) for row in data]
        indexes = bytes(int(digit, 16) for row in rows for digit in row)
        rgba = colored(indexes, current_palette())
        rgba[3::4] = opacity(indexes, colkey)
        self._icon = {"width": len(rows[0]), "height": len(rows), "rgba": base64.b64encode(rgba).decode()}

    def _mouse(self, real: Any, /, visible: bool) -> None:
        real(visible)
        self._shows_cursor = bool(visible)

    def _resize(self, real: Any, /, width: int, height: int) -> None:
        real(width, height)
        self._canvases.note_resized()


def size_of(canvas: Any) -> tuple[int, int]:
    return canvas.width, canvas.height
