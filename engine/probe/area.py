"""Rectangles of pixels, with `&` for their intersection and `|` for their bounds."""

from __future__ import annotations

from typing import NamedTuple


class Area(NamedTuple):
    """A rectangle of pixels, by its first row and column. It is false if it is empty."""

    x: int
    y: int
    width: int
    height: int

    def __bool__(self) -> bool:
        return self.width > 0 and self.height > 0

    def __and__(self, other: Area) -> Area:
        x, y = max(self.x, other.x), max(self.y, other.y)
        right = min(self.x + self.width, other.x + other.width)
        top = min(self.y + self.height, other.y + other.height)
        return Area(x, y, max(0, right - x), max(0, top - y))

    def __or__(self, other: Area) -> Area:
        if not (self and other):
            return self or other
        x, y = min(self.x, other.x), min(self.y, other.y)
        right = max(self.x + self.width, other.x + other.width)
        return Area(x, y, right - x, max(self.y + self.height, other.y + other.height) - y)

    def from_top(self, height: int) -> list[int]:
        """Return it by its top left corner, in a picture of that HEIGHT whose bottom row comes first."""
        return [self.x, height - self.y - self.height, self.width, self.height]

    def within(self, outer: Area) -> tuple[slice, slice]:
        """Return its rows and columns in an array that covers OUTER."""
        x, y = self.x - outer.x, self.y - outer.y
        return slice(y, y + self.height), slice(x, x + self.width)
