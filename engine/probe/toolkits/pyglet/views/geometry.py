"""Works out where the libraries' own shaders put a sprite. A box is a left, a bottom, a width and a height."""

from __future__ import annotations

import math
import sys
from collections.abc import Iterable, Sequence
from typing import Any

from ....objects.type_adapters import stored_in
from ....view_rules import Four


def is_a(value: Any, module: str, name: str) -> bool:
    """Return whether VALUE is an instance of a library's class, which need not have been imported."""
    kind = getattr(sys.modules.get(module), name, None)
    return kind is not None and issubclass(type(value), kind)


def bounds_of(points: Iterable[Sequence[float]]) -> Four | None:
    """Return the box around POINTS, or None if there are none or they are not finite."""
    if not (points := list(points)):
        return None
    across, down = [point[0] for point in points], [point[1] for point in points]
    box = min(across), min(down), max(across) - min(across), max(down) - min(down)
    return box if math.isfinite(sum(across) + sum(down)) else None


def corners_of(box: Four) -> list[tuple[float, float]]:
    left, bottom, width, height = box
    return [(x, y) for x in (left, left + width) for y in (bottom, bottom + height)]


def turned_box(x: float, y: float, width: float, height: float, degrees: float) -> Four:
    """Return the box around a rectangle that is turned about its centre, X and Y."""
    cos, sin = abs(math.cos(math.radians(degrees))), abs(math.sin(math.radians(degrees)))
    across, down = cos * abs(width) + sin * abs(height), sin * abs(width) + cos * abs(height)
    return x - across / 2, y - down / 2, across, down


def vertex_lists_of(value: Any) -> list[Any]:
    """Return the vertex lists of one of pyglet's sprites, shapes or text layouts."""
    stored = stored_in(value)
    return [each for each in stored.get("_vertex_lists") or [stored.get("_vertex_list")] if each is not None]


def attribute_of(vertex_list: Any, name: str) -> list[list[float]]:
    """Return an attribute of each vertex, from the copy that pyglet uploads before a draw."""
    domain = stored_in(vertex_list.domain)
    if (attribute := domain["attribute_names"].get(name)) is None:
        return []
    buffer = domain["attrib_name_buffers"][name] if "attrib_name_buffers" in domain else attribute.buffer  # pyglet 2.0
    if not hasattr(buffer, "data") or buffer.data._type_ is not attribute.c_type:  # Its first releases keep bytes.
        return []
    size = attribute.count
    numbers = buffer.data[vertex_list.start * size : (vertex_list.start + vertex_list.count) * size]
    return [numbers[start : start + size] for start in range(0, len(numbers), size)]


def vertex_list_box(vertex_list: Any) -> Four | None:
    """Return the box around a vertex list. Its vertices are shifted, scaled, turned and then moved, all alike."""

    def first(*names: str) -> list[float]:
        return next((rows[0] for name in names if (rows := attribute_of(vertex_list, name))), [])

    origin = first("translate", "translation")
    if not origin:
        return None
    shifts = [first("anchor") or [0, 0], first("view_translation") or [0, 0]]
    scale = first("scale") or [1, 1]
    angle = -math.radians((first("rotation") or [0])[0])
    cos, sin = math.cos(angle), math.sin(angle)
    points = []
    for position in attribute_of(vertex_list, "position"):
        x, y = ((position[axis] + shifts[0][axis] + shifts[1][axis]) * scale[axis] for axis in (0, 1))
        points.append((origin[0] + cos * x - sin * y, origin[1] + sin * x + cos * y))
    return bounds_of(points)


def drawable_box(value: Any) -> Four | None:
    """Return the box around one of pyglet's sprites, shapes or text layouts."""
    boxes = filter(None, map(vertex_list_box, vertex_lists_of(value)))
    return bounds_of(corner for box in boxes for corner in corners_of(box))
