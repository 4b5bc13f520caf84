"""Decides which frames of a seek run in batches, and replays a batch in another way if it comes out wrong.

Only a batch's last picture is compared with its hash. If that differs, the replay is done again with less skipped:
first with the game's own drawing, and then frame by frame, which finds the first frame of a true divergence.
"""

import bisect
import itertools

from ..core.batch import Batch
from ..core.engine import Engine
from ..core.service import Service
from .checkpoint_scheduler import MUTED_SHARE
from .screen_use import ScreenUse
from .seek import Seeker

# The last frames of a seek run singly, so that each is checked and its picture can be kept for a step back.
# With OpenGL none does, since a frame that is drawn costs as much as many that are not.
_LAST_SINGLE_FRAMES = 30
_LAST_SINGLE_MS = 50  # Slow frames are fewer, so that they take about this long.
_MIN_LAST_SINGLE_FRAMES = 4
_MAX_FRAMES = 250
# What a batch's frames may have taken when they first ran. `cancel` and a new seek wait for the batch to end.
_MAX_MS = 80
_MAX_MS_WITHOUT_DRAWING = 250
_SOURCE_BYTES_PER_MS = 500  # The source is read once the batches have taken longer than that will.


class BatchPlanner(Service):
    """Limits each batch to frames that have a hash and need nothing from the engine but their input."""

    def __init__(self, engine: Engine, seeker: Seeker) -> None:
        self._engine = engine
        self._seeker = seeker
        seeker.scheduler.is_muted_in_seeks = lambda: self.mutes_opengl
        self.reset()

    def reset(self) -> None:
        """Forget all that belongs to a run."""
        self._screen_use = ScreenUse()
        self._planned_ms = 0.0
        self._failed: list[range] = []  # the batches that did so with all their drawing
        self._why_skipping_failed = ""
        self._is_retrying_with_drawing = False  # in this seek
        self._single_until = 0  # likewise

    @property
    def why_draws(self) -> str:
        """Why a batch runs the game's own drawing, or "" if it skips that."""
        sources = self._engine.replay.versions.all()
        uses_opengl = self._engine.game is not None and bool(self._engine.game.renderer)
        return self._why_skipping_failed or self._screen_use.why_drawing_matters(sources, uses_opengl)

    @property
    def mutes_opengl(self) -> bool:
        """Whether the game draws with OpenGL, and a batch throws its draws to the window away."""
        game = self._engine.game
        return game is not None and bool(game.renderer) and not self.why_draws

    def describe(self) -> str:
        """Say how the long stretches of a seek are replayed."""
        game = self._engine.game
        if game is None or not game.capabilities.has_own_process:
            return "frame by frame"
        why = self.why_draws
        return f"in batches, with drawing, because {why}" if why else "in batches, without drawing"

    def forget(self, frame: int) -> None:
        """Drop what was learnt of the frames after FRAME."""
        self._failed = [frames for frames in self._failed if frames.start <= frame]

    def plan_batch(self, batch: Batch) -> None:
        replay = self._engine.replay
        journal = replay.journal
        found = self._seeker.found
        must_check_all = self._seeker.is_verifying or replay.divergence is not None or bool(replay.changed_code)
        if must_check_all or batch.first <= self._single_until:
            batch.end_by(batch.first)
        is_muted = self.mutes_opengl
        affordable = int(_LAST_SINGLE_MS / self._seeker.checkpoints.frame_ms)
        singles = 0 if is_muted else min(_LAST_SINGLE_FRAMES, max(_MIN_LAST_SINGLE_FRAMES, affordable))
        batch.end_by(min(batch.last - singles, batch.first + _MAX_FRAMES - 1, len(journal.hashes)))
        # A frame's first run in this session logs its output, and tests a recording against this machine.
        batch.end_by(replay.logged_until)
        if found is not None and found.frame >= batch.first:
            batch.end_by(found.frame - 1)
        for frames in self._failed:
            if frames.stop > batch.first:
                batch.end_by(frames.start - 1)
        if batch.is_too_short:
            return
        batch.end_at(journal.edits.__contains__)
        if typed := journal.tables["typed"]:
            batch.end_before(lambda frame: str(frame) in typed)
        elapsed_ms = list(itertools.accumulate(journal.busy_ms[batch.first - 1 : batch.last], initial=0.0))
        self._planned_ms += min(elapsed_ms[-1], _MAX_MS)
        source_bytes = sum(len(source) for _, source in replay.versions.all())
        is_worth_reading = is_muted or self._planned_ms > source_bytes / _SOURCE_BYTES_PER_MS
        batch.skips_drawing = is_worth_reading and not self.why_draws
        most_ms = _MAX_MS_WITHOUT_DRAWING if batch.skips_drawing else _MAX_MS
        count = bisect.bisect(elapsed_ms, most_ms / MUTED_SHARE if is_muted else most_ms) - 1
        batch.end_by(batch.first + count - 1)

    def batch_failed(self, batch: Batch, has_run: bool) -> None:
        seeker = self._seeker
        engine = self._engine
        if batch.skips_drawing:
            self._why_skipping_failed = f"frame {batch.last} came out differently without it"
            self._is_retrying_with_drawing = True
        else:
            if self._is_retrying_with_drawing:  # So the skipped drawing was not at fault.
                self._why_skipping_failed = ""
            self._failed.append(batch.frames)
            if has_run:  # An earlier batch may have had a picture that differed, though its last one did not.
                self._single_until = batch.last
                start = min(seeker.origin, batch.first - 1)
                seeker.replay_from = start if seeker.replay_from is None else min(start, seeker.replay_from)
        target = engine.control.seek_target
        seeker.go(engine.frame if target is None else target, must_restore=True)

    def between_frames(self) -> None:
        if self._engine.control.seek_target is None:
            self._is_retrying_with_drawing = False
            self._single_until = 0
