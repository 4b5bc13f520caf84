"""Takes the live game to any frame: from a checkpoint or from a restart, and then by replaying."""

from collections.abc import Callable
from functools import partial

from ..core.engine import Engine
from ..core.errors import CommandError
from ..core.events import EventQueue
from ..core.frame_runner import RestorePoint
from ..core.game import Failure
from ..core.jobs import Job, Yield
from ..core.journal.cursor import Divergence, InputState
from ..core.service import Service
from .checkpoint_scheduler import CheckpointScheduler
from .checkpoint_store import CheckpointEntry, CheckpointStore
from .detour import Detour
from .divergence import as_cause, suspect_code, suspect_evals, suspect_watches


class Seeker(Service):
    def __init__(self, engine: Engine, is_wanted: Callable[[], bool]) -> None:
        """Checkpoints are taken only while time travel IS_WANTED, as it is not by someone who only plays."""
        self.scheduler = CheckpointScheduler(engine, self._may_keep, lambda: self.destination)
        self.checkpoints = self.scheduler.checkpoints
        self.on_leaving: Callable[[], None] = lambda: None
        self.wants_last_frame: Callable[[], bool] = bool  # whether someone must see the goal's own frame run
        self.detour: Detour | None = None  # while a background replay is under way
        self._at_home: CheckpointEntry | None = None
        self.differences: list[str] = []  # between this run's surroundings and a recording's
        self._engine = engine
        self._is_wanted = is_wanted
        self._aside: CheckpointEntry | None = None  # the live game, while a fresh start replays its past
        self._asides_checkpoints = CheckpointStore()  # They can be woken only in its place.
        self._is_aside_tied = False
        self._goes_by_aside = False
        self.blocks = 0  # how often a replay has been stopped short
        self.why_blocked = ""
        self.reset()

    def reset(self) -> None:
        self._give_up_detour()
        self.replay_from: int | None = None  # The replay must begin no later than this.
        self.scheduler.reset()
        self._drop_aside()
        self.origin = 0  # where the replay that is under way began
        self.found: Divergence | None = None  # the latest, whether or not the game is still in it
        self._must_restore = self._is_verifying = self._is_from_copy = self._has_run = False
        self._must_be_exact = self._is_leaving = False
        self._set_aside: tuple[EventQueue, bool] | None = None  # new input, while the game is put back exactly
        self._failed_at = 0

    @property
    def destination(self) -> int:
        """Where the cursor will be once all is done."""
        engine = self._engine
        return (
            self.detour.return_frame
            if self.detour
            else engine.frame
            if engine.control.seek_target is None
            else engine.control.seek_target
        )

    def go(self, frame: int, must_restore: bool = False) -> None:
        """With MUST_RESTORE, the live game is no longer what the journal says, and so is no place to go on from."""
        engine = self._engine
        if not must_restore:
            if self.detour is not None:
                must_restore = self.detour.has_side_effects
                self._give_up_detour()
            self.replay_from = self.usual_replay_from(frame)
        if engine.control.seek_target is None and self.detour is None:
            self.origin = engine.frame
            self.on_leaving()
        engine.control.seek(frame)
        self._must_restore |= must_restore
        if not must_restore:  # It takes the place of whatever was under way.
            self._is_verifying, self._set_aside = False, None

    def usual_replay_from(self, frame: int) -> int | None:
        """A game that does not repeat is only ever to be found in the checkpoint of that very frame."""
        is_plain = frame not in (0, self._engine.frame) and frame not in self._engine.replay.evaluated
        return frame - 1 if is_plain and self.found is None and self.wants_last_frame() else None

    def begin_detour(self, detour: Detour) -> None:
        """Keep what is needed to come back to the cursor, before a background replay leaves it."""
        engine, replay = self._engine, self._engine.replay
        self.on_leaving()
        if replay.is_behind:  # New input that is waiting there must still be, afterwards.
            self._set_aside = replay.events, replay.is_taken_over
        if engine.state in ("running", "paused") and replay.divergence is None:
            self._at_home = self.scheduler.take_to_come_back_to()
        self.detour = detour
        engine.control.set_background(True)

    def seek_in_detour(self, replay_from: int | None, frame: int, must_restore: bool) -> None:
        """Go to FRAME, by way of every frame after REPLAY_FROM."""
        self.replay_from = replay_from
        self._must_restore |= must_restore
        self._engine.control.seek(frame)
        self._engine.tick_soon()

    def end_detour(self) -> None:
        """Drop the checkpoint that the detour came back to, if an `eval` has made it differ from the journal."""
        engine, kept = self._engine, self._at_home
        self.detour = self._at_home = None
        if kept is not None and kept.frame in engine.replay.evaluated:
            self.checkpoints.drop(kept)
        engine.control.set_background(False)
        engine.views_changed()
        engine.tick_soon()

    def verify(self) -> None:
        """Replay all from a fresh start, and stop short of a divergence."""
        self.go(len(self._engine.journal))
        self._is_verifying, self.found = True, None

    def stop(self) -> None:
        """Stay wherever the seek has got to, if that is a true frame."""
        engine = self._engine
        if self.detour is not None:
            self.detour.cut_short("the search was stopped")
            engine.tick_soon()
        elif engine.control.seek_target is not None and not self._must_restore:
            engine.control.end_seek()
            self._is_verifying = False
            self._set_aside = None

    def arrival(self) -> Job[None]:
        """Wait for the cursor to come to rest. Raise `CommandError` if the replay had to stop short."""
        blocks = self.blocks
        try:
            while self._engine.is_on_its_way:
                yield Yield.WAITING
        except GeneratorExit:  # Whoever asked has left.
            self.stop()
            raise
        self.require_not_blocked_since(blocks)

    def require_not_blocked_since(self, blocks: int) -> None:
        if self.blocks != blocks:
            raise CommandError(self.why_blocked)

    def forget(self, frame: int) -> None:
        if self._aside is not None and frame < self._aside.frame:
            self._drop_aside()
        self.checkpoints.drop_after(frame)
        self.found = self.found if self.found and self.found.frame <= frame else None

    def diverged(self, divergence: Divergence) -> None:
        engine, replay = self._engine, self._engine.replay
        seek_target = engine.control.seek_target if engine.control.seek_target is not None else divergence.frame
        if replay.changed_code:
            engine.log.warning(
                f"the replay differs from frame {divergence.frame} on, as the game's code has changed. "
                "Those frames are worked out again from the recorded input"
            )
            engine.journal.keep_crash()
            replay.forget(divergence.frame - 1)
            replay.accept_changed_code()
            self._has_run = True
            self.go(seek_target, must_restore=True)
            return
        if (
            self.replay_from == seek_target - 1
            and (self.detour is None or self.detour.is_returning)
            and self.checkpoints.gap_at(seek_target)[0] == 0
        ):
            self.replay_from = None  # It was only for show.
            self.go(seek_target, must_restore=True)
            return
        causes = [*self.differences, *suspect_code(engine)]
        # Trying a restart instead would lose the one checkpoint that has what an `eval` did.
        has_passed_eval = any(self.origin <= at < divergence.frame for at in replay.evaluated)
        if self._is_from_copy and not causes and not (has_passed_eval and self._at_home is not None):
            self.scheduler.copies_fail = f"a copy of the game's state went another way in frame {divergence.frame}"
            self._failed_at = divergence.frame
            self.checkpoints.drop_after(-1)
            self.go(seek_target, must_restore=True)
            return
        if self.scheduler.copies_fail and self._failed_at == divergence.frame:  # It was not the copy's fault after all.
            self.scheduler.copies_fail = ""
        divergence.cause, self.found = (
            as_cause([*suspect_evals(engine, divergence.frame), *causes, *suspect_watches(engine)]),
            divergence,
        )
        if self._is_verifying:
            self.go(divergence.frame - 1, must_restore=True)
        elif engine.control.seek_target is None or engine.control.steps_left or not engine.control.paused:
            if not engine.control.paused:  # No command is there to say it.
                engine.log.error(str(divergence))
            engine.halt("error")

    def between_frames(self) -> None:
        engine = self._engine
        if self.scheduler.is_inexact and not engine.control.needs_seek_plan and self._is_about_to_run_unchecked():
            if engine.control.seek_target is None and engine.replay.is_behind:
                self._set_aside = engine.events, engine.replay.is_taken_over
            self._must_be_exact = True
            self.go(
                engine.frame if engine.control.seek_target is None else engine.control.seek_target, must_restore=True
            )
        if self._has_caught_up():
            self.go(engine.frame, must_restore=True)
        if engine.control.seek_target is not None and not engine.control.needs_seek_plan:
            has_arrived = engine.frame >= engine.control.seek_target or engine.state not in ("running", "paused")
            if has_arrived:
                engine.replay.flush_hash()
            if has_arrived and not engine.control.needs_seek_plan:
                engine.control.end_seek()
                self._is_verifying = False
                self.replay_from = None
                engine.skip_gap()
                if self._set_aside is not None and (self.detour is None or self.detour.is_returning):
                    (engine.replay.events, engine.replay.is_taken_over), self._set_aside = self._set_aside, None
        while (
            engine.control.needs_seek_plan and not engine.control.is_busy and not (engine.game and engine.game.is_held)
        ):
            self._choose_route()
            engine.tick_soon()
        if not engine.is_running_freely and not engine.control.steps_left and engine.control.seek_target is None:
            engine.replay.flush_hash()

    def state_corrupted(self) -> None:
        self.go(self.destination, must_restore=True)

    def needs_every_turn(self) -> bool:
        return self._aside is not None  # The replay must hand back to the live game when it gets there.

    @property
    def why_restarts(self) -> str:
        return self.scheduler.why_restarts

    def frame_settled(self) -> None:
        self._has_run |= self._engine.frame > 0

    def _give_up_detour(self) -> None:
        if self.detour is not None:
            self.detour.cut_short("the search gave way to another command")
            self.end_detour()

    def _may_keep(self) -> bool:
        return (
            self._is_wanted()
            and not self._must_restore
            and not (self.detour is not None and self.detour.has_side_effects)
        )

    def _choose_route(self) -> None:
        engine, replay, game = self._engine, self._engine.replay, self._engine.game
        assert engine.control.seek_target is not None and game is not None  # noqa: PT018
        replay.flush_hash()
        is_true = engine.state in ("running", "paused") and replay.divergence is None and not self._must_restore
        is_from_start = self._is_verifying and not self._must_restore
        exactly = self._must_be_exact or engine.control.seek_target > len(engine.journal.hashes)
        latest = (
            engine.control.seek_target
            if self.replay_from is None
            else min(engine.control.seek_target, self.replay_from)
        )
        if self._goes_by_aside and self._aside is not None:
            game.begin_restore(self._aside.checkpoint)
            self._take_back_aside()
        self._goes_by_aside = False
        kept = None if is_from_start else self._aside_at(engine.control.seek_target) or self._best_for(latest, exactly)
        if is_from_start and (kept := self._start_for_doomed_verify()) is not None:
            goes_on = False
        elif is_from_start:
            is_edited = replay.versions.is_outdated()
            goes_on = is_true and replay.is_foreign and not (self._has_run or replay.evaluated or is_edited)
            if is_edited:
                replay.try_new_code()
        else:
            is_near = kept is None or kept.frame <= engine.frame + self.checkpoints.spacing(0)
            goes_on = is_true and engine.frame <= latest and is_near and (kept is None or kept is not self._aside)
        is_leaving_live = is_true and not goes_on and self._is_at_live_end()
        is_irreplaceable = game.is_tied or (
            self.scheduler.has_unrepeatable and game.capabilities.forks_checkpoints and game.why_no_checkpoints
        )
        if is_leaving_live and is_irreplaceable:  # A checkpoint's process would take the place of the live one.
            kept = None
        if (
            not goes_on
            and kept is not None
            and is_true
            and not (self.detour or self._is_leaving or self._aside)
            and self._is_at_a_clean_end()
        ):
            self._is_leaving = True
            self.scheduler.take_to_come_back_to()
            return
        engine.control.seek_planned()
        self._is_leaving = self._must_restore = self._must_be_exact = False
        if goes_on:
            return
        self._is_from_copy, self.scheduler.next_try = kept is not None and not game.capabilities.forks_checkpoints, 0
        self.scheduler.is_inexact = kept is not None and not kept.checkpoint.is_exact
        if kept is None:
            self.origin = 0
            if is_leaving_live and not replay.changed_code and (live := game.set_aside()) is not None:
                self._aside = self.scheduler.entry_for(live, has_edits=True)
                self._asides_checkpoints, self._is_aside_tied = self.checkpoints.hand_over(), game.is_tied
            self.checkpoints.drop_after(-1)
            engine.restore(RestorePoint(0, InputState(), 0, game.begin_reload))
        else:
            self.origin = kept.frame
            if kept is self._aside:
                self._take_back_aside()
            restore, on_lost = partial(game.begin_restore, kept.checkpoint), partial(self._lost, kept)
            engine.restore(RestorePoint(kept.frame, kept.input_state, len(kept.edits), restore, on_lost))

    def _best_for(self, frame: int, exactly: bool = False) -> CheckpointEntry | None:
        return self.checkpoints.best_for(frame, self._engine.journal, exactly)

    def _start_for_doomed_verify(self) -> CheckpointEntry | None:
        """The first checkpoint, if a `verify` is bound to stop at a frame that only a later one leads past.

        Loading a native game again would lose them all, and with them the frames after that one.
        """
        engine, kept = self._engine, self.checkpoints.kept
        if engine.require_game().capabilities.forks_checkpoints or engine.replay.versions.is_outdated():
            return None
        return kept[0] if any(each.is_pinned for each in kept) and not kept[0].is_pinned else None

    def _take_back_aside(self) -> None:
        """The checkpoints of the process that replayed go with it."""
        self._aside = None
        self.checkpoints.replace_with(self._asides_checkpoints)

    def _is_at_live_end(self) -> bool:
        replay = self._engine.replay
        return replay.mode == "live" and not (replay.is_behind or replay.is_foreign) and self._aside is None

    def _aside_at(self, frame: int) -> CheckpointEntry | None:
        """The live game, if it is waiting at FRAME and nobody needs to see the frames before it run."""
        if self._aside is not None and (self._aside.checkpoint.is_lost or self._engine.replay.changed_code):
            self._drop_aside()
        is_free = self._engine.replay.loop is None and (self.detour is None or self.detour.is_returning)
        return self._aside if self._aside is not None and self._aside.frame == frame and is_free else None

    def _has_caught_up(self) -> bool:
        """Whether a replay has come to the frame where the live game waits, and so should hand back to it."""
        engine = self._engine
        if (
            self._aside is None
            or engine.control.needs_seek_plan
            or engine.control.seek_target not in (None, engine.frame)
        ):
            return False
        engine.replay.flush_hash()
        return not engine.control.needs_seek_plan and self._aside_at(engine.frame) is not None

    def _drop_aside(self) -> None:
        self._asides_checkpoints.drop_after(-1)
        aside, self._aside = self._aside, None
        if aside is not None:
            aside.checkpoint.discard()

    def replay_blocked(self, frame: int, why: str) -> None:
        """A replay cannot run FRAME. Go round it by a checkpoint, or else come to rest just before it."""
        engine, detour, seek_target = self._engine, self.detour, self._engine.control.seek_target
        needs_every_frame = self._is_verifying or (detour is not None and not detour.is_returning)
        if seek_target is not None and not needs_every_frame:
            kept = self._best_for(seek_target)
            if (kept is None or kept.frame < frame) and self._aside is not None and not self._is_aside_tied:
                kept = self._asides_checkpoints.best_for(seek_target, engine.journal)
                self._goes_by_aside = kept is not None and kept.frame >= frame
            if kept is not None and kept.frame >= frame:
                self.replay_from = None
                self.go(seek_target, must_restore=True)
                return
        text = f"a replay cannot go through frame {frame}: {why}" if frame else f"a replay cannot start: {why}"
        if detour is not None and not detour.is_returning:
            detour.problems.append(text)
            self._must_restore = True
            return
        if detour is not None:
            detour.problems.append(text)
        if seek_target is None and not engine.control.paused:  # No command is there to say it.
            engine.log.error(text)
        self.blocks, self.why_blocked = self.blocks + 1, text
        self._is_verifying, self.replay_from, engine.replay.loop = False, None, None
        engine.halt("error")
        reachable = [*self.checkpoints.kept, *filter(None, [self._aside])]
        if frame or reachable:
            self.go(frame - 1 if frame else reachable[0].frame, must_restore=True)
        else:
            engine.control.end_seek()
            engine.control.stop("crashed", Failure(text))  # Unlike `fail`, this puts no ending in the history.

    def _is_about_to_run_unchecked(self) -> bool:
        engine, replay = self._engine, self._engine.replay
        is_seeking = engine.control.seek_target is not None
        is_due = (
            engine.frame < (engine.control.seek_target or 0)
            if is_seeking
            else engine.control.steps_left or engine.is_running_freely
        )
        has_no_hash = engine.frame >= len(engine.journal.hashes) or replay.recorded_input(not is_seeking) is None
        return bool(is_due) and has_no_hash and replay.divergence is None and engine.state in ("running", "paused")

    def _is_at_a_clean_end(self) -> bool:
        engine = self._engine
        is_new = self.checkpoints.gap_at(engine.frame)[0] > 0
        return is_new and not engine.replay.is_behind and engine.frame not in engine.replay.evaluated

    def _lost(self, kept: CheckpointEntry) -> None:
        self.checkpoints.drop(kept)
        self.go(
            kept.frame if self._engine.control.seek_target is None else self._engine.control.seek_target,
            must_restore=True,
        )
