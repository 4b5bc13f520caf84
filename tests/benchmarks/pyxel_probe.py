"""What `run.py` measures of a pyxel game, beside the same frames run bare."""

import statistics
import subprocess
import time

from history_probe import timed_ms
from hosted_probe import game_file
from support import Rig
from toolkit_games import TOOLKITS_PYTHON, WITH_TOOLKITS

FRAMES, BACKS = 1800, 30

GAME = """
import time, pyxel
pyxel.init(256, 256, headless=True)
pyxel.sounds[0].set("c2e2g2c3", "s", "7", "f", 20); pyxel.play(0, 0, loop=True)
balls = [[pyxel.rndf(0, 256), pyxel.rndf(0, 256)] for _ in range(200)]
def update():
    for ball in balls:
        ball[0] = (ball[0] + pyxel.rndf(0, 2) + pyxel.btn(pyxel.KEY_RIGHT)) % pyxel.width
def draw():
    pyxel.bltm(0, 0, 0, 0, 0, 256, 256)
    for x, y in balls:
        pyxel.blt(x, y, 0, 0, 0, 16, 16, 1)
"""
# pyxel's own loop would sleep, so this leaves out the cost of showing the picture, which a hosted frame includes.
BARE_LOOP = f"""
began = time.perf_counter()
for _ in range({FRAMES}): update(); draw()
print((time.perf_counter() - began) * 1000 / {FRAMES})
"""


def pyxel(report):
    met = []
    with game_file() as path:
        path.write_text(GAME + BARE_LOOP)
        bare_ms = float(subprocess.check_output([TOOLKITS_PYTHON, path]).splitlines()[-1])
        path.write_text(GAME + "pyxel.run(update, draw)")
        for method in ("checkpoints", "snapshot"):
            rig = Rig(path, *WITH_TOOLKITS, sets=[f"com_rewind {method}"])
            began = time.perf_counter()
            rig.ok(f"step {FRAMES}")
            frame_ms = (time.perf_counter() - began) * 1000 / FRAMES
            backs = [timed_ms(rig, "back") for _ in range(BACKS)]
            assert not rig.ok("history")["restarts"], "a step back had to restart the game"
            rig.session.close()
            print(f"{'':<8}a pyxel frame, {method}: {frame_ms:.2f} ms; its own code, bare: {bare_ms:.2f} ms")
            figure = f"median {statistics.median(backs):.0f} ms; worst {max(backs):.0f} ms"
            met.append(report(f"a step back within 150 ms, {method}", figure, max(backs) <= 150))
    return all(met)
