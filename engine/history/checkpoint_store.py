"""Which checkpoints to keep: many near the cursor, fewer far from it, and no more than fit in the budget."""

import bisect
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

import numpy as np

from ..core.game import Checkpoint
from ..core.journal.cursor import InputState
from ..core.journal.journal import Edit, Journal

MAX_FORKS = 200  # Each holds a descriptor, and `select` takes none above 1,023.
MAX_COPIES = 3000

# How long the replay from one to the next should take. A copy is usually so small that there can be many more.
_NEAR_MS, _FAR_MS_FOR_FORKS, _FAR_MS_FOR_COPIES = 10, 150, 25
_FEWEST_FRAMES, _MAX_NEAR_FRAMES = 4, 30
_SPREAD = 4  # In between, the gap is this part of the distance from the cursor.
_BUDGET_USED = 0.92  # The weights are never quite up to date.
_frame_of = attrgetter("frame")


@dataclass(eq=False)
class CheckpointEntry:
    frame: int
    edits: tuple[Edit, ...]  # those after that frame that it has had already
    input_state: InputState
    checkpoint: Checkpoint
    weight: int = 0
    is_weighed: bool = False
    is_pinned: bool = False  # It follows a frame that cannot be replayed.


class CheckpointStore:
    def __init__(self) -> None:
        self.kept: list[CheckpointEntry] = []  # by frame
        self.frame_ms = 1.0  # what it takes to replay one
        self.are_forks = True
        self._latest: CheckpointEntry | None = None
        self._turn = 0

    @property
    def weight(self) -> int:
        return sum(each.weight for each in self.kept)

    def spacing(self, distance: int, thinning: int = 1) -> int:
        """How many frames apart they should be at DISTANCE from the cursor. THINNING spares those nearest to it."""
        near, far = self._extremes()
        return int(max(near, thinning * min(abs(distance) / _SPREAD, far)))

    def _spacings(self, distances: Any) -> Any:
        near, far = self._extremes()
        return np.clip(abs(distances) / _SPREAD, near, max(near, far))

    def _extremes(self) -> tuple[float, float]:
        near = min(max(_FEWEST_FRAMES, _NEAR_MS / self.frame_ms), _MAX_NEAR_FRAMES)
        return near, (_FAR_MS_FOR_FORKS if self.are_forks else _FAR_MS_FOR_COPIES) / self.frame_ms

    def gap_at(self, frame: int) -> tuple[float, float]:
        """How far back the one before FRAME is, and how far apart that and the next one are."""
        index = bisect.bisect_right(self.kept, frame, key=_frame_of)
        before = self.kept[index - 1].frame if index else -float("inf")
        return frame - before, (self.kept[index].frame if index < len(self.kept) else float("inf")) - before

    def add(self, new: CheckpointEntry) -> None:
        bisect.insort(self.kept, new, key=_frame_of)
        self._latest = new

    def best_for(self, frame: int, journal: Journal, exactly: bool = False) -> CheckpointEntry | None:
        for each in self.kept[: bisect.bisect_right(self.kept, frame, key=_frame_of)][::-1]:
            if journal.edits.get(each.frame, ())[: len(each.edits)] != each.edits or each.checkpoint.is_lost:
                self.drop(each)
            elif not exactly or each.checkpoint.is_exact:
                return each
        return None

    def drop(self, unwanted: CheckpointEntry) -> None:
        if unwanted in self.kept:
            self.kept.remove(unwanted)
            unwanted.checkpoint.discard()

    def drop_after(self, frame: int) -> None:
        self._latest = None
        while self.kept and self.kept[-1].frame > frame:
            self.kept.pop().checkpoint.discard()

    def hand_over(self) -> "CheckpointStore":
        """Move them all to a new collection, which is returned."""
        other = CheckpointStore()
        other.kept, self.kept, self._latest = self.kept, [], None
        return other

    def replace_with(self, other: "CheckpointStore") -> None:
        self.drop_after(-1)
        self.kept, other.kept = other.kept, []

    def weigh(self, everything: bool = False) -> None:
        """Weighing a process takes a millisecond, so they take turns.

        The latest still shares its pages with the live game, and will not for long, so it is taken for the heaviest.
        """
        self._turn += 1
        settled = [each for each in self.kept if each is not self._latest]
        turns = [*(each for each in settled if not each.is_weighed), *settled[self._turn % max(1, len(settled)) :][:1]]
        for each in [*self.kept] if everything else turns:
            each.weight, each.is_weighed = each.checkpoint.weigh(), each is not self._latest
            if each.checkpoint.is_lost:
                self.drop(each)
        if self._latest is not None and not everything:
            self._latest.weight = max((each.weight for each in settled[-8:]), default=0)

    def thin_out(self, cursor: int, pinned: int | None, budget: int) -> None:
        frames, weight = np.fromiter(map(_frame_of, self.kept), int), self.weight
        while self.kept:
            # How much of the wanted spacing the gap would be, without each. The two ends have no gap to judge by.
            gaps = np.full(len(frames), np.inf)
            gaps[1:-1] = (frames[2:] - frames[:-2]) / self._spacings(frames[1:-1] - cursor)
            gaps[frames == pinned] = gaps[max(0, int(np.searchsorted(frames, cursor, "right")) - 1)] = np.inf
            gaps[[each.is_pinned for each in self.kept]] = np.finfo(float).max
            spare, most = int(gaps.argmin()), MAX_FORKS if self.are_forks else MAX_COPIES
            if gaps[spare] > 1 and budget and weight <= budget * _BUDGET_USED and len(frames) <= most:
                return
            frames, weight = np.delete(frames, spare), weight - self.kept[spare].weight
            self.kept.pop(spare).checkpoint.discard()
