"""Samples the stack all through one untraced frame of a replay. A profile's times come from these samples."""

from __future__ import annotations

import gc
import sys
import threading
from abc import ABC, abstractmethod
from time import perf_counter, sleep
from types import FrameType

from ..observations import LineSample, LineSamples, Place, SamplePoint, StackSample, StackSamples
from ..timer.system import RESOLUTION_SECONDS
from .meter import Meter
from .places import FUNCTION_START, Places, point_of
from .stacks import call_offset, function_key, interrupted, shown_frames
from .tree import COLLECTOR, DEEPEST
from .usage import Usage, usage

_REST = 3  # The game runs for at least this many times what a sample took, which in a deep stack is long.
_SOONEST_SECONDS = 2e-5
_LATEST_SECONDS = 0.05
_IS_TIMER_COARSE = RESOLUTION_SECONDS >= 0.001


class _Sampler(ABC):
    """Takes samples on a regular grid of the game's own time.

    Python takes a sample only once a call into C has returned, so it counts for every grid point since the last.
    """

    def __init__(self, meter: Meter, interval: float, phase: float) -> None:
        """The first sample is taken after INTERVAL seconds less the share PHASE of them."""
        self._meter = meter
        self._interval = interval
        self._uncounted = interval * phase  # the game's time since the last grid point
        self._duration = 0.0  # of the game's time so far
        self._collecting_since: Usage | None = None
        self._cost = 0.0  # of the last sample
        self._next_in = interval  # from the last sample
        self._timer_delay = RESOLUTION_SECONDS  # by which it rings later than it was asked to
        self._has_rung = False
        self._is_on = False
        self._thread: threading.Thread | None = None
        self._game_thread = threading.get_ident()
        self._switch_interval = sys.getswitchinterval()
        self._last = usage()
        gc.callbacks.append(self._collecting)
        if not meter.alarm.start(1, self._ring):
            self._thread = threading.Thread(target=self._watch, daemon=True)
            sys.setswitchinterval(interval / 4)
            self._thread.start()
        elif _IS_TIMER_COARSE:
            self._start_coarse_timer(phase)
        self._last = usage()
        self._is_on = True
        if self._thread is None and not _IS_TIMER_COARSE:
            meter.alarm.postpone(interval - self._uncounted, interval)

    def _start_coarse_timer(self, phase: float) -> None:
        """Measure how long the timer really takes to ring, set it again, and let the share PHASE of that pass.

        It cannot be set to ring sooner, so otherwise no sample would ever fall at the start of the frame.
        """
        self._meter.alarm.postpone(self._interval, self._interval)
        began = perf_counter()
        while not self._has_rung and perf_counter() - began < _LATEST_SECONDS:
            pass
        gap = perf_counter() - began
        self._timer_delay = max(RESOLUTION_SECONDS, gap - self._interval)
        self._uncounted = gap * phase
        self._meter.alarm.postpone(self._interval, self._interval)
        until = perf_counter() + self._uncounted
        while perf_counter() < until:
            pass

    def _stop(self) -> tuple[float, float]:
        """Stop sampling. Return the seconds since the last sample, and how far the timer may be out."""
        self._is_on = False
        now = usage()
        unsampled = max(0.0, now.real - self._last.real - now.lost_since(self._last))
        self._meter.alarm.stop()
        gc.callbacks.remove(self._collecting)
        if (thread := self._thread) is not None:
            self._thread = None
            thread.join()
            sys.setswitchinterval(self._switch_interval)
        self._duration += unsampled
        return unsampled, max(self._timer_delay, unsampled - self._next_in)

    def _ring(self, frame: FrameType | None) -> None:
        self._has_rung = True
        if self._is_on and self._collecting_since is None:
            now = usage()
            self._take(frame, now.real - self._last.real - now.lost_since(self._last))
            earlier_cost, self._cost = self._cost, perf_counter() - now.real
            rest = _REST * min(self._cost, earlier_cost)  # One slow sample may only have met cold caches.
            seconds = max(self._interval - self._uncounted, rest if rest > 0.001 else 0, _SOONEST_SECONDS)
            self._next_in = min(seconds, _LATEST_SECONDS)
            self._meter.alarm.postpone(self._next_in, self._interval)
            self._last = usage()

    def _watch(self) -> None:
        """Sample from another thread, where the signal cannot be had."""
        while self._thread is not None:
            sleep(self._interval)
            if self._is_on and self._collecting_since is None:
                now = perf_counter()
                self._take(sys._current_frames().get(self._game_thread), now - self._last.real)
                self._last = Usage(now, 0.0, 0.0, -1)

    def _take(self, frame: FrameType | None, seconds: float) -> None:
        self._duration += max(0.0, seconds)
        points, self._uncounted = divmod(self._uncounted + max(0.0, seconds), self._interval)
        if points:
            self._add(frame, points * self._interval)

    @abstractmethod
    def _add(self, frame: FrameType | None, seconds: float, leaf: str = "") -> None:
        """Count SECONDS for the stack of FRAME, with LEAF on top if that is given."""

    def _collecting(self, phase: str, info: dict[str, int]) -> None:
        if phase == "start":
            self._collecting_since = usage()
        elif (began := self._collecting_since) is not None:
            now = usage()
            passed = now.real - began.real
            seconds = passed - now.lost_since(began)
            self._collecting_since = None
            if self._is_on and threading.get_ident() == self._game_thread:
                self._last = self._last._replace(
                    real=self._last.real + passed, on_processor=self._last.on_processor + seconds
                )
                self._add(sys._getframe(1), seconds, COLLECTOR)


