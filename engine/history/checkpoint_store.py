"""Holds the checkpoints: many near the cursor, fewer far from it, and no more than fit in the memory budget."""

import bisect
import math
from dataclasses import dataclass
from operator import attrgetter

import numpy as np

from ..core.game import Checkpoint
from ..core.journal.journal import Edit, Journal
from ..core.journal.replay import InputState

MAX_FORKS = 200  # Each holds a file descriptor, and `select` takes none above 1,023.
MAX_SNAPSHOTS = 3000

# How long the replay from one checkpoint to the next should take. Those of a game in our process are usually small,
# so there can be many.
_NEAR_REPLAY_MS = 10
_FAR_REPLAY_MS_WITH_OWN_PROCESS = 150
_FAR_REPLAY_MS_IN_OUR_PROCESS = 25
# The same, as multiples of the time that a snapshot takes, for when that is long.
_NEAR_REPLAY_PER_TAKE = 2
_FAR_REPLAY_PER_TAKE = 15
_KEPT_REPLAY_MS = 25  # Snapshots that have been taken are thinned out to no more than this, if they fit.
_FIRST_OF_ITS_PLACE = 1e6  # the value of a snapshot that no earlier one can stand in for
_MIN_SPACING = 4  # frames
_MAX_NEAR_SPACING = 30
_DISTANCE_PER_GAP = 4  # Between near and far, the gap is a quarter of the distance from the cursor.
_BUDGET_SHARE_USED = 0.92  # The weights are never quite up to date.

_frame_of = attrgetter("frame")


@dataclass(eq=False)
class CheckpointEntry:
    """A checkpoint, with its place in the journal."""

    frame: int
    edits: tuple[Edit, ...]  # those after that frame that it has had already
    input_state: InputState
    checkpoint: Checkpoint
    weight: int = 0  # in bytes
    is_weighed: bool = False
    is_pinned: bool = False  # It follows a frame that cannot be replayed, so it is dropped last.

    def is_valid_for(self, journal: Journal) -> bool:
        """Whether it can still be restored, and has had no edit that JOURNAL lacks."""
        return journal.edits.get(self.frame, ())[: len(self.edits)] == self.edits and not self.checkpoint.is_lost


