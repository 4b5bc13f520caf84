"""The level: # is ground, * a gem, ^ spikes, and @ the start."""

import math

TILE = 24

_MAP = """
..................................................................
..................................................................
..................................................................
..........................................*.......................
.........................................###..................*...
....................*......................................#####..
...................###..............###.......*...................
..............*..............................###.......###........
.............###..........*.......................................
.........................####....##................##.............
........*.........................................................
.......####...............................*...................*...
..@..............^^^..........*.........#####.....^^......#######.
#######################....#########...###############...#########
#######################....#########...###############...#########
"""
ROWS = _MAP.split()
WIDTH, HEIGHT = len(ROWS[0]) * TILE, len(ROWS) * TILE


def places(letter: str) -> list[tuple[int, int]]:
    """The top left corner of each tile marked LETTER."""
    return [(x * TILE, y * TILE) for y, row in enumerate(ROWS) for x, found in enumerate(row) if found == letter]


def is_solid(column: int, row: int) -> bool:
    """The level's two ends are walls. Its top and bottom are open."""
    return not 0 <= column < len(ROWS[0]) or (0 <= row < len(ROWS) and ROWS[row][column] == "#")


def hits_ground(x: float, y: float, width: float, height: float) -> bool:
    columns = range(math.floor(x / TILE), math.ceil((x + width) / TILE))
    rows = range(math.floor(y / TILE), math.ceil((y + height) / TILE))
    return any(is_solid(column, row) for column in columns for row in rows)
