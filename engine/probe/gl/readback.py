"""Reads the picture of the game's window, and leaves the game's OpenGL state as it was."""

from __future__ import annotations

import ctypes

from .functions import READ_FRAMEBUFFER, READ_FRAMEBUFFER_BINDING, gl

_BGRA, _UNSIGNED_BYTE = 0x80E1, 0x1401  # RGBA takes five times as long on llvmpipe.
_PIXEL_PACK_BUFFER, _PIXEL_PACK_BUFFER_BINDING = 0x88EB, 0x88ED
# The row length, the rows and pixels to skip, and the alignment, each with the value that gives plain rows.
_PACKING = {0x0D02: 0, 0x0D03: 0, 0x0D04: 0, 0x0D05: 4}


class Reader:
    """Reads framebuffer 0 through a buffer that it keeps."""

    def __init__(self) -> None:
        self._bottom_first = bytearray()

    def read_into(self, picture: memoryview, width: int, height: int) -> None:
        """Fill PICTURE with BGRX rows, the top one first."""
        if len(self._bottom_first) != len(picture):
            self._bottom_first = bytearray(len(picture))
        read_window(self._bottom_first, width, height)
        source = memoryview(self._bottom_first)
        stride = width * 4
        end = len(source)
        for start in range(0, len(source), stride):
            picture[start : start + stride] = source[end - stride : end]
            end -= stride


def read_window(pixels: bytearray, width: int, height: int) -> None:
    """Fill PIXELS with the window's BGRA rows, the bottom one first."""
    read_framebuffer(0, pixels, (0, 0, width, height))


def read_framebuffer(source: int, pixels: bytearray, area: tuple[int, int, int, int]) -> None:
    """Like `read_window`, for an AREA of the framebuffer SOURCE."""
    framebuffer = gl.integer(READ_FRAMEBUFFER_BINDING)
    pack_buffer = gl.integer(_PIXEL_PACK_BUFFER_BINDING)
    unusual = {name: value for name, plain in _PACKING.items() if (value := gl.integer(name)) != plain}
    if framebuffer != source:
        gl.glBindFramebuffer(READ_FRAMEBUFFER, source)
    if pack_buffer:
        gl.glBindBuffer(_PIXEL_PACK_BUFFER, 0)
    for name in unusual:
        gl.glPixelStorei(name, _PACKING[name])
    gl.glReadPixels(*area, _BGRA, _UNSIGNED_BYTE, ctypes.byref(ctypes.c_char.from_buffer(pixels)))
    for name, value in unusual.items():
        gl.glPixelStorei(name, value)
    if pack_buffer:
        gl.glBindBuffer(_PIXEL_PACK_BUFFER, pack_buffer)
    if framebuffer != source:
        gl.glBindFramebuffer(READ_FRAMEBUFFER, framebuffer)
