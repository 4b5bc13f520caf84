"""Reads the places and colours in a drawing call's arguments, as pygame does."""

from __future__ import annotations

from typing import Any

from pygame import Color, Rect, Surface

from ..surface_flags import has_alpha

_FAR = 10**9  # Rect's own sums overflow not far beyond it.


def point_of(value: Any) -> tuple[int, int]:
    """Return a point, or a rectangle's top left, as pygame reads it. For pygame, a NaN is far away."""
    try:
        x, y = Rect(value, (0, 0)).topleft
    except TypeError:
        x, y = Rect(value).topleft
    return max(-_FAR, min(x, _FAR)), max(-_FAR, min(y, _FAR))


def color_of(target: Surface, color: Any) -> list[int]:
    """Return COLOR as TARGET would store it."""
    color = _unwrapped(color)
    *rgb, alpha = channels_of(Surface.unmap_rgb(target, color) if isinstance(color, int) else color)
    return [*rgb, alpha if has_alpha(target) else 255]


def channels_of(color: Any) -> list[int]:
    """Return the red, green, blue and alpha of COLOR."""
    color = _unwrapped(color)
    channels = Color(color) if isinstance(color, (str, int, Color)) else (*map(int, color), 255)[:4]
    return [channel & 255 for channel in channels]


def bounds_of(passed: dict[str, Any]) -> Rect:
    """Return a shape's bounds from its arguments, because pygame returns only the part that it drew."""
    if "rect" in passed:
        rect = Rect(passed["rect"])
        rect.normalize()
        return rect
    if "radius" in passed:
        (x, y), radius = point_of(passed["center"]), max(0, point_of((passed["radius"], 0))[0])
        return Rect(x - radius, y - radius, 2 * radius, 2 * radius)
    return _bounds_of_points(passed["points"] if "points" in passed else (passed["start_pos"], passed["end_pos"]))


def gfx_bounds_of(name: str, given: tuple[Any, ...]) -> Rect:
    """Return the bounds of a `gfxdraw` shape. GIVEN are the arguments between the surface and the last one."""
    if name in ("box", "rectangle"):
        return Rect(given[0])
    if name.endswith(("polygon", "bezier")):
        return _bounds_of_points(given[0])
    if name.endswith(("circle", "ellipse", "arc", "pie")):  # A radius of 0 still leaves a pixel.
        x, y = point_of(given[:2])
        across, down = point_of((given[2], given[3] if name.endswith("ellipse") else given[2]))
        return Rect(x - across, y - down, max(0, 2 * across + 1), max(0, 2 * down + 1))
    if name == "hline":
        given = given[0], given[2], given[1], given[2]
    elif name == "vline":
        given = given[0], given[1], given[0], given[2]
    return _bounds_of_points(zip(given[::2], given[1::2], strict=True))


def _unwrapped(color: Any) -> Any:
    """Unwrap a colour from a tuple of one, as `RED = (255, 0, 0),` makes."""
    return color[0] if isinstance(color, tuple) and len(color) == 1 else color


def _bounds_of_points(points: Any) -> Rect:
    across, down = zip(*map(point_of, points), strict=True)
    return Rect(min(across), min(down), max(across) - min(across) + 1, max(down) - min(down) + 1)
