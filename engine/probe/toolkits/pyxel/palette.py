"""Turns pyxel's pixels, which are indexes into `pyxel.colors`, into colours."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache

from .handles import BANKS

Palette = tuple[int, ...]  # each colour as 0xRRGGBB

RGBA = (16, 8, 0)  # how far each of a pixel's first three bytes is shifted in a colour
BGRA = (0, 8, 16)


def current_palette() -> Palette:
    return tuple(BANKS["colors"]) or (0,)


def colored(indexes: bytes, palette: Palette, order: Sequence[int] = RGBA) -> bytearray:
    """Return INDEXES as opaque pixels of four bytes."""
    pixels = bytearray(b"\xff") * (4 * len(indexes))
    for place, shift in enumerate(order):
        pixels[place::4] = indexes.translate(_channel(palette, shift))
    return pixels


def opacity(indexes: bytes, transparent: int | None) -> bytes:
    """Return the alpha of each of INDEXES, of which one may be TRANSPARENT."""
    return indexes.translate(bytes(0 if index == transparent else 255 for index in range(256)))


@lru_cache(maxsize=12)
def _channel(palette: Palette, shift: int) -> bytes:
    """Return one byte of the colour of each index. pyxel shows an index beyond the palette as its last colour."""
    values = bytes(color >> shift & 0xFF for color in palette[:256])
    return values.ljust(256, values[-1:])
