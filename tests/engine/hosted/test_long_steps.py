"""In a long step, a hosted game begins each frame before the engine has finished with the one before."""

import re
import signal
import sys
from pathlib import Path

import pytest
from marks import needs_linux
from support import hosted

from framescope.engine.core.events import Event

HEADER = "import random\npasses, keys = 0, []"
LOOP = """
keys += [passes + 1 for event in pygame.event.get() if event.type == pygame.KEYDOWN]
passes, fps = passes + 1, 50
{}
screen.fill((random.randrange(256), len(keys), pygame.time.get_ticks() % 256))
pygame.display.flip()
clock.tick(fps)
"""


def counting_game(extra_line="pass"):
    return hosted(LOOP.format(extra_line), HEADER)


def run_so_far(rig):
    """Return all that the run has done so far."""
    rig.engine.replay.flush_hash()  # The newest picture's hash may not have been needed yet.
    journal = rig.engine.journal
    inputs = [journal.input_of(frame + 1) for frame in range(len(journal))]
    printed = [(line.frame, line.text) for line in rig.lines if line.channel == "stdout"]
    return rig.engine.frame, rig.engine.state, inputs, list(journal.hashes), printed, rig.ok("eval passes")


@pytest.mark.parametrize(
    "extra_line",
    [
        "pass",
        "if passes % 4 == 0: print(passes)",
        "if passes % 4 == 0: print(passes, end='')",
        "fps = 10 + passes // 4 * 10",
        "if passes == 17: breakpoint()",
        "1 / (17 - passes)",
        "if passes == 17: raise SystemExit",
    ],
)
def test_a_long_step_comes_out_as_single_steps_do(start, extra_line):
    rig = start(counting_game(extra_line))
    while rig.engine.frame < 30 and rig.do("step").ok and rig.engine.state == "paused":
        if any("breakpoint()" in line for line in rig.logged("notice")):
            break
    expected = run_so_far(rig)
    rig = start(counting_game(extra_line))
    rig.do("step 30")
    assert run_so_far(rig) == expected


def test_input_during_a_long_step_is_journalled_at_the_frame_that_got_it(start):
    rig = start(counting_game())
    replies = rig.submit("step 28")
    for frame, key in [(3, "a"), (8, "b"), (13, "c")]:
        rig.until(lambda frame=frame: rig.engine.frame >= frame)
        rig.engine.events.post(Event("keydown", key=key))
    rig.until(lambda: replies)
    journalled = [frame for frame, _, _ in rig.engine.journal.last_events(99)]
    assert len(journalled) == 3
    assert rig.ok("eval keys") == journalled
    rig.ok("verify")


@pytest.mark.parametrize("command", ["pause", "cancel", "restart"])
def test_an_interruption_leaves_the_engine_and_the_game_on_one_frame(start, command):
    rig = start(counting_game())
    rig.submit("step 100000")
    rig.until(lambda: rig.engine.frame >= 5)
    rig.ok(command)
    passes = rig.ok("step 3; eval passes")
    assert passes == rig.engine.frame < 100
    rig.ok("verify")


def test_a_breakpoint_is_not_overrun(start):
    rig = start(counting_game())
    passes = rig.ok("break passes == 9; step 30; eval passes")
    assert passes == rig.engine.frame == 9


@pytest.mark.skipif(sys.platform != "linux", reason="it forks")
def test_each_checkpoint_is_of_the_frame_that_it_is_listed_for(start):
    rig = start(counting_game())
    checkpoints = rig.ok("step 150; history")["checkpoints"]
    assert len(checkpoints) > 2
    for frame in checkpoints:
        passes = rig.ok(f"seek {frame}; eval passes")
        assert passes == frame


@needs_linux("/proc")
def test_a_paused_game_is_not_woken_by_the_profiler(start):
    rig = start(counting_game("if passes == 17: breakpoint()"))
    rig.ok("step 30")
    status = Path(f"/proc/{rig.engine.game.facts()['process']}/status").read_text()
    caught_signals = int(re.search(r"SigCgt:\s*(\w+)", status)[1], 16)
    assert rig.engine.frame == 17
    assert not caught_signals & (1 << (signal.SIGALRM - 1))


def test_each_line_that_is_printed_is_logged_with_its_own_frame(start):
    uneven_work = "for _ in range(random.randrange(30_000)): pass\nif random.random() < 0.2: print(passes)"
    rig = start(counting_game(uneven_work))
    passes = rig.ok("step 500; eval passes")
    printed = [(line.frame, int(line.text)) for line in rig.lines if line.channel == "stdout"]
    assert passes == rig.engine.frame == 500
    assert len(printed) > 50
    assert [(frame, number) for frame, number in printed if frame != number] == []
