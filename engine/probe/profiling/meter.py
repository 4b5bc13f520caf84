"""Measures every frame cheaply, and samples the stacks of slow ones.

While frames are short, sampling begins only once one has gone on for longer than usual. Where they are long, a stall
could be over by then, so all of each frame is sampled sparsely, and a slow one is compared with those before it.
"""

from __future__ import annotations

import gc
import linecache
import math
import re
import sys
from collections import deque
from collections.abc import Hashable
from functools import lru_cache
from time import perf_counter
from types import CodeType, FrameType
from typing import NamedTuple

from ..observations import CallTree, Cost
from ..toolkit_table import PRESENT_CALLS
from .alarm import Alarm
from .stacks import interrupted, shown_frames
from .tree import COLLECTOR, Node
from .usage import Usage, usage

MAX_NAMES = 32  # of zones and counters
OBJECT_COUNT = "Python objects"  # the name of a figure that every game has

_USUAL_FRAMES = 31
_LONG_FRAME_MS = 3
_SAMPLES_IN_A_LONG_FRAME = 8
_MIN_USUAL_INTERVAL_MS = 4  # A sample costs up to 0.1 ms. The shortest stall that `is_slow` counts still gets two.
_FRAMES_TO_COMPARE_WITH = 8
_FRAMES_BETWEEN_USUAL_TREES = 10
_FRAMES_BETWEEN_DRAW_SAMPLES = 5
_MAX_DRAW_SAMPLES = 60
_FRAMES_BETWEEN_MEMORY_READS = 60
_MAX_SAMPLES = 5000
_MAX_DEPTH = 200
_HABIT_FRAMES = 3  # A wait that comes again within this many frames only sets the frame rate.
_SLOWEST_PACE_MS = 100  # A longer wait sets the pace only if it is in every frame.
_LEEWAY_MS = 33  # A wait for the rest of the frame's time varies by this much.
_DRAWS = re.compile(r"blit|\.fill\(|draw|render|paint|transform\.", re.IGNORECASE)
_PRESENTS = re.compile("|".join(re.escape(f"{call}(") for call in PRESENT_CALLS))

_Stack = list[tuple[CodeType, int] | str]  # innermost first; a text is a zone, the collector or a wait


class Embedding(NamedTuple):
    """The facts about how a game is run that affect how it is measured."""

    has_watchdog: bool  # The engine's watchdog uses the alarm signal in every frame. Otherwise the game may use it.
    engine_calls_frames: bool  # Each frame is a call from the engine. Otherwise the game's own loop is on the stack.
    times_drawing: bool  # The engine times drawing by itself. Otherwise its share is estimated from samples.


OWN_PROCESS = Embedding(has_watchdog=False, engine_calls_frames=False, times_drawing=False)
INSIDE_ENGINE = Embedding(has_watchdog=True, engine_calls_frames=True, times_drawing=True)


def is_slow(ms: float, usual_ms: float) -> bool:
    """Return whether a frame of MS counts as slow, where frames usually take USUAL_MS."""
    return ms > 1.5 * usual_ms + 8


