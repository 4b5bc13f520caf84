import random

from framescope.engine import Cvar, Game

RELOADED = 1
pace = Cvar("pace", 10)


class Walker(Game):
    size = (64, 48)
    x = 0

    def frame(self, engine):
        self.x += pace.value * (1 + 2 * engine.input.held("right")) + random.randrange(3)
        if engine.input.pressed("right"):
            sum(range(3_000_000))

    def render(self, draw):
        draw.rect(self.x / 16, 20, 4, 4)
