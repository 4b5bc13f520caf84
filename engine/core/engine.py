"""The loop. The host owns the event loop and calls `tick`, which runs at most one frame and never waits."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum
from typing import Literal

from .boot import Boot, Subsystem
from .errors import FatalError
from .game import Failure, GameLibrary, Outcome
from .jobs import Job, Yield
from .journal.cursor import Divergence, InputState
from .journal.frame_times import FORCED_CAP, cap_text
from .journal.journal import Edit, Ending
from .journal.redo import redo
from .pacer import stepped_dt_ms
from .state import EngineState

_IDLE_MS = 250.0  # Often enough to notice a hang; commands and the game's own news wake the host sooner.
_FRAMES_TO_CLOSE = 3


class TickStatus(Enum):
    RAN = "ran"
    NOT_DUE = "not due"
    WAITING = "waiting for the game"
    SUSPENDED = "suspended"  # inactive, paused, or stopped by a failure
    QUIT = "quit"


@dataclass(frozen=True)
class Tick:
    status: TickStatus
    wait_ms: float  # real time until the next call is of use
    wake_on: tuple[int, ...] = ()  # call sooner if one of these descriptors becomes readable


def _real_ms() -> float:
    return time.perf_counter() * 1000


class Engine(EngineState):
    def __init__(self, real_ms: Callable[[], float] = _real_ms, *, real_time: bool = True) -> None:
        """Without REAL_TIME, frames run only when they are stepped."""
        super().__init__(real_ms, real_time)
        self.on_error: Callable[[str], None] = self.fail  # what a recoverable error leads to

    def declare(self, subsystems: Sequence[Subsystem]) -> None:
        self.boot = Boot(subsystems, self.log, self.time.real_ms)

    def load(self, game: GameLibrary) -> Job[None]:
        """Take GAME to frame 0. Raise `FatalError` if it cannot start."""
        if not self.has_window:
            raise FatalError("there is no window to run in")
        self.game, self._loading = game, True
        self.replay.begin_load()
        game.begin_load()
        self.poll_game()
        while self._loading and self._stopped is None:
            yield Yield.WAITING
        if self.failure is not None:
            raise FatalError(self.failure.headline)
        if not game.has_frame_callback:
            raise FatalError("the game has no frame callback: give its class a `frame(self, engine)` method")

    def rewind(
        self,
        begin: Callable[[], None],
        frame: int,
        input_state: InputState,
        edits_done: int,
        on_lost: Callable[[], None] | None,
    ) -> None:
        """BEGIN puts the game back to FRAME. If that fails and there is another way, ON_LOST is all that happens."""
        self.buffer.drop_games()
        self.replay.go_to(frame, input_state)
        self.timings.leave()
        self.failure = self._stopped = None
        self._in_frame, self._loading, self._edits_done, self._on_lost = False, True, edits_done, on_lost
        if not self.real_time:
            self.mouse_over = frame > 0 and self.journal.input_of(frame).mouse_over
        self.skip_gap()
        begin()
        self.poll_game()

    def put_back(self) -> None:
        """Something that we did has left the live game unusable."""
        self._in_frame = self.replay.is_running = False
        self.on_state_corrupted()

    def restart(self, reload: bool = False) -> None:
        """Begin a new run. The game may still be loading when this returns."""
        self.steps_left, self.seek_target, self.needs_seek_plan = 0, None, False
        self.failure = self._stopped = None
        self.log.outdate(-1)
        self.boot.restart(reload)
        self.advance_boot()

    def unload(self) -> None:
        self.replay.flush_hash()
        game, self.game = self.game, None
        if game is not None:
            game.unload()
        self._in_frame = self._loading = False
        self.log.finish_streams()
        self.cvars.remove_games()

    def sync_cvars(self) -> Job[None]:
        """Wait until the registry and the game agree on the cvars and their values."""
        if self.game is not None:
            yield from self.game.sync_cvars()

    def redraw_if_still(self) -> None:
        """Something that the game draws has changed, and no frame may be coming to show it."""
        if self.game is not None and not (self.is_running_freely or self.steps_left or self.stop):
            self.game.redraw()

    def set_active(self, active: bool) -> None:
        if active != self.active:
            self.active = active
            if self.may_suspend():
                self.skip_gap()
            if self.game is not None and self._stopped is None:
                self.record_edit(Edit("focus", value=active))
                self.game.focus_changed(active)

    def request_exit(self) -> None:
        """End the game, unless its exit callback says no."""
        if self.game is not None and self._stopped is None:
            self.record_edit(Edit("close"))
            if self.game.allows_exit():
                self._stop(Outcome("ended"))
            self._closing_until = self.frame + _FRAMES_TO_CLOSE

    def fail(self, message: str, state: Literal["crashed", "hung"] = "crashed") -> None:
        """A fatal error: no more frames run until a restart."""
        self._stop(Outcome(state, Failure(f"fatal error: {message}")))

    def fail_to_replay(self, message: str) -> None:
        """No frame can be reached. Unlike `fail`, this puts no ending in the history."""
        self._stopped, self.failure, self.steps_left = "crashed", Failure(message), 0

    def tick(self) -> Tick:
        if self._ticking:  # Game code has pumped the host's events.
            return Tick(TickStatus.WAITING, _IDLE_MS)
        self._ticking = True
        try:
            return self._tick()
        finally:
            self._ticking = False

    def _tick(self) -> Tick:
        if self.game is not None:
            self.game.withdraw_ticket()  # So that nothing in a tick has to reckon with one.
        for service in self.services:
            service.tick_began()
        had_goal, ran = self.seek_target is not None, self.poll_game()
        self.advance_boot()
        self._give_turns()
        more = self.buffer.run()
        had_goal |= self.seek_target is not None
        self._give_turns()
        goes_on, is_frame_due = self._is_due_to_resume(), not ran and self._wait_ms() == 0
        if is_frame_due and self.is_running_freely and self.feed_script():
            more = True
        elif goes_on or is_frame_due:
            self._resume() if goes_on else self._begin_frame()
            ran = self.poll_game()
            self._give_turns()
            more = more or ((ran or self.stop is not None) and self.buffer.busy)
        wait_ms = 0.0 if more or (had_goal and self.seek_target is None) else self._wait_ms()
        descriptors = self.game.descriptors() if self.game else ()
        for service in self.services:
            service.tick_ended()
            wait_ms, descriptors = min(wait_ms, service.wait_ms), descriptors + service.descriptors()
        if self.game is not None and self.game.has_news:
            wait_ms = 0.0
        elif self.game is not None and self._may_run_ahead():
            self.game.issue_ticket(stepped_dt_ms(self.game.wait_ms, self.fixed_dt_ms))
        return Tick(self._status(ran), wait_ms, descriptors)

    def _give_turns(self) -> None:
        for service in self.services:
            if self._between_frames():
                service.between_frames()

    def advance_boot(self, until: str = "") -> None:
        if self.boot.busy:
            self.boot.advance(until)
            if not self.boot.busy:
                self._finish_frame(is_whole=not self.boot.failure)
            if self.boot.failure and self.failure is None:
                self.failure, self.ever_failed = Failure(self.boot.failure), True
                self.log.error(self.boot.failure)

    def _status(self, ran: bool) -> TickStatus:
        if self.quit_requested or self._stopped == "ended":
            return TickStatus.QUIT
        if ran and self._stopped is None:
            return TickStatus.RAN
        if not self._between_frames():
            return TickStatus.WAITING
        return TickStatus.NOT_DUE if self._free_running() else TickStatus.SUSPENDED

    def _wait_ms(self) -> float:
        if self._has_steps() and self._can_run():
            return 0.0
        if self.game is None or not self._free_running() or self.needs_seek_plan:
            return _IDLE_MS
        if self.replay.recorded_input(may_branch=True) is None:
            return self._pacer.remaining_ms(self.game.wait_ms or 0)
        return self._pacer.remaining_ms(self.replay.next_dt_ms(self.game.wait_ms, self.fixed_dt_ms))

    def _begin_frame(self) -> None:
        assert self.game is not None
        replay, is_seeking = self.replay, self.seek_target is not None
        frame_input = replay.recorded_input(may_branch=not is_seeking)
        if frame_input is not None:
            frame_input = replay.retime_next(self.game.wait_ms, self.fixed_dt_ms)
        if not is_seeking:
            self._stepped, self.steps_left = self.steps_left > 0, max(0, self.steps_left - 1)
            self._pacer.begin_frame(
                self.game.wait_ms, frame_input.dt_ms if frame_input else self.fixed_dt_ms, self._stepped
            )
        if frame_input is None:
            frame_input = replay.begin_live(self.clock.dt_ms, self._cap(), self.clock.fps, self.mouse_over)
        else:
            replay.begin_recorded(frame_input)
            self.mouse_over = self.mouse_over if self.real_time else frame_input.mouse_over
        self._in_frame, self._is_seeking_frame = True, is_seeking
        self.game.begin_frame(frame_input, self.plan())
        replay.flush_hash()

    def _catch_up(self, dt_ms: int) -> None:
        """Record the frame that the game has begun by itself. Input that has come since is left for the next."""
        assert self.game is not None
        self._stepped, self.steps_left = True, max(0, self.steps_left - 1)
        self._pacer.begin_frame(dt_ms, 0, is_stepped=True)
        mouse_over = self.journal.input_of(self.frame).mouse_over
        frame_input = self.replay.begin_live(
            self.clock.dt_ms, self._cap(), self.clock.fps, mouse_over, takes_events=False
        )
        self._in_frame = True
        self.game.begin_frame(frame_input, {})
        self.replay.flush_hash()

    def _cap(self) -> str:
        assert self.game is not None
        return FORCED_CAP if self.fixed_dt_ms else cap_text(self.game.wait_ms)

    def _resume(self) -> None:
        assert self.game is not None
        self.steps_left, self.changes = max(0, self.steps_left - 1), self.changes + 1
        self.game.resume(self.plan().get("lines"))

    def poll_game(self) -> bool:
        """Take the game's news. Say whether a frame came to an end."""
        outcome = self.game.poll() if self.game is not None else None
        if outcome is None:
            if self.stop is not None and self.stop is not self._halted_at and self.seek_target is None:
                self._halted_at, self.changes = self.stop, self.changes + 1
                self.log.finish_streams()
                self.halt()
            return False
        self.log.finish_streams()
        was_in_frame, was_rewinding = self._in_frame, self._loading and not self.boot.busy
        on_lost, self._on_lost = self._on_lost, None
        if outcome.state == "blocked":
            return self._blocked(outcome)
        if outcome.state != "ran" and on_lost is not None:
            self._loading = self.replay.is_running = self.replay.is_loading = False
            on_lost()
            return False
        is_counted = was_in_frame and outcome.state in ("ran", "ended")
        was_a_repeat = self.replay.mode == "repeat"
        if is_counted:
            self.replay.frame_ended(outcome.digest, outcome.update_ms + outcome.render_ms + outcome.present_ms)
            for service in self.services:
                service.frame_looked_at(outcome.seen)
        was_hung = self._stopped == "hung"
        if outcome.state == "ran":
            if was_hung:  # A `step` may have been waiting for this frame, which is then its first.
                self.steps_left = max(0, self.steps_left - 1)
            self._stopped = self.failure = None
        else:
            self._stop(outcome, is_in_frame=was_in_frame)
        if outcome.state == "hung" and self.game is not None and self.game.runs_apart:
            return was_in_frame  # It may yet finish what it began.
        if was_rewinding:
            self.replay.versions.end_trial(has_loaded=outcome.state == "ran")
        self._in_frame = self._loading = False
        was_repeated, was_seeking = self.replay.is_repeating, self.seek_target is not None
        if was_in_frame or was_rewinding:
            self._finish_frame(is_whole=outcome.state == "ran", was_hung=was_hung)
        if is_counted:
            self._frame_counted(outcome, is_original=not was_a_repeat)
        if outcome.breakpoint and outcome.state == "ran" and not was_seeking:
            self.halt()
            self.log.write("notice", f"Paused by breakpoint() at {outcome.breakpoint}. `eval` sees its locals.")
        if outcome.error and not was_repeated:
            self._recover(outcome.error)
        return was_in_frame

    def _blocked(self, outcome: Outcome) -> bool:
        """The game is stuck in the middle of a frame, through no fault of its own, so the history is left alone."""
        assert outcome.failure is not None
        frame = 0 if self.replay.is_loading else self.frame + 1
        self._in_frame = self._loading = self.replay.is_running = self.replay.is_loading = False
        if self.boot.busy:
            self.fail_to_replay(f"a replay cannot start: {outcome.failure.summary}")
        else:
            self.on_blocked(frame, outcome.failure.summary)
        return False

    def _finish_frame(self, is_whole: bool, was_hung: bool = False) -> None:
        """A frame, or loading, is over. Unless the game broke off, do again the edits that followed it.

        A game that WAS_HUNG could not take the edits that were made meanwhile, so it gets them now, even if it is live.
        """
        replay, done, self._edits_done = self.replay, self._edits_done, 0
        has_changed, replay.is_running, replay.is_loading = replay.is_loading, False, False
        if is_whole and self.game is not None and self._stopped is None:
            for service in self.services if not done else ():
                service.frame_settled()
            if (was_hung or replay.mode != "live") and (edits := self.journal.edits.get(self.frame, ())[done:]):
                with replay.applying():
                    for edit in edits:
                        redo(edit, self.game, replay, self.log)
                    self.log.finish_streams()
                    if not self.game.runs_apart:
                        self.poll_game()
                has_changed = True
        if is_whole:
            replay.arrive(releases_keys=self.real_time)
            if has_changed:
                self.tell_of_change(is_ready=True)

    def _frame_counted(self, outcome: Outcome, is_original: bool) -> None:
        assert self.game is not None
        self._frames_ever += 1
        stepped, is_seen = self._stepped, not self._is_seeking_frame
        self.frames_seen += is_seen
        if self.game.ahead_ms is not None:
            self._catch_up(self.game.ahead_ms)
        elif self.game.runs_apart and not outcome.breakpoint and self._may_step_straight_on():
            self._begin_frame()
        elif not self.game.runs_apart or self.replay.mode != "live":
            self.replay.flush_hash()
        self.timings.frame_ran(outcome.timing(self.frame), is_seen, is_original)
        if is_original and outcome.cost is not None and outcome.state == "ran":  # Shutting down is no hitch.
            for service in self.services:
                service.frame_measured(self.frame, outcome.cost)
        for service in self.services if is_seen else ():
            service.frame_ended(stepped)

    def _may_step_straight_on(self) -> bool:
        """In a long step that no other command is waiting on, a hosted game need not stand idle for our bookkeeping."""
        return (self.seek_target is not None or self._is_plain_step()) and self._has_steps() and self._can_run()

    def _may_run_ahead(self) -> bool:
        """Whether all that enters the frame after the one in flight is known already."""
        if (
            not (self.steps_left and self._in_frame and self._is_plain_step())
            or self._stopped
            or self.seek_target is not None
        ):
            return False
        has_input = self.events.pending or self.mouse_over != self.journal.input_of(self.frame + 1).mouse_over
        return not has_input and not any(service.needs_game_after(self.frame + 1) for service in self.services)

    def _is_plain_step(self) -> bool:
        is_live = self.replay.mode == "live" and self.replay.loop is None and not self.has_game_aside()
        return self.buffer.queue_count == 1 and is_live

    def _recover(self, error: str) -> None:
        self._is_recovering = True
        try:
            self.on_error(error)
        finally:
            self._is_recovering = False

    def _stop(self, outcome: Outcome, is_in_frame: bool = False) -> None:
        assert outcome.state != "ran" and outcome.state != "blocked"  # noqa: PT018
        replay, failure = self.replay, outcome.failure or Failure("")
        self._stopped, self.failure, self.steps_left = outcome.state, outcome.failure, 0
        self.skip_gap()
        replay.flush_hash()
        is_reloading = self._loading and not self.boot.busy  # Its source may be half edited. The history stays whole.
        if replay.divergence is None and self.frame >= len(self.journal.hashes) and not is_reloading:
            self.journal.record_ending(Ending(self.frame + 1, outcome.state, failure.headline, failure.text))
        elif replay.divergence is None and is_in_frame and outcome.state != "hung":
            how = f"{outcome.state}: {failure.headline}".removesuffix(": ")
            replay.diverge(Divergence(self.frame + 1, failure=how))
        if self.needs_seek_plan and replay.divergence is not None:
            return  # That was not the game as it really went, and it is being put back.
        if outcome.failure is None:
            self.log.info("The game has ended.")
        else:
            self.ever_failed = True
            self.log.error(outcome.failure.text or outcome.failure.summary)