class StackSampler(_Sampler):
    """Notes the offset that each function is at, so that a trace of the same frame can name the built-in there."""

    def __init__(self, meter: Meter, interval: float, phase: float) -> None:
        # By stack, and whether it ended inside our code.
        self._seconds: dict[tuple[tuple[tuple[str, str, int, int], ...], bool], float] = {}
        super().__init__(meter, interval, phase)

    def finish(self) -> StackSamples:
        """Stop sampling, and return the seconds for each stack."""
        unsampled, lateness = self._stop()
        rows: list[StackSample] = [
            {"stack": stack, "is_inside_ours": is_inside_ours, "seconds": seconds}
            for (stack, is_inside_ours), seconds in self._seconds.items()
        ]
        return {"samples": rows, "unsampled": unsampled, "lateness": lateness}

    def _add(self, frame: FrameType | None, seconds: float, leaf: str = "") -> None:
        frame = frame if leaf else interrupted(frame)
        frames = shown_frames(frame, self._meter.stack_root)
        stack: list[tuple[str, str, int, int]] = []  # each function or zone, with the offset that its frame is at
        for each in frames[:DEEPEST]:
            offset = call_offset(each)
            stack.append((*function_key(each.f_code), offset))
            stack += [(name, "", 0, offset) for name, opener, _ in self._meter.zones if opener is each]
        if leaf:
            stack.append((leaf, "", 0, -1))
        key = tuple(stack), not leaf and (not frames or frames[-1] is not frame)
        self._seconds[key] = self._seconds.get(key, 0.0) + seconds


class LineSampler(_Sampler):
    """Notes the line that each function is at, and the point at which Python took the sample."""

    def __init__(self, meter: Meter, places: Places, interval: float, phase: float) -> None:
        self._places = places
        self._seconds: dict[tuple[Place, SamplePoint | None], float] = {}
        self._threshold = gc.get_threshold()[0]
        self._allocated = 0  # by us, as the collector counts
        super().__init__(meter, interval, phase)

    def finish(self) -> LineSamples:
        """Stop sampling, and return the seconds for each place."""
        _, lateness = self._stop()
        if gc.get_threshold()[0] == self._threshold + self._allocated:  # Otherwise the game has set its own.
            gc.set_threshold(self._threshold)
        rows: list[LineSample] = [
            {"place": place, "point": point, "seconds": seconds} for (place, point), seconds in self._seconds.items()
        ]
        return {"lines": rows, "duration": self._duration, "lateness": lateness}

    def _add(self, frame: FrameType | None, seconds: float, leaf: str = "") -> None:
        if frame is None:
            return
        if not self._threshold or gc.get_threshold()[0] != self._threshold + self._allocated:
            self._count(frame, seconds, leaf)
            return
        # The objects that we keep must not set off collections that the game would not have had.
        gc.set_threshold(0)
        before = gc.get_count()[0]
        try:
            self._count(frame, seconds, leaf)
        finally:
            self._allocated = (0 if leaf else self._allocated) + max(0, gc.get_count()[0] - before)
            gc.set_threshold(self._threshold + self._allocated)

    def _count(self, frame: FrameType, seconds: float, leaf: str) -> None:
        key: tuple[Place, SamplePoint | None]
        if leaf:
            key = ((*self._places.of(frame)[0], (leaf, "", 0, 0)), "", 0), None
        else:
            running = interrupted(frame)
            offset = call_offset(frame) if running is frame else FUNCTION_START
            key = self._places.of(running), point_of(frame.f_code, offset)
        self._seconds[key] = self._seconds.get(key, 0.0) + seconds
