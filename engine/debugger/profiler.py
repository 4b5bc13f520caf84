"""Keeps what the probe measures of each frame as it first runs: spikes with their stacks, and figures over time."""

import bisect
from array import array
from typing import Any

import numpy as np

from ..core.engine import Engine
from ..core.service import Service
from .spikes import Tree, blame

MOST_SAMPLED = 1000  # Older spikes keep their cause, and can still be traced.

_MOST_SERIES = 64
_FRAMES_BETWEEN_GPU_NOTES = 5
_LONGEST_BUDGET_MS, _UNCAPPED_BUDGET_MS = 33, 16


class Series:
    def __init__(self) -> None:
        self.frames, self.values = array("I"), array("d")

    def put(self, frame: int, value: float) -> None:
        index = bisect.bisect_left(self.frames, frame)
        if self.frames[index : index + 1].tolist() == [frame]:
            self.values[index] = value
        else:
            self.frames.insert(index, frame)
            self.values.insert(index, value)

    def cut(self, frame: int) -> None:
        index = bisect.bisect_right(self.frames, frame)
        del self.frames[index:], self.values[index:]

    def thinned(self, most: int) -> tuple[list[int], list[float]]:
        """With the greatest of each stretch, so that no peak is lost."""
        if not self.frames:
            return [], []
        starts = np.arange(0, len(self.frames), -(-len(self.frames) // most))
        return np.array(self.frames)[starts].tolist(), np.maximum.reduceat(np.array(self.values), starts).tolist()


class Profiler(Service):
    def __init__(self, engine: Engine) -> None:
        self.series: dict[str, Series] = {}
        self.traced: dict[int, Tree] = {}  # the last few that were asked for
        self._engine = engine
        self._sampled: dict[int, Tree] = {}
        self._waited_in = -1  # the last frame that was slow for a wait

    def sampled(self, frame: int) -> Tree | None:
        return self._sampled.get(frame) if self._engine.journal.tables["spikes"].get(str(frame)) else None

    def cut(self, frame: int) -> None:
        """The frames after it are no longer the ones that were measured."""
        self._engine.timings.cut(max(0, frame))
        self._sampled = {at: tree for at, tree in self._sampled.items() if at <= frame}
        self.series = self.series if frame >= 0 else {}
        for series in self.series.values():
            series.cut(frame)
        self.traced = {}

    def note(self, name: str, frame: int, value: float) -> None:
        if name in self.series or len(self.series) < _MOST_SERIES:
            self.series.setdefault(name, Series()).put(frame, value)

    def note_gpu(self, milliseconds: float | None) -> None:
        engine = self._engine
        if (
            milliseconds is not None
            and engine.replay.mode != "repeat"
            and engine.frame % _FRAMES_BETWEEN_GPU_NOTES == 0
        ):
            self.note("GPU ms", engine.frame, milliseconds)

    def frame_measured(self, frame: int, cost: dict[str, Any]) -> None:
        game, journal = self._engine.game, self._engine.journal
        assert game is not None
        for name, value in cost.get("figures", {}).items():
            self.note(name, frame, value)
        if cost.get("waits_again") and self._waited_in >= frame - 3 > -3:  # That wait only sets the pace, after all.
            journal.note("spikes", str(self._waited_in), [])
        if cost.get("own", 0) > min(game.budget_ms or _UNCAPPED_BUDGET_MS, _LONGEST_BUDGET_MS):
            journal.note("spikes", str(frame), [round(cost["own"], 1), blame(cost, game.sources())])
            self._sampled[frame] = cost["tree"]
            self._waited_in = frame if cost.get("waited", 0) > cost["own"] / 2 else self._waited_in
            if len(self._sampled) > MOST_SAMPLED:
                del self._sampled[next(iter(self._sampled))]
        elif journal.tables["spikes"] and journal.tables["spikes"].get(str(frame)):
            journal.note("spikes", str(frame), [])  # It has been worked out again, and is quick now.
