"""Decides when a checkpoint is taken, and keeps them all within their budget."""

import time
from collections.abc import Callable

from ..core.cvars.variable import CvarGroup
from ..core.engine import Engine
from ..core.game import Checkpoint
from ..core.journal.cursor import InputState
from ..core.service import Service
from .checkpoint_store import CheckpointEntry, CheckpointStore

_OUR_MS_A_FRAME = {True: 0.5, False: 0.1}  # by whether the game has its own process
_FEWEST_FRAMES_IN_PLAY = 20
_HITCH_MS = 4
_LONGEST_WAIT_FRAMES = 3600


class CheckpointScheduler(Service):
    def __init__(self, engine: Engine, is_allowed: Callable[[], bool], cursor: Callable[[], int]) -> None:
        self.checkpoints = CheckpointStore()
        self._engine = engine
        self._is_allowed = is_allowed
        self._cursor = cursor
        self.cvars = cvars = CvarGroup("History")
        self._method = cvars.add(
            "com_rewind", "checkpoints", "How to go back. `restart` loads the game again and replays it from frame 0.",
            choices=("checkpoints", "restart"), on_change=self._trim,
        )  # fmt: skip
        self._budget = cvars.add(
            "com_historyMB", 512, "The memory that checkpoints may take up, in megabytes.", limits=(0, 1 << 20),
            on_change=self._trim,
        )  # fmt: skip
        self.reset()

    def reset(self) -> None:
        self.checkpoints.drop_after(-1)
        self.copies_fail = ""  # why they are no longer trusted
        self.is_inexact = False  # whether the live game comes of a checkpoint that was
        self.has_unrepeatable = False  # whether a live frame has done something that a replay stops at
        self.next_try = 0
        self._told_why, self._has_grown, self._wait_frames = "", False, 0

    @property
    def why_restarts(self) -> str:
        """Why no checkpoints are being taken, if so."""
        if self._method.value == "restart" or not self._budget.value:
            return "com_rewind is restart" if self._budget.value else "com_historyMB is 0"
        return self.copies_fail or (self._engine.game.why_no_checkpoints if self._engine.game else "")

    def frame_settled(self) -> None:
        engine, checkpoints = self._engine, self.checkpoints
        assert engine.game is not None
        checkpoints.are_forks = engine.game.capabilities.forks_checkpoints
        if busy_ms := engine.journal.busy_ms[max(0, engine.frame - 3) : engine.frame]:  # The last may not be in yet.
            frame_ms = min(busy_ms) + _OUR_MS_A_FRAME[engine.game.capabilities.has_own_process]
            checkpoints.frame_ms += (frame_ms - checkpoints.frame_ms) / min(engine.frame, 100)
        if engine.game.is_unrepeatable:  # Only a checkpoint can lead to the frames after this one.
            self.has_unrepeatable = True
            if (kept := self._take(has_edits=False)) is not None:
                kept.is_pinned = True
        elif self._is_due(engine.frame):
            self._take(has_edits=False)

    def _is_due(self, frame: int) -> bool:
        engine, checkpoints = self._engine, self.checkpoints
        if not self._may_take():
            return False
        behind, gap = checkpoints.gap_at(frame)
        if engine.control.seek_target is None:  # A step is less likely than a seek to be followed by going back.
            spacing = checkpoints.spacing(engine.control.steps_left, thinning=2)
        else:
            spacing = checkpoints.spacing(engine.control.seek_target - frame)
        if engine.is_running_freely:
            spacing = max(spacing, _FEWEST_FRAMES_IN_PLAY, self._wait_frames)
        is_pinned = engine.replay.loop is not None and frame == engine.replay.loop[0] and behind > 0
        return is_pinned or (behind >= spacing and gap > spacing * 1.5 and frame >= self.next_try)

    def tick_ended(self) -> None:
        engine = self._engine
        if self._has_grown:
            self._has_grown = False
            self.checkpoints.weigh()
            self._thin_out()
        if engine.game is not None and (why := self.why_restarts) != self._told_why:
            self._told_why = why
            if why:
                engine.log.info(f"No checkpoints are taken, because {why}. Going back may mean a restart and a replay.")

    def _may_take(self) -> bool:
        is_wanted = self._method.value != "restart" and self._budget.value > 0
        return is_wanted and not self.copies_fail and self._is_allowed()

    def _take(self, has_edits: bool) -> CheckpointEntry | None:
        engine, replay = self._engine, self._engine.replay
        assert engine.game is not None
        if not self._may_take():
            return None
        if replay.mode != "live":
            replay.flush_hash()
        if replay.divergence is not None or not self._is_allowed():
            return None
        was_refused, began = bool(engine.game.why_no_checkpoints), time.perf_counter()
        checkpoint = engine.game.checkpoint()
        # Copying a large state would show as a hitch, and trying in vain is a waste, so both grow ever rarer.
        is_costly = was_refused or (
            not engine.game.capabilities.forks_checkpoints and (time.perf_counter() - began) * 1000 > _HITCH_MS
        )
        self._wait_frames = min(2 * self._wait_frames + _FEWEST_FRAMES_IN_PLAY, _LONGEST_WAIT_FRAMES) * is_costly
        self.next_try = engine.frame + self._wait_frames if was_refused else 0
        if checkpoint is None:
            return None
        checkpoint.is_exact &= not self.is_inexact
        self.checkpoints.add(kept := self.entry_for(checkpoint, has_edits))
        self._has_grown = True
        return kept

    def entry_for(self, checkpoint: Checkpoint, has_edits: bool) -> CheckpointEntry:
        """Describe a CHECKPOINT of the cursor's frame, which HAS_EDITS if they have been applied to it."""
        engine, replay = self._engine, self._engine.replay
        edits = engine.journal.edits.get(engine.frame, ()) if has_edits else ()
        # A hosted game may have moved the pointer itself, which no event tells.
        input_state = (
            replay.input_state if engine.events.pending else InputState(replay.input_state.down, engine.events.pointer)
        )
        return CheckpointEntry(engine.frame, edits, input_state, checkpoint)

    def take_to_come_back_to(self) -> CheckpointEntry | None:
        """Even if the game does not repeat. A process must have forked before it is left, so it is asked something."""
        if (kept := self._take(has_edits=True)) is not None:
            self._engine.require_game().ask("source", lambda _: None, holds=True, files=[])
        return kept

    def _trim(self, _: object) -> None:
        self.checkpoints.weigh(everything=True)
        self._thin_out()

    def _thin_out(self) -> None:
        engine, budget = self._engine, self._budget.value * 10**6 * (self._method.value != "restart")
        self.checkpoints.thin_out(self._cursor(), engine.replay.loop and engine.replay.loop[0], budget)
