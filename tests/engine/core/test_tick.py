"""The loop paces frames, and runs commands between them."""

import pytest
from support import hosted, native

from framescope.engine.core.boot import Subsystem
from framescope.engine.core.capabilities import CAPABILITIES
from framescope.engine.core.commands.registry import Source
from framescope.engine.core.engine import Engine, TickStatus
from framescope.engine.core.game import GameLibrary, Outcome
from framescope.engine.probe.durations import fixed_delta_ms
from framescope.engine.target.queries import TimingsQuery


class Idle(GameLibrary):
    """A game whose callbacks take no time, as the clock examples assume."""

    capabilities = CAPABILITIES["native"]
    outcome = None
    on_frame = None
    unload = picture = read_pixels = send_question = resume = stop = focus_changed = allows_exit = facts = None
    apply = begin_reload = begin_restore = checkpoint = sources = thumbnail = None

    def begin_load(self):
        self.outcome = Outcome("ran")

    def begin_frame(self, frame_input, request):
        self.outcome = Outcome("ran")
        if self.on_frame:
            self.on_frame()

    def poll(self):
        outcome, self.outcome = self.outcome, None
        return outcome


def new_engine(cap, has_window=True):
    """Return an engine that runs an `Idle` game at CAP frames a second, and a function that ticks it at a time."""
    clock = [0]
    game = Idle()
    game.wait_ms = fixed_delta_ms(cap) or None
    engine = Engine(lambda: clock[0])
    engine.has_window = has_window
    engine.declare([Subsystem("game", lambda step: engine.load(game))])
    engine.advance_boot()

    def tick_at(now):
        clock[0] = now
        return engine.tick()

    return engine, tick_at


@pytest.mark.parametrize(
    ("cap", "tick_times", "frames", "dt_ms", "time_ms", "fps", "count"),
    [
        (0, [0], 0, 0, 0, 0, 0),
        (0, [5, 12], 2, 7, 12, 0, 2),
        (0, [200], 1, 200, 200, 0, 1),
        (0, [201], 1, 10, 10, 0, 1),
        (60, [20, 35, 36], 2, 16, 36, 0, 2),
        (60, [16, 516], 2, 16, 32, 0, 2),
        (60, range(1, 1001), 62, 16, 992, 0, 62),
        (60, range(1, 1009), 63, 16, 1008, 62, 0),
        (100, range(1, 1001), 100, 10, 1000, 0, 100),
        (100, range(1, 1011), 101, 10, 1010, 100, 0),
        (2, [500, 1000, 1500], 3, 500, 1500, 2, 0),
        (0, [1500], 1, 10, 10, 0, 0),
    ],
    ids=range(1, 13),
)
def test_the_clock_follows_the_times_of_the_ticks(cap, tick_times, frames, dt_ms, time_ms, fps, count):
    engine, tick_at = new_engine(cap)
    for now in tick_times:
        tick_at(now)
    clock = engine.clock
    assert engine.frame == frames
    assert clock.dt_ms == dt_ms
    assert engine.journal.time_ms(frames) == time_ms
    assert clock.fps == fps
    assert clock.fps_count == count


@pytest.mark.parametrize(("cap", "wait_ms"), [(60, 16), (30, 33), (144, 6), (0, 1), (-1, 1), (1001, 1)])
def test_a_tick_that_is_not_due_says_how_long_remains(cap, wait_ms):
    _, tick_at = new_engine(cap)
    tick = tick_at(0.25)
    assert tick.status == TickStatus.NOT_DUE
    assert tick.wait_ms == wait_ms - 0.25
    tick = tick_at(wait_ms)
    assert tick.status is TickStatus.RAN


def test_game_time_keeps_counting_milliseconds_after_many_hours():
    engine, tick_at = new_engine(0)
    engine.fixed_dt_ms = 40_000_000
    tick_at(1)
    engine.fixed_dt_ms = 0
    tick_at(2)
    assert engine.journal.time_ms(engine.frame) == 40_000_001


def test_an_inactive_engine_is_suspended_unless_told_not_to_be():
    engine, tick_at = new_engine(60)
    engine.active = False
    tick = tick_at(16)
    assert tick.status == TickStatus.SUSPENDED
    assert engine.frame == 0
    engine.may_suspend = lambda: False
    tick = tick_at(32)
    assert tick.status == TickStatus.RAN
    assert not engine.active


def test_a_tick_from_inside_a_frame_runs_nothing():
    engine, tick_at = new_engine(0)
    inner = []
    engine.game.on_frame = lambda: inner.append(tick_at(100).status)
    tick_at(5)
    assert inner == [TickStatus.WAITING]
    assert engine.frame == 1


