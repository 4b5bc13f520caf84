"""Maps a game's world to its screen."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple


class Transform(NamedTuple):
    """One frame's map, `screen = world * scale + offset`. It covers the camera and the scaling of a canvas."""

    scale_x: float = 1
    scale_y: float = 1
    offset_x: float = 0
    offset_y: float = 0

    @classmethod
    def of_camera(cls, left: float = 0, top: float = 0, zoom: float = 1) -> Transform:
        """Return the transform that puts the world's LEFT and TOP at the screen's top left corner."""
        return cls(zoom, zoom, -left * zoom, -top * zoom)

    def to_screen(self, x: float, y: float) -> tuple[float, float]:
        return x * self.scale_x + self.offset_x, y * self.scale_y + self.offset_y

    def to_world(self, x: float, y: float) -> tuple[float, float]:
        return (x - self.offset_x) / (self.scale_x or 1), (y - self.offset_y) / (self.scale_y or 1)

    def rect_to_screen(self, rect: Sequence[float]) -> tuple[float, float, float, float]:
        """Convert a left, top, width and height. A negative scale does not make the size negative."""
        x, y = self.to_screen(rect[0], rect[1])
        width = rect[2] * self.scale_x
        height = rect[3] * self.scale_y
        return x + min(0, width), y + min(0, height), abs(width), abs(height)

    def rect_to_world(self, rect: Sequence[float]) -> tuple[float, float, float, float]:
        inverse = Transform(1 / (self.scale_x or 1), 1 / (self.scale_y or 1), *self.to_world(0, 0))
        return inverse.rect_to_screen(rect)
