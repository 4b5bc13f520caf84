"""Turns what the debugger draws over the game into coloured triangles, in the viewport's device pixels."""

import math
from typing import Any

import numpy as np

from framescope.engine.debug.target import Outlines

from .placement import Placement

VERTEX = np.dtype([("place", "f4", 2), ("color", "u1", 4)])
SELECTED = (255, 64, 200, 255)
RECT, VELOCITY, TRAIL = (64, 255, 128, 255), (255, 220, 64, 255), (64, 220, 255, 255)

_SHADOW = (0, 0, 0, 255)
_FRAMES_AHEAD = 10
_MARGIN, _ARROW = 14, 26


def triangles(outlines: Outlines, game: tuple[int, int], placed: Placement, area: tuple[int, int]) -> Any:
    scale, corner = np.array([placed.width / game[0], placed.height / game[1]]), np.array(placed[:2])

    def shown(points: Any) -> Any:
        return np.clip(np.asarray(points, float) * scale + corner, -1e6, 1e6)

    parts = [_strokes(shown(_sides(outlines.rects)), 1, RECT)]
    for trail in outlines.trails:
        points = shown(np.reshape(trail, (-1, 2)))
        parts.append(_strokes(np.stack([points[:-1], points[1:]], axis=1), 1, TRAIL))
        parts.append(_strokes(np.stack([points - (0.5, 0), points + (0.5, 0)], axis=1), 3, TRAIL))  # noqa: RUF005
    for x, y, across, down in outlines.velocities:
        tail, tip = shown([(x, y), (x + across * _FRAMES_AHEAD, y + down * _FRAMES_AHEAD)])
        parts.append(_strokes(_arrow(tail, tip, 6), 1.5, VELOCITY))
    if outlines.selected is not None:
        margin = 3 / scale  # It goes round the object, and hides none of it.
        lines = shown(_sides([np.add(outlines.selected, [*-margin, *2 * margin])]))
        least, most = np.maximum(corner, 0), np.minimum(corner + placed[2:], area)
        if (lines.max(axis=(0, 1)) < least).any() or (lines.min(axis=(0, 1)) > most).any():
            lines = _pointer_to(lines.mean(axis=(0, 1)), least, most)
        parts += [_strokes(lines, 4, _SHADOW), _strokes(lines, 2, SELECTED)]
    return np.concatenate(parts)


def _sides(boxes: Any) -> Any:
    x, y, width, height = np.reshape(boxes, (-1, 4)).T
    corners = np.stack([x, y, x + width, y, x + width, y + height, x, y + height], axis=1).reshape(-1, 4, 2)
    return np.stack([corners, np.roll(corners, -1, axis=1)], axis=2).reshape(-1, 2, 2)


def _pointer_to(target: Any, least: Any, most: Any) -> Any:
    """An arrow at the edge of what is in sight."""
    tip = np.clip(target, least + _MARGIN, np.maximum(least + _MARGIN, most - _MARGIN))
    return _arrow(tip - (target - tip) / max(1e-6, math.dist(target, tip)) * _ARROW, tip, 11)


def _arrow(tail: Any, tip: Any, head: float) -> Any:
    back = (tail - tip) / max(1e-6, math.dist(tail, tip)) * head
    side = np.array([-back[1], back[0]]) * 0.6
    return np.array([(tail, tip), (tip, tip + back + side), (tip, tip + back - side)])


def _strokes(lines: Any, width: float, color: tuple[int, ...]) -> Any:
    """Core GL has no wide lines, so each is two triangles."""
    starts, ends = lines[:, 0], lines[:, 1]
    along = (ends - starts) / np.maximum(1e-6, np.linalg.norm(ends - starts, axis=1, keepdims=True)) * width / 2
    side, starts, ends = along[:, ::-1] * (-1, 1), starts - along, ends + along
    made = np.empty(6 * len(lines), VERTEX)
    corners = [starts + side, starts - side, ends + side, ends + side, starts - side, ends - side]
    made["place"], made["color"] = np.stack(corners, axis=1).reshape(-1, 2), color
    return made
