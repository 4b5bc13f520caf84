from pathlib import Path

from framescope.engine import Game

SAVE = Path(__file__).parent / "Saves é" / "best.txt"


class Saver(Game):
    size = (64, 48)
    x = 0

    def frame(self, engine):
        self.x = int(SAVE.read_text()) + 2
        SAVE.write_text(f"{self.x}\n")

    def render(self, draw):
        draw.rect(self.x, 20, 4, 4)
