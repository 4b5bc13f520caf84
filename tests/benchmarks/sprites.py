"""Moving sprites, drawn by us, arcade, pyglet and pygame-ce. `sprite_probe.py` has each one's side."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

import numpy as np
from sprite_probe import LIBRARIES
from toolkit_games import TOOLKITS_PYTHON

PROBE = Path(__file__).with_name("sprite_probe.py")
WARM_FRAMES = 2  # Shaders are compiled and buffers grow in these.
MAX_LEVELS_APART = 6  # of 255. Each library rounds a blend in its own way, and the errors add up in a pile of sprites.

# The sprites, their side, the rounds, the frames in a round, and how many times as fast we must be.
CASES = ((10_000, 4, 15, 8, 2), (10_000, 32, 15, 3, 1), (100_000, 4, 7, 2, None))


def ask(process, order):
    print(json.dumps(order), file=process.stdin, flush=True)
    answer = process.stdout.readline()
    assert answer, f"{process.args[3]} ended early; its messages are above"
    return json.loads(answer)


def frame_times(count, side, rounds, frames):
    """Each library's median, in ms. They take turns, so that a busy spell of the machine slows them all."""
    environment = {**os.environ, "LIBGL_ALWAYS_SOFTWARE": "1", "PYGAME_HIDE_SUPPORT_PROMPT": "1"}
    with ExitStack() as stack:
        processes, times = {}, {name: [] for name in LIBRARIES}
        for name in LIBRARIES:
            python = sys.executable if name.startswith("draw.") else TOOLKITS_PYTHON
            command = [python, "-P", PROBE, name, str(count), str(side)]
            processes[name] = stack.enter_context(
                subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=environment)
            )
            stack.callback(processes[name].kill)
        for process in processes.values():
            ask(process, WARM_FRAMES)
        for _ in range(rounds):
            for name, process in processes.items():
                times[name] += ask(process, frames)
        check_pictures(processes)
    return {name: statistics.median(each) for name, each in times.items()}


def check_pictures(processes):
    pictures = {}
    with tempfile.TemporaryDirectory() as folder:
        for name, process in processes.items():
            ask(process, path := str(Path(folder, name + ".npy")))
            pictures[name] = np.load(path).astype(int)
    ours = pictures["draw.sprites"]
    assert (ours != ours[-1, -1]).any(axis=2).mean() > 0.1, "the picture is nearly blank"
    for name, picture in pictures.items():
        apart = np.abs(picture - ours).max()
        assert apart <= MAX_LEVELS_APART, f"{name} drew another picture: a pixel is {apart} levels from ours"


def sprites(report):
    met = []
    for count, side, rounds, frames, least in CASES:
        ms = frame_times(count, side, rounds, frames)
        case, ours, rival = f"{count:,} sprites of {side} px", ms["draw.sprites"], min(ms["arcade"], ms["pyglet"])
        target = f"over {least}x the speed of" if least else "beside"
        figure = f"{rival / ours:.2f}x ({ours:.1f} ms; arcade {ms['arcade']:.1f}, pyglet {ms['pyglet']:.1f})"
        met.append(report(f"{case}, {target} arcade and pyglet", figure, rival > (least or 0) * ours))
        by_call, blits = ms["draw.sprite"], ms["pygame-ce"]
        report(f"{case}, a call for each, beside the same two", f"{rival / by_call:.2f}x ({by_call:.1f} ms)", True)
        report(f"{case}, beside pygame-ce", f"{blits / ours:.2f}x (pygame-ce {blits:.1f} ms)", True)
    return all(met)
