"""Where the game's picture goes in the viewport. Everything here is in device pixels."""

import math
from typing import NamedTuple

SCALINGS = {"auto": "Auto", "fit": "Fit", "integer": "Integer", "actual": "1:1"}

_MAX_SNAP = 1.3  # Auto prefers a whole scale, which is sharp and steady, unless Fit is this many times as large.


class Placement(NamedTuple):
    """The rectangle that the picture takes up."""

    left: int
    top: int
    width: int
    height: int


def place(game: tuple[int, int], area: tuple[int, int], scaling: str, reserved: int = 0) -> Placement:
    """Return where a picture of the game's size goes, for one of `SCALINGS`.

    The picture keeps out of the RESERVED rows at the bottom if it can, so that it stays still when they are taken away.
    """
    scale = max(1e-6, min(area[0] / game[0], area[1] / game[1]))
    scale_without_reserved = min(scale, (area[1] - reserved) / game[1])
    if scaling == "actual":
        scale = 1
    elif scaling == "auto" and scale >= 1 and scale_without_reserved < math.floor(scale) * _MAX_SNAP:
        scale = math.floor(scale)
    elif scaling == "integer":
        scale = math.floor(scale) if scale >= 1 else 1 / math.ceil(1 / scale)
    width, height = max(1, round(game[0] * scale)), max(1, round(game[1] * scale))
    spare = area[1] - height
    top = spare // 2 if spare < 0 else max(0, spare - reserved) // 2
    return Placement((area[0] - width) // 2, top, width, height)


def game_pixel(x: float, y: float, game: tuple[int, int], placed: Placement) -> tuple[int, int]:
    """Return the game's pixel under the middle of the device pixel at X, Y, or else the nearest one."""
    column = math.floor((x + 0.5 - placed.left) * game[0] / placed.width)
    row = math.floor((y + 0.5 - placed.top) * game[1] / placed.height)
    return min(max(column, 0), game[0] - 1), min(max(row, 0), game[1] - 1)
