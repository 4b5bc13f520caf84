"""Decides what to do when a replayed frame differs from the journal: try another way there, or name the cause."""

from ..core.engine import Engine
from ..core.journal.replay import Divergence
from .divergence_causes import as_cause, suspect_code, suspect_evals, suspect_watches
from .seek import Seeker


class Divergences:
    """Handles each divergence that `Replay` or `StateChecks` finds.

    One that follows a snapshot and has no known cause may be the snapshot's fault. So the game is loaded again, once,
    with its snapshots set aside. If that replay differs too, the game does not repeat, and they are taken back.
    """

    def __init__(self, engine: Engine, seeker: Seeker) -> None:
        self._engine = engine
        self._seeker = seeker
        self.reset()

    def reset(self) -> None:
        """Forget all that belongs to a run."""
        self._snapshot_failed_at: int | None = None
        self._are_snapshots_cleared = False

    def handle(self, divergence: Divergence) -> None:
        engine = self._engine
        seeker = self._seeker
        target = engine.control.seek_target
        target = divergence.frame if target is None else target
        if engine.replay.changed_code:
            self._recompute_from(divergence.frame)
            seeker.go(target, must_restore=True)
            return
        ran_only_for_a_panel = seeker.replay_from == target - 1 and seeker.is_heading_for_cursor
        if ran_only_for_a_panel and seeker.checkpoints.has_one_at(target):
            seeker.replay_from = None
            seeker.go(target, must_restore=True)
            return
        causes = [*seeker.differences, *suspect_code(engine)]
        if not causes and seeker.may_replace_snapshot and self._may_blame_snapshot():
            how = f" ({divergence.state})" if divergence.state else ""
            why = f"a replay from a snapshot went another way in frame {divergence.frame}{how}"
            self._snapshot_failed_at = divergence.frame
            seeker.go_without_snapshots(target, why)
            return
        if self._snapshot_failed_at is not None and divergence.frame <= self._snapshot_failed_at:
            self._snapshot_failed_at = None
            self._are_snapshots_cleared = True
            if seeker.take_snapshots_back(target):
                return
        divergence.cause = as_cause([*suspect_evals(engine, divergence.frame), *causes, *suspect_watches(engine)])
        self._report(divergence)

    def _may_blame_snapshot(self) -> bool:
        return self._snapshot_failed_at is None and not self._are_snapshots_cleared

    def _report(self, divergence: Divergence) -> None:
        engine = self._engine
        control = engine.control
        self._seeker.found = divergence
        if self._seeker.is_verifying:
            self._seeker.go(divergence.frame - 1, must_restore=True)
        elif control.seek_target is None or control.steps_left or not control.paused:
            if not control.paused:  # No command is there to report it.
                engine.log.error(str(divergence))
            engine.halt("error")

    def _recompute_from(self, frame: int) -> None:
        """Drop the hashes from FRAME on, because changed code is expected to draw other pictures."""
        engine = self._engine
        engine.log.warning(
            f"the replay differs from frame {frame} on, as the game's code has changed. "
            "Those frames are worked out again from the recorded input"
        )
        engine.journal.keep_crash()
        engine.replay.forget(frame - 1)
        engine.replay.accept_changed_code()
        self._seeker.has_run_a_frame = True
