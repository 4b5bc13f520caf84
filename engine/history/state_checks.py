"""Hashes the game's state from time to time, and holds replays to that. A picture shows only a part of the state."""

import base64
import os
import zlib
from array import array
from functools import partial
from pathlib import Path
from typing import NamedTuple

from ..core.batch import Batch
from ..core.cvars.variable import CvarGroup
from ..core.engine import Engine
from ..core.errors import CommandError
from ..core.game import Answer
from ..core.journal.replay import Divergence
from ..core.service import Service
from ..core.spec import GameSpec
from ..probe.questions import StateDigest
from ..probe.snapshots.digest import first_difference
from .seek import Seeker

_MIN_SPACING = 64  # frames. Before that many have run, the gap doubles from 1.
_MIN_SPACING_AT_REST = 8
_FRAMES_PER_COST = 100  # So that digests take a hundredth of the time that the frames do.
_HITCH_MS = 6  # A digest that takes longer is not taken in play.
_DOUBTED_MS = 100  # So much of one slow digest is put down to chance.
_MAX_UNCHECKED = 600  # frames at the end of a history. If more have no digest, `verify` compares two replays.
_MAX_DESCRIPTION_BYTES = 2 << 20  # for all together


class _Recorded(NamedTuple):
    digest: int
    description: bytes  # compressed, and empty if there is none


