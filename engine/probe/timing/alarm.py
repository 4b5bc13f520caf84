"""Interrupts a frame now and then by signal, since a thread would keep a game from being forked."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]  # `signal`'s wrappers take ten times as long.
import os
import signal
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from time import perf_counter, thread_time
from types import FrameType
from typing import Any

_INTERVAL_SECONDS = 0.001
_REST = 4  # times what a ring took, which in a deep stack is more than the interval


class Alarm:
    def __init__(self, on_ring: Callable[[FrameType | None], None], shares_with_watchdog: bool) -> None:
        self._on_ring = on_ring
        self._shares = shares_with_watchdog
        self._handler = self._ring
        self._is_ringing = False
        self._resting_until = 0.0
        self._theirs: tuple[Any, float, float] | None = None  # a handler, when it is due, and its interval

    def start(self, seconds: float) -> None:
        """Not in another thread than the main one, nor if the game has a use for the signal."""
        self._resting_until = 0.0
        if self._theirs is not None and _signal.getsignal(_signal.SIGALRM) is self._handler:
            _signal.setitimer(_signal.ITIMER_REAL, seconds, _INTERVAL_SECONDS)  # It has not been stopped.
            return
        if not hasattr(_signal, "setitimer") or not (self._shares or _signal.getsignal(_signal.SIGALRM) == 0):
            return
        try:
            handler = _signal.signal(_signal.SIGALRM, self._handler)
        except ValueError:
            return
        self._theirs = handler, 0.0, 0.0
        if not self._shares:  # A watchdog must break into a blocked read. We must not, since C code may not retry it.
            _signal.siginterrupt(_signal.SIGALRM, False)
        left, interval = _signal.setitimer(_signal.ITIMER_REAL, seconds, _INTERVAL_SECONDS)
        self._theirs = handler, left and perf_counter() + left, interval

    def postpone(self, seconds: float) -> None:
        _signal.setitimer(_signal.ITIMER_REAL, seconds, _INTERVAL_SECONDS)

    def stop(self) -> None:
        theirs, self._theirs = self._theirs, None
        if theirs is not None and _signal.getsignal(_signal.SIGALRM) is self._handler:
            handler, due, interval = theirs
            _signal.setitimer(_signal.ITIMER_REAL, 0)
            _signal.signal(_signal.SIGALRM, handler or _signal.SIG_DFL)
            if due:
                _signal.setitimer(_signal.ITIMER_REAL, max(_INTERVAL_SECONDS, due - perf_counter()), interval)

    def give_way_to_the_game(self) -> None:
        """Else its own handler would get our signals, and the program that `exec` starts would die of one."""

        def stopping_first(real: Callable[..., Any]) -> Callable[..., Any]:
            @wraps(real)
            def call(*given: Any, **named: Any) -> Any:
                with suppress(ValueError):  # In another thread only the timer can be stopped.
                    self.stop()
                return real(*given, **named)

            return call

        for module, names in ((signal, ("signal", "alarm", "setitimer")), (os, ("execv", "execve"))):
            for name in names:
                setattr(module, name, stopping_first(getattr(module, name)))

    def _ring(self, _: int, frame: FrameType | None) -> None:
        """Python lets a handler interrupt itself, and what it raises lands in the game."""
        if self._is_ringing or self._theirs is None:
            return
        self._is_ringing = True
        try:
            now = perf_counter()
            if 0 < self._theirs[1] < now:
                self.stop()
            elif now >= self._resting_until:
                began = thread_time()
                self._on_ring(frame)
                self._resting_until = perf_counter() + _REST * (thread_time() - began)
        except RecursionError:  # The game is near the limit, and may yet stay within it.
            pass
        finally:
            self._is_ringing = False
