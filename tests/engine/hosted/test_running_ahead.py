"""In a long step, a hosted game may begin a frame before the engine has heard of the one before."""

import re
import select
import signal
import sys
from pathlib import Path

import psutil
import pytest
from support import TIMEOUT_SECONDS, hosted, wait_until

from framescope.engine.core.events import Event
from framescope.engine.core.service import Service
from framescope.engine.debugger.breakpoints import Breakpoint

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="elsewhere each frame is asked for")

HEADER = "import random\npasses, keys = 0, []"
LOOP = """
keys += [passes + 1 for event in pygame.event.get() if event.type == pygame.KEYDOWN]
passes, fps = passes + 1, 50
{}
screen.fill((random.randrange(256), len(keys), pygame.time.get_ticks() % 256))
pygame.display.flip()
clock.tick(fps)
"""


class Witness(Service):
    def __init__(self, engine):
        self.engine, self.unasked = engine, []
        engine.services.append(self)

    def frame_settled(self):
        if self.engine.game.ahead_ms is not None:
            self.unasked.append(self.engine.frame + 1)


def step_eagerly(rig, frames, meanwhile=lambda: None):
    """The game runs only between ticks, so it finds a ticket in every second frame at least.

    Return the reply, and the frames begun unasked.
    """
    game, witness = psutil.Process(int(rig.engine.game.facts()["process"])), Witness(rig.engine)
    replies = rig.submit(f"step {frames}")
    while not replies:
        game.suspend()
        wait_until(lambda: game.status() == psutil.STATUS_STOPPED, "the game to stop")
        tick = rig.engine.tick()
        game.resume()
        if tick.wait_ms and not replies:
            assert select.select(tick.wake_on, (), (), TIMEOUT_SECONDS)[0]
            meanwhile()
    return replies[0], witness.unasked


def course(rig):
    journal = rig.engine.journal
    inputs = [journal.input_of(frame + 1) for frame in range(len(journal))]
    printed = [(line.frame, line.text) for line in rig.lines if line.channel == "stdout"]
    return rig.engine.frame, rig.engine.state, inputs, list(journal.hashes), printed, rig.ok("eval passes")


@pytest.mark.parametrize(
    "twist",
    ["pass", "if passes % 4 == 0: print(passes)", "if passes % 4 == 0: print(passes, end='')",
     "fps = 10 + passes // 4 * 10", "if passes == 17: breakpoint()", "if passes == 18: breakpoint()",
     "1 / (17 - passes)", "1 / (18 - passes)", "if passes == 17: raise SystemExit"],
)  # fmt: skip
def test_it_comes_out_as_it_does_frame_by_frame(start, twist):
    source = hosted(LOOP.format(twist), HEADER)
    rig = start(source)
    while rig.engine.frame < 30 and rig.do("step").ok and rig.engine.state == "paused":
        if any("breakpoint()" in line for line in rig.logged("notice")):
            break
    wanted = course(rig)
    rig = start(source)
    _, unasked = step_eagerly(rig, 30)
    assert len(unasked) >= 3
    assert course(rig) == wanted


def test_input_that_comes_too_late_goes_to_a_later_frame_and_replays(start):
    rig = start(hosted(LOOP.format("pass"), HEADER))
    pressed = []

    def press():
        if rig.engine.frame % 5 == 3 and rig.engine.frame not in pressed:
            pressed.append(rig.engine.frame)
            rig.engine.events.post(Event("keydown", key="abcdef"[len(pressed) - 1]))

    step_eagerly(rig, 28, press)
    taken = [frame for frame, _, _ in rig.engine.journal.last_events(99)]
    assert len(taken) == len(pressed) >= 3
    assert rig.ok("eval keys") == taken
    assert any(frame - before == 3 for frame, before in zip(taken, pressed, strict=True))
    rig.ok("verify")


@pytest.mark.parametrize("command", ["pause", "cancel", "restart"])
def test_an_interruption_leaves_the_engine_and_the_game_on_one_frame(start, command):
    rig, replies = start(hosted(LOOP.format("pass"), HEADER)), []

    def interrupt():
        rig.engine.game.withdraw_ticket()
        if rig.engine.game.ahead_ms is not None and not replies:
            replies.append(rig.submit(command))
            raise InterruptedError

    with pytest.raises(InterruptedError):
        step_eagerly(rig, 1000, interrupt)
    rig.until(lambda: replies[0])
    assert rig.ok("step 3; eval passes") == rig.engine.frame < 100
    rig.ok("verify")


def test_a_breakpoint_is_not_overrun(start):
    rig = start(hosted(LOOP.format("pass"), HEADER))
    rig.ok("break passes == 9")
    assert (step_eagerly(rig, 30)[1], rig.engine.frame, rig.ok("eval passes")) == ([], 9, 9)


def test_a_breakpoint_that_is_set_while_the_game_is_ahead_is_not_overrun(start):
    rig = start(hosted(LOOP.format("pygame.event.post(pygame.event.Event(pygame.USEREVENT))"), HEADER))
    game, debugger = rig.engine.game, rig.session.parts.debugger

    def set_it():
        game.withdraw_ticket()
        if game.ahead_ms is not None and not debugger.breakpoints:
            debugger.add_breakpoint(Breakpoint("event", "posted"))

    step_eagerly(rig, 100, set_it)
    assert [each["hits"] for each in rig.ok("breakpoints")] == [1]
    assert rig.logged("notice")[-1] == f"Paused: frame {rig.ok('eval passes')} took the event posted."


def test_it_waits_where_a_checkpoint_is_due(start):
    rig = start(hosted(LOOP.format("pass"), HEADER))
    _, unasked = step_eagerly(rig, 150)
    kept = rig.ok("history")["checkpoints"]
    assert len(unasked) > 10
    assert len(kept) > 2
    for frame in kept:
        assert rig.ok(f"seek {frame}; eval passes") == frame


def test_a_game_that_has_come_to_rest_is_not_woken_by_the_profiler(start):
    rig = start(hosted(LOOP.format("if passes == 17: breakpoint()"), HEADER))
    assert step_eagerly(rig, 30)[1]
    status = Path(f"/proc/{rig.engine.game.facts()['process']}/status")
    handled = lambda: int(re.search(r"SigCgt:\s*(\w+)", status.read_text())[1], 16)  # noqa: E731
    wait_until(lambda: not handled() >> (signal.SIGALRM - 1) & 1, "the alarm to be taken off")
    assert rig.engine.frame == 17


def test_no_frame_is_lost_or_doubled_when_the_two_processes_race(start):
    twist = "for _ in range(random.randrange(30_000)): pass\nif random.random() < 0.2: print(passes)"
    rig = start(hosted(LOOP.format(twist), HEADER))
    assert rig.ok("step 1500; eval passes") == rig.engine.frame == 1500
    printed = [(line.frame, int(line.text)) for line in rig.lines if line.channel == "stdout"]
    assert len(printed) > 200
    assert [each for each in printed if each[0] != each[1]] == []
    rig.ok("verify")
