"""What `run.py` measures of an arcade game at 1280x720, beside the same game run bare on the same driver."""

import contextlib
import math
import os
import random
import statistics
import subprocess
import time

from history_probe import checkpoint_megabytes, play, timed_ms
from hosted_probe import game_file
from support import Rig
from toolkit_games import TOOLKITS_PYTHON, WITH_TOOLKITS

FRAMES_A_TURN, TURNS, WARM_TURNS = 20, 20, 2
RUN_MS, BACKS, SEEKS = 30_000, 60, 10
NO_THREADS = {"LP_NUM_THREADS": "0"}

GAME = """
import random, arcade
class Game(arcade.Window):
    def __init__(self):
        super().__init__(1280, 720, update_rate={rate}, draw_rate={rate})
        self.coins = arcade.SpriteList()
        for _ in range(200):
            coin = arcade.Sprite(":resources:images/items/coinGold.png", 0.4)
            coin.position = random.randrange(1280), random.randrange(720)
            coin.velocity = random.uniform(1, 3), random.uniform(1, 3)
            self.coins.append(coin)
        self.score = arcade.Text("", 10, 10)
        self.count = 0
    def on_update(self, dt):
        self.count += 1
        self.coins.update()
        for coin in self.coins:
            coin.position = coin.center_x % 1280, coin.center_y % 720
        if self.count % 30 == 0:
            self.score.text = f"Score: {{self.count}}"
    def on_draw(self):
        self.clear()
        self.coins.draw()
        self.score.draw()
{bare}
Game().run()
"""
# Bare, it draws on a pbuffer too, is never early enough to sleep, and waits for a line before each turn.
BARE_HEADER = "import pyglet\npyglet.options.headless = True\nimport pyglet.window.xlib\n"
BARE = f"""
    drawn = 0
    def flip(self):
        self.ctx.finish()
        self.drawn += 1
        if self.drawn % {FRAMES_A_TURN} == 0:
            print(flush=True)
            input()
"""


@contextlib.contextmanager
def _file(source):
    with game_file() as path:
        path.write_text(source)
        yield path


@contextlib.contextmanager
def _bare(**variables):
    """Yield what has the bare game take a turn."""

    def take_turn():
        print(file=process.stdin, flush=True)
        assert process.stdout.readline(), "the bare game has ended"

    environment = {**os.environ, "LIBGL_ALWAYS_SOFTWARE": "1", **variables}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with (
        _file(BARE_HEADER + GAME.format(rate=1e-4, bare=BARE)) as game,
        subprocess.Popen([TOOLKITS_PYTHON, game], env=environment, **pipes) as process,
    ):
        process.stdout.readline()
        yield take_turn
        process.kill()


@contextlib.contextmanager
def _hosted(mode):
    with _file(GAME.format(rate="1 / 60", bare="")) as game:
        rig = Rig(game, *WITH_TOOLKITS, live=True, sets=[f"r_gameGL {mode}", "s_noSound 1"])
        yield rig
        rig.session.close()


def _player(rig):
    """Return what has a hosted game take a turn, in the mode that a window runs in."""

    def take_turn():
        last = rig.engine.frame + FRAMES_A_TURN
        while rig.engine.frame < last:
            rig.tick_at(rig.now + math.ceil(rig.engine.game.wait_ms or 1))

    rig.ok("resume")
    return take_turn


def frame_times():
    """The mean frame in ms of four runs that take turns: bare and hosted, each without and with llvmpipe's threads."""
    with (
        _bare(**NO_THREADS) as bare,
        _hosted("software") as forked,
        _bare() as threaded,
        _hosted("gpu") as restarted,
    ):
        players = [bare, _player(forked), threaded, _player(restarted)]
        times = [[] for _ in players]
        for turn in range(WARM_TURNS + TURNS):
            for index in sorted(range(len(players)), reverse=bool(turn % 2)):
                began = time.perf_counter()
                players[index]()
                times[index].append((time.perf_counter() - began) * 1000 / FRAMES_A_TURN)
    return [statistics.mean(each[WARM_TURNS:]) for each in times]


def back_times():
    """After play with forks: each step back and seek in ms, the megabytes, and a step back by a restart."""
    chance = random.Random(1)
    with _hosted("software") as rig:
        play(rig, RUN_MS, chance)
        newest, megabytes = rig.engine.frame, checkpoint_megabytes(rig)
        backs, seeks = [timed_ms(rig, "back") for _ in range(BACKS)], []
        for _ in range(SEEKS):
            seeks.append(timed_ms(rig, f"seek {chance.randrange(1, newest)}"))
            backs.append(timed_ms(rig, "back"))
        megabytes = max(megabytes, checkpoint_megabytes(rig))
        assert not rig.ok("history")["restarts"], "a seek had to restart the game"
        rig.ok(f"seek {newest}; set com_rewind restart")
        return backs, seeks, megabytes, timed_ms(rig, "back"), sum(rig.engine.journal.busy_ms)


def opengl(report):
    bare, forked, threaded, restarted = frame_times()
    met = [
        report(f"a frame within 1.2x, {how}", f"{ours / its:.2f}x ({ours:.1f} and {its:.1f} ms)", ours <= 1.2 * its)
        for how, ours, its in (("with forks", forked, bare), ("with threads", restarted, threaded))
    ]
    print(f"{'':<8}llvmpipe without its threads: {bare / threaded:.2f}x, on {os.cpu_count()} cores")
    backs, seeks, megabytes, restart_ms, busy_ms = back_times()
    figure = f"median {statistics.median(backs):.0f} ms; worst {max(backs):.0f} ms"
    met.append(report("a step back within 150 ms", figure, max(backs) <= 150))
    met.append(report("forks within 512 MB", f"{megabytes:.0f} MB", megabytes <= 512))
    print(f"{'':<8}a seek: median {statistics.median(seeks):.0f} ms; worst {max(seeks):.0f} ms")
    print(f"{'':<8}a step back by a restart: {restart_ms:.0f} ms, {restart_ms / busy_ms:.2f}x the run's own frames")
    return all(met)