class Meter:
    """Times frames, and collects the zones, counters and stack samples of the current one."""

    def __init__(self, embedding: Embedding) -> None:
        self.is_on = False
        self.has_forked = False  # The next frame then pays for copying the pages that it writes, which is our doing.
        self.waited_seconds = 0.0  # on the virtual clock, in all frames
        self.zones: list[tuple[str, FrameType, float]] = []  # those that are open
        self.figures: dict[str, float] = {}
        self.embedding = embedding
        self.stack_root: CodeType | None = None  # This function and its callers are left out of every stack.
        self.alarm = Alarm(shares_with_watchdog=embedding.has_watchdog)
        if not embedding.has_watchdog:
            self.alarm.give_way_to_the_game()
        self._frame = 0
        self._recent_ms: deque[float] = deque(maxlen=_USUAL_FRAMES)
        self._usual_ms = 0.0
        # Each is how much of a moment, or of a frame, was drawing.
        self._draw_samples: deque[float] = deque(maxlen=_MAX_DRAW_SAMPLES)
        self._drawing_share = 0.0  # of those
        self._samples_drawing = self._is_habit = False
        self._samples: list[tuple[float, _Stack]] = []
        self._usual_samples: deque[list[tuple[float, _Stack]]] = deque(maxlen=_FRAMES_TO_COMPARE_WITH)  # by frame
        self._interval = 0.0  # between samples, if all of this frame is sampled
        self._overdue_at = 0.0  # when the frame has gone on for longer than usual
        self._waits: dict[Hashable, tuple[float, _Stack]] = {}
        self._new_waits: set[Hashable] = set()  # the places whose last wait was taken for a hitch
        self._last_waits: dict[Hashable, tuple[int, int]] = {}  # each place's frame and milliseconds
        self._began = self._sampled_until = self._collected = 0.0
        self._collecting_since: Usage | None = None
        self._at_start = self._at_sample = usage()
        self._lost = 0.0
        gc.callbacks.append(self._collecting)

    def close(self) -> None:
        gc.callbacks.remove(self._collecting)

    def begin(self, frame: int) -> None:
        """Start to time FRAME."""
        self._frame = frame
        self._samples = []
        self._waits = {}
        self.figures = {}
        self.zones = []
        self._samples_drawing = not self.embedding.times_drawing and frame % _FRAMES_BETWEEN_DRAW_SAMPLES == 0
        self._is_habit = False
        self._collected = self._lost = 0.0
        self.is_on = True
        self._at_start = self._at_sample = usage()
        self._began = self._at_start.real
        share = frame * 0.618034 % 1  # The golden ratio spreads the samples evenly.
        draw_sample_in = share * self._usual_ms / 1000
        self._overdue_at = self._began + (self._usual_ms * 1.2 + 1) / 1000
        if self._usual_ms > _LONG_FRAME_MS:
            self._interval = max(_MIN_USUAL_INTERVAL_MS, self._usual_ms / _SAMPLES_IN_A_LONG_FRAME) / 1000
            self._sampled_until = self._began
            self.alarm.start(draw_sample_in % self._interval + 1e-5, self._sample, self._interval)
        else:
            self._interval = 0.0
            self._sampled_until = self._overdue_at
            first_in = draw_sample_in if self._samples_drawing else self._overdue_at - self._began
            self.alarm.start(first_in + 1e-5, self._sample)

    def pass_over(self, frame: int) -> None:
        """Leave FRAME untimed. Its waits are still noted, to learn which places only set the frame rate."""
        self._frame = frame
        self._waits = {}

    def stop(self) -> None:
        """Stop timing, without a result."""
        self.alarm.stop()
        self.is_on = False

    def end(self) -> Cost | None:
        """Return the frame's cost in ms, or None if it was not timed.

        `own` leaves out the time that other programs took, and includes any unusual waits.
        """
        if not self.is_on:
            return None
        self.is_on = False
        own_ms = (perf_counter() - self._began) * 1000
        if own_ms > min(self._usual_ms + 2, _LONG_FRAME_MS):
            now = usage()
            copying = now.in_kernel - self._at_start.in_kernel if self.has_forked else 0.0
            own_ms = max(0.0, own_ms - (self._lost + now.lost_since(self._at_sample) + copying) * 1000)
        usual_ms = self._usual_ms
        self.has_forked = False
        self._recent_ms.append(own_ms)
        if len(self._recent_ms) < _USUAL_FRAMES or self._frame % 8 == 0:
            self._usual_ms = sorted(self._recent_ms)[(len(self._recent_ms) - 1) // 2]
        if self._samples_drawing and self._interval:
            self._update_drawing_share(self._samples)
        cost: Cost = {"drawing": self._drawing_share}
        if self._collected:
            cost["gc"] = self._collected * 1000
        if self._is_habit:
            cost["waits_again"] = True
        if self._waits:
            cost["waited"] = 1000 * sum(seconds for seconds, _ in self._waits.values())
            own_ms = max(own_ms, usual_ms + cost["waited"])
        if is_slow(own_ms, usual_ms):
            cost.update({"own": own_ms, "usual": usual_ms, "tree": self._tree(own_ms)})
            cost["drawing"] = self._drawing(own_ms, usual_ms)
            if self._interval and self._usual_samples:
                cost["usual_tree"] = self._usual_tree()
        elif own_ms > _LONG_FRAME_MS and not self._waits:
            cost["own"] = own_ms
            if self._interval:
                self._usual_samples.append(self._samples)
                if self._frame % _FRAMES_BETWEEN_USUAL_TREES == 0:
                    cost["usual_tree"] = self._usual_tree()
        elif self._usual_samples and not self._interval:
            self._usual_samples.clear()
        if self._frame % _FRAMES_BETWEEN_MEMORY_READS == 1:
            self.figures[OBJECT_COUNT] = sys.getallocatedblocks()
        if self.figures:
            cost["figures"] = self.figures
        return cost

    def waited(self, milliseconds: int, place: Hashable) -> None:
        """Note a wait on the virtual clock. A PLACE that waits about as long in every frame is not a hitch."""
        self.waited_seconds += milliseconds / 1000
        last, last_ms = self._last_waits.get(place, (-_HABIT_FRAMES - 1, 0))
        self._last_waits[place] = self._frame, milliseconds
        is_soon = 0 <= self._frame - last <= (_HABIT_FRAMES if milliseconds <= _SLOWEST_PACE_MS else 1)
        if place in self._waits:
            self._waits[place] = self._waits[place][0] + milliseconds / 1000, self._waits[place][1]
        elif is_soon and milliseconds <= 2 * last_ms + _LEEWAY_MS:
            self._is_habit |= place in self._new_waits and last_ms <= 2 * milliseconds + _LEEWAY_MS
            self._new_waits.discard(place)
        elif self.is_on:
            self._new_waits.add(place)
            self._waits[place] = milliseconds / 1000, ["waiting", *self._stack(sys._getframe())]

    def count(self, name: str, value: float, adds: bool = False) -> None:
        """Set the counter NAME for this frame, or with ADDS add to it."""
        if name in self.figures or len(self.figures) < MAX_NAMES:
            self.figures[name] = value + self.figures.get(name, 0) if adds else value

    def _sample(self, frame: FrameType | None) -> None:
        if not self.is_on or self._collecting_since is not None or len(self._samples) >= _MAX_SAMPLES:
            return
        earlier, self._at_sample = self._at_sample, usage()
        now = self._at_sample.real
        lost = self._at_sample.lost_since(earlier)
        self._lost += lost
        stack = self._stack(interrupted(frame))
        if self._samples_drawing and not self._interval:
            self._samples_drawing = False
            self._update_drawing_share([(1, stack)])
            self.alarm.postpone(max(1e-4, self._sampled_until - now))
        if self._interval and now > self._overdue_at:
            self._overdue_at = math.inf
            self.alarm.postpone(0.001)  # From here on it rings at its usual, higher rate.
        if now > self._sampled_until:  # A call into C is seen only as it returns, so it counts for all since the last.
            self._samples.append((max(0.0, now - self._sampled_until - lost), stack))
            self._sampled_until = now

    def _update_drawing_share(self, samples: list[tuple[float, _Stack]]) -> None:
        """Bring the estimate of drawing's share up to date."""
        kinds = [(seconds, _draws(stack)) for seconds, stack in samples if stack[:1] != [COLLECTOR]]
        if total := sum(seconds for seconds, draws in kinds if draws is not None):
            self._draw_samples.append(sum(seconds for seconds, draws in kinds if draws) / total)
            self._drawing_share = sum(self._draw_samples) / len(self._draw_samples)

    def _stack(self, frame: FrameType | None) -> _Stack:
        stack: _Stack = []
        for each in reversed(shown_frames(frame, self.stack_root)[:_MAX_DEPTH]):
            if self.zones:
                stack += [name for name, opener, _ in reversed(self.zones) if opener is each]
            stack.append((each.f_code, each.f_lineno or 0))
        return stack[-_MAX_DEPTH:]

    def _collecting(self, phase: str, info: dict[str, int]) -> None:
        try:
            if phase == "start":
                self._collecting_since = usage() if self.is_on else None
            elif self._collecting_since is not None:
                self._note_collection(self._collecting_since, usage())
                self._collecting_since = None
        except RecursionError:  # The game is near the limit, and Python would print our traceback.
            self._collecting_since = None

    def _note_collection(self, began: Usage, now: Usage) -> None:
        seconds = now.real - began.real - now.lost_since(began)
        self._collected += seconds
        if seconds > 0.0005:
            self._samples.append((seconds, [COLLECTOR, *self._stack(sys._getframe())]))
            self._sampled_until = max(self._sampled_until, min(now.real, self._sampled_until + seconds))

    def _tree(self, own_ms: float) -> CallTree:
        waited_in = [stack[1:] for _, stack in self._waits.values()]  # Spinning on the clock would count twice.
        samples = [*(each for each in self._samples if each[1] not in waited_in), *self._waits.values()]
        return _tree_of(samples, own_ms)

    def _usual_tree(self) -> CallTree:
        """Return the mean call tree of the last few frames that were not slow."""
        frames = self._usual_samples
        return _tree_of([(seconds / len(frames), stack) for frame in frames for seconds, stack in frame], 0)

    def _drawing(self, own_ms: float, usual_ms: float) -> float:
        """Return the share of a slow frame that went on drawing."""
        sampled_ms = 1000 * sum(
            seconds for seconds, stack in self._samples if stack[:1] != [COLLECTOR] and _draws(stack)
        )
        drawing_ms = sampled_ms if self._interval else sampled_ms + self._drawing_share * usual_ms
        return min(1, drawing_ms / max(1e-3, own_ms - self._collected * 1000))


def _tree_of(samples: list[tuple[float, _Stack]], least_ms: float) -> CallTree:
    root = Node("")
    for seconds, stack in samples:
        node = root
        for place in reversed(stack):
            node = node.named(place) if isinstance(place, str) else node.of_code(place[0])
            node.seconds += seconds
            if not isinstance(place, str):
                node.lines[place[1]] = node.lines.get(place[1], 0) + seconds
    root.seconds = max(least_ms / 1000, sum(each.seconds for each in root.children.values()))
    return root.plain()


def _draws(stack: _Stack) -> bool | None:
    """Return whether STACK is drawing, going by the words on its lines. Return None while it presents."""
    kinds = [_line_kind(each[0].co_filename, each[1]) for each in stack if not isinstance(each, str)]
    return None if "presents" in kinds else "draws" in kinds


@lru_cache(maxsize=4096)
def _line_kind(file: str, line: int) -> str:
    text = linecache.getline(file, line).partition("#")[0]
    if _PRESENTS.search(text):
        return "presents"
    return "draws" if _DRAWS.search(text) else ""
