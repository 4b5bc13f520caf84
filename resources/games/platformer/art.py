"""Ember's pixel art. It is all on one sheet, so that it is drawn in one batch."""

import numpy as np

from framescope.engine import Image

SCALE = 2

_PALETTE = {
    "o": "f2762e", "y": "ffd166", "r": "c2412d", "k": "2b1d2e", "w": "fff6e5", "G": "7fcf6b", "g": "4f9d5a",
    "d": "6b4a48", "D": "553a40", "e": "80594f", "c": "6fe3f2", "C": "2fa4cf", "s": "d5dbe8", "S": "8a93ab",
}  # fmt: skip
_BODY = """
.....y......
....yoy..y..
...yoooy.o..
..yooooooo..
..oooooooor.
.roowkoowkor
.roowkoowkor
.rooooooooor
.rrooookoorr
..rrooooorr.
"""
_DRAWINGS = {
    "stand": _BODY + "...rr...rr..\n...kk...kk..",
    "stride": _BODY + "..rr.....rr.\n.kk.......kk",
    "pass": _BODY + "....rr.rr...\n.....kkkk...",
    "grass": """
GGGGGGGGGGGG
GGgGGGGGgGGG
gggggGgggggg
dgDggggDggDd
ddddDdddddde
dddddddddddd
ddedddddDddd
dddddddddddd
dddddDdddddd
dDddddddeddd
dddddddddddd
ddddeddddddD
""",
    "soil": """
dddddddddddd
ddDddddddedd
dddddddddddd
dddddedddddd
dddddddddDdd
dDDddddddddd
dddddddddddd
ddddddDddddd
ddeddddddddd
dddddddddDDd
ddddDddddddd
dddddddddddd
""",
    "gem": """
..cccc..
.cwwccC.
cwccccCC
cccccCCC
.cccCCC.
..cCCC..
...CC...
""",
    "spikes": """
..s...s...s.
..s...s...s.
.ssS.ssS.ssS
.ssS.ssS.ssS
sssSsssSsssS
""",
    "spark": "ww\nww",
}


def _build() -> dict[str, Image]:
    drawings = {name: text.split() for name, text in _DRAWINGS.items()}
    pixels = np.zeros((12, 12 * len(drawings), 4), np.uint8)
    for index, rows in enumerate(drawings.values()):
        for y, row in enumerate(rows):
            for x, letter in enumerate(row):
                if letter in _PALETTE:
                    pixels[y, 12 * index + x] = tuple(bytes.fromhex(_PALETTE[letter] + "ff"))
    sheet = Image(pixels)
    return {
        name: sheet.region(12 * index, 0, len(rows[0]), len(rows))
        for index, (name, rows) in enumerate(drawings.items())
    }


SPRITES = _build()

# Sky from the top to the horizon, far hills, near hills, and the sun or moon.
SKIES = {
    "dusk": ((44, 40, 86), (232, 137, 112), (104, 72, 116), (70, 54, 98), (255, 214, 160)),
    "noon": ((74, 144, 220), (190, 228, 245), (132, 178, 196), (96, 150, 160), (255, 250, 220)),
    "night": ((8, 10, 28), (40, 52, 96), (28, 36, 70), (18, 24, 50), (214, 222, 245)),
}
