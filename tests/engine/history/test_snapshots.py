"""Going back in place, for a game that is not forked."""

from pathlib import Path

import pytest
from support import hosted
from timed_games import each_kind, look, walk, walker

SNAPSHOT = ["com_rewind snapshot"]
DRAW = "pygame.event.get(); screen.fill(x % 2**24); pygame.display.flip()"
HEAD = """import pygame
pygame.init()
screen = pygame.display.set_mode((8, 8))
clock = pygame.time.Clock()
x, pace = 0, 1
"""


def go_about(rig, looks, frames):
    """Check that each of FRAMES is as it was, and return the history."""
    for frame in frames:
        rig.ok(f"seek {frame}")
        assert look(rig) == looks[frame]
    return rig.ok("history")


STACKS = {
    "locals, cells and loops": f"""
def main():
    global x
    lives = 3
    def hurt():
        nonlocal lives
        lives += 1
    for level in [1, 2, 3, 4]:
        for step in range(17):
            hurt()
            if step % 2: late = step
            elif step: del late
            x += lives * level + ('late' in dir())
            {DRAW}
            clock.tick(50)
main()
""",
    "a value that waits in the statement": f"""
def wait(bonus): return clock.tick(50) + bonus
while True:
    {DRAW}
    x += max(x % 7, *[wait(x % 5)])
""",
    "a loop in __init__, inside with and try": f"""
import contextlib
class Game:
    def __init__(self):
        global x
        self.n = 0
        while True:
            try:
                with contextlib.suppress(KeyError):
                    self.n += 1; x += self.n; {DRAW}; self.wait()
            finally:
                x += 1
    def wait(self): clock.tick(50)
Game()
""",
    "a coroutine": f"""
import asyncio
async def play(step):
    global x
    while True:
        step += 1; x += step; {DRAW}; clock.tick(50)
        await asyncio.sleep(0)
async def main(): await play(0)
asyncio.run(main())
""",
    "threads that sleep or wait": f"""
import queue, threading, time
from concurrent.futures import ThreadPoolExecutor
jobs, pool, done = queue.Queue(), ThreadPoolExecutor(1), [0]
def beat(beats=0):
    while True:
        time.sleep(0.07); beats += 1; done[0] += beats
def work():
    while True: done[0] += jobs.get()
for each in (beat, work): threading.Thread(target=each, daemon=True).start()
pool.submit(int).result()
while True:
    x += pool.submit(abs, done[0]).result()
    jobs.put(x % 3); {DRAW}; clock.tick(50)
""",
}


@pytest.mark.parametrize("name", STACKS)
def test_the_parked_stack_comes_back(start, name):
    rig = start(HEAD + STACKS[name], sets=SNAPSHOT)
    looks = walk(rig, 50)
    history = go_about(rig, looks, (49, 20, 45, 3, 37, 50))
    assert (history["method"], history["restarts"]) == ("snapshots", 0)
    rig.ok("step 5; verify")


def test_the_clock_events_mixer_screen_and_files_come_back(start):
    header = """
        import os
        beep, font, x, n, pace = pygame.mixer.Sound(buffer=bytes(30000)), pygame.font.Font(None, 9), 0, 0, 1
        pygame.time.set_timer(pygame.USEREVENT, 70)
        """
    loop = """
        n += 1
        if n % 11 == 1: beep.play().set_endevent(pygame.USEREVENT + 1)
        if n == 30:
            pygame.event.set_blocked(pygame.USEREVENT); pygame.display.set_caption("late"); pygame.key.set_repeat(5)
            beep.set_volume(0.5); font.bold = True; x += pygame.event.custom_type()
        with open("log.txt", "a") as log: log.write("x")
        x += sum(event.type for event in pygame.event.get()) + pygame.mixer.get_busy() + pygame.time.get_ticks()
        x += os.path.getsize("log.txt") + len(pygame.display.get_caption()[0]) + pygame.key.get_repeat()[0]
        x += int(beep.get_volume() * 9) + font.bold + pygame.key.get_pressed()[pygame.K_a] + clock.get_time()
        screen.set_at((n, n % 48), x % 2**24)  # It is never cleared.
        pygame.display.flip()
        clock.tick(50)
        """
    rig = start(hosted(loop, header), sets=SNAPSHOT)
    looks = walk(rig, 20)
    rig.ok("key a down")
    looks |= walk(rig, 30)
    assert go_about(rig, looks, (49, 12, 40, 25, 29, 31, 50))["why_restarted"] == ""
    rig.ok("step")
    assert Path("log.txt").read_text() == "x" * 51


