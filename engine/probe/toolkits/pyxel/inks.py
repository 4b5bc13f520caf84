"""Finds where one of pyxel's draw calls is aimed, and which pixels it draws: its *ink*."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import pyxel

from .display import size_of
from .handles import BANKS, memory_of
from .patching import rounded

_MARGIN = 2  # pixels, for pyxel's rounding


class Rect(NamedTuple):
    x: int
    y: int
    width: int
    height: int


class Ink(NamedTuple):
    """The pixels that a call has drawn, as indexes into the palette."""

    size: tuple[int, int]
    pixels: bytes
    clear: int | None = None  # the index that stands for a pixel that it has not drawn
    before: bytes | None = None  # If there are these, only the pixels that differ from them count.
    colkey: int | None = None  # set if it has drawn nothing, though it had this colour key
    is_dithered_away: bool = False


def overlap(one: Rect, other: Rect) -> Rect:
    x, y = max(one.x, other.x), max(one.y, other.y)
    right, bottom = min(one.x + one.width, other.x + other.width), min(one.y + one.height, other.y + other.height)
    return Rect(x, y, max(0, right - x), max(0, bottom - y))


def source_of(name: str, passed: dict[str, Any]) -> Any:
    """Return the image that the call NAME copies from, or None."""
    if not name.startswith("blt"):
        return None
    source = passed["tm"] if "tm" in passed else passed["img"]
    if "tm" in passed:
        source = (source if type(source) is pyxel.Tilemap else BANKS["tilemaps"][source]).imgsrc
    return source if type(source) is pyxel.Image else BANKS["images"][source]


def bounds_of(name: str, passed: dict[str, Any], camera: tuple[int, int], whole: Rect) -> Rect | None:
    """Return where on its image, which is WHOLE, the call NAME is aimed. Return None if only its ink can tell."""
    if name == "cls":
        return whole
    if name in ("fill", "load", "set") or passed.get("font") is not None:
        return None
    corners = ("1", "2", "3") if "x1" in passed else ("",)
    xs, ys = (
        [rounded(passed[axis + corner]) - shift for corner in corners if axis + corner in passed]
        for axis, shift in zip("xy", camera, strict=True)
    )
    x, y = min(xs), min(ys)
    if name == "text":
        lines = passed["s"].split("\n")
        return Rect(x, y, pyxel.FONT_WIDTH * max(map(len, lines)), pyxel.FONT_HEIGHT * len(lines))
    if "r" in passed:
        radius = max(0, rounded(passed["r"]))
        return Rect(x - radius, y - radius, 2 * radius + 1, 2 * radius + 1)
    if "w" not in passed:
        return Rect(x, y, max(xs) - x + 1, max(ys) - y + 1)
    width, height = rounded(passed["w"]), rounded(passed["h"])
    if name not in ("blt", "bltm"):
        return Rect(x, y, max(0, width), max(0, height))
    return _transformed(Rect(x, y, abs(width), abs(height)), passed.get("rotate") or 0, passed.get("scale"))


def draw_and_measure(
    image: Any, draw: Callable[[], Any], rect: Rect | None, colkey: int | None, dither: float
) -> tuple[Rect, Ink | None]:
    """Make the call DRAW, which is aimed at RECT, and return its ink with the area of that.

    The ink is found by first making the call on a blank ground, so it includes pixels that already had that colour.
    """
    whole = Rect(0, 0, *size_of(image))
    aim = (
        whole if rect is None else Rect(rect.x - _MARGIN, rect.y - _MARGIN, *(side + 2 * _MARGIN for side in rect[2:]))
    )
    reach = overlap(aim, whole)
    band = memory_of(image)[reach.y * whole.width : (reach.y + reach.height) * whole.width]
    before = bytes(band)
    draw()
    if not reach.width or not reach.height:
        return reach, None
    after = bytes(band)
    used = _cut(after, whole.width, reach._replace(y=0))
    clear = next((index for index in range(255, -1, -1) if index not in used), None)
    if clear is None:
        return reach, Ink(reach[2:], used, before=_cut(before, whole.width, reach._replace(y=0)))
    band[:] = bytes([clear]) * len(band)
    try:
        draw()
        drawn = _cut(bytes(band), whole.width, reach._replace(y=0))
    finally:
        band[:] = after
    if (inner := _bounds_of_ink(drawn, reach.width, clear)) is not None:
        area = inner._replace(x=inner.x + reach.x, y=inner.y + reach.y)
        return area, Ink(inner[2:], _cut(drawn, reach.width, inner), clear)
    area = overlap(rect or Rect(0, 0, 0, 0), whole)
    if area != rect or not area.width or not area.height:
        return area, None
    blank = bytes([clear]) * (area.width * area.height)
    return area, Ink(area[2:], blank, clear, colkey=colkey, is_dithered_away=dither <= 0)


def draw_and_compare(image: Any, draw: Callable[[], Any]) -> tuple[Rect, Ink | None]:
    """Make the call DRAW, and return the pixels that it has changed, with their area."""
    pixels = memory_of(image)
    before = bytes(pixels)
    draw()
    after = bytes(pixels)
    differences = (int.from_bytes(before, "big") ^ int.from_bytes(after, "big")).to_bytes(len(after), "big")
    if (area := _bounds_of_ink(differences, image.width, 0)) is None:
        return Rect(0, 0, 0, 0), None
    return area, Ink(area[2:], _cut(after, image.width, area), before=_cut(before, image.width, area))


def _transformed(rect: Rect, degrees: float, scale: float | None) -> Rect:
    """Return the bounds of RECT once it has been turned and scaled about its centre."""
    factor = 1 if scale is None else max(0, scale)
    cos, sin = (abs(function(math.radians(degrees))) * factor for function in (math.cos, math.sin))
    width, height = rounded(rect.width * cos + rect.height * sin), rounded(rect.width * sin + rect.height * cos)
    return Rect(rect.x + (rect.width - width) // 2, rect.y + (rect.height - height) // 2, width, height)


def _cut(pixels: bytes, width: int, area: Rect) -> bytes:
    """Return AREA of PIXELS, whose rows have that WIDTH."""
    starts = range(area.y * width + area.x, (area.y + area.height) * width, width)
    return b"".join(pixels[start : start + area.width] for start in starts)


def _bounds_of_ink(pixels: bytes, width: int, clear: int) -> Rect | None:
    """Return the bounds of those of PIXELS that are not CLEAR, if there are any."""
    blank = bytes([clear])
    rows = [pixels[start : start + width] for start in range(0, len(pixels), width or 1)]
    used = [(y, row) for y, row in enumerate(rows) if row != blank * width]
    if not used:
        return None
    left = width - max(len(row.lstrip(blank)) for _, row in used)
    right = max(len(row.rstrip(blank)) for _, row in used)
    return Rect(left, used[0][0], right - left, used[-1][0] - used[0][0] + 1)
