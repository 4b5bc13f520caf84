"""The run state stays consistent, whatever is done at whatever moment."""

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule
from memory_game import CRASHING_KEY, ENDING_KEY, MemoryRig, next_state

from framescope.engine.core.commands.registry import Client, Source
from framescope.engine.core.events import Event
from framescope.engine.core.run_control import Continued, Paused, Phase, Seeking, Stopped
from framescope.engine.systems.console.drop_down import enter_line

MAX_TICKS = 5000
END_STATES = ("ended", "crashed", "hung")


class Driver:
    """Gives commands and input to a `MemoryRig`, and collects its run events."""

    def __init__(self, latency=0, rewind_method="checkpoints"):
        self.rig = MemoryRig(latency, rewind_method)
        self.engine = self.rig.engine
        self.control = self.engine.control
        self.events = []
        self.replies = []
        self.control.listeners.append(self.events.append)
        self.tick_until(lambda: self.events)

    def submit(self, text, source=Source.PANELS, client=None):
        self.engine.buffer.submit(self.engine.buffer.parse(text), source, self.replies.append, client=client)

    def do(self, text):
        replies = []
        self.engine.buffer.submit(self.engine.buffer.parse(text), Source.PANELS, replies.append)
        self.tick_until(lambda: replies)
        return replies[0]

    def tick_until(self, is_done):
        for _ in range(MAX_TICKS):
            if is_done():
                return
            self.rig.tick()
        raise AssertionError(f"stuck with {self.control.intent} in {self.control.phase}")

    def press(self, key):
        self.engine.events.post(Event("keydown", key=key))
        self.engine.events.post(Event("keyup", key=key))

    def come_to_rest(self):
        """End all that is under way, and wait for a hung frame that will finish."""
        self.rig.game.hangs_in_next_frame = False
        for text in ("cancel", "loop", "pause"):
            self.do(text)
        self.tick_until(
            lambda: not (self.engine.buffer.busy or self.engine.is_seeking_or_in_frame or self.rig.game.is_busy)
        )
        assert not self.rig.background.is_active

    def true_state(self, frame):
        """Work out the state after FRAME from the journal alone."""
        state = 0
        for number in range(1, frame + 1):
            events = self.engine.journal.input_of(number).events
            state = next_state(state, [event.key for event in events if event.kind == "keydown"])
        return state


FRAMES = st.integers(0, 15)
COMMANDS = st.one_of(
    st.sampled_from(["pause", "resume", "cancel", "restart; step 6", "verify", "crash", "close"]),
    st.builds("{} {}".format, st.sampled_from(["step", "seek", "back", "stateAt"]), FRAMES),
    st.builds("loop {} {}".format, st.integers(0, 3), st.integers(4, 8)),
)