def test_a_librarys_state_and_a_late_import_come_back(start, write, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(write("calls = []", "site-packages/tally.py").parent))
    write("count = 0", "late.py")
    each_frame = (
        "tally.calls.append(n); x += len(tally.calls)\nif n > 20: import late; late.count += 1; x += late.count"
    )
    rig = start(walker("pygame", each_frame, "import tally"), sets=SNAPSHOT)
    looks = walk(rig, 40)
    assert go_about(rig, looks, (10, 39, 5, 23, 40))["restarts"] == 0


def test_what_a_game_hangs_on_other_peoples_modules_comes_back(start):
    header = "from pygame import time as timing\ntiming.paused = [0]\nos.path.total = 0"
    each_frame = """
        import math
        if n == 20: math.late = 5
        timing.paused[0] += n
        os.path.total += 2
        x += timing.paused[0] + os.path.total + getattr(math, "late", 0)
        """
    rig = start(walker("pygame", each_frame, header), sets=SNAPSHOT)
    assert go_about(rig, walk(rig, 40), (39, 10, 23, 40))["why_restarted"] == ""


def test_logging_and_the_environment_come_back(start, tmp_path):
    header = f"""
    import logging
    log = logging.getLogger("late")
    log.addHandler(logging.FileHandler({str(tmp_path / "late.log")!r}, delay=True))
    """
    each_frame = """
    if n == 15:
        os.environ["MODE"] = "hard"
        log.setLevel(logging.INFO)
    log.info("%d", n)
    """
    rig = start(walker("pygame", each_frame, header), sets=SNAPSHOT)
    rig.ok("step 20; seek 10")
    assert rig.ok("eval [log.level, os.environ.get('MODE')]") == [0, None]
    rig.ok("seek 20; step 2")
    assert rig.ok("history")["restarts"] == 0
    assert (tmp_path / "late.log").read_text().split() == list(map(str, range(15, 23)))


@each_kind
def test_a_stretch_that_cannot_be_kept_is_named_and_replayed(start, kind):
    each_frame = """
        if n == 15: script.append(step for step in range(99))
        if n == 70: script.clear()
        if script: x += next(script[0])
        """
    rig = start(walker(kind, each_frame, "script = []"), sets=SNAPSHOT)
    looks = walk(rig, 170)
    history = go_about(rig, looks, (169, 68, 170))
    (stretch,) = history["not_kept"]
    assert stretch["why"] == "`script[0]` is a running generator"
    assert 15 <= stretch["from"] <= stretch["to"] < 70
    assert history["method"] == "snapshots"


def test_a_crashed_game_goes_back_by_a_restart_and_then_by_snapshots(start):
    rig = start(walker("pygame", "assert n < 40"), sets=SNAPSHOT)
    looks = walk(rig, 39)
    rig.fails("step")
    history = go_about(rig, looks, (38, 37, 20))
    assert history["restarts"] == 1
    assert "had stopped" in history["why_restarted"]


def test_a_game_with_a_thread_gets_snapshots_by_default(start):
    rig = start(
        walker(
            "pygame", header="import threading; threading.Thread(target=threading.Event().wait, daemon=True).start()"
        )
    )
    history = go_about(rig, {0: look(rig)} | walk(rig, 40), (39, 10, 1, 0))
    assert (history["method"], history["restarts"]) == ("snapshots", 0)


@each_kind
def test_snapshots_stay_within_their_budget(start, kind):
    rig = start(
        walker(kind, "ballast[:] = bytes([n % 256]) * len(ballast)", "ballast = bytearray(2_000_000)"),
        sets=[*SNAPSHOT, "com_historyMB 9"],
    )
    history = go_about(rig, walk(rig, 60), (59, 20))
    assert 4 < history["megabytes"] <= 9
    rig.ok("set com_historyMB 1; step 45")
    assert "larger than com_historyMB" in rig.ok("history")["why"]
