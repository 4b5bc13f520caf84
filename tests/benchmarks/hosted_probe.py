"""What `run.py` measures of a pygame game, beside the same game run bare."""

import contextlib
import math
import os
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
from support import TIMEOUT_SECONDS, Rig

FRAMES_A_TURN, TURNS, WARM_TURNS, STARTS = 20, 40, 3, 9

# A frame is sprites that move and are drawn, and an idle loop. That loop must not allocate, as `range` does: its speed
# would then depend by up to a fifth on how full one of CPython's pools happens to be, which differs between processes.
GAME = """
import itertools, os, random, pygame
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
work = {work}
def frame():
    if pygame.event.get(pygame.USEREVENT):
        beep.play(); balls.sprites()[0].kill(); Ball()
    pygame.key.get_pressed()
    x = 0.5
    for _ in itertools.repeat(None, work): {step}
    balls.update()
    screen.fill("navy")
    balls.draw(screen)
    pygame.display.flip()
    clock.tick({cap})
{loop}
"""
LITERALS = "x = x * 0.5 + 0.25 - 1 / 60 if x < 2 * 3.14 else (1.5, -2.5)[x > 3]"
ENDLESS = "while True: frame()"
# A turn is told how much work a frame has. It starts on the next core, since shared cores differ in speed, runs one
# frame to warm up, and says when it begins and ends.
IN_TURNS = f"""
import socket
cores = sorted(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else []
core = itertools.cycle(cores)
referee = socket.create_connection(("127.0.0.1", int(os.environ["REFEREE_PORT"])))
referee.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
while work := int.from_bytes(referee.recv(4), "big"):
    if cores: os.sched_setaffinity(0, [next(core)]); os.sched_setaffinity(0, cores)
    frame()
    referee.send(b"<")
    for _ in range({FRAMES_A_TURN}): frame()
    referee.send(b">")
"""


@contextlib.contextmanager
def game_file(size=(640, 480), balls=200, work=0, cap=0, loop=ENDLESS, step="pass"):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "game.py")
        path.write_text(GAME.format(size=size, balls=balls, work=work, cap=cap, loop=loop, step=step))
        yield path


@contextlib.contextmanager
def _player(*command):
    """Yield what has the game take a turn, and gives the length of its mean frame in ms."""

    def take_turn(work):
        connection.send(work.to_bytes(4))
        assert connection.recv(1) == b"<"
        began = time.perf_counter()
        assert connection.recv(1) == b">"
        return (time.perf_counter() - began) * 1000 / FRAMES_A_TURN

    environment = {**os.environ, "SDL_VIDEODRIVER": "dummy", "SDL_AUDIODRIVER": "dummy"}
    with socket.create_server(("127.0.0.1", 0)) as server:
        environment["REFEREE_PORT"] = str(server.getsockname()[1])
        server.settimeout(TIMEOUT_SECONDS)
        with subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL), server.accept()[0] as connection:
            yield take_turn


@contextlib.contextmanager
def _hosted_player(sets, **how):
    """The same for a hosted game. It has no referee, because a game that has a socket gets no checkpoints."""

    def take_turn(work):
        rig.ok(f"set work {work}; step")
        began = time.perf_counter()
        rig.ok(f"step {FRAMES_A_TURN}")
        return (time.perf_counter() - began) * 1000 / FRAMES_A_TURN

    with game_file(**how) as game:
        rig = Rig(game, sets=sets)
        yield take_turn
        assert sets or rig.ok("history")["checkpoints"]
        rig.session.close()


def _work_for_4_ms(take_turn, work=250_000, turns=10):
    """The length of the idle loop that brings a frame to that."""
    for _ in range(turns):
        work = math.ceil(work * 4 / take_turn(work))
    return work


def frame_times(*settings, balls=200, is_control=False, step="pass"):
    """The mean frame, bare on SDL's dummy driver, where a present costs nothing, and headless under Framescope.

    There are several starts, in order of their ratios. In a control both games are bare, so it shows the error.
    """
    starts = (_frame_times_of_one_start(settings, balls, is_control, step) for _ in range(STARTS))
    return sorted(starts, key=lambda pair: pair[1] / pair[0])


def _frame_times_of_one_start(settings, balls, is_control, step):
    """They take short turns, because the machine's speed may change by half from one second to the next."""
    with game_file(balls=balls, loop=IN_TURNS, step=step) as game:
        other = _player(sys.executable, game) if is_control else _hosted_player(settings, balls=balls, step=step)
        with _player(sys.executable, game) as bare, other as hosted:
            work, turns = _work_for_4_ms(bare), []
            for turn in range(WARM_TURNS + TURNS):
                order = 1 if turn // 2 % 2 else -1  # Each goes first as often, on each core.
                turns.append([take_turn(work) for take_turn in (bare, hosted)[::order]][::order])
                work = math.ceil(work * (4 / turns[-1][0]) ** 0.1)
    return tuple(map(statistics.mean, zip(*turns[WARM_TURNS:], strict=True)))


def window_game():
    with game_file((1280, 720), loop=IN_TURNS) as game, _player(sys.executable, game) as bare:
        return game_file((1280, 720), work=_work_for_4_ms(bare), cap=60)


def memory_growth():
    """In megabytes, from frame 10,000 to frame 110,000. The journal's own arrays take 2.1 of the engine's."""
    with game_file((160, 120), balls=5) as game:
        rig = Rig(game)
        processes = {"engine": psutil.Process(), "game": psutil.Process(int(rig.engine.game.facts()["process"]))}
        sizes = []
        for steps in (1, 10):
            for _ in range(steps):
                rig.ok("step 10000")
            sizes.append({who: process.memory_info().rss / 1e6 for who, process in processes.items()})
        rig.session.close()
    return {who: sizes[1][who] - sizes[0][who] for who in processes}