class RunControlMachine(RuleBasedStateMachine):
    """Commands, input and faults arrive at any tick: in a frame, in a seek, at a line, or in a background replay."""

    @initialize(latency=st.sampled_from([0, 1, 3]), rewind_method=st.sampled_from(["checkpoints", "restart"]))
    def start(self, latency, rewind_method):
        self.driver = Driver(latency, rewind_method)
        self.rig = self.driver.rig
        self.engine = self.driver.engine
        self.control = self.driver.control
        self.client = Client()
        self.driver.do("step 12")

    def tick(self, times=1):
        for _ in range(times):
            self.rig.tick()
            self.the_state_is_consistent()

    @rule(ticks=st.integers(1, 12))
    def let_time_pass(self, ticks):
        self.tick(ticks)

    @rule(text=COMMANDS, ticks=st.integers(1, 4))
    def begin_command(self, text, ticks):
        self.driver.submit(text)
        self.tick(ticks)

    @rule(text=COMMANDS, ticks=st.integers(1, 4), leaves=st.booleans())
    def a_client_begins_a_command_and_may_leave(self, text, ticks, leaves):
        self.driver.submit(text, Source.CONSOLE, self.client)
        self.tick(ticks)
        if leaves:
            self.engine.buffer.drop(self.client)
            self.tick()

    @rule(way_back=st.sampled_from(["seek 0", "restart"]))
    def no_checkpoint_outlives_its_future(self, way_back):
        self.driver.come_to_rest()
        self.driver.do(way_back)
        self.driver.press("c")
        self.driver.do("step 14")
        self.driver.do("back")

    @rule(text=st.sampled_from(["seek 3", "stateAt 3"]))
    def a_hang_ends_a_replay(self, text):
        self.driver.come_to_rest()
        self.driver.do("seek 0")
        self.rig.game.hangs_in_next_frame = True
        self.driver.do(text)

    @rule(
        first=st.sampled_from(["stateAt 3", "stateAt 9", "step 15", "seek 1", "verify"]),
        ticks=st.integers(1, 3),
        second=st.sampled_from(["restart", "seek 0", "pause"]),
    )
    def an_interrupted_command_moves_the_game_no_further(self, first, ticks, second):
        self.driver.come_to_rest()
        self.driver.submit(first)
        self.tick(ticks)
        self.driver.do(second)
        assert not self.rig.background.is_active or second == "pause"
        if second == "pause":
            self.driver.tick_until(lambda: not self.engine.buffer.busy)
        frame = self.engine.frame
        self.tick(20)
        assert not self.rig.background.is_active
        assert self.engine.frame == (frame if second == "pause" else 0)

    @rule(text=st.sampled_from(["step 15", "seek 9", "stateAt 9"]))
    def a_command_ends_when_its_client_leaves(self, text):
        self.driver.come_to_rest()
        self.driver.do("seek 0")
        self.driver.submit(text, Source.CONSOLE, self.client)
        self.tick()
        frames = [self.engine.frame]
        self.engine.buffer.drop(self.client)
        for _ in range(20):
            self.tick()
            frames.append(self.engine.frame)
        assert max(frames) <= frames[0] + 2  # A hosted game may have begun its next frame.

    @rule(first=st.integers(0, 3), length=st.integers(1, 4))
    def a_loop_stays_in_its_range(self, first, length):
        self.driver.come_to_rest()
        self.rig.stops_in_next_frame = False
        last = first + length
        if last >= len(self.engine.journal.hashes):
            return
        self.driver.do(f"loop {first} {last}")
        self.rig.game.frames_begun.clear()
        self.tick(40)
        assert max(self.rig.game.frames_begun) == last
        assert self.engine.state == "running"

    @precondition(lambda self: self.rig.game.capabilities.survives_hang)
    @rule(frames=st.integers(1, 3))
    def a_hung_frame_is_the_first_of_the_next_step(self, frames):
        self.driver.come_to_rest()
        self.rig.stops_in_next_frame = False
        if self.control.phase is not Phase.IDLE:
            return
        before = self.engine.frame
        self.rig.game.hangs_in_next_frame = True
        self.driver.do("step")
        assert self.engine.state == "hung"
        self.driver.do(f"step {frames}")
        assert self.engine.state != "hung"
        if self.control.phase is Phase.IDLE:
            assert self.engine.frame == before + frames

    @rule(key=st.sampled_from(["a", "b", CRASHING_KEY, ENDING_KEY]))
    def press(self, key):
        self.driver.press(key)

    @rule()
    def set_breakpoint(self):
        self.rig.stops_in_next_frame = True

    @rule()
    def make_the_next_frame_hang(self):
        self.rig.game.hangs_in_next_frame = True

    @precondition(lambda self: self.rig.game.capabilities.has_own_process and not self.engine.boot.busy)
    @rule()
    def kill_the_game(self):
        self.rig.game.kill()
        self.tick()

    @rule(data=st.data())
    def seek_arrives(self, data):
        self.driver.come_to_rest()
        frame = data.draw(st.integers(0, len(self.engine.journal.hashes)))
        reply = self.driver.do(f"seek {frame}")
        assert reply.ok, reply.error
        assert self.engine.frame == frame
        assert self.engine.state in ("paused", "ended")

    @rule(frames=st.integers(1, 6))
    def step_runs_that_many_frames(self, frames):
        self.driver.come_to_rest()
        before = self.engine.frame
        could_run = self.control.phase is not Phase.STOPPED
        event_count = len(self.driver.events)
        reply = self.driver.do(f"step {frames}")
        assert (len(self.driver.events) > event_count) == could_run
        if reply.ok and self.control.phase is Phase.IDLE:
            assert self.engine.frame == before + frames
        else:
            assert self.control.phase in (Phase.AT_LINE, Phase.STOPPED)

    @rule(data=st.data())
    def background_replay_changes_nothing(self, data):
        self.driver.come_to_rest()
        if self.control.phase is not Phase.IDLE or not self.engine.journal.hashes:
            return
        frame = data.draw(st.integers(1, len(self.engine.journal.hashes)))
        cursor = self.engine.frame
        events = list(self.driver.events)
        waiting_input = list(self.engine.events.pending)
        reply = self.driver.do(f"stateAt {frame}")
        assert reply.result == self.driver.true_state(frame), reply.error
        assert self.engine.frame == cursor
        assert self.driver.events == events
        assert list(self.engine.events.pending) == waiting_input

    @invariant()
    def the_state_is_consistent(self):
        self.check_game_against_journal()
        self.check_phase_against_game()
        self.check_events_alternate()
        if not (self.rig.background.is_active or self.engine.boot.busy):
            self.check_last_event()
        assert not any("a bug in Framescope" in reply.error for reply in self.driver.replies)

    def check_game_against_journal(self):
        divergence = self.engine.replay.divergence
        assert divergence is None or "killed" in divergence.failure
        if self.control.phase is Phase.IDLE and not self.control.needs_seek_plan:
            assert self.rig.game.state == self.driver.true_state(self.engine.frame)
        if not (self.rig.background.is_active or self.engine.is_seeking_or_in_frame):
            assert not self.rig.game.is_corrupted

    def check_phase_against_game(self):
        phase = self.control.phase
        assert (phase is Phase.AT_LINE) == (self.rig.game.stop is not None)
        assert (self.control.failure is not None) == (self.engine.state in ("crashed", "hung"))
        if phase is not Phase.STOPPED:
            assert self.rig.game.is_busy == (phase in (Phase.LOADING, Phase.RESTORING, Phase.IN_FRAME))

    def check_events_alternate(self):
        kinds = [type(event) for event in self.driver.events]
        assert set(kinds[::2]) == {Stopped}
        assert set(kinds[1::2]) <= {Continued}

    def check_last_event(self):
        control = self.control
        is_waiting = isinstance(control.intent, Paused) and control.phase in (Phase.IDLE, Phase.AT_LINE)
        has_stopped = control.phase is Phase.STOPPED and not isinstance(control.intent, Seeking)
        last = self.driver.events[-1]
        if has_stopped:
            assert last == Stopped(control.end_state, self.engine.frame)
        elif is_waiting:
            assert isinstance(last, Stopped)
            assert last.reason not in END_STATES
            assert last.frame == self.engine.frame
        else:
            assert last == Continued()


