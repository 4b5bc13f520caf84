"""Turns lines and trails, given in device pixels, into coloured triangles."""

from typing import Any

import numpy as np

VERTEX = np.dtype([("place", "f4", 2), ("color", "u1", 4)])
SHADOW = (0, 0, 0, 255)

_CASING = 2  # how much wider than a trail its dark casing is


def trail(points: Any, color: tuple[int, ...], width: float = 2, has_dots: bool = True) -> Any:
    """Return a line through POINTS, with a dot at each. A dark casing makes a light COLOR show on any background."""
    points = np.reshape(np.asarray(points, float), (-1, 2))
    layers = [(np.stack([points[:-1], points[1:]], axis=1), width)]
    if has_dots:
        half = np.array([0.01, 0])
        layers.append((np.stack([points - half, points + half], axis=1), width + 2))
    casings = [strokes(lines, side + _CASING, SHADOW) for lines, side in layers]
    return np.concatenate([*casings, *(strokes(lines, side, color) for lines, side in layers)])


def strokes(lines: Any, width: float, color: tuple[int, ...]) -> Any:
    """Return each line as two triangles, because core GL has no wide lines."""
    starts = lines[:, 0]
    ends = lines[:, 1]
    along = (ends - starts) / np.maximum(1e-6, np.linalg.norm(ends - starts, axis=1, keepdims=True)) * width / 2
    side = along[:, ::-1] * (-1, 1)
    starts = starts - along
    ends = ends + along
    vertices = np.empty(6 * len(lines), VERTEX)
    corners = [starts + side, starts - side, ends + side, ends + side, starts - side, ends - side]
    vertices["place"] = np.stack(corners, axis=1).reshape(-1, 2)
    vertices["color"] = color
    return vertices
