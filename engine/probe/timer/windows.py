"""The interval timer on Windows, which has no SIGALRM.

A timer of the system's calls `PyErr_SetInterruptEx`, which needs no GIL, and Python then runs the handler as for a real
signal. Unlike a signal, it does not break into a blocked call.
"""

from __future__ import annotations

import sys

assert sys.platform == "win32"

import ctypes
import signal
from collections.abc import Callable
from ctypes import byref, c_ulong, c_void_p
from functools import cache
from time import perf_counter

SIGNAL = int(signal.SIGBREAK)  # Of the few that Windows has, this is the one that games and `faulthandler` leave alone.
HAS_TIMER = ctypes.sizeof(c_void_p) == 8  # In 32-bit code, a callback must take exactly the arguments that it gets.
RESOLUTION_SECONDS = 0.001

busy_seconds = perf_counter  # `thread_time` moves in steps of 16 ms.

_IN_TIMER_THREAD = 0x20
_WAIT_FOR_CALLBACK = c_void_p(-1)
_THIS_PROCESS = c_void_p(-1)
_LONGEST_MS = 0x7FFFFFFF
_POWER_THROTTLING = 4
_IGNORE_TIMER_RESOLUTION = 0x4

_kernel32 = ctypes.PyDLL("kernel32")  # Its calls keep the GIL, so they give the game's threads no extra turns.


class _Timer:
    """Calls a C function with one argument, from a thread of the system's."""

    def __init__(self, callback: object, argument: int) -> None:
        self._callback = callback
        self._argument = c_void_p(argument)
        self._handle = c_void_p()

    def start(self, seconds: float, interval: float) -> None:
        """Call it after SECONDS, and then at every INTERVAL."""
        # A timer with no period could not be changed once it had fired.
        times = _milliseconds(seconds), _milliseconds(interval) if interval else _LONGEST_MS
        if self._handle:
            _kernel32.ChangeTimerQueueTimer(None, self._handle, *times)
        else:
            _ask_for_fine_timers()
            _kernel32.CreateTimerQueueTimer(
                byref(self._handle), None, self._callback, self._argument, *times, _IN_TIMER_THREAD
            )

    def stop(self) -> None:
        """Stop it. No call comes after this has returned."""
        handle, self._handle = self._handle, c_void_p()
        if handle:
            _kernel32.DeleteTimerQueueTimer(None, handle, _WAIT_FOR_CALLBACK)


_timer = _Timer(ctypes.pythonapi.PyErr_SetInterruptEx, SIGNAL)
_due = 0.0  # by `perf_counter`; 0 while the timer is stopped
_interval = 0.0

_sigint_event = ctypes.PYFUNCTYPE(c_void_p)(("_PyOS_SigintEvent", ctypes.pythonapi))()


def set_timer(seconds: float, interval: float) -> tuple[float, float]:
    """Fire after SECONDS and then at every INTERVAL, or never if SECONDS is 0. Return the previous two values."""
    global _due, _interval
    now = perf_counter()
    left = _due - now if _due > now else _interval
    previous = (left, _interval) if _due else (0.0, 0.0)
    _due = now + seconds if seconds else 0.0
    _interval = interval
    if seconds:
        _timer.start(seconds, interval)
    else:
        _timer.stop()
    return previous


def restart_system_calls() -> None:
    """Do nothing, because the timer fails no call."""


def wake_sleep_after(seconds: float, interval: float) -> Callable[[], None] | None:
    """After SECONDS and then at every INTERVAL, make a sleeping main thread run its handlers, as Ctrl+C does."""
    waker = _Timer(_kernel32.SetEvent, _sigint_event)
    waker.start(seconds, interval)
    return waker.stop


def _milliseconds(seconds: float) -> int:
    return max(1, round(min(seconds * 1000, _LONGEST_MS)))


@cache
def _ask_for_fine_timers() -> None:
    """Have this process's timers count single milliseconds, and not steps of 16."""
    ctypes.WinDLL("winmm").timeBeginPeriod(1)
    # Windows 11 would ignore that for a process with no visible window.
    throttling = (c_ulong * 3)(1, _IGNORE_TIMER_RESOLUTION, 0)  # the version, what is controlled, and what is on
    _kernel32.SetProcessInformation(_THIS_PROCESS, _POWER_THROTTLING, throttling, ctypes.sizeof(throttling))
