"""Builds the same small game as a pygame game and as a native one, for the tests of tuning."""

import textwrap

import pytest
from support import hosted, native

both_kinds = pytest.mark.parametrize("kind", ["pygame", "native"])

HERO = """
    WALK = 5
    class Hero:
        def __init__(self, reach, gravity=0.5):
            self.reach, self.gravity = reach, gravity
            self.jump = 9.0  # how high
            self.stats = {"speed": 4, "fire": {"rate": 2}}
            self.x = 0
            self.y = 0
        def move(self):
            DRAG = 2
            self.x += WALK + self.stats["speed"] + self.reach - DRAG
            self.y += self.gravity + self.jump + 0.25
    hero = Hero(3)
    def update():
        hero.move()
"""


def game(kind, code):
    """Return a game of KIND that runs CODE, and then calls its `update` in each frame."""
    code = textwrap.dedent(code)
    if kind == "native":
        return native("def frame(self, engine):\n    update()\n", code)
    return hosted("pygame.event.get()\nupdate()\npygame.display.flip()", code)


def literal(rig, text, value, nth=0, file="game.py"):
    """Return the name of the number VALUE on the NTH line that has TEXT in it."""
    with open(file, encoding="utf-8") as source:
        line = [number for number, written in enumerate(source, 1) if text in written][nth]
    return next(row["name"] for row in rig.ok(f"literals {file}:{line}") if row["default"] == value)
