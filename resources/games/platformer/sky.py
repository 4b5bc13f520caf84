"""Draws the sky and the hills behind the level."""

import math

from framescope.engine import Draw

BANDS = 18

# Sky from the top to the horizon, far hills, near hills, and the sun or moon.
SKIES = {
    "dusk": ((44, 40, 86), (232, 137, 112), (104, 72, 116), (70, 54, 98), (255, 214, 160)),
    "noon": ((74, 144, 220), (190, 228, 245), (132, 178, 196), (96, 150, 160), (255, 250, 220)),
    "night": ((8, 10, 28), (40, 52, 96), (28, 36, 70), (18, 24, 50), (214, 222, 245)),
}


def draw_sky(draw: Draw, name: str, size: tuple[int, int], camera: float) -> None:
    """Draw the sky called NAME. The sun and the hills scroll more slowly than CAMERA, to look distant."""
    top, horizon, far, near, sun = SKIES[name]
    band = size[1] // BANDS
    for index in range(BANDS):
        blend = min(1.0, index / (BANDS - 5))
        color = tuple(high + (low - high) * blend for high, low in zip(top, horizon, strict=True))
        draw.rect(0, index * band, size[0], band, color)
    draw.circle(500 - camera * 0.04, 150, 34, sun)
    for color, pace, base, swell in ((far, 0.15, 225, 26), (near, 0.35, 270, 18)):
        first, shift = divmod(round(camera * pace), 16)
        for index in range(size[0] // 16 + 1):
            along = first + index + base
            ridge = base + 4 * round(swell * (math.sin(along * 0.23) + 0.5 * math.sin(along * 0.61)) / 4)
            draw.rect(index * 16 - shift, ridge, 16, size[1] - ridge, color)
