"""What `run.py` measures of going back in time."""

import random
import statistics
import time

import psutil
from hosted_probe import game_file
from support import Rig

RUN_MS = 600_000
SEEKS, BACKS = 60, 60
# Aliens ends when its player is hit, so this one starts it with no bombs, and keeps shooting.
GAMES = {"the demo": ([], []), "aliens": (["-m", "pygame.examples.aliens"], ["BOMB_ODDS 1000000000", "MAX_SHOTS 40"])}


def timed_ms(rig, text):
    began = time.perf_counter()
    rig.ok(text)
    return (time.perf_counter() - began) * 1000


def play(rig, for_ms, chance):
    """In the mode that a window runs in, on a clock that never has to be waited for."""
    engine = rig.engine
    rig.ok("resume")
    while engine.journal.time_ms(engine.frame) < for_ms:
        assert engine.state == "running", f"the game {engine.state} at frame {engine.frame}"
        if engine.frame % 4 == 0:
            key = "space" if engine.frame % 24 else chance.choice(("left", "right"))
            rig.submit(f"key {key} {'up' if key in engine.events.down else 'down'}")
        rig.tick_at(rig.now + engine.game.wait_ms)
    rig.ok("pause")


def travel_times(words, sets):
    """After ten minutes of play: the frames, each step back and seek in ms, and the checkpoints' megabytes."""
    chance = random.Random(1)
    rig = Rig(*words, live=True, sets=[*sets, "s_noSound 1"])
    play(rig, RUN_MS, chance)
    newest = rig.engine.frame
    megabytes = checkpoint_megabytes(rig)
    backs, seeks = [timed_ms(rig, "back") for _ in range(BACKS)], []
    for _ in range(SEEKS):
        seeks.append(timed_ms(rig, f"seek {chance.randrange(1, newest)}"))
        backs.append(timed_ms(rig, "back"))
    megabytes = max(megabytes, checkpoint_megabytes(rig))
    bare_ms = sum(rig.engine.journal.busy_ms)
    assert not rig.ok("history")["restarts"], "a seek had to restart the game"
    rig.session.close()
    return newest, backs, seeks, megabytes, bare_ms


def checkpoint_megabytes(rig):
    if rig.engine.game.takes_snapshots:
        return rig.ok("history")["megabytes"]
    live, total = int(rig.engine.game.facts()["process"]), 0
    for process in psutil.Process().children(recursive=True):
        if process.pid != live and process.status() != psutil.STATUS_ZOMBIE and "launch.py" in str(process.cmdline()):
            total += process.memory_full_info().pss
    return total / 1e6


def checkpoint_hitch(size):
    """In real time at 60 FPS: the median length in ms of the frames round a checkpoint, and of the others."""
    with game_file(size, work=125_000, cap=60) as game:
        rig = Rig(game, live=True, sets=["s_noSound 1"])
        engine, ended, taken, began = rig.engine, [0.0], set(), time.perf_counter()
        rig.ok("resume")
        while engine.frame < 600:
            rig.now = (time.perf_counter() - began) * 1000
            engine.tick()
            if engine.frame == len(ended):
                ended.append(rig.now)
                taken |= {each.frame for each in rig.session.parts.history.seeker.checkpoints.entries}
            time.sleep(0.0002)
        rig.session.close()
    lengths = {frame: ended[frame + 1] - ended[frame] for frame in range(30, 599)}
    near = statistics.median(max(lengths[at], lengths[at + 1]) for at in taken if 30 <= at < 598)
    return near, statistics.median(lengths.values())