class CheckpointStore:
    """The checkpoints of one game, in the order of their frames."""

    def __init__(self) -> None:
        self.entries: list[CheckpointEntry] = []
        self.frame_ms = 1.0  # what it takes to replay one frame
        self.take_ms = 0.0  # what it takes to take a snapshot, or for a seek in an OpenGL game to stop for a fork
        self.are_forks = True
        self.has_own_process = True
        self._latest: CheckpointEntry | None = None
        self._weighings = 0

    @property
    def weight(self) -> int:
        return sum(entry.weight for entry in self.entries)

    def spacing(self, distance: int, thinning: int = 1) -> int:
        """Return how many frames apart checkpoints should be, DISTANCE frames from the cursor.

        THINNING multiplies that, except nearest to the cursor.
        """
        near, far = self._near_and_far_spacing()
        return int(max(near, thinning * min(abs(distance) / _DISTANCE_PER_GAP, far)))

    def gap_at(self, frame: int) -> tuple[float, float]:
        """Return the frames since the last checkpoint up to FRAME, and those between that one and the next."""
        index = bisect.bisect_right(self.entries, frame, key=_frame_of)
        before = self.entries[index - 1].frame if index else -math.inf
        after = self.entries[index].frame if index < len(self.entries) else math.inf
        return frame - before, after - before

    def has_one_at(self, frame: int) -> bool:
        return self.gap_at(frame)[0] == 0

    def add(self, entry: CheckpointEntry) -> None:
        bisect.insort(self.entries, entry, key=_frame_of)
        self._latest = entry

    def best_for(self, frame: int, journal: Journal) -> CheckpointEntry | None:
        """Return the last usable checkpoint up to FRAME. Any that is lost, or does not fit JOURNAL, is dropped."""
        for entry in reversed(self.up_to(frame)):
            if not entry.is_valid_for(journal):
                self.drop(entry)
            elif not entry.checkpoint.why_unusable:
                return entry
        return None

    def up_to(self, frame: int, count: int | None = None) -> list[CheckpointEntry]:
        """Return the checkpoints up to FRAME, or the last COUNT of them."""
        end = bisect.bisect_right(self.entries, frame, key=_frame_of)
        return self.entries[0 if count is None else max(0, end - count) : end]

    def drop(self, entry: CheckpointEntry) -> None:
        if entry in self.entries:
            self.entries.remove(entry)
            entry.checkpoint.discard()

    def drop_after(self, frame: int) -> None:
        self._latest = None
        while self.entries and self.entries[-1].frame > frame:
            self.entries.pop().checkpoint.discard()

    def hand_over(self) -> "CheckpointStore":
        """Move all the checkpoints to a new store, and return that."""
        other = CheckpointStore()
        other.entries = self.entries
        self.entries = []
        self._latest = None
        return other

    def replace_with(self, other: "CheckpointStore") -> None:
        """Drop all the checkpoints, and take OTHER's instead."""
        self.drop_after(-1)
        self.entries = other.entries
        other.entries = []

    def weigh(self, everything: bool = False) -> None:
        """Measure the memory of the new checkpoints and of one old one, since weighing a process takes a millisecond.

        The latest still shares its pages with the live game, but not for long. So it counts as a heavy recent one.
        """
        self._weighings += 1
        older = [entry for entry in self.entries if entry is not self._latest]
        if everything or not self.are_forks:  # That is quick, and a snapshot's share changes as others come and go.
            due = list(self.entries)
        else:
            due = [entry for entry in older if not entry.is_weighed]
            if older:
                due.append(older[self._weighings % len(older)])
        for entry in due:
            entry.weight = entry.checkpoint.weigh()
            entry.is_weighed = entry is not self._latest
            if entry.checkpoint.is_lost:
                self.drop(entry)
        if self._latest is not None and not everything and (self.are_forks or not self._latest.weight):
            self._latest.weight = max((entry.weight for entry in older[-8:]), default=0)

    def thin_out(self, cursor: int, pinned: int | None, budget: int) -> None:
        """Drop the checkpoints that are closer together than they need be, and more until the rest fit in BUDGET.

        The one for the CURSOR, and the one at the frame PINNED, go last.
        """
        frames = np.fromiter(map(_frame_of, self.entries), int)
        places = np.fromiter((entry.checkpoint.place for entry in self.entries), np.int64)
        weight = self.weight
        near, far = self._near_and_far_spacing()
        if not self.are_forks:  # Taking a snapshot costs time, but keeping one costs only the budget.
            far = min(far, _KEPT_REPLAY_MS / self.frame_ms)
        max_count = MAX_FORKS if self.are_forks else MAX_SNAPSHOTS
        while self.entries:
            # Each one's value is the gap that it would leave, as a share of the spacing that is wanted there.
            values = np.full(len(frames), np.inf)  # The two ends have no gap to judge by.
            spacings = np.clip(abs(frames[1:-1] - cursor) / _DISTANCE_PER_GAP, near, max(near, far))
            values[1:-1] = (frames[2:] - frames[:-2]) / spacings
            values[1:-1][places[1:-1] != places[:-2]] = _FIRST_OF_ITS_PLACE
            values[frames == pinned] = np.inf
            values[max(0, int(np.searchsorted(frames, cursor, "right")) - 1)] = np.inf
            values[[entry.is_pinned for entry in self.entries]] = np.finfo(float).max
            least_useful = int(values.argmin())
            fits = budget > 0 and weight <= budget * _BUDGET_SHARE_USED and len(frames) <= max_count
            if fits and values[least_useful] > 1:
                return
            dropped = self.entries.pop(least_useful)
            dropped.checkpoint.discard()
            weight -= dropped.weight
            frames = np.delete(frames, least_useful)
            places = np.delete(places, least_useful)

    def _near_and_far_spacing(self) -> tuple[float, float]:
        near = min(max(_MIN_SPACING, _NEAR_REPLAY_MS / self.frame_ms), _MAX_NEAR_SPACING)
        far_ms = _FAR_REPLAY_MS_WITH_OWN_PROCESS if self.has_own_process else _FAR_REPLAY_MS_IN_OUR_PROCESS
        near = max(near, _NEAR_REPLAY_PER_TAKE * self.take_ms / self.frame_ms)
        return near, max(far_ms, _FAR_REPLAY_PER_TAKE * self.take_ms) / self.frame_ms