TestRunControlMachine = RunControlMachine.TestCase
TestRunControlMachine.settings = settings(stateful_step_count=30)


def stops(driver):
    return [(event.reason, event.frame) for event in driver.events if isinstance(event, Stopped)]


@pytest.mark.parametrize("latency", [0, 2])
def test_each_stop_is_published_with_its_reason_and_frame(latency):
    driver = Driver(latency)
    driver.do("step 3")
    driver.do("seek 1")
    driver.rig.stops_in_next_frame = True
    driver.do("step 2")
    driver.do("step")
    driver.press(CRASHING_KEY)
    driver.do("step")
    assert stops(driver) == [("entry", 0), ("step", 3), ("seek", 1), ("breakpoint", 1), ("step", 2), ("crashed", 2)]


def test_pausing_a_game_that_is_at_rest_publishes_nothing():
    driver = Driver()
    driver.do("pause")
    assert driver.events == [Stopped("entry", 0)]


@pytest.mark.parametrize(("command", "reason"), [("crash", "crashed"), ("close", "ended")])
def test_the_end_of_a_paused_game_is_published(command, reason):
    driver = Driver()
    driver.do(command)
    assert driver.events == [Stopped("entry", 0), Continued(), Stopped(reason, 0)]


def test_a_death_at_a_line_is_published():
    driver = Driver(latency=1)
    driver.rig.stops_in_next_frame = True
    driver.do("step")
    driver.rig.game.kill()
    driver.rig.tick()
    assert stops(driver)[1:] == [("breakpoint", 0), ("crashed", 0)]


def test_a_background_replay_that_undoes_a_failure_is_published():
    driver = Driver()
    driver.do("step 3; resume; crash")
    driver.do("stateAt 2")
    assert stops(driver)[-2:] == [("crashed", 3), ("error", 3)]


@pytest.mark.parametrize("latency", [0, 1])
@pytest.mark.parametrize("command", ["seek 0", "restart"])
def test_a_seek_or_a_restart_ends_a_background_replay(latency, command):
    driver = Driver(latency, "restart")
    driver.do("step 12")
    driver.submit("stateAt 9")
    driver.tick_until(lambda: driver.rig.background.is_active)
    driver.do(command)
    assert not driver.rig.background.is_active
    assert driver.engine.frame == 0
    driver.tick_until(lambda: driver.replies)
    assert driver.replies[0].error == "the search gave way to another command"


def test_a_command_typed_during_a_background_replay_is_logged_at_the_frame_that_is_shown():
    driver = Driver(1, "restart")
    driver.do("step 12")
    driver.submit("stateAt 9")
    driver.tick_until(lambda: driver.rig.background.is_active and driver.engine.frame < 9)
    enter_line(driver.engine, "echo")
    assert [(line.frame, line.text) for line in driver.engine.log.last(1)] == [(12, "echo")]


def test_a_seek_that_interrupts_a_background_replay_drops_the_waiting_input():
    driver = Driver(latency=1)
    driver.do("step 9; seek 5")
    driver.press("a")
    driver.submit("stateAt 3")
    driver.tick_until(lambda: driver.rig.background.is_active)
    driver.do("seek 2")
    driver.do("step")
    assert driver.engine.journal.newest == 9
