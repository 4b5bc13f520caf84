"""What `run.py` measures of going back with no checkpoints: the replay, and the pictures that stand in meanwhile."""

import random
import statistics
import time
from unittest import mock

import psutil
from history_probe import GAMES
from hosted_probe import game_file
from support import Rig

from framescope.engine.core import batch

FRAMES, ROUNDS = 3000, 3
SPRITES = """
import random, pygame
pygame.init()
screen, clock = pygame.display.set_mode((1280, 720)), pygame.time.Clock()
ground = pygame.Surface((1280, 720)).convert()
for _ in range(3000):
    pygame.draw.circle(ground, random.sample(range(256), 3), random.sample(range(1280), 2), 14)
class Ball(pygame.sprite.Sprite):
    image = pygame.Surface((32, 32), pygame.SRCALPHA)
    pygame.draw.circle(image, (255, 200, 0, 200), (16, 16), 16)
    def __init__(self):
        super().__init__(balls)
        self.rect = pygame.Rect(random.randrange(1280), random.randrange(720), 32, 32)
    def update(self):
        self.rect.x = (self.rect.x + 3) % 1280
balls, scroll = pygame.sprite.Group(), 0
for _ in range(200): Ball()
while True:
    pygame.event.get()
    balls.update()
    scroll = (scroll + 1) % 1280
    screen.blit(ground, (-scroll, 0))
    screen.blit(ground, (1280 - scroll, 0))
    balls.draw(screen)
    pygame.display.flip()
    clock.tick(60)
"""


def _back_seconds(rig):
    """The processor time of one step back: the engine's, and all of the new process's."""
    began = time.process_time()
    with mock.patch("support.TIMEOUT_SECONDS", 600):  # On a busy machine, each round trip waits for a core.
        rig.ok("back")
    game = psutil.Process(int(rig.engine.game.facts()["process"])).cpu_times()
    return time.process_time() - began + game.user + game.system


def _times(words, sets):
    rig, chance = Rig(*words, sets=[*sets, "s_noSound 1", "com_rewind restart"]), random.Random(1)
    while rig.engine.frame < FRAMES:
        key = "space" if rig.engine.frame % 24 else chance.choice(("left", "right"))
        rig.ok(f"key {key} {'up' if key in rig.engine.events.down else 'down'}; step 4")
    single, batched = [], []
    for _ in range(ROUNDS):
        with mock.patch.object(batch, "MIN_FRAMES", FRAMES):
            single.append(_back_seconds(rig))
        batched.append(_back_seconds(rig))
    how = rig.ok("history")["replays"]
    rig.session.close()
    return statistics.median(single), statistics.median(batched), how


def _keeping_cost(words, sets):
    rig = Rig(*words, live=True, sets=[*sets, "s_noSound 1", "com_rewind restart"])
    kept = rig.session.parts.history.previews.kept
    settle, seconds = kept.frame_settled, []

    def timed_settle():
        began = time.thread_time()
        settle()
        seconds.append(time.thread_time() - began)

    kept.frame_settled = timed_settle
    rig.ok("resume")
    began = time.perf_counter()
    while rig.engine.frame < 600:
        rig.now = (time.perf_counter() - began) * 1000
        rig.engine.tick()
        time.sleep(0.001)
    cost = (
        statistics.mean(seconds) * 1000 / rig.engine.game.budget_ms,
        len(kept.frames) / 600,
        kept.weight / len(kept.frames),
    )
    rig.session.close()
    return cost


def keeping_costs():
    """By game, in real time: the share of a frame on the tick's thread, the share of frames kept, and their bytes."""
    with game_file() as path:
        path.write_text(SPRITES)
        games = {**GAMES, "200 sprites at 1280x720": ([path], [])}
        return {name: _keeping_cost(*how) for name, how in games.items()}


def replay_times():
    """By game: a step back's seconds of processor time frame by frame and in batches, and what `history` says."""
    with game_file() as path:
        path.write_text(SPRITES)
        return {"aliens": _times(*GAMES["aliens"]), "200 sprites at 1280x720": _times([path], [])}
