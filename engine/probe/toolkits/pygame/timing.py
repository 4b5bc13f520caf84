"""Replaces `pygame.time`, on the virtual clock."""

from __future__ import annotations

from array import array
from typing import NoReturn

import pygame
from pygame.event import Event

from ...durations import fixed_delta_ms
from ...frame_report import FrameReport
from ...host.lockstep import Lockstep
from .checks import c_int
from .events import EventQueue
from .patching import replace

_TICKS_PER_FPS = 10  # pygame computes `get_fps` anew after this many ticks.
_JITTER_MS = 2  # A frame that overruns its period by no more than this still counts as capped.


class Timing:
    """Stands in for `pygame.time`."""

    def __init__(self, lockstep: Lockstep, queue: EventQueue) -> None:
        self.lockstep = lockstep
        self.budget_ms = 0
        self._queue = queue
        self._has_started = False
        self._sdl_set_timer = pygame.time.set_timer
        replace(pygame.time, self, "get_ticks wait delay set_timer")
        # pygame's own type cannot be subclassed.
        clock = type("Clock", (_Clock,), {"_timing": self, "__slots__": (), "__module__": "pygame.time"})
        for module in (pygame, pygame.time):
            if hasattr(module, "Clock"):
                vars(module)["Clock"] = clock

    def start(self) -> None:
        """Start SDL's timer, as `pygame.init` or the first call that needs it does. Until then `get_ticks` is 0."""
        self._has_started = True

    def report(self, report: FrameReport) -> None:
        """Add to REPORT how long a frame lasts at the rate that the game last gave to `Clock.tick`."""
        report["budget_ms"], self.budget_ms = self.budget_ms, 0

    def get_ticks(self) -> int:
        now_ms = self.lockstep.read_clock()
        return now_ms if self._has_started else 0

    def wait(self, milliseconds: int, /) -> int:
        _require_integer("wait", milliseconds)
        self.start()
        return self._sleep(milliseconds)

    def delay(self, milliseconds: int, /) -> int:
        _require_integer("delay", milliseconds)
        if milliseconds > 0:
            self.start()
        return self._sleep(milliseconds)

    def set_timer(self, event: int | Event, millis: int, loops: int = 0) -> None:
        interval_ms = c_int(millis)
        count = c_int(loops)
        self._sdl_set_timer(event, 0)  # It checks EVENT, and starts nothing.
        if interval_ms > 0:
            self.start()
        self._queue.set_timer(event, interval_ms, count)

    def _sleep(self, milliseconds: int) -> int:
        began = self.lockstep.read_clock()
        self.lockstep.wait(int(milliseconds))
        return self.lockstep.read_clock() - began


def _require_integer(function: str, value: object) -> None:
    if not isinstance(value, int):
        raise TypeError(f"{function} requires one integer argument")


class _Clock:
    """Stands in for `pygame.time.Clock`."""

    __slots__ = ("_counted_from_ms", "_fps", "_last_tick_ms", "_passed_ms", "_raw_ms", "_ticks")
    _timing: Timing

    def __init__(self) -> None:
        self._timing.start()
        self._last_tick_ms = self._timing.lockstep.read_clock()
        self._passed_ms = self._raw_ms = self._ticks = 0
        self._counted_from_ms: int | None = None
        self._fps = 0.0

    def tick(self, framerate: float = 0, /) -> int:
        lockstep = self._timing.lockstep
        if type(framerate) not in (int, float):
            framerate = array("d", [framerate])[0]  # It accepts and refuses what a C function does.
        period_ms = fixed_delta_ms(framerate)
        if lockstep.may_end_frame:
            self._timing.budget_ms = period_ms
        work_ms = max(0, lockstep.read_clock() - self._last_tick_ms)
        lockstep.wait(period_ms - work_ms, is_tick=True)
        now_ms = lockstep.read_clock()
        self._passed_ms = max(0, now_ms - self._last_tick_ms)
        self._last_tick_ms = now_ms
        # Work takes no virtual time, so it counts as 1 ms. In a frame that was not capped, all the time was work.
        was_capped = work_ms < period_ms and self._passed_ms <= period_ms + _JITTER_MS
        self._raw_ms = min(max(1, work_ms), self._passed_ms) if was_capped else self._passed_ms
        self._count_tick(now_ms)
        return self._passed_ms

    tick_busy_loop = tick

    def get_time(self) -> int:
        return self._passed_ms

    def get_rawtime(self) -> int:
        return self._raw_ms

    def get_fps(self) -> float:
        return self._fps

    def __repr__(self) -> str:
        return f"<Clock(fps={self._fps:.2f})>"

    def __reduce__(self) -> NoReturn:
        raise TypeError("cannot pickle 'pygame.time.Clock' object")

    def _count_tick(self, now_ms: int) -> None:
        """Count a tick, and update the frame rate as often as pygame does."""
        self._ticks += 1
        if self._counted_from_ms is not None:
            if self._ticks < _TICKS_PER_FPS or now_ms <= self._counted_from_ms:
                return
            self._fps = array("f", [1000 * self._ticks / (now_ms - self._counted_from_ms)])[0]  # pygame's is 32 bits.
        self._ticks = 0
        self._counted_from_ms = now_ms
