"""What `run.py` measures of going back with snapshots."""

import contextlib
import random
import statistics
import time

from history_probe import GAMES, play, timed_ms
from hosted_probe import game_file
from replay_probe import SPRITES
from support import Rig

SNAPSHOT = "com_rewind snapshot"
TURNS, TURN_MS = 30, 2000
OBJECTS = 100_000
CROWD = f"""
import pygame
pygame.init()
screen, clock = pygame.display.set_mode((640, 480)), pygame.time.Clock()
class Tile:
    def __init__(self, number):
        self.x, self.y, self.kind, self.wear = number % 640, number // 640 * 3, "grass", 0.0
tiles, turn = [Tile(number) for number in range({OBJECTS})], 0
while True:
    pygame.event.get()
    screen.fill("black")
    turn = (turn + 2000) % len(tiles)
    for tile in tiles[turn : turn + 2000]:
        tile.wear += 0.5
        screen.set_at((tile.x, tile.y), int(tile.wear) * 999)
    pygame.display.flip()
    clock.tick(60)
"""


@contextlib.contextmanager
def snapshot_games():
    """By name, the words and the settings that start each game."""
    with game_file() as path:
        path.write_text(SPRITES)
        yield {"aliens": GAMES["aliens"], "200 sprites at 1280x720": ([path], [])}


def frame_costs(words, sets):
    """The mean ms of a frame of play with snapshots and with forks. Two runs of the game take turns."""
    rigs = [Rig(*words, live=True, sets=[*sets, "s_noSound 1", *more]) for more in ([SNAPSHOT], [])]
    seconds, chances = [0.0, 0.0], [random.Random(1), random.Random(1)]
    for turn in range(1, TURNS + 1):
        for index in (turn % 2, 1 - turn % 2):
            began = time.perf_counter()
            play(rigs[index], turn * TURN_MS, chances[index])
            seconds[index] += time.perf_counter() - began
    costs = [total * 1000 / rig.engine.frame for total, rig in zip(seconds, rigs, strict=True)]
    for rig in rigs:
        rig.session.close()
    return costs


def crowd_times():
    """For a game of many objects: a snapshot's ms, a minute's median and longest frame, and the steps back after it."""
    with game_file() as path:
        path.write_text(CROWD)
        rig = Rig(path, live=True, sets=[SNAPSHOT, "s_noSound 1"])
        engine, lengths = rig.engine, []
        rig.ok("step 2; resume")
        while engine.journal.time_ms(engine.frame) < TURNS * TURN_MS:
            began = time.perf_counter()
            rig.tick_at(rig.now + engine.game.wait_ms)
            lengths.append((time.perf_counter() - began) * 1000)
        rig.ok("pause")
        backs = [timed_ms(rig, "back") for _ in range(20)]
        take_ms, megabytes = min(engine.game.snapshot_ms), rig.ok("history")["megabytes"]
        rig.session.close()
    return take_ms, statistics.median(lengths), max(lengths), backs, megabytes
