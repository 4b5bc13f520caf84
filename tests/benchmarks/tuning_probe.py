"""Writes a game with many numbers for `run.py`, and measures how an edit reaches its objects."""

import contextlib
import statistics
import tempfile
import time
from pathlib import Path

from support import Rig, hosted

MODULES, CLASSES, SETTINGS = 50, 20, 25  # Each setting has two numbers, which makes 50,000.
OBJECTS = 2000
LOOP = "pygame.event.get()\nfor thing in things[:10]: thing.update()\npygame.display.flip()\nclock.tick(60)"


def _module():
    lines = []
    for number in range(CLASSES):
        lines += [f"class Thing{number}:", "    def __init__(self):"]
        lines += [f"        self.speed{index} = {index + 2}.5" for index in range(SETTINGS)]
        lines += ["    def update(self):"]
        lines += [f"        self.moved{index} = self.speed{index} * {index + 3}" for index in range(SETTINGS)]
    return "\n".join(lines) + "\n"


@contextlib.contextmanager
def large_game():
    with tempfile.TemporaryDirectory() as folder:
        for number in range(MODULES):
            Path(folder, f"part{number}.py").write_text(_module())
        imports = "".join(f"import part{number}\n" for number in range(MODULES))
        path = Path(folder, "game.py")
        path.write_text(hosted(LOOP, f"{imports}things = [part0.Thing0() for _ in range({OBJECTS})]"))
        yield path


def slide_times(game):
    """Return the ms of the first move of a slider and of the median one, and whether each showed in the next frame."""
    rig = Rig(game)
    rig.ok("step")
    times = []
    has_shown = True
    for value in range(100, 121):
        began = time.perf_counter()
        rig.ok(f"slide part0.Thing0.speed0 {value}")
        times.append((time.perf_counter() - began) * 1000)
        has_shown &= rig.ok("step; eval things[0].moved0") == value * 3
    rig.session.close()
    return times[0], statistics.median(times[1:]), has_shown
