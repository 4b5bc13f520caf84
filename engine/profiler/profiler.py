"""Keeps what the probe measures of each frame as it first runs: spikes with their stacks, and figures over time."""

import bisect
import math
from array import array
from collections import Counter
from typing import Any

import numpy as np
import numpy.typing as npt

from ..core.engine import Engine
from ..core.service import Service
from ..probe.observations import CallTree, Cost
from ..probe.profiling.meter import OBJECT_COUNT, is_slow
from ..render.graphics import Graphics
from ..systems.machine.machine import resident_bytes
from .slowdowns import slow_stretches
from .spikes import blame, list_spikes, slowest_function

MAX_SAMPLED = 1000  # Older spikes keep their cause, and can still be traced.

_MAX_SERIES = 64
_FRAMES_BETWEEN_GPU_NOTES = 5
_MAX_BUDGET_MS = 33
_UNCAPPED_BUDGET_MS = 16
_MIN_BUDGET_MS = 4  # A game that waits for less only yields the processor, and sets no frame rate.
_BUSY_SHARE = 0.75  # of the time between frames, at least, when they are over budget


class Series:
    """One figure over time, with its values in the order of their frames."""

    def __init__(self) -> None:
        self.frames = array("I")
        self.values = array("d")

    def put(self, frame: int, value: float) -> None:
        """Set the value at FRAME."""
        index = bisect.bisect_left(self.frames, frame)
        if self.frames[index : index + 1].tolist() == [frame]:
            self.values[index] = value
        else:
            self.frames.insert(index, frame)
            self.values.insert(index, value)

    def cut(self, frame: int) -> None:
        """Drop the values after FRAME."""
        index = bisect.bisect_right(self.frames, frame)
        del self.frames[index:], self.values[index:]

    def thinned(self, most: int) -> tuple[list[int], list[float]]:
        """Return at most MOST frames and values. Each is the maximum of its stretch, so that no peak is lost."""
        if not self.frames:
            return [], []
        starts = np.arange(0, len(self.frames), -(-len(self.frames) // most))
        return np.array(self.frames)[starts].tolist(), np.maximum.reduceat(np.array(self.values), starts).tolist()


class Profiler(Service):
    """Records each frame's cost, and finds the spikes and slowdowns among them."""

    def __init__(self, engine: Engine, graphics: Graphics) -> None:
        self.series: dict[str, Series] = {}
        self.traced: dict[int, CallTree] = {}  # the last few that were asked for
        self._engine = engine
        self._graphics = graphics
        self._sampled: dict[int, CallTree] = {}
        self._waited_in = -1  # the last frame that was slow for a wait
        # By frame, as measured here. A recording's frames have NaN, or lie beyond the end.
        self._own_ms = array("f")
        self._budget_ms = array("f")
        self._slowest_functions: dict[int, str] = {}  # the function that took most of some frames that were over budget
        self._run = engine.run

    def game_changed(self, is_ready: bool) -> None:
        if self._run != self._engine.run:
            self._run = self._engine.run
            self.cut(-1)

    def slow_frames(self) -> list[dict[str, Any]]:
        """Return the spikes and the lasting slowdowns, in order. A usual frame of a slowdown is no spike."""
        journal = self._engine.journal
        ms = np.array(journal.busy_ms[: journal.newest], np.float32)
        budget_ms = np.full(len(ms), self._budget_now(), np.float32)
        measured = np.flatnonzero(~np.isnan(self._own_ms[: len(ms)]))
        ms[measured] = np.array(self._own_ms)[measured]
        budget_ms[measured] = np.array(self._budget_ms)[measured]
        spikes = list_spikes(journal, array("f", ms.tobytes()))
        slowdowns = self._slowdowns(ms, budget_ms)
        for slowdown in slowdowns:
            frames = range(slowdown["frame"], slowdown["last_frame"] + 1)
            spikes = [spike for spike in spikes if spike["frame"] not in frames or is_slow(spike["ms"], slowdown["ms"])]
        return sorted([*slowdowns, *spikes], key=lambda spike: spike["frame"])

    def _slowdowns(self, ms: npt.NDArray[np.float32], budget_ms: npt.NDArray[np.float32]) -> list[dict[str, Any]]:
        journal = self._engine.journal
        rows = []
        for first, last in slow_stretches(ms, budget_ms):
            usual_ms = float(np.median(ms[first : last + 1]))
            budget = float(np.median(budget_ms[first : last + 1]))
            between_ms = (journal.time_ms(last + 1) - journal.time_ms(first + 1)) / (last - first)
            is_measured = last < len(self._own_ms) and not math.isnan(self._own_ms[last])
            if not is_measured and usual_ms < _BUSY_SHARE * between_ms:
                continue  # A recording has no budgets, but these frames had time to spare.
            rows.append(self._slowdown(first + 1, last + 1, usual_ms, budget, len(ms)))
        return rows

    def _slowdown(self, first: int, last: int, ms: float, budget_ms: float, newest: int) -> dict[str, Any]:
        cause = f"over budget since frame {first}" + (f", until frame {last}" if last < newest - 5 else "")
        if blamed := Counter(text for at, text in self._slowest_functions.items() if first <= at <= last and text):
            cause += f", mostly in {blamed.most_common(1)[0][0]}"
        return {
            "frame": first,
            "ms": round(ms, 1),
            "cause": cause,
            "period_ms": None,
            "period_frames": None,
            "last_frame": last,
            "budget_ms": round(budget_ms),
        }

    def _budget_now(self) -> float:
        budget_ms = self._engine.game.budget_ms if self._engine.game is not None else 0
        return budget_ms if budget_ms >= _MIN_BUDGET_MS else _UNCAPPED_BUDGET_MS

    def _note_time(self, frame: int, cost: Cost) -> None:
        own_ms = cost.get("own", 0) - cost.get("waited", 0)  # The meter leaves `own` out for a short frame.
        for column, value in ((self._own_ms, own_ms), (self._budget_ms, self._budget_now())):
            if len(column) < frame:
                column.extend([math.nan] * (frame - len(column)))
            column[frame - 1] = value

    def first_took_ms(self, frame: int) -> float:
        """Return FRAME's original time, without other programs' if that is known. It may be 0 if short."""
        own_ms = self._own_ms[frame - 1] if frame <= len(self._own_ms) else math.nan
        return sum(self._engine.journal.busy_ms[frame - 1 : frame]) if math.isnan(own_ms) else own_ms

    def sampled(self, frame: int) -> CallTree | None:
        """Return the call tree that was sampled as FRAME first ran, if it was a spike."""
        return self._sampled.get(frame) if self._engine.journal.tables["spikes"].get(str(frame)) else None

    def cut(self, frame: int) -> None:
        """Drop the measurements after FRAME, because the history has changed there."""
        self._engine.timings.cut(max(0, frame))
        self._sampled = {at: tree for at, tree in self._sampled.items() if at <= frame}
        if frame < 0:
            self.series = {}
        for series in self.series.values():
            series.cut(frame)
        self.traced = {}
        del self._own_ms[max(0, frame) :], self._budget_ms[max(0, frame) :]
        self._slowest_functions = {at: text for at, text in self._slowest_functions.items() if at <= frame}

    def note(self, name: str, frame: int, value: float) -> None:
        """Record a figure's VALUE at FRAME."""
        if name in self.series or len(self.series) < _MAX_SERIES:
            self.series.setdefault(name, Series()).put(frame, value)

    def frame_rasterised(self) -> None:
        engine = self._engine
        gpu_ms = self._graphics.gpu_ms
        if gpu_ms is not None and engine.replay.mode != "repeat" and engine.frame % _FRAMES_BETWEEN_GPU_NOTES == 0:
            self.note("GPU ms", engine.frame, gpu_ms)

    def frame_measured(self, frame: int, cost: Cost) -> None:
        game = self._engine.game
        journal = self._engine.journal
        assert game is not None
        for name, value in cost.get("figures", {}).items():
            self.note(name, frame, value)
            if name == OBJECT_COUNT and (resident := resident_bytes(game.pid)):
                self.note("memory MB", frame, round(resident / 1e6, 1))
        if cost.get("waits_again") and self._waited_in >= frame - 3 > -3:  # That wait only sets the pace, after all.
            journal.note("spikes", str(self._waited_in), [])
        self._note_time(frame, cost)
        if cost.get("own", 0) > self._budget_now() and (tree := cost.get("tree") or cost.get("usual_tree")):
            self._slowest_functions[frame] = slowest_function(tree, game.sources())
        if "tree" in cost and cost["own"] > min(game.budget_ms or _UNCAPPED_BUDGET_MS, _MAX_BUDGET_MS):
            journal.note("spikes", str(frame), [round(cost["own"], 1), blame(cost, game.sources())])
            self._sampled[frame] = cost["tree"]
            if cost.get("waited", 0) > cost["own"] / 2:
                self._waited_in = frame
            if len(self._sampled) > MAX_SAMPLED:
                del self._sampled[next(iter(self._sampled))]
        elif journal.tables["spikes"] and journal.tables["spikes"].get(str(frame)):
            journal.note("spikes", str(frame), [])  # It has been worked out again, and is quick now.
