"""Takes the live game to any frame: it restores a checkpoint or loads the game again, and then replays."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from ..core.engine import Engine
from ..core.errors import CommandError
from ..core.events import EventQueue
from ..core.frame_runner import RestorePoint
from ..core.game import Failure
from ..core.jobs import Job, Yield
from ..core.journal.journal import Edit
from ..core.journal.replay import Divergence, InputState
from ..core.service import Service
from .checkpoint_scheduler import CheckpointScheduler
from .checkpoint_store import CheckpointEntry
from .detour import Detour
from .suspension import Suspension


class _Plan(NamedTuple):
    """Where a seek replays from."""

    needs_restore: bool  # If not, the game runs on from where it stands.
    checkpoint: CheckpointEntry | None = None  # With none, it is loaded again.


class _WaitingInput(NamedTuple):
    """New input that is waiting in the past, and must survive a seek that the user did not ask for."""

    events: EventQueue
    is_taken_over: bool


class Seeker(Service):
    """Plans each seek that `RunControl` holds, and ends it on arrival. The engine runs the frames in between."""

    follows_what_ifs = True

    def __init__(self, engine: Engine, needs_checkpoints: Callable[[], bool]) -> None:
        """NEEDS_CHECKPOINTS returns False while someone only plays the game, and so will not go back."""
        self.scheduler = CheckpointScheduler(engine, lambda: self.is_on_true_path, lambda: self.destination)
        self.checkpoints = self.scheduler.checkpoints
        self.must_wait: Callable[[], bool] = lambda: False  # whether the window needs a turn before a seek begins
        self.on_leaving: Callable[[], None] = lambda: None  # The game is about to leave the cursor's frame.
        self.wants_last_frame: Callable[[], bool] = lambda: False  # whether a panel must see the target frame run
        self.detour: Detour | None = None  # while a background replay is under way
        self.differences: list[str] = []  # between this run's environment and a recording's
        self.times_blocked = 0  # how often a replay has stopped before a side effect
        self._why_blocked = ""
        self._engine = engine
        self._control = engine.control
        self._needs_checkpoints = needs_checkpoints
        self._detour_checkpoint: CheckpointEntry | None = None
        self._suspension = Suspension(engine, self.scheduler)
        self._uses_suspended_checkpoints = False  # in the next plan
        engine.log.shown_frame = lambda: None if self.detour is None else self.detour.return_frame
        self.reset()

    def reset(self) -> None:
        """Forget all that belongs to a run."""
        self._give_up_detour()
        self.scheduler.reset()
        self._suspension.drop()
        self.replay_from: int | None = None  # The replay must begin no later than this.
        self._entered: int | None = None  # a frame that the seek must run, as it ends at one of that frame's lines
        self.origin = 0  # where the replay that is under way began
        self.found: Divergence | None = None  # the latest, whether or not the game is still in it
        self._must_restore = False  # The live game is not what the journal says, so it cannot run on.
        self.is_verifying = False
        self.restarts = 0  # how often going back has meant loading the game again
        self.why_restarted = ""  # the last time
        self._is_from_snapshot = False  # The live game was restored from one.
        self._must_restart = False  # The next plan is a restart, because a snapshot may have missed some state.
        self._why_lost = ""  # of the last checkpoint that could not be restored
        self.has_run_a_frame = False
        self._has_saved_newest_frame = False  # before leaving it
        self._waiting_input: _WaitingInput | None = None

    @property
    def destination(self) -> int:
        """The frame that the cursor will be at when all seeks are over."""
        return self._target_or(self._engine.frame) if self.detour is None else self.detour.return_frame

    @property
    def why_restarts(self) -> str:
        """Why going back means loading the game again, or "" if there are checkpoints."""
        return self.scheduler.why_restarts

    @property
    def is_on_true_path(self) -> bool:
        """Whether the game is what the journal says, and someone may want to go back to this moment."""
        has_side_effects = self.detour is not None and self.detour.has_side_effects
        return not self._must_restore and not has_side_effects and self._needs_checkpoints()

    # Beginning and ending seeks

    def go(self, frame: int, must_restore: bool = False) -> None:
        """Begin a seek to FRAME, in place of any that is under way.

        MUST_RESTORE says that the live game differs from the journal. Such a seek only repairs that, so a `verify`
        or a background replay that is under way goes on.
        """
        if not must_restore:
            if self.detour is not None:
                must_restore = self.detour.has_side_effects
                self._give_up_detour()
            self.replay_from = self.usual_replay_from(frame)
            self._entered = None
            self.is_verifying = False
            self._waiting_input = None
        if self._control.seek_target is None and self.detour is None:
            self.origin = self._engine.frame
            self.on_leaving()
        self._control.seek(frame)
        self._must_restore |= must_restore

    def go_into(self, frame: int) -> None:
        """Begin a seek that runs FRAME, and that `end_at_line` is to end on the way. Frame 0 is the loading."""
        self.go(frame)
        self.replay_from = None
        self._entered = frame

    def is_entering(self, frame: int) -> bool:
        """Return whether the seek that is under way is one that `go_into` has begun for FRAME."""
        return self._entered == frame == self._control.seek_target

    def end_at_line(self) -> None:
        """End the seek, because the game has stopped at the line that it was for."""
        self._arrive()

    def verify(self) -> None:
        """Begin to replay the whole history from a fresh start. It stops just before a divergence."""
        self.go(len(self._engine.journal))
        self.is_verifying = True
        self.found = None

    def stop(self) -> None:
        """End the seek wherever it has got to, if that is a true frame. A background replay turns back."""
        if self.detour is not None:
            self.detour.cut_short("the search was stopped")
            self._engine.tick_soon()
        elif self._control.seek_target is not None and not self._must_restore:
            self._control.end_seek()
            self.is_verifying = False
            self._waiting_input = self._entered = None

    def arrival(self) -> Job[None]:
        """Wait for the cursor to come to rest. Raise `CommandError` if the replay had to stop short."""
        times_blocked = self.times_blocked
        try:
            while self._engine.is_seeking_or_in_frame:
                yield Yield.WAITING
        except GeneratorExit:  # Whoever asked has left.
            self.stop()
            raise
        self.require_not_blocked_since(times_blocked)

    def require_not_blocked_since(self, times_blocked: int) -> None:
        if self.times_blocked != times_blocked:
            raise CommandError(self._why_blocked)

    def usual_replay_from(self, frame: int) -> int | None:
        """Return the frame before FRAME if a panel wants to see FRAME run, and otherwise None.

        After an `eval` or a divergence, only the checkpoint of that very frame has the game as it was.
        """
        engine = self._engine
        can_run_again = frame not in (0, engine.frame) and frame not in engine.replay.evaluated and self.found is None
        return frame - 1 if can_run_again and self.wants_last_frame() else None

    def forget(self, frame: int) -> None:
        """Drop what was learnt after FRAME, because an edit or new input has changed those frames."""
        self._suspension.forget(frame)
        self.checkpoints.drop_after(frame)
        if self.found is not None and self.found.frame > frame:
            self.found = None

    # Background replays

    def begin_detour(self, detour: Detour) -> None:
        """Keep what is needed to come back to the cursor, before a background replay leaves it."""
        self.on_leaving()
        self._entered = None
        self._keep_waiting_input()
        if self._is_healthy():
            self._detour_checkpoint = self.scheduler.take_to_come_back_to()
        self.detour = detour
        self._control.set_background(True)

    def seek_in_detour(self, replay_from: int | None, frame: int, must_restore: bool) -> None:
        """Go to FRAME, by way of every frame after REPLAY_FROM."""
        self.replay_from = replay_from
        self._must_restore |= must_restore
        self._control.seek(frame)
        self._engine.tick_soon()

    def run_what_if(self, edits: Sequence[Edit], frame: int) -> None:
        """Run on to FRAME as if EDITS had been made where the game stands. The next seek puts the history back."""
        assert self.detour is not None and self.detour.has_side_effects  # noqa: PT018
        self.detour.why_what_if_blocked = ""
        self._control.seek(frame)
        self._control.seek_planned()
        self._must_restore = True
        self._engine.begin_what_if(edits)
        self._engine.tick_soon()

    def end_detour(self) -> None:
        """End the detour, and drop its checkpoint if an `eval` has made that differ from the journal."""
        engine = self._engine
        checkpoint = self._detour_checkpoint
        self.detour = self._detour_checkpoint = None
        if checkpoint is not None and checkpoint.frame in engine.replay.evaluated:
            self.checkpoints.drop(checkpoint)
        self._control.set_background(False)
        engine.views_changed()
        engine.tick_soon()

    def _give_up_detour(self) -> None:
        if self.detour is not None:
            self.detour.cut_short("the search gave way to another command")
            self.end_detour()

    @property
    def is_heading_for_cursor(self) -> bool:
        """Whether the seek ends where the user's cursor will be, and not somewhere that a background replay looks."""
        return self.detour is None or self.detour.is_returning

    # The engine's hooks

    def between_frames(self) -> None:
        engine = self._engine
        control = self._control
        if self._suspension.entry is not None:
            self._suspension.drop_if_useless(is_replay_true=self._is_healthy() and self.found is None)
        if self._suspension.entry is not None and self._has_reached_suspended():
            self.go(engine.frame, must_restore=True)
        if control.seek_target is not None:
            self._advance_seek(control.seek_target)
        if control.seek_target is None and not control.steps_left and not engine.is_running_freely:
            engine.replay.flush_hash()  # No next frame is coming to hide the work behind.

    def frame_settled(self) -> None:
        self.has_run_a_frame |= self._engine.frame > 0

    def state_corrupted(self) -> None:
        self.go(self.destination, must_restore=True)

    def needs_every_turn(self) -> bool:
        return self._suspension.live_frame is not None  # The replay must hand back to it on reaching that frame.

    def replay_blocked(self, frame: int, why: str) -> None:
        """Go round FRAME by a later checkpoint, or else come to rest just before it."""
        engine = self._engine
        control = self._control
        target = control.seek_target
        text = f"a replay cannot go through frame {frame}: {why}" if frame else f"a replay cannot start: {why}"
        if engine.replay.is_what_if:  # That ends only the what-if. The history may never have come to this effect.
            if self.detour is not None and not control.needs_seek_plan:
                self.detour.why_what_if_blocked = text
                control.end_seek()
            return
        needs_every_frame = self.is_verifying or not self.is_heading_for_cursor
        if target is not None and not needs_every_frame and self._find_way_round(frame, target):
            self.replay_from = None
            self.go(target, must_restore=True)
            return
        self._entered = None
        if self.detour is not None:
            self.detour.problems.append(text)
            if not self.detour.is_returning:
                self._must_restore = True
                return
        if target is None and not control.paused:  # No command is there to report it.
            engine.log.error(text)
        self.times_blocked += 1
        self._why_blocked = text
        self.is_verifying = False
        self.replay_from = None
        engine.replay.loop = None
        engine.halt("error")
        if frame:
            self.go(frame - 1, must_restore=True)
        elif self.checkpoints.entries:
            self.go(self.checkpoints.entries[0].frame, must_restore=True)
        elif (live_frame := self._suspension.live_frame) is not None:
            self.go(live_frame, must_restore=True)
        else:
            control.end_seek()
            control.stop("crashed", Failure(text))  # Unlike `Engine.fail`, this puts no ending in the history.

    # Trying a restart in place of a snapshot

    @property
    def may_replace_snapshot(self) -> bool:
        """Whether the game was restored from a snapshot, and a restart could be tried in place of that."""
        # In a background replay that would lose the cursor's checkpoint, which no replay may be able to replace.
        return self._is_from_snapshot and self._detour_checkpoint is None

    def go_without_snapshots(self, frame: int, why: str) -> None:
        """Go to FRAME by a restart, and take no more checkpoints, for the reason WHY. The old ones are set aside."""
        self.scheduler.snapshots_fail = why
        self._must_restart = True
        self.go(frame, must_restore=True)

    def take_snapshots_back(self, frame: int) -> bool:
        """Undo `go_without_snapshots`. Return whether a seek to FRAME has begun, from one that was set aside."""
        self.scheduler.snapshots_fail = ""
        if self._suspension.entry is None or self._suspension.live_frame is not None or self.is_verifying:
            return False
        self._uses_suspended_checkpoints = True
        self.go(frame, must_restore=True)
        return True

    # Planning

    def _advance_seek(self, target: int) -> None:
        """End the seek if the game has arrived, and plan it if it has no plan."""
        engine = self._engine
        control = self._control
        if not control.needs_seek_plan and (engine.frame >= target or control.end_state is not None):
            engine.replay.flush_hash()  # If that diverges, the seek may need a new plan.
            if not control.needs_seek_plan:
                self._arrive()
        if control.needs_seek_plan and self.must_wait():
            engine.tick_soon()
            return
        while control.needs_seek_plan and not control.is_busy and not engine.require_game().is_awaiting_answer:
            self._plan_and_begin(self._target_or(target))
            engine.tick_soon()

    def _arrive(self) -> None:
        self._control.end_seek()
        self.is_verifying = False
        self.replay_from = self._entered = None
        self._engine.ignore_elapsed_time()
        if self._waiting_input is not None and self.is_heading_for_cursor:
            replay = self._engine.replay
            replay.events, replay.is_taken_over = self._waiting_input
            self._waiting_input = None

    def _plan_and_begin(self, target: int) -> None:
        engine = self._engine
        game = self._engine.require_game()
        engine.end_what_if()
        engine.replay.flush_hash()
        target = self._target_or(target)  # A divergence in that hash may have changed it.
        can_run_on = self._is_healthy() and not self._must_restore
        suspended = self._suspension.entry
        if suspended is not None and (self._uses_suspended_checkpoints or self._is_suspended_nearer(target)):
            can_run_on = False
            game.begin_restore(suspended.checkpoint)
            self._suspension.resume()
        self._uses_suspended_checkpoints = False

        if self._must_restart:
            needs_restore, checkpoint = _Plan(True)
        elif self.is_verifying and not self._must_restore:
            needs_restore, checkpoint = self._plan_verify(can_run_on)
        else:
            needs_restore, checkpoint = self._plan_seek(target, can_run_on)
        is_leaving_live = can_run_on and needs_restore and self._suspension.is_at_live_end
        if is_leaving_live and self._suspension.is_live_game_irreplaceable(checkpoint):
            checkpoint = None  # A checkpoint's process would take the place of the live one.
        if can_run_on and needs_restore and self._should_save_newest_frame():
            self._has_saved_newest_frame = True
            self.scheduler.take_to_come_back_to()
            return  # The seek is planned again once that checkpoint exists.

        self._control.seek_planned()
        self._has_saved_newest_frame = self._must_restore = False
        if not needs_restore:
            return
        self._is_from_snapshot = checkpoint is not None and checkpoint.checkpoint.is_snapshot
        self.scheduler.game_restored()
        if checkpoint is None:
            if not self.is_verifying:
                self._note_restart(target)
            can_wait = game.capabilities.has_own_process and not engine.replay.changed_code
            self._load_again(suspends_live=is_leaving_live and can_wait)
        else:
            self._restore(checkpoint)

    def _plan_seek(self, target: int, can_run_on: bool) -> _Plan:
        """Choose the nearest start: the suspended game, a checkpoint, or the game as it stands."""
        engine = self._engine
        if (suspended := self._suspended_at(target)) is not None:
            return _Plan(True, suspended)
        latest_start = self._latest_start(target)
        checkpoint = self.checkpoints.best_for(latest_start, engine.journal)
        saved_frames = 0 if checkpoint is None else checkpoint.frame - engine.frame
        # A replay may go another way, and the newest frame's state is the one that the game plays on from.
        is_safer = self.found is not None or engine.frame + saved_frames == len(engine.journal)
        is_shortcut = saved_frames > (0 if is_safer else self.checkpoints.spacing(0))
        return _Plan(not can_run_on or engine.frame > latest_start or is_shortcut, checkpoint)

    def _plan_verify(self, can_run_on: bool) -> _Plan:
        """Start afresh, on the files as they are now. A recording that has only just been opened is fresh already."""
        replay = self._engine.replay
        checkpoints = self.checkpoints.entries
        is_edited = replay.versions.is_outdated()
        # With a pinned checkpoint, the replay is bound to stop at a frame that only that checkpoint leads past.
        # Loading a game in our process again would lose it, and with it the frames after that one.
        is_bound_to_stop = any(entry.is_pinned for entry in checkpoints) and not checkpoints[0].is_pinned
        if is_bound_to_stop and not is_edited and not self._engine.require_game().capabilities.has_own_process:
            return _Plan(True, checkpoints[0])
        is_fresh = can_run_on and replay.is_foreign and not (self.has_run_a_frame or replay.evaluated or is_edited)
        if is_edited:
            replay.try_new_code()
        return _Plan(not is_fresh)

    def _note_restart(self, target: int) -> None:
        """Count a restart on the way to TARGET, and note why no checkpoint would do."""
        nearest = self.checkpoints.up_to(target, 1)
        refused = [refusal.why for refusal in self.scheduler.refusals if refusal.first <= target]
        reasons = [
            self.why_restarts,
            *(entry.checkpoint.why_unusable for entry in nearest),
            self._why_lost,
            *refused[-1:],
        ]
        self.restarts += 1
        self.why_restarted = next(filter(None, reasons), f"no checkpoint that could be used led to frame {target}")
        self._why_lost = ""

    def _load_again(self, suspends_live: bool) -> None:
        game = self._engine.require_game()
        self.origin = 0
        self._must_restart = False
        self._suspension.before_restart(keeps_live_game=suspends_live)
        self.checkpoints.drop_after(-1)
        self._engine.restore(RestorePoint(0, InputState(), 0, game.begin_reload))

    def _restore(self, entry: CheckpointEntry) -> None:
        self.origin = entry.frame
        if entry is self._suspension.entry:
            self._suspension.resume()
        begin = partial(self._engine.require_game().begin_restore, entry.checkpoint)
        on_lost = partial(self._checkpoint_lost, entry)
        self._engine.restore(RestorePoint(entry.frame, entry.input_state, len(entry.edits), begin, on_lost))

    def _checkpoint_lost(self, entry: CheckpointEntry, why: str) -> None:
        self._why_lost = why
        self.checkpoints.drop(entry)
        self.go(self._target_or(entry.frame), must_restore=True)

    def _find_way_round(self, blocked_frame: int, target: int) -> bool:
        """Return whether a checkpoint leads to TARGET without running BLOCKED_FRAME."""
        target -= self.is_entering(target)
        checkpoint = self.checkpoints.best_for(target, self._engine.journal)
        if checkpoint is not None and checkpoint.frame >= blocked_frame:
            return True
        checkpoint = self._suspension.best_for(target)
        self._uses_suspended_checkpoints = checkpoint is not None and checkpoint.frame >= blocked_frame
        return self._uses_suspended_checkpoints

    # The suspended live game

    def _suspended_at(self, frame: int) -> CheckpointEntry | None:
        """Return the live game, if it is waiting at FRAME and nobody needs to see the frames before it run."""
        entry = self._suspension.live_entry_at(frame)
        return entry if self.is_heading_for_cursor and self._entered is None else None

    def _is_suspended_nearer(self, target: int) -> bool:
        """Whether the suspended game has a checkpoint much nearer to TARGET, and nothing is lost by restoring that."""
        engine = self._engine
        if self.is_verifying or self.scheduler.snapshots_fail or engine.replay.changed_code:
            return False
        start = self._latest_start(target)
        if self._suspended_at(target) is not None or (theirs := self._suspension.best_for(start)) is None:
            return False
        if self.found is not None:  # No replay leads past that frame.
            return theirs.frame >= self.found.frame and not self._suspension.would_lose_live_game
        if self.scheduler.has_unrepeatable:
            return False
        ours = self.checkpoints.best_for(start, engine.journal)
        can_run_on = self._is_healthy() and not self._must_restore and engine.frame <= start
        nearest = max(-math.inf if ours is None else ours.frame, engine.frame if can_run_on else -math.inf)
        return theirs.frame > nearest + self.checkpoints.spacing(len(engine.journal))

    def _has_reached_suspended(self) -> bool:
        engine = self._engine
        control = self._control
        if control.needs_seek_plan or control.seek_target not in (None, engine.frame):
            return False
        engine.replay.flush_hash()
        return not control.needs_seek_plan and self._suspended_at(engine.frame) is not None

    # Small questions

    def _target_or(self, default: int) -> int:
        target = self._control.seek_target
        return default if target is None else target

    def _latest_start(self, target: int) -> int:
        """Return the last frame that a replay to TARGET may begin after."""
        start = target - self.is_entering(target)
        return start if self.replay_from is None else min(start, self.replay_from)

    def _is_healthy(self) -> bool:
        return self._control.end_state is None and self._engine.replay.divergence is None

    def _should_save_newest_frame(self) -> bool:
        """Whether to take a checkpoint before leaving, so that coming back to the newest frame needs no replay."""
        engine = self._engine
        if self.detour is not None or self._suspension.entry is not None or self._has_saved_newest_frame:
            return False
        is_clean = not engine.replay.is_behind and engine.frame not in engine.replay.evaluated
        return is_clean and not self.checkpoints.has_one_at(engine.frame)

    def _keep_waiting_input(self) -> None:
        replay = self._engine.replay
        if replay.is_behind:
            self._waiting_input = _WaitingInput(replay.events, replay.is_taken_over)
