"""Turns what the debugger draws over the game into coloured triangles, in the viewport's device pixels."""

import math
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from framescope.engine.compare.queries import AttemptTrail
from framescope.engine.target.protocol import Outlines, Transform

from .placement import Placement
from .strokes import SHADOW, strokes, trail

SELECTED = (255, 64, 200, 255)
RECT = (64, 255, 128, 255)
VELOCITY = (255, 220, 64, 255)
TRAIL = (64, 220, 255, 255)

_FRAMES_AHEAD = 10
_MARGIN = 14
_ARROW_LENGTH = 26
_GAP = 3  # The outline goes round the object, and hides none of it.
_MAX_COORDINATE = 1e6
_TEMPLATE_SIDE = 100


def triangles(outlines: Outlines, game: tuple[int, int], placed: Placement, area: tuple[int, int]) -> bytes:
    """Return the vertices of all the outlines."""
    scale = (placed.width / game[0], placed.height / game[1])
    corner = placed[:2]

    def to_viewport(points: Any) -> Any:
        return np.clip(np.asarray(points, float) * scale + corner, -_MAX_COORDINATE, _MAX_COORDINATE)

    parts = [strokes(to_viewport(_sides(outlines.rects)), 1, RECT)] if outlines.rects else []
    parts += [trail(to_viewport(np.reshape(points, (-1, 2))), TRAIL) for points in outlines.trails]
    for x, y, dx, dy in outlines.velocities:
        tail, tip = to_viewport([(x, y), (x + dx * _FRAMES_AHEAD, y + dy * _FRAMES_AHEAD)])
        parts.append(strokes(_arrow(tail, tip, 6), 1.5, VELOCITY))
    if outlines.selected is not None:
        parts.append(_selection(outlines.selected, scale, placed, area))
    return b"".join(part.tobytes() for part in parts)


def trail_triangles(trails: Sequence[AttemptTrail], to_viewport: Transform) -> bytes:
    """Return the vertices of the attempts' trails. The present attempt's is the widest."""
    parts = [
        trail(viewport_points(piece, to_viewport), (*each.color, 255), 3 if each.is_present else 1.5, len(piece) == 1)
        for each in trails
        for piece in each.pieces
    ]
    return b"".join(part.tobytes() for part in parts)


def world_to_viewport(to_screen: Transform, game: tuple[int, int], placed: Placement) -> Transform:
    """Combine the map from the world to the game's picture with that picture's place in the viewport."""
    placing = Transform(placed.width / game[0], placed.height / game[1], placed.left, placed.top)
    return Transform(
        to_screen.scale_x * placing.scale_x,
        to_screen.scale_y * placing.scale_y,
        *placing.to_screen(to_screen.offset_x, to_screen.offset_y),
    )


def viewport_points(points: Any, to_viewport: Transform) -> Any:
    """Map POINTS of the world to the viewport. Those that are very far away are brought within GL's range."""
    return np.clip(np.asarray(points, float) * to_viewport[:2] + to_viewport[2:], -_MAX_COORDINATE, _MAX_COORDINATE)


def _selection(box: Sequence[float], scale: tuple[float, float], placed: Placement, area: tuple[int, int]) -> Any:
    """Return the selection's vertices. This runs in every frame, so it makes as few numpy calls as it can."""
    near = []
    far = []
    visible_min = []
    visible_max = []
    for axis in (0, 1):
        ends = [end * scale[axis] + placed[axis] for end in (box[axis], box[axis] + box[axis + 2])]
        near.append(max(-_MAX_COORDINATE, min(*ends, _MAX_COORDINATE)) - _GAP)
        far.append(min(_MAX_COORDINATE, max(*ends, -_MAX_COORDINATE)) + _GAP)
        visible_min.append(max(placed[axis], 0))
        visible_max.append(min(placed[axis] + placed[axis + 2], area[axis]))
    if any(far[axis] < visible_min[axis] or near[axis] > visible_max[axis] for axis in (0, 1)):
        return _selection_strokes(_arrow_towards(np.add(near, far) / 2, np.array(visible_min), np.array(visible_max)))
    template, is_far = _template_outline()
    vertices = template.copy()
    vertices["place"] += np.where(is_far, (far[0] - _TEMPLATE_SIDE, far[1] - _TEMPLATE_SIDE), near)
    return vertices


@cache
def _template_outline() -> tuple[Any, Any]:
    """Return a selected square's vertices, and which of their coordinates are on its right or bottom side."""
    template = _selection_strokes(_sides([(0, 0, _TEMPLATE_SIDE, _TEMPLATE_SIDE)]))
    return template, template["place"] > _TEMPLATE_SIDE / 2


def _selection_strokes(lines: Any) -> Any:
    return np.concatenate([strokes(lines, 4, SHADOW), strokes(lines, 2, SELECTED)])


def _sides(boxes: Any) -> Any:
    x, y, width, height = np.reshape(boxes, (-1, 4)).T
    corners = np.stack([x, y, x + width, y, x + width, y + height, x, y + height], axis=1).reshape(-1, 4, 2)
    return np.stack([corners, np.roll(corners, -1, axis=1)], axis=2).reshape(-1, 2, 2)


def _arrow_towards(target: Any, visible_min: Any, visible_max: Any) -> Any:
    """Return an arrow at the edge of the visible area, which points to something outside it."""
    tip = np.clip(target, visible_min + _MARGIN, np.maximum(visible_min + _MARGIN, visible_max - _MARGIN))
    return _arrow(tip - (target - tip) / max(1e-6, math.dist(target, tip)) * _ARROW_LENGTH, tip, 11)


def _arrow(tail: Any, tip: Any, head: float) -> Any:
    back = (tail - tip) / max(1e-6, math.dist(tail, tip)) * head
    side = np.array([-back[1], back[0]]) * 0.6
    return np.array([(tail, tip), (tip, tip + back + side), (tip, tip + back - side)])
