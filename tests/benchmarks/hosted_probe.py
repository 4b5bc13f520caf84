"""What `run.py` measures of a pygame game, beside the same game run bare."""

import contextlib
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil
from support import Rig, results

FRAMES = 300
ROUNDS = 11

# A frame is sprites that move and are drawn. `os.times` is the one clock that is not virtual.
GAME = """
import os, random, pygame
pygame.init()
screen, clock = pygame.display.set_mode({size}), pygame.time.Clock()
beep = pygame.mixer.Sound(buffer=bytes(20_000))
pygame.time.set_timer(pygame.USEREVENT, 100)
class Ball(pygame.sprite.Sprite):
    image = pygame.Surface((12, 12)).convert()
    def __init__(self):
        super().__init__(balls)
        self.rect = pygame.Rect(random.randrange(600), random.randrange(400), 12, 12)
    def update(self):
        self.rect.x = (self.rect.x + 3) % {size}[0]
balls = pygame.sprite.Group()
for _ in range({balls}): Ball()
def frame():
    if pygame.event.get(pygame.USEREVENT):
        beep.play(); balls.sprites()[0].kill(); Ball()
    pygame.key.get_pressed()
    for _ in range({work}): pass
    balls.update()
    screen.fill("navy")
    balls.draw(screen)
    pygame.display.flip()
    clock.tick({cap})
def real_ms(): return os.times().elapsed * 1000
for _ in range(30): frame()
began = real_ms()
for _ in range({frames}): frame()
taken_ms = (real_ms() - began) / {frames}
print(taken_ms)
"""


@contextlib.contextmanager
def game_file(size=(640, 480), balls=200, work=0, cap=0, frames=FRAMES):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "game.py")
        path.write_text(GAME.format(size=size, balls=balls, work=work, cap=cap, frames=frames))
        yield path


def _bare_ms(game):
    environment = {**os.environ, "SDL_VIDEODRIVER": "dummy", "SDL_AUDIODRIVER": "dummy"}
    return float(subprocess.check_output([sys.executable, game], env=environment).split()[-1])


def _work_for(milliseconds, **settings):
    """The length of the idle loop that brings a frame to MILLISECONDS."""
    work = 100_000
    for _ in range(3):
        with game_file(work=work, **settings) as game:
            work = round(work * milliseconds / _bare_ms(game))
    return work


def frame_times(*settings):
    """Bare on SDL's dummy driver, where a present costs nothing, and headless under Framescope, in turn."""
    rounds, work = [], _work_for(4)
    for _ in range(ROUNDS):
        with game_file(work=work) as game:
            rounds.append((_bare_ms(game), results(game, *settings, f"+step {FRAMES + 99}", "+eval taken_ms")[-1]))
        work = round(work * 4 / rounds[-1][0])  # The machine's speed drifts.
    return sorted(rounds, key=lambda pair: pair[1] / pair[0])[ROUNDS // 2]


def window_game():
    return game_file((1280, 720), work=_work_for(4, size=(1280, 720)), cap=60, frames=10**9)


def memory_growth():
    """In megabytes, from frame 10,000 to frame 110,000. The journal's own arrays take 2.1 of the engine's."""
    with game_file((160, 120), balls=5, frames=10**9) as game:
        rig = Rig(game)
        processes = {"engine": psutil.Process(), "game": psutil.Process(int(rig.engine.game.facts()["process"]))}
        sizes = []
        for steps in (1, 10):
            for _ in range(steps):
                rig.ok("step 10000")
            sizes.append({who: process.memory_info().rss / 1e6 for who, process in processes.items()})
        rig.session.close()
    return {who: sizes[1][who] - sizes[0][who] for who in processes}
