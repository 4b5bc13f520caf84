"""Decides when a checkpoint is taken, and keeps them all within their budget."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from ..core.batch import DRAWN_FRAMES, Batch
from ..core.cvars.variable import CvarGroup
from ..core.engine import Engine
from ..core.game import Checkpoint
from ..core.journal.replay import InputState
from ..core.service import Service
from .checkpoint_store import CheckpointEntry, CheckpointStore

# What we add to the time of each replayed frame.
_OVERHEAD_MS_WITH_OWN_PROCESS = 0.5
_OVERHEAD_MS_IN_OUR_PROCESS = 0.1
MUTED_SHARE = 0.1  # of an OpenGL game's frame, roughly, that is left when its draws to the window are thrown away
_MIN_SPACING_IN_PLAY = 20  # frames
_MAX_BACKOFF_FRAMES = 3600
_MAX_REFUSALS = 20
_SNAPSHOT_THINNING = 4  # In a seek, each snapshot is then taken halfway from the last one to the end.
# In play, a snapshot may take this long, or as long as a frame has to spare. One that makes the next frame late is
# followed by a thousand times as much play without one, and one that would be a plain stutter waits for a pause.
_UNNOTICED_MS = 4
_PLAY_PER_LATENESS = 1000
_STUTTER_MS = 50
# A game that has moved to another loop gets a snapshot at once, up to so many times in so many frames.
_MAX_EARLY_SNAPSHOTS = 4
_EARLY_SNAPSHOT_FRAMES = 120


@dataclass
class Refusal:
    """A stretch of frames in which the game could not be kept."""

    first: int
    last: int
    why: str

    def plain(self) -> dict[str, object]:
        return {"from": self.first, "to": self.last, "why": self.why}


class CheckpointScheduler(Service):
    """Takes checkpoints after frames, spaced by how long the replay from one to the next would take."""

    def __init__(self, engine: Engine, is_allowed: Callable[[], bool], cursor: Callable[[], int]) -> None:
        self.checkpoints = CheckpointStore()
        self.other_weight: Callable[[], int] = lambda: 0  # the bytes of the budget that kept pictures have taken
        self.is_muted_in_seeks: Callable[[], bool] = lambda: False
        self._engine = engine
        self._is_allowed = is_allowed
        self._cursor = cursor
        self.cvars = CvarGroup("History")
        self._method = self.cvars.add(
            "com_rewind",
            "checkpoints",
            "How to go back. `snapshot` never forks, and `restart` loads the game again and replays it from frame 0.",
            choices=("checkpoints", "snapshot", "restart"),
            on_change=self._method_changed,
        )
        self._budget_mb = self.cvars.add(
            "com_historyMB",
            512,
            "The memory that checkpoints and kept pictures may take up, in megabytes.",
            limits=(0, 1 << 20),
            on_change=self._settings_changed,
        )
        self.reset()

    def reset(self) -> None:
        """Forget all that belongs to a run."""
        self.checkpoints.drop_after(-1)
        self.snapshots_fail = ""  # why snapshots of this game are not trusted, if they are not
        self.refusals: list[Refusal] = []
        self.has_unrepeatable = False  # whether a live frame has done something that a replay stops at
        self._retry_at_frame = 0  # after the game refused a checkpoint
        self._backoff_frames = 0
        self._logged_reason = ""
        self._has_new_checkpoint = False
        self._wants_one_now = False
        self._attempt: tuple[int, Checkpoint | None] | None = None  # the last one, with its frame
        self._is_muted = False  # `is_muted_in_seeks`, as of the last checkpoint
        self._early_snapshots: list[int] = []  # the frames of the latest that were taken for a new place

    @property
    def method(self) -> str:
        """How the game is taken back at present: "checkpoints" for its kind's usual way, "snapshots" or "restart"."""
        game = self._engine.game
        if self.why_restarts:
            return "restart"
        replaces_forks = game is not None and game.takes_snapshots and game.capabilities.has_own_process
        return "snapshots" if replaces_forks or self._method.value == "snapshot" else "checkpoints"

    @property
    def why_restarts(self) -> str:
        """Why no checkpoints are being taken, or "" if they are."""
        if not self._budget_mb.value:
            return "com_historyMB is 0"
        if self._method.value == "restart":
            return "com_rewind is restart"
        return self.snapshots_fail or (self._engine.game.why_no_checkpoints if self._engine.game else "")

    def game_restored(self) -> None:
        """Note that the game is being put back to another frame, where it may accept checkpoints again."""
        self._retry_at_frame = 0

    def entry_for(self, checkpoint: Checkpoint, has_edits: bool) -> CheckpointEntry:
        """Describe a CHECKPOINT of the cursor's frame, which HAS_EDITS if those after the frame are applied to it."""
        engine = self._engine
        edits = engine.journal.edits.get(engine.frame, ()) if has_edits else ()
        input_state = engine.replay.input_state
        if not engine.events.pending:  # A hosted game may have moved the pointer itself, which no event shows.
            input_state = InputState(input_state.down, engine.events.pointer)
        return CheckpointEntry(engine.frame, edits, input_state, checkpoint)

    def take_to_come_back_to(self) -> CheckpointEntry | None:
        """Take a checkpoint of the game as it stands, so that it can be restored even if it does not repeat."""
        entry = self._take(has_edits=True)
        if entry is not None:
            # A process must have forked before it is left. It has, once it answers a later question.
            self._engine.require_game().ask({"kind": "source", "files": []}, lambda answer: None, holds=True)
        return entry

    def frame_settled(self) -> None:
        engine = self._engine
        game = self._engine.require_game()
        self.checkpoints.are_forks = not game.takes_snapshots
        self.checkpoints.has_own_process = game.capabilities.has_own_process
        self.checkpoints.take_ms = min(game.snapshot_ms) if game.takes_snapshots else 0.0  # The first is slow.
        self._update_frame_cost(game.capabilities.has_own_process)
        if game.is_unrepeatable:  # Only a checkpoint can lead to the frames after this one.
            self.has_unrepeatable = True
            if (entry := self._take(has_edits=False)) is not None:
                entry.is_pinned = True
        elif self._is_due(engine.frame):
            self._take(has_edits=False)
        elif self._is_in_new_place(engine.frame):
            self._early_snapshots.append(engine.frame)
            self._take(has_edits=False)

    def plan_batch(self, batch: Batch) -> None:
        if self._may_take():
            batch.end_at(self._is_due)

    def between_frames(self) -> None:
        engine = self._engine
        if self._wants_one_now and engine.game is not None:
            self._wants_one_now = False
            is_parked = engine.control.end_state is None and engine.stop is None and engine.control.seek_target is None
            if (
                is_parked
                and engine.frame not in engine.replay.evaluated
                and not self.checkpoints.has_one_at(engine.frame)
            ):
                self._take(has_edits=True)

    def tick_ended(self) -> None:
        if self._has_new_checkpoint:
            self._has_new_checkpoint = False
            self.checkpoints.weigh()
            self._thin_out()
        if self._engine.game is None:
            return
        reason = self.why_restarts
        if reason and reason != self._logged_reason:
            self._engine.log.info(
                f"No checkpoints are taken, because {reason}. Going back may mean a restart and a replay."
            )
        self._logged_reason = reason
        self._note_refusal()

    def _note_refusal(self) -> None:
        """Add the frame of the last attempt to the stretches that were refused, once the game has refused it."""
        why = self._engine.require_game().why_no_checkpoints
        if not why or self._attempt is None:
            return
        frame, checkpoint = self._attempt
        if checkpoint is not None and not checkpoint.is_lost:
            return
        self._attempt = None
        last_kept = next(
            (entry.frame for entry in reversed(self.checkpoints.up_to(frame - 1)) if not entry.checkpoint.is_lost), -1
        )
        for refusal in self.refusals:
            if refusal.why == why and refusal.first <= frame and (frame <= refusal.last or last_kept <= refusal.last):
                refusal.last = max(refusal.last, frame)
                return
        self.refusals = [*self.refusals[1 - _MAX_REFUSALS :], Refusal(frame, frame, why)]

    def _update_frame_cost(self, has_own_process: bool) -> None:
        """Keep a moving average of what a frame costs to replay. The quickest of three ignores a spike."""
        frame = self._engine.frame
        recent_ms = self._engine.journal.busy_ms[max(0, frame - 3) : frame]  # The last may not be in yet.
        if recent_ms:
            overhead_ms = _OVERHEAD_MS_WITH_OWN_PROCESS if has_own_process else _OVERHEAD_MS_IN_OUR_PROCESS
            replay_ms = min(recent_ms) * (MUTED_SHARE if self._is_muted else 1) + overhead_ms
            self.checkpoints.frame_ms += (replay_ms - self.checkpoints.frame_ms) / min(frame, 100)
            if self._is_muted:  # A batch has to end for a fork, and draws its last frames.
                self.checkpoints.take_ms = DRAWN_FRAMES * min(recent_ms)

    def _is_due(self, frame: int) -> bool:
        engine = self._engine
        checkpoints = self.checkpoints
        if not self._may_take():
            return False
        frames_since_last, gap = checkpoints.gap_at(frame)
        loop = engine.replay.loop
        if loop is not None and frame == loop[0] and frames_since_last > 0:
            return True
        seek_target = engine.control.seek_target
        if seek_target is None:  # A step is less likely than a seek to be followed by going back.
            spacing: float = checkpoints.spacing(engine.control.steps_left, thinning=2)
        else:
            spacing = self._spacing_in_seek(seek_target - frame)
        if engine.is_running_freely:
            spacing = max(spacing, _MIN_SPACING_IN_PLAY, self._frames_between_hitches())
        return frames_since_last >= spacing and gap > spacing * 1.5 and frame >= self._retry_at_frame

    def _spacing_in_seek(self, distance: int) -> float:
        """Return how many frames apart to take checkpoints, DISTANCE frames before the end of a seek.

        A snapshot holds the seek up, and so does a fork between muted frames. So none is taken far from the end that
        the budget would soon have dropped.
        """
        checkpoints = self.checkpoints
        is_costly = self._is_muted or (not checkpoints.are_forks and checkpoints.has_own_process)
        if not (is_costly and checkpoints.entries):
            return checkpoints.spacing(distance)
        affordable = self.budget * len(checkpoints.entries) / max(1, checkpoints.weight)
        far = len(self._engine.journal) / max(1.0, affordable)
        return max(checkpoints.spacing(distance, thinning=_SNAPSHOT_THINNING), min(far, distance))

    def _frames_between_hitches(self) -> float:
        """Return how many frames of play there must be from one snapshot to the next."""
        if self.checkpoints.are_forks:
            return 0
        frame_ms = self.checkpoints.frame_ms
        period_ms = max(self._engine.require_game().budget_ms, frame_ms)
        late_ms = self.checkpoints.take_ms - max(_UNNOTICED_MS, period_ms - frame_ms)
        if late_ms > max(_STUTTER_MS, 2 * period_ms):
            return math.inf
        return max(0, late_ms) * _PLAY_PER_LATENESS / period_ms

    def _is_in_new_place(self, frame: int) -> bool:
        """Whether none of the last few snapshots can be restored from where the game is now, and one may be taken."""
        recent = [] if self.checkpoints.are_forks else self.checkpoints.up_to(frame, _MAX_EARLY_SNAPSHOTS)
        if not (recent and all(entry.checkpoint.why_unusable for entry in reversed(recent))):
            return False
        self._early_snapshots = [at for at in self._early_snapshots if 0 <= frame - at < _EARLY_SNAPSHOT_FRAMES]
        is_stutter = self._engine.is_running_freely and self._frames_between_hitches() == math.inf
        return len(self._early_snapshots) < _MAX_EARLY_SNAPSHOTS and frame >= self._retry_at_frame and not is_stutter

    def _may_take(self) -> bool:
        is_enabled = self._method.value != "restart" and self._budget_mb.value > 0
        return is_enabled and not self.snapshots_fail and self._is_allowed()

    def _take(self, has_edits: bool) -> CheckpointEntry | None:
        engine = self._engine
        game = self._engine.require_game()
        if not self._may_take():
            return None
        if engine.replay.mode != "live":
            engine.replay.flush_hash()  # A frame that has diverged must not be kept.
        if engine.replay.divergence is not None or not self._is_allowed():
            return None
        self._is_muted = self.is_muted_in_seeks()
        was_refused = bool(game.why_no_checkpoints)
        self._note_refusal()
        checkpoint = game.checkpoint(self._method.value != "snapshot", self._budget_mb.value * 10**6)
        self._attempt = engine.frame, checkpoint
        # Trying in vain is a waste, so it is done less and less often.
        self._backoff_frames = (
            min(2 * self._backoff_frames + _MIN_SPACING_IN_PLAY, _MAX_BACKOFF_FRAMES) if was_refused else 0
        )
        self._retry_at_frame = engine.frame + self._backoff_frames if was_refused else 0
        if checkpoint is None:
            return None
        entry = self.entry_for(checkpoint, has_edits)
        self.checkpoints.add(entry)
        self._has_new_checkpoint = True
        return entry

    def _method_changed(self, value: object) -> None:
        if value == "snapshot":
            for entry in list(self.checkpoints.entries):
                if not (entry.checkpoint.is_snapshot or entry.is_pinned):
                    self.checkpoints.drop(entry)
        self._wants_one_now = value != "restart"
        self._retry_at_frame = 0
        self._settings_changed(value)

    def _settings_changed(self, value: object) -> None:
        self.checkpoints.weigh(everything=True)
        self._thin_out()

    @property
    def budget(self) -> int:
        """`com_historyMB` in bytes."""
        return int(self._budget_mb.value) * 10**6

    def _thin_out(self) -> None:
        budget = 0 if self._method.value == "restart" else self.budget - self.other_weight()
        loop = self._engine.replay.loop
        self.checkpoints.thin_out(self._cursor(), None if loop is None else loop[0], budget)
