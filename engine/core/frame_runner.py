"""Takes the game through one frame or one restore, and records in the journal how that ended."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from ..probe.frame_request import FrameRequest
from ..probe.line_request import can_batch
from .batch import Batch
from .clock import ScaledTime
from .game import Failure, GameLibrary, LineStop, Outcome
from .journal.frame_times import FORCED_CAP, cap_text
from .journal.journal import Edit, Ending, FrameInput
from .journal.replay import Divergence, InputState, Replay
from .log import Log
from .pacer import Pacer
from .redo import redo
from .run_control import Phase, RunControl
from .service import Service, Services


class RestorePoint(NamedTuple):
    """A moment that the game can be put back to."""

    frame: int
    input_state: InputState
    edits_done: int  # how many of the edits that follow the frame it has already
    begin: Callable[[], None]  # has the game begin to go there
    on_lost: Callable[[str], None] | None = None  # If given, a failure only tells this why, and it tries another way.


class WorkDone(NamedTuple):
    """A frame, load or restore that the journal has taken in, and `FrameRunner.report` has yet to pass on."""

    outcome: Outcome
    was_frame: bool
    is_counted: bool = False  # A frame that crashed or hung is not.
    is_original: bool = False  # True unless the frame is a repeat or a what-if's
    was_stepped: bool = False
    is_seen: bool = False  # A frame that a seek passes through is not.
    is_breakpoint: bool = False
    error: str = ""  # a recoverable one that the engine has not dealt with before


class FrameRunner:
    """Runs the frames of one run. The engine decides when."""

    def __init__(
        self, replay: Replay, control: RunControl, services: Services, log: Log, time: ScaledTime, real_time: bool
    ) -> None:
        self.pacer = Pacer(time)
        self.is_recovering = False  # from a recoverable error, so that an edit is the game's doing
        self.has_logged_failure = False
        self._replay = replay
        self._control = control
        self._services = services
        self._log = log
        self._real_time = real_time
        self._restoring_to: RestorePoint | None = None
        self._batch: Batch | None = None  # while one is running
        self._paused_at: LineStop | None = None
        self._is_stepped = False
        self._is_seeking_frame = False
        self._hung_before_line = False  # The open frame counted as hung, and then stopped at a line.

    def begin_frame(self, game: GameLibrary, fixed_dt_ms: int, mouse_over: bool) -> FrameInput:
        """Begin the next frame, with its recorded input or else with the input that is waiting."""
        replay = self._replay
        control = self._control
        clock = self.pacer.clock
        self._is_seeking_frame = control.seek_target is not None
        recorded = None
        if replay.recorded_input(may_branch=not self._is_seeking_frame) is not None:
            recorded = replay.retime_next(game.wait_ms, fixed_dt_ms)
        if not self._is_seeking_frame:
            self._is_stepped = control.steps_left > 0
            control.use_step()
            self.pacer.begin_frame(game.wait_ms, recorded.dt_ms if recorded else fixed_dt_ms, self._is_stepped)
        if recorded is None:
            cap = FORCED_CAP if fixed_dt_ms else cap_text(game.wait_ms)
            frame_input = replay.begin_live(clock.dt_ms, cap, clock.fps, mouse_over)
        else:
            frame_input = recorded
            replay.begin_recorded(recorded)
        self._hung_before_line = False
        control.begin_frame()
        request = self._request()
        batch = self._batch = self._plan_batch(game) if not request or _can_batch(request) else None
        if batch is None:
            game.begin_frame(frame_input, request)
        else:
            inputs = list(map(replay.journal.input_of, batch.frames))
            game.begin_batch(inputs, batch.skips_drawing, request)
            frame_input = inputs[-1]
        replay.flush_hash()  # The last frame's picture is hashed while a hosted game runs this one.
        return frame_input

    def resume_frame(self, game: GameLibrary, may_stop: bool = True) -> None:
        """Let a frame, or the loading, go on from the line that it is stopped at."""
        self._control.use_step()
        trace_request = self._request().get("trace") if may_stop else None
        self._control.leave_line()
        game.resume(trace_request)

    def begin_restore(self, point: RestorePoint) -> None:
        self._replay.go_to(point.frame, point.input_state)
        self.pacer.timings.leave()
        self.pacer.ignore_elapsed_time()
        self._control.begin_restore()
        self._restoring_to = point
        self._batch = None
        point.begin()

    def begin_what_if(self, game: GameLibrary, edits: Sequence[Edit]) -> None:
        """Give the game EDITS that the history lacks."""
        replay = self._replay
        edits_done = len(replay.journal.edits.get(replay.frame, ()))
        replay.begin_what_if(edits)
        self._services.begin_what_if()
        self._redo_edits(game, edits_done)

    def poll(self, game: GameLibrary) -> WorkDone | None:
        """Ask the game whether its work is over, and if so record the outcome. Pass the result to `report`."""
        outcome = game.poll()
        if outcome is None:
            self._follow_line_stop(game.stop)
            return None
        self._log.finish_streams()
        point, self._restoring_to = self._restoring_to, None
        if self._batch is not None and not self._end_batch(self._batch, outcome):
            return None
        if outcome.state == "blocked":
            self._replay_blocked(outcome)
            return None
        if outcome.error and self._replay.is_what_if:  # Recovering from it would change more than the game.
            outcome = Outcome("crashed", Failure(outcome.error))
        if outcome.state != "ran" and point is not None and point.on_lost is not None:
            self.abandon_work()
            point.on_lost(outcome.failure.summary if outcome.failure else "")
            return None
        return self._take_outcome(game, outcome, point.edits_done if point else 0)

    def report(self, game: GameLibrary, done: WorkDone) -> None:
        """Pass the timings of DONE to the services, and act on its `breakpoint()` or its error."""
        outcome = done.outcome
        services = self._services
        frame = self._replay.frame
        if done.is_counted:
            if not game.capabilities.has_own_process or self._replay.mode != "live":
                self._replay.flush_hash()
            self.pacer.timings.frame_ran(outcome.timing(frame), done.is_seen, done.is_original)
            if done.is_original and outcome.cost is not None and outcome.state == "ran":  # Shutting down is no spike.
                for service in services[Service.frame_measured]:
                    service.frame_measured(frame, outcome.cost)
            if done.is_seen:
                for service in services[Service.frame_ended]:
                    service.frame_ended(done.was_stepped)
        if done.is_breakpoint:
            self._control.pause("breakpoint")
            self.pacer.ignore_elapsed_time()
            self._log.write("notice", f"Paused by breakpoint() at {outcome.breakpoint}. `eval` sees its locals.")
        if done.error:
            self._recover_from(done.error)

    def finish(self, game: GameLibrary | None, ran_to_end: bool, edits_done: int = 0, was_hung: bool = False) -> None:
        """End a frame or a load. If it RAN_TO_END, redo the journal's edits that followed it.

        A game that WAS_HUNG could not take the edits that were made meanwhile, so it gets them now, even if it is live.
        """
        replay = self._replay
        has_changed = replay.is_loading
        replay.is_running = replay.is_loading = False
        if not ran_to_end:
            return
        if game is not None and self._control.end_state is None:
            if not edits_done:
                for service in self._services[Service.frame_settled]:
                    service.frame_settled()
            if was_hung or replay.mode != "live":
                has_changed |= self._redo_edits(game, edits_done)
        replay.arrive(releases_keys=self._real_time)
        if has_changed:
            for service in self._services[Service.game_changed]:
                service.game_changed(is_ready=True)

    def abandon_work(self) -> None:
        """Give up the frame or the restore that is under way, and leave the journal as it is."""
        self._control.end_work()
        self._replay.is_running = self._replay.is_loading = False

    def stop(self, outcome: Outcome, is_in_frame: bool = False) -> None:
        """Record that the game has ended, crashed or hung."""
        state = outcome.state
        assert state != "ran" and state != "blocked"  # noqa: PT018
        replay = self._replay
        control = self._control
        failure = outcome.failure or Failure("")
        is_known = replay.journal.ending == Ending(replay.frame + 1, state, failure.headline, failure.text)
        control.stop(state, outcome.failure)
        self.pacer.ignore_elapsed_time()
        replay.flush_hash()
        if replay.divergence is None:
            # A restore may load source that is half edited. Its failure must not end the history.
            if replay.frame >= len(replay.journal.hashes) and control.work is not Phase.RESTORING:
                replay.journal.record_ending(Ending(replay.frame + 1, state, failure.headline, failure.text))
            elif is_in_frame and state != "hung":
                how = f"{state}: {failure.headline}".removesuffix(": ")
                replay.diverge(Divergence(replay.frame + 1, failure=how))
        if replay.is_what_if or (control.needs_seek_plan and replay.divergence is not None):
            return  # This failure comes from a what-if or a replay that diverged, and is about to be undone.
        if is_known and control.seek_target is not None and self.has_logged_failure:
            return  # Going back by lines in the frame that crashed runs into that crash each time.
        if outcome.failure is None:
            self._log.info("The game has ended.")
        else:
            self.has_logged_failure = True
            self._log.error(outcome.failure.text or outcome.failure.summary)

    def _request(self) -> FrameRequest:
        request: FrameRequest = {}
        for service in self._services[Service.add_to_request]:
            service.add_to_request(request)
        return request

    def _plan_batch(self, game: GameLibrary) -> Batch | None:
        """Return the batch that can begin with the frame that is due, if there is one."""
        target = self._control.seek_target
        if target is None or self._replay.mode != "repeat" or not game.capabilities.has_own_process:
            return None
        batch = Batch(self._replay.frame + 1, target)
        for service in self._services[Service.plan_batch]:
            service.plan_batch(batch)
            if batch.is_too_short:
                return None
        hashes = self._replay.journal.hashes
        # It ends with a new picture if it can. Only then does the hash surely cover all that the game has drawn.
        changed = next((frame for frame in batch.frames[:0:-1] if hashes[frame - 1] != hashes[frame - 2]), None)
        if changed is None:
            batch.skips_drawing = False
        else:
            batch.end_by(changed)
        return None if batch.is_too_short else batch

    def _end_batch(self, batch: Batch, outcome: Outcome) -> bool:
        """Return whether BATCH has ended with the recorded picture. If not, give it up."""
        replay = self._replay
        self._batch = None
        has_run = outcome.state == "ran"
        hashes = replay.journal.hashes
        if has_run and batch.last <= len(hashes) and outcome.digest() == hashes[batch.last - 1]:
            return True
        self.abandon_work()
        for service in self._services[Service.batch_failed]:
            service.batch_failed(batch, has_run)
        return False

    def _follow_line_stop(self, line_stop: LineStop | None) -> None:
        """Pause when a frame stops at a line, unless a seek is about to take it further."""
        control = self._control
        if line_stop is None:
            if control.line_stop is not None:
                control.leave_line()
            return
        if line_stop is not control.line_stop:
            control.stop_at_line(line_stop)
            if control.end_state == "hung":
                self._hung_before_line = True
                control.recover()
            for service in self._services[Service.stopped_at_line]:
                service.stopped_at_line(line_stop)
        if line_stop is not self._paused_at and control.seek_target is None:
            self._paused_at = line_stop
            self._log.finish_streams()
            control.pause("step" if line_stop.why == "step" else "breakpoint")
            self.pacer.ignore_elapsed_time()

    def _take_outcome(self, game: GameLibrary, outcome: Outcome, edits_done: int) -> WorkDone:
        replay = self._replay
        control = self._control
        was_frame = control.has_open_frame
        was_restore = control.work is Phase.RESTORING
        has_run = outcome.state == "ran"
        is_counted = was_frame and (has_run or outcome.state == "ended")
        is_original = replay.mode != "repeat" and not replay.is_what_if
        if (was_frame or control.work is Phase.LOADING) and outcome.state != "hung":
            answers = outcome.answers or (outcome.failure and outcome.failure.answers) or {}
            for service in self._services[Service.workers_answered]:
                service.workers_answered(replay.frame + was_frame, answers)
        if outcome.lines:
            for service in self._services[Service.lines_traced]:
                service.lines_traced(outcome.lines)
        if is_counted:
            replay.frame_ended(outcome.digest, outcome.update_ms + outcome.render_ms + outcome.present_ms)
            for service in self._services[Service.frame_observed]:
                service.frame_observed(outcome.observations)
        was_hung = control.end_state == "hung"
        has_missed_edits = was_hung or (was_frame and self._hung_before_line)
        if not has_run:
            self.stop(outcome, is_in_frame=was_frame)
        elif control.end_state is not None:
            if was_hung:  # A `step` may have been waiting for this frame, which is then its first.
                control.use_step()
            control.recover()
        if outcome.state == "hung" and game.capabilities.survives_hang:
            return WorkDone(outcome, was_frame)  # It may yet finish what it began.
        if was_restore:
            replay.versions.end_trial(has_loaded=has_run)
        control.end_work()
        error = "" if replay.is_repeating else outcome.error
        is_breakpoint = bool(outcome.breakpoint) and has_run and control.seek_target is None
        if was_frame or was_restore:
            self.finish(game, has_run, edits_done, has_missed_edits)
        is_seen = not self._is_seeking_frame
        return WorkDone(outcome, was_frame, is_counted, is_original, self._is_stepped, is_seen, is_breakpoint, error)

    def _redo_edits(self, game: GameLibrary, edits_done: int) -> bool:
        """Apply the journal's edits that follow this frame, and return whether there were any."""
        replay = self._replay
        edits = [edit for edit in replay.journal.edits.get(replay.frame, ())[edits_done:] if not edit.is_at_line]
        if not edits:
            return False
        with replay.applying():
            for edit in edits:
                redo(edit, game, replay, self._log)
                for service in self._services[Service.edit_redone]:
                    service.edit_redone(edit)
            self._log.finish_streams()
            # A game in our process has done them already, and one of them may have stopped it.
            if not game.capabilities.has_own_process and (done := self.poll(game)) is not None:
                self.report(game, done)
        return True

    def _replay_blocked(self, outcome: Outcome) -> None:
        """Abandon a frame that a replay must not finish. That is no fault of the game, so the history stays."""
        assert outcome.failure is not None
        why = outcome.failure.summary
        frame = 0 if self._replay.is_loading else self._replay.frame + 1
        is_first_load = self._control.work is Phase.LOADING
        self.abandon_work()
        if is_first_load:
            self._control.stop("crashed", Failure(f"a replay cannot start: {why}"))
            return
        for service in self._services[Service.replay_blocked]:
            service.replay_blocked(frame, why)

    def _recover_from(self, error: str) -> None:
        self.is_recovering = True
        try:
            for service in self._services[Service.game_erred]:
                service.game_erred(error)
        finally:
            self.is_recovering = False


def _can_batch(request: FrameRequest) -> bool:
    """Whether REQUEST asks only for what the line tracer can gather through a whole batch."""
    return request.keys() <= {"logs", "trace"} and ("trace" not in request or can_batch(request["trace"]))
