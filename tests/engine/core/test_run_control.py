"""The run state stays consistent, whatever is done at whatever moment."""

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule
from memory_game import CRASHING_KEY, MemoryRig, next_state

from framescope.engine.core.commands.parser import Statement
from framescope.engine.core.commands.registry import Source
from framescope.engine.core.events import Event
from framescope.engine.core.run_control import Continued, Paused, Phase, Seeking, Stopped

MAX_TICKS = 5000


class Driver:
    def __init__(self, latency=0, rewind_method="checkpoints"):
        self.rig = MemoryRig(latency, rewind_method)
        self.engine = self.rig.engine
        self.control = self.engine.control
        self.events = []
        self.control.listeners.append(self.events.append)
        self.tick_until(lambda: self.events)

    def submit(self, *words):
        replies = []
        self.engine.buffer.submit([Statement(tuple(map(str, words)))], Source.PANELS, replies.append)
        return replies

    def do(self, *words):
        replies = self.submit(*words)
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
        self.do("cancel")
        self.do("pause")
        self.tick_until(lambda: not (self.engine.buffer.busy or self.engine.is_on_its_way))
        self.tick_until(lambda: not self.rig.background.is_active)

    def true_state(self, frame):
        """Work out the state after FRAME from the journal alone."""
        state = 0
        for number in range(1, frame + 1):
            events = self.engine.journal.input_of(number).events
            state = next_state(state, [event.key for event in events if event.kind == "keydown"])
        return state


class RunControlMachine(RuleBasedStateMachine):
    """Commands and input arrive at any tick: in a frame, in a seek, at a line, or in a background replay."""

    @initialize(latency=st.sampled_from([0, 1, 3]), rewind_method=st.sampled_from(["checkpoints", "restart"]))
    def start(self, latency, rewind_method):
        self.driver = Driver(latency, rewind_method)
        self.engine = self.driver.engine
        self.control = self.driver.control
        self.driver.do("step", 12)

    @rule(ticks=st.integers(1, 12))
    def let_time_pass(self, ticks):
        for _ in range(ticks):
            self.driver.rig.tick()

    @rule(
        words=st.sampled_from([("pause",), ("resume",), ("cancel",)])
        | st.tuples(st.sampled_from(["step", "seek", "stateAt"]), st.integers(0, 15))
    )
    def begin_command(self, words):
        self.driver.submit(*words)
        self.driver.rig.tick()

    @rule(key=st.sampled_from(["a", "b", "c", CRASHING_KEY]))
    def press(self, key):
        self.driver.press(key)

    @rule()
    def set_breakpoint(self):
        self.driver.rig.stops_in_next_frame = True

    @rule(data=st.data())
    def seek_arrives(self, data):
        self.driver.come_to_rest()
        frame = data.draw(st.integers(0, len(self.engine.journal.hashes)))
        reply = self.driver.do("seek", frame)
        assert reply.ok, reply.error
        assert self.engine.frame == frame
        assert self.control.phase is Phase.IDLE

    @rule(frames=st.integers(1, 6))
    def step_runs_that_many_frames(self, frames):
        self.driver.come_to_rest()
        before = self.engine.frame
        reply = self.driver.do("step", frames)
        if reply.ok and self.control.phase is Phase.IDLE:
            assert self.engine.frame == before + frames
        else:
            assert self.control.phase in (Phase.AT_LINE, Phase.STOPPED)

    @precondition(lambda self: len(self.engine.journal.hashes) > 1)
    @rule(data=st.data())
    def background_replay_leaves_all_as_it_was(self, data):
        self.driver.come_to_rest()
        if self.control.phase is not Phase.IDLE:
            return
        frame = data.draw(st.integers(1, len(self.engine.journal.hashes)))
        cursor, events = self.engine.frame, list(self.driver.events)
        reply = self.driver.do("stateAt", frame)
        assert reply.result == self.driver.true_state(frame), reply.error
        assert self.engine.frame == cursor
        assert self.driver.events == events

    @invariant()
    def the_game_is_what_the_journal_says(self):
        assert self.engine.replay.divergence is None
        if self.control.phase is Phase.IDLE:
            assert self.driver.rig.game.state == self.driver.true_state(self.engine.frame)

    @invariant()
    def the_phase_agrees_with_the_game(self):
        assert (self.control.phase is Phase.AT_LINE) == (self.driver.rig.game.stop is not None)
        assert (self.control.phase is Phase.STOPPED) == (self.control.failure is not None)

    @invariant()
    def stopped_and_continued_alternate(self):
        kinds = [type(event) for event in self.driver.events]
        assert set(kinds[::2]) == {Stopped}
        assert set(kinds[1::2]) <= {Continued}

    @invariant()
    def the_last_event_is_true(self):
        if self.driver.rig.background.is_active:
            return
        is_waiting = isinstance(self.control.intent, Paused) and self.control.phase in (Phase.IDLE, Phase.AT_LINE)
        has_stopped = self.control.phase is Phase.STOPPED and not isinstance(self.control.intent, Seeking)
        last = self.driver.events[-1]
        assert isinstance(last, Stopped) == (is_waiting or has_stopped)
        if is_waiting:
            assert last.frame == self.engine.frame


TestRunControlMachine = RunControlMachine.TestCase
TestRunControlMachine.settings = settings(stateful_step_count=40)


@pytest.mark.parametrize("latency", [0, 2])
def test_each_stop_is_published_with_its_reason_and_frame(latency):
    driver = Driver(latency)
    driver.do("step", 3)
    driver.do("seek", 1)
    driver.rig.stops_in_next_frame = True
    driver.do("step", 2)
    driver.do("step")
    driver.press(CRASHING_KEY)
    driver.do("step")
    stops = [(event.reason, event.frame) for event in driver.events if isinstance(event, Stopped)]
    assert stops == [("entry", 0), ("step", 3), ("seek", 1), ("breakpoint", 1), ("step", 2), ("crashed", 2)]


def test_pausing_a_game_that_is_at_rest_publishes_nothing():
    driver = Driver()
    driver.do("pause")
    assert driver.events == [Stopped("entry", 0)]
