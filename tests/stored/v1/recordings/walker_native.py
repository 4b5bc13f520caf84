import random

from framescope.engine import Cvar, Game

pace = Cvar("pace", 10)


class Walker(Game):
    size = (64, 48)
    x = 0

    def frame(self, engine):
        self.x += pace.value * (1 + 2 * engine.input.held("right")) + random.randrange(3)
        if self.x > 800:
            raise ValueError(f"lost at {self.x}")

    def render(self, draw):
        draw.rect(self.x / 16, 20, 4, 4)
