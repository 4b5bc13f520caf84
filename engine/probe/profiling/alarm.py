"""Interrupts a frame now and then by signal, since a thread would keep a game from being forked."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]  # `signal`'s wrappers take ten times as long.
import os
import signal
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from time import perf_counter
from types import FrameType
from typing import Any

from ..timer.system import HAS_TIMER, SIGNAL, busy_seconds, restart_system_calls, set_timer

_INTERVAL_SECONDS = 0.001
_REST = 4  # times what a ring took, which in a deep stack is more than the interval


class Alarm:
    """Calls back on the interval timer's signal, and restores any handler and timer that were set before."""

    def __init__(self, shares_with_watchdog: bool) -> None:
        self._on_ring: Callable[[FrameType | None], None] = lambda frame: None
        self._shares = shares_with_watchdog
        self._handler = self._ring
        self._is_ringing = self._is_postponed = False
        self._resting_until = 0.0
        self._previous: tuple[Any, float, float] | None = None  # a handler, when it is due, and its interval

    def start(
        self, seconds: float, on_ring: Callable[[FrameType | None], None], interval: float = _INTERVAL_SECONDS
    ) -> bool:
        """Call ON_RING after SECONDS, and then at every INTERVAL.

        Return False if that is impossible: in another thread than the main one, or if the game uses the signal.
        """
        self._on_ring = on_ring
        self._resting_until = 0.0
        if self._previous is not None and _signal.getsignal(SIGNAL) is self._handler:
            set_timer(seconds, interval)  # It has not been stopped.
            return True
        if not HAS_TIMER or not (self._shares or _signal.getsignal(SIGNAL) == 0):
            return False
        try:
            handler = _signal.signal(SIGNAL, self._handler)
        except ValueError:
            return False
        self._previous = handler, 0.0, 0.0
        if not self._shares:  # A watchdog must break into a blocked read. We must not, since C code may not retry it.
            restart_system_calls()
        left, previous_interval = set_timer(seconds, interval)
        self._previous = handler, left and perf_counter() + left, previous_interval
        return True

    def postpone(self, seconds: float, interval: float = _INTERVAL_SECONDS) -> None:
        """Choose when it rings next, and how often after that."""
        self._is_postponed = True
        set_timer(seconds, interval)

    def stop(self) -> None:
        """Stop ringing, and restore the previous handler and timer."""
        previous, self._previous = self._previous, None
        if previous is not None and _signal.getsignal(SIGNAL) is self._handler:
            handler, due, interval = previous
            set_timer(0, 0)
            _signal.signal(SIGNAL, handler or _signal.SIG_DFL)
            if due:
                set_timer(max(_INTERVAL_SECONDS, due - perf_counter()), interval)

    def give_way_to_the_game(self) -> None:
        """Stop the alarm whenever the game sets a signal or calls `exec`.

        Otherwise the game's own handler would get our signals, and the program that `exec` starts would die of one.
        """

        def stopping_first(real: Callable[..., Any]) -> Callable[..., Any]:
            @wraps(real)
            def call(*given: Any, **named: Any) -> Any:
                with suppress(ValueError):  # In another thread only the timer can be stopped.
                    self.stop()
                return real(*given, **named)

            return call

        for module, names in ((signal, ("signal", "alarm", "setitimer")), (os, ("execv", "execve"))):
            for name in names:
                if hasattr(module, name):
                    setattr(module, name, stopping_first(getattr(module, name)))

    def _ring(self, _: int, frame: FrameType | None) -> None:
        """Handle the signal. A handler can interrupt itself, and whatever it raises is raised in the game."""
        if self._is_ringing or self._previous is None:
            return
        self._is_ringing = True
        try:
            while frame is not None and frame.f_code is Alarm._ring.__code__:  # It had only just begun.
                frame = frame.f_back
            now = perf_counter()
            if 0 < self._previous[1] < now:
                self.stop()
            elif now >= self._resting_until:
                began = busy_seconds()
                self._is_postponed = False
                self._on_ring(frame)
                if not self._is_postponed:
                    self._resting_until = perf_counter() + _REST * (busy_seconds() - began)
        except RecursionError:  # The game is near the limit, and may yet stay within it.
            pass
        finally:
            self._is_ringing = False
