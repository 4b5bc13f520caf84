"""Decides when a checkpoint is taken, and keeps them all within their budget."""

import time
from collections.abc import Callable

from ..core.batch import Batch
from ..core.cvars.variable import CvarGroup
from ..core.engine import Engine
from ..core.game import Checkpoint
from ..core.journal.replay import InputState
from ..core.service import Service
from .checkpoint_store import CheckpointEntry, CheckpointStore

# What we add to the time of each replayed frame.
_OVERHEAD_MS_WITH_OWN_PROCESS = 0.5
_OVERHEAD_MS_IN_OUR_PROCESS = 0.1
_MIN_SPACING_IN_PLAY = 20  # frames
_HITCH_MS = 4
_MAX_BACKOFF_FRAMES = 3600


class CheckpointScheduler(Service):
    """Takes checkpoints after frames, spaced by how long the replay from one to the next would take."""

    def __init__(self, engine: Engine, is_allowed: Callable[[], bool], cursor: Callable[[], int]) -> None:
        self.checkpoints = CheckpointStore()
        self._engine = engine
        self._is_allowed = is_allowed
        self._cursor = cursor
        self.cvars = CvarGroup("History")
        self._method = self.cvars.add(
            "com_rewind",
            "checkpoints",
            "How to go back. `restart` loads the game again and replays it from frame 0.",
            choices=("checkpoints", "restart"),
            on_change=self._settings_changed,
        )
        self._budget_mb = self.cvars.add(
            "com_historyMB",
            512,
            "The memory that checkpoints may take up, in megabytes.",
            limits=(0, 1 << 20),
            on_change=self._settings_changed,
        )
        self.reset()

    def reset(self) -> None:
        """Forget all that belongs to a run."""
        self.checkpoints.drop_after(-1)
        self.copies_fail = ""  # why copies of the game's objects are not trusted, if they are not
        self.is_inexact = False  # whether the live game was restored from an inexact checkpoint
        self.has_unrepeatable = False  # whether a live frame has done something that a replay stops at
        self._retry_at_frame = 0  # after the game refused a checkpoint
        self._backoff_frames = 0
        self._logged_reason = ""
        self._has_new_checkpoint = False

    @property
    def why_restarts(self) -> str:
        """Why no checkpoints are being taken, or "" if they are."""
        if not self._budget_mb.value:
            return "com_historyMB is 0"
        if self._method.value == "restart":
            return "com_rewind is restart"
        return self.copies_fail or (self._engine.game.why_no_checkpoints if self._engine.game else "")

    def game_restored(self, is_exact: bool) -> None:
        """Note that the game is being put back to another frame, where it may accept checkpoints again."""
        self.is_inexact = not is_exact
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
        self.checkpoints.are_forks = game.capabilities.forks_checkpoints
        self._update_frame_cost(game.capabilities.has_own_process)
        if game.is_unrepeatable:  # Only a checkpoint can lead to the frames after this one.
            self.has_unrepeatable = True
            if (entry := self._take(has_edits=False)) is not None:
                entry.is_pinned = True
        elif self._is_due(engine.frame):
            self._take(has_edits=False)

    def plan_batch(self, batch: Batch) -> None:
        if self._may_take():
            batch.end_at(self._is_due)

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

    def _update_frame_cost(self, has_own_process: bool) -> None:
        """Keep a moving average of what a frame costs to replay. The quickest of three ignores a spike."""
        frame = self._engine.frame
        recent_ms = self._engine.journal.busy_ms[max(0, frame - 3) : frame]  # The last may not be in yet.
        if recent_ms:
            overhead_ms = _OVERHEAD_MS_WITH_OWN_PROCESS if has_own_process else _OVERHEAD_MS_IN_OUR_PROCESS
            self.checkpoints.frame_ms += (min(recent_ms) + overhead_ms - self.checkpoints.frame_ms) / min(frame, 100)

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
            spacing = checkpoints.spacing(engine.control.steps_left, thinning=2)
        else:
            spacing = checkpoints.spacing(seek_target - frame)
        if engine.is_running_freely:
            spacing = max(spacing, _MIN_SPACING_IN_PLAY, self._backoff_frames)
        return frames_since_last >= spacing and gap > spacing * 1.5 and frame >= self._retry_at_frame

    def _may_take(self) -> bool:
        is_enabled = self._method.value != "restart" and self._budget_mb.value > 0
        return is_enabled and not self.copies_fail and self._is_allowed()

    def _take(self, has_edits: bool) -> CheckpointEntry | None:
        engine = self._engine
        game = self._engine.require_game()
        if not self._may_take():
            return None
        if engine.replay.mode != "live":
            engine.replay.flush_hash()  # A frame that has diverged must not be kept.
        if engine.replay.divergence is not None or not self._is_allowed():
            return None
        was_refused = bool(game.why_no_checkpoints)
        began = time.perf_counter()
        checkpoint = game.checkpoint()
        is_hitch = not game.capabilities.has_own_process and (time.perf_counter() - began) * 1000 > _HITCH_MS
        # Copying a large state shows as a hitch, and trying in vain is a waste, so both back off.
        if was_refused or is_hitch:
            self._backoff_frames = min(2 * self._backoff_frames + _MIN_SPACING_IN_PLAY, _MAX_BACKOFF_FRAMES)
        else:
            self._backoff_frames = 0
        self._retry_at_frame = engine.frame + self._backoff_frames if was_refused else 0
        if checkpoint is None:
            return None
        if self.is_inexact:
            checkpoint.is_exact = False
        entry = self.entry_for(checkpoint, has_edits)
        self.checkpoints.add(entry)
        self._has_new_checkpoint = True
        return entry

    def _settings_changed(self, value: object) -> None:
        self.checkpoints.weigh(everything=True)
        self._thin_out()

    def _thin_out(self) -> None:
        budget = 0 if self._method.value == "restart" else self._budget_mb.value * 10**6
        loop = self._engine.replay.loop
        self.checkpoints.thin_out(self._cursor(), None if loop is None else loop[0], budget)
