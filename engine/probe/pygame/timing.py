"""`pygame.time`, on the virtual clock."""

from __future__ import annotations

from collections import deque
from typing import Any

import pygame

from ..durations import fixed_delta_ms
from ..lockstep import Lockstep
from .events import EventQueue
from .patching import replace


class Timing:
    def __init__(self, lockstep: Lockstep, queue: EventQueue) -> None:
        self.lockstep = lockstep
        self.budget_ms = 0
        replace(pygame.time, self, "get_ticks wait delay")
        replace(pygame.time, queue, "set_timer")
        # Two names for a type that cannot be subclassed, so both get a stand-in.
        clock = type("Clock", (_Clock,), {"_timing": self})
        for module in (pygame, pygame.time):
            vars(module)["Clock"] = clock

    def report(self, report: dict[str, Any]) -> None:
        """The budget is how long a frame lasts at the rate that the game last asked `Clock.tick` for."""
        report["budget_ms"], self.budget_ms = self.budget_ms, 0

    def get_ticks(self) -> int:
        return self.lockstep.read_clock()

    def wait(self, milliseconds: int) -> int:
        began = self.lockstep.read_clock()
        self.lockstep.wait(int(milliseconds))
        return self.lockstep.read_clock() - began

    delay = wait


class _Clock:
    _timing: Timing

    def __init__(self) -> None:
        self._last_tick_ms = self._timing.lockstep.read_clock()
        self._raw_ms = 0
        self._recent_ms: deque[int] = deque(maxlen=10)

    def tick(self, framerate: float = 0) -> int:
        lockstep = self._timing.lockstep
        period = fixed_delta_ms(framerate)
        self._timing.budget_ms = period if lockstep.in_charge else self._timing.budget_ms
        self._raw_ms = max(0, lockstep.read_clock() - self._last_tick_ms)
        lockstep.wait(period - self._raw_ms, is_tick=True)
        now_ms = lockstep.read_clock()
        self._recent_ms.append(max(0, now_ms - self._last_tick_ms))
        self._last_tick_ms = now_ms
        return self._recent_ms[-1]

    tick_busy_loop = tick

    def get_time(self) -> int:
        return self._recent_ms[-1] if self._recent_ms else 0

    def get_rawtime(self) -> int:
        return self._raw_ms

    def get_fps(self) -> float:
        total = sum(self._recent_ms)
        return 1000 * len(self._recent_ms) / total if total else 0.0

    def __repr__(self) -> str:
        return f"<Clock(fps={self.get_fps():.2f})>"