def test_the_engine_refuses_to_start_with_no_window_before_it_looks_for_a_frame_callback(monkeypatch):
    monkeypatch.setattr(Idle, "has_frame_callback", False)
    engine, tick_at = new_engine(60, has_window=False)
    assert "no window" in engine.boot.failure
    tick = tick_at(100)
    assert tick.status == TickStatus.SUSPENDED
    assert engine.frame == 0


def test_the_engine_refuses_to_start_with_no_frame_callback(start):
    rig = start("from framescope.engine import Game\nclass Empty(Game): pass")
    assert "no frame callback" in rig.fails("step")


def test_a_true_result_quits_without_rendering(start):
    body = """
        renders = 0
        def frame(self, engine): return engine.frame == 2
        def render(self, draw): self.renders += 1
    """
    rig = start(native(body), live=True)
    rig.ok("resume")
    tick = rig.tick_at(16)
    assert tick.status is TickStatus.QUIT
    assert rig.engine.frame == 2
    assert rig.ok("eval game.renders") == 2
    assert rig.ok("status")["state"] == "ended"


def test_focus_callbacks_run_only_on_a_real_change_and_never_suspend_the_inspector(start):
    body = """
        calls = ""
        def focus_gained(self, engine): self.calls += "+"
        def focus_lost(self, engine): self.calls += "-"
    """
    rig = start(native(body), live=True)
    rig.ok("focus on; focus off; focus off; focus on; focus off; resume")
    assert rig.ok("eval game.calls") == "-+-"
    tick = rig.tick_at(16)
    assert tick.status is TickStatus.RAN


def test_the_exit_callback_can_veto(start):
    rig = start(native("def exit_requested(self, engine): return self.count > 0"))
    rig.ok("close")
    assert rig.ok("status")["state"] == "paused"
    rig.ok("step; close")
    assert rig.ok("status")["state"] == "ended"


BOTH_KINDS = pytest.mark.parametrize("source", [native("fps = 50"), hosted()], ids=["native", "pygame"])


@BOTH_KINDS
def test_after_a_long_pause_the_next_dt_is_one_tick_with_no_catch_up_and_no_spike(start, source):
    rig = start(source, live=True)
    rig.ok("resume")
    for now in (0, 20, 40):
        rig.tick_at(now)
    rig.ok("pause")
    frame = rig.engine.frame
    rig.now = 60_040
    rig.ok("resume")
    for _ in range(5):
        rig.tick_at(60_040)
    assert rig.engine.frame == frame + 1
    assert rig.engine.clock.dt_ms == 20
    assert not rig.query(TimingsQuery())[frame - 1].paced
    assert max(timing.idle_ms for timing in rig.query(TimingsQuery())) <= 20


@BOTH_KINDS
@pytest.mark.parametrize(("speed", "real_ms"), [(0.1, 200), (10, 2)])
def test_speed_changes_how_often_frames_come_and_not_their_dt(start, source, speed, real_ms):
    rig = start(source, live=True)
    rig.ok(f"set timescale {speed}; resume")
    rig.tick_at(0)
    tick = rig.tick_at(real_ms / 2)
    assert tick.wait_ms == pytest.approx(real_ms / 2)
    rig.tick_at(real_ms)
    assert rig.engine.frame == 2
    assert rig.engine.clock.dt_ms == 20


def test_a_frame_whose_dt_was_replaced_is_marked_with_its_real_length(start):
    rig = start(native(), live=True)
    rig.ok("resume")
    rig.tick_at(900)
    timing = rig.query(TimingsQuery())[0]
    assert timing.replaced
    assert round(timing.total_ms) == 900
    assert rig.engine.clock.dt_ms == 16


def test_a_slow_command_holds_up_only_its_own_queue_and_pause_overtakes_it(start):
    rig = start(native())
    stepping = rig.submit("step 1000000")
    behind = rig.submit("echo behind")
    rig.until(lambda: rig.engine.frame == 3)
    assert rig.ok("echo other", Source.PANELS) == "other"
    assert stepping == []
    assert behind == []
    rig.ok("pause")
    rig.until(lambda: behind)
    assert stepping[0].ok
    assert rig.engine.frame < 10


def test_cancel_drops_the_commands_that_are_waiting(start):
    rig = start(native())
    stepping = rig.submit("step 1000000")
    behind = rig.submit("set later 1")
    rig.until(lambda: rig.engine.frame == 3)
    rig.ok("cancel")
    assert [reply.error for reply in stepping + behind] == ["cancelled", "cancelled"]
    assert rig.do("get later").frame == 3


def test_wait_counts_frames_in_a_window(start):
    rig = start(native(), live=True)
    replies = rig.submit("resume; wait 3; pause")
    for now in range(0, 200, 4):
        rig.tick_at(now)
    assert replies[0].frame == 3
    assert rig.engine.frame == 3
