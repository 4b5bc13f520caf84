"""Which checkpoints to keep: many near the cursor, fewer far from it, and no more than fit in the budget."""

import bisect
from dataclasses import dataclass
from operator import attrgetter

from ..core.game import Checkpoint
from ..core.journal import Edit, Journal
from ..core.replay import Hands

MOST_KEPT = 200  # A forked one holds a descriptor, and `select` takes none above 1,023.

_NEAR_MS, _FAR_MS = 10, 200  # how long the replay from one to the next should take
_FEWEST_FRAMES, _MOST_NEAR_FRAMES = 4, 30
_BUDGET_USED = 0.85  # The weights are never quite up to date.
_frame_of = attrgetter("frame")


@dataclass(eq=False)
class Kept:
    frame: int
    edits: tuple[Edit, ...]  # those after that frame that it has had already
    hands: Hands
    checkpoint: Checkpoint
    weight: int = 0


class Checkpoints:
    def __init__(self) -> None:
        self.kept: list[Kept] = []  # by frame
        self.frame_ms = 1.0  # what it takes to replay one
        self._turn = 0

    @property
    def weight(self) -> int:
        return sum(each.weight for each in self.kept)

    def spacing(self, distance: int) -> int:
        """How many frames apart they should be, at DISTANCE frames from the cursor."""
        near = min(max(_FEWEST_FRAMES, _NEAR_MS / self.frame_ms), _MOST_NEAR_FRAMES)
        return int(max(near, min(abs(distance) / 2, _FAR_MS / self.frame_ms)))

    def gap_at(self, frame: int) -> tuple[float, float]:
        """How far back the one before FRAME is, and how far apart that and the next one are."""
        index = bisect.bisect_right(self.kept, frame, key=_frame_of)
        before = self.kept[index - 1].frame if index else -float("inf")
        return frame - before, (self.kept[index].frame if index < len(self.kept) else float("inf")) - before

    def add(self, new: Kept) -> None:
        bisect.insort(self.kept, new, key=_frame_of)

    def best_for(self, frame: int, journal: Journal) -> Kept | None:
        for each in self.kept[: bisect.bisect_right(self.kept, frame, key=_frame_of)][::-1]:
            if journal.edits.get(each.frame, ())[: len(each.edits)] == each.edits and not each.checkpoint.is_lost:
                return each
            self.drop(each)
        return None

    def drop(self, unwanted: Kept) -> None:
        if unwanted in self.kept:
            self.kept.remove(unwanted)
            unwanted.checkpoint.discard()

    def drop_after(self, frame: int) -> None:
        while self.kept and self.kept[-1].frame > frame:
            self.kept.pop().checkpoint.discard()

    def weigh(self, everything: bool = False) -> None:
        """Weighing a process takes a millisecond, so they take turns, and the new ones go first."""
        self._turn += 1
        turns = [self.kept[(2 * self._turn + offset) % len(self.kept)] for offset in (0, 1) if self.kept]
        for each in [each for each in self.kept if everything or not each.weight or each in turns]:
            each.weight = each.checkpoint.weigh()
            if each.checkpoint.is_lost:
                self.drop(each)

    def thin_out(self, cursor: int, pinned: int | None, budget: int) -> None:
        while self.kept:
            frames = [each.frame for each in self.kept]
            nearest = frames[max(0, bisect.bisect_right(frames, cursor) - 1)]
            # How much of the wanted spacing the gap would be, without each. The two ends have no gap to judge by.
            gaps = {
                each: (after - before) / self.spacing(each.frame - cursor)
                for before, each, after in zip(frames, self.kept[1:], frames[2:], strict=False)
                if each.frame not in (pinned, nearest)
            }
            spare = min(gaps, key=gaps.__getitem__, default=None)
            is_over = self.weight > budget * _BUDGET_USED or len(frames) > MOST_KEPT or not budget
            if not is_over and (spare is None or gaps[spare] > 1):
                return
            self.drop(spare or self.kept[0])
