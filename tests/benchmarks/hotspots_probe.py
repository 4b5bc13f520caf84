"""What `run.py` measures of `hotspots`: its figures, against what the same functions take with no sampler."""

import statistics
import tempfile
from pathlib import Path

from history_probe import timed_ms
from support import Rig, hosted

FRAMES, ROUNDS = 60, 5
MAX_ERROR = 0.25
FUNCTIONS = ("blits", "search", "updates", "arithmetic")
HEADER = """
    screen = pygame.display.set_mode((640, 480))
    veil = pygame.Surface((600, 400), pygame.SRCALPHA); veil.fill((9, 90, 9, 128))
    things = [0] * 50_000
    class Spark:
        x = y = 0.0
        def update(self):
            self.x += 1.5
            self.y += self.x * 0.01 - self.y * 0.001
    sparks = [Spark() for _ in range(4000)]
    def blits():
        for _ in range(5): screen.blit(veil, (0, 0))
    def search(): return -1 in things
    def updates():
        for spark in sparks: spark.update()
    def arithmetic():
        for number in range(20_000): number * number % 7
    def costs_ms():
        costs = {}
        for function in [blits, search, updates, arithmetic] * 40:  # in turn, so that the caches are as in a frame
            began = time.thread_time()
            function()
            costs[function.__name__] = costs.get(function.__name__, 0) + (time.thread_time() - began) * 1000 / 40
        return costs
    """
LOOP = "pygame.event.get()\nblits(); search(); updates(); arithmetic()\npygame.display.flip()\nclock.tick(60)"


def hotspots(report):
    with tempfile.TemporaryDirectory() as folder:
        game = Path(folder, "game.py")
        game.write_text(hosted(LOOP, HEADER))
        rig = Rig(game)
        rig.ok(f"step {FRAMES}")
        ratios = {name: [] for name in FUNCTIONS}
        for _ in range(ROUNDS):
            measured = {row["function"]: row["total_ms"] for row in rig.ok("hotspots")}
            for name, ms in rig.ok("eval costs_ms()").items():
                ratios[name].append(measured[name] / ms)
            rig.ok(f"seek 0; seek {FRAMES}")  # That takes back what the `eval` did to the game.
        took_ms = timed_ms(rig, "hotspots")
        rig.session.close()
    medians = {name: statistics.median(each) for name, each in ratios.items()}
    figure = ", ".join(f"{name} {ratio:.2f}x" for name, ratio in medians.items())
    is_met = all(abs(ratio - 1) <= MAX_ERROR for ratio in medians.values())
    return report(f"`hotspots` within {MAX_ERROR:.0%} of the true times", f"{figure}; it took {took_ms:.0f} ms", is_met)