class StateChecks(Service):
    """Records digests in frames that run for the first time, and compares them in frames that are repeated."""

    def __init__(self, engine: Engine, seeker: Seeker, spec: GameSpec) -> None:
        self.cvars = CvarGroup("History")
        self._is_on = self.cvars.add(
            "com_checkState",
            True,
            "Whether a replay is held to hashes of the game's variables, as well as its pictures.",
        )
        self._engine = engine
        self._seeker = seeker
        # A game's state may hold facts about the machine. So a recording's digests count only where it was made,
        # unless they are all that it can be checked by.
        self._here = f"{zlib.crc32(os.fsencode(f'{spec.folder} {spec.cwd} {spec.python} {Path.home()}')):08x}"
        self.reset()

    def reset(self) -> None:
        """Forget all that belongs to a run."""
        self._recorded: dict[int, _Recorded] = {}  # by frame, in order
        self._last_frame = 0  # at which one was recorded
        self._same_at = 0  # the last frame at which a replay has matched
        self._costs_ms = 0.0, 0.0  # of the last two
        self._revision = 0  # It changes when answers that are on their way no longer hold.
        self.has_new_baseline = False  # whether this `verify` has taken a digest to hold a second replay to

    def forget(self, frame: int) -> None:
        """Drop the digests after FRAME."""
        self._revision += 1
        while self._recorded and next(reversed(self._recorded)) > frame:
            self._recorded.popitem()
        self._last_frame = min(self._last_frame, frame)

    def forget_all(self) -> None:
        """Drop every digest, because the game now runs other code from its start."""
        self.forget(0)
        journal = self._engine.journal
        for frame in list(journal.tables["states"]):
            journal.note("states", frame, "")

    def require_checked(self) -> None:
        """After a `verify` that could not go by the pictures, say how far the state was seen to be the same."""
        replay = self._engine.replay
        if not replay.has_other_renderer or replay.changed_code:
            return
        if not self._same_at:
            raise CommandError("it was recorded with another OpenGL driver, and no hash of its state could be compared")
        if self._same_at < len(replay.journal):
            self._engine.log.warning(f"the frames after {self._same_at} have no hash of the state to be checked by")

    def plan_batch(self, batch: Batch) -> None:
        batch.end_at(lambda frame: self._expected_at(frame) is not None or self._needs_baseline(frame))

    def begin_verify(self) -> None:
        """Take the digest that a `verify` is to end at, if the game can still give it."""
        self.has_new_baseline = False
        self.record_newest()

    def record_newest(self) -> None:
        """Record the state at the cursor, if that is the newest frame and is still as the frame left it."""
        engine = self._engine
        frame = engine.frame
        is_untouched = frame not in engine.journal.edits and frame not in engine.replay.evaluated
        is_parked = engine.control.end_state is None and engine.stop is None
        if is_untouched and is_parked and engine.replay.mode == "live" and frame and frame not in self._recorded:
            self._record(holds=True)

    def frame_settled(self) -> None:
        engine = self._engine
        if engine.replay.mode != "repeat":
            # An edit that was made while the frame ran has reached a hosted game already.
            if self._is_due(engine.frame) and engine.frame not in engine.journal.edits:
                self._record(holds=self._is_coming_to_rest())  # A seek may follow, and end the process.
        elif (expected := self._expected_at(engine.frame)) is not None:
            engine.replay.flush_hash()  # A picture that differs is the plainer thing to report.
            if engine.replay.divergence is None and not engine.control.needs_seek_plan:
                compare = partial(self._compare, engine.frame, expected)
                engine.require_game().ask({"kind": "digest"}, compare, holds=True)
        elif self._needs_baseline(engine.frame):
            keep = partial(self._store_baseline, engine.frame, self._revision)
            engine.require_game().ask({"kind": "digest"}, keep, holds=True)

    def _needs_baseline(self, frame: int) -> bool:
        """Return whether a `verify` should take a digest at FRAME, as the baseline for a second replay.

        That is at the end of a history whose last stretch has no digest, as with a game too slow to hash in play.
        """
        engine = self._engine
        if not self._seeker.is_verifying or engine.replay.has_other_renderer:
            return False
        if not self._same_at:  # No digest has matched, as in a recording whose digests do not count here.
            return False
        ending = engine.journal.ending
        has_quit = ending is not None and ending.state == "ended"  # Then its last frame leaves no state to hash.
        last = engine.journal.newest - 1 if has_quit else engine.journal.newest
        unchecked_frames = last - self._same_at
        return frame == last and unchecked_frames > min(self._same_at, _MAX_UNCHECKED) and self._can_compare()

    def _is_due(self, frame: int) -> bool:
        engine = self._engine
        since = frame - self._last_frame
        # The first is slow, and any one may have been interrupted. But a very slow one is not risked twice.
        cost_ms = max(min(self._costs_ms), self._costs_ms[1] - _DOUBTED_MS)
        if cost_ms > _HITCH_MS:
            if engine.is_running_freely:
                return False
        elif since >= _MIN_SPACING_AT_REST and self._is_coming_to_rest():
            return True
        elif frame <= _MIN_SPACING:
            return frame >= max(1, 2 * self._last_frame)
        return since >= max(_MIN_SPACING, _FRAMES_PER_COST * cost_ms / self._seeker.checkpoints.frame_ms)

    def _is_coming_to_rest(self) -> bool:
        control = self._engine.control
        return control.paused and not control.steps_left and control.seek_target is None

    def _record(self, holds: bool) -> None:
        engine = self._engine
        if self._is_on.value and self._seeker.is_on_true_path and engine.replay.divergence is None:
            self._last_frame = engine.frame
            # A recording does not say that there was an `eval`, so it could not explain what one has changed.
            store = partial(self._store, engine.frame, self._revision, not engine.replay.evaluated)
            engine.require_game().ask({"kind": "digest"}, store, holds)

    def _store(self, frame: int, revision: int, is_journalled: bool, answer: Answer[StateDigest]) -> None:
        if "error" in answer:
            return
        digest = answer["value"]
        self._costs_ms = self._costs_ms[1], digest["ms"]
        if digest["value"] is None or revision != self._revision:
            return
        self._recorded[frame] = _Recorded(digest["value"], base64.b64decode(digest["description"]))
        if is_journalled:
            self._engine.journal.note("states", str(frame), f"{self._here} {digest['value']:08x}")
        while (
            len(self._recorded) > 2
            and sum(len(each.description) for each in self._recorded.values()) > _MAX_DESCRIPTION_BYTES
        ):
            for other in list(self._recorded)[1:-1:2]:
                del self._recorded[other]

    def _store_baseline(self, frame: int, revision: int, answer: Answer[StateDigest]) -> None:
        self._store(frame, revision, is_journalled=False, answer=answer)  # It is of a replay, and not of the run.
        self.has_new_baseline = frame in self._recorded

    def _can_compare(self) -> bool:
        """Return whether the game should now have the state that it first had."""
        replay = self._engine.replay
        seeker = self._seeker
        if not self._is_on.value or replay.changed_code or seeker.detour is not None or replay.divergence is not None:
            return False
        return replay.has_other_renderer or not seeker.differences

    def _expected_at(self, frame: int) -> _Recorded | None:
        """Return the digest that a replay is held to at FRAME, if any."""
        replay = self._engine.replay
        seeker = self._seeker
        note = replay.journal.tables["states"].get(str(frame), "")
        if not (note or frame in self._recorded) or not self._can_compare():
            return None
        # Going back undoes an `eval` by design, and a difference that has been named once need not stop every seek.
        if not seeker.is_verifying and (seeker.found is not None or any(at < frame for at in replay.evaluated)):
            return None
        target = None if seeker.is_verifying else self._engine.control.seek_target
        if target is not None and any(frame < later <= target for later in reversed(self._recorded)):
            return None  # A difference lasts, so the last digest on the way will show it.
        if frame in self._recorded or not (replay.has_other_renderer or note.startswith(self._here)):
            return self._recorded.get(frame)
        digest = note.partition(" ")[2]
        # Only a `verify` stops for a difference that it may not be able to name.
        is_valid = seeker.is_verifying and len(digest) == 8 and not digest.strip("0123456789abcdef")
        return _Recorded(int(digest, 16), b"") if is_valid else None

    def _compare(self, frame: int, expected: _Recorded, answer: Answer[StateDigest]) -> None:
        engine = self._engine
        if "error" in answer or (digest := answer["value"])["value"] is None or frame != engine.frame:
            return
        if digest["value"] == expected.digest:
            self._same_at = frame
            return
        description = base64.b64decode(digest["description"])
        what = ""
        if expected.description and description:
            what = first_difference(zlib.decompress(expected.description), zlib.decompress(description))
        if not what:  # A value that differs in every run can still be named, by comparing the next replay with this.
            self._recorded = dict(sorted({**self._recorded, frame: _Recorded(expected.digest, description)}.items()))
        same_at = self._same_at if self._same_at < frame else 0
        difference = what or "a value that is not drawn differs"
        difference += f" (all was the same at frame {same_at})" if same_at else ""
        hashes = array("I", engine.journal.hashes[frame - 1 : frame])
        engine.replay.diverge(Divergence(frame, state=difference, is_named=bool(what), hashes=hashes))
