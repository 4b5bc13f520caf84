"""A level's ground and the places of its entities, from a map's text."""

import math

import numpy as np

TILE = 24


class Level:
    """A grid of tiles, in which "#" is ground, "@" is the start, and other letters are entities."""

    def __init__(self, text: str) -> None:
        lines = text.split() or ["@"]
        self.rows = [line.ljust(max(map(len, lines)), ".") for line in lines]
        self.width, self.height = len(self.rows[0]) * TILE, len(self.rows) * TILE
        starts = self.places("@")
        self.start = starts[0] if starts else (0, 0)
        ground = self.places("#")
        self.grass = np.array([(x, y) for x, y in ground if not self.is_solid(x // TILE, y // TILE - 1)]).reshape(-1, 2)
        self.soil = np.array([(x, y) for x, y in ground if self.is_solid(x // TILE, y // TILE - 1)]).reshape(-1, 2)

    def places(self, letter: str) -> list[tuple[int, int]]:
        """Return the top left corner of each tile marked LETTER."""
        return [
            (x * TILE, y * TILE) for y, row in enumerate(self.rows) for x, found in enumerate(row) if found == letter
        ]

    def is_solid(self, column: int, row: int) -> bool:
        """Return whether a tile blocks the player. The level's two ends are walls; its top and bottom are open."""
        return not 0 <= column < len(self.rows[0]) or (0 <= row < len(self.rows) and self.rows[row][column] == "#")

    def hits_ground(self, x: float, y: float, width: float, height: float) -> bool:
        """Return whether a box overlaps any solid tile."""
        columns = range(math.floor(x / TILE), math.ceil((x + width) / TILE))
        rows = range(math.floor(y / TILE), math.ceil((y + height) / TILE))
        return any(self.is_solid(column, row) for column in columns for row in rows)
