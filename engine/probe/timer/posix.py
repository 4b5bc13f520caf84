"""The interval timer on Linux and macOS: `setitimer` and SIGALRM."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]  # `signal`'s wrappers take ten times as long.
import time
from collections.abc import Callable
from functools import partial

SIGNAL: int = _signal.SIGALRM
HAS_TIMER = True
RESOLUTION_SECONDS = 0.0

# These are not Python functions, so that a handler cannot run inside them.
set_timer: Callable[[float, float], tuple[float, float]] = partial(_signal.setitimer, _signal.ITIMER_REAL)
restart_system_calls: Callable[[], None] = partial(_signal.siginterrupt, SIGNAL, False)
busy_seconds: Callable[[], float] = getattr(time, "thread_time", time.perf_counter)  # A build for macOS may lack it.


def wake_sleep_after(seconds: float, interval: float) -> Callable[[], None] | None:
    """Do nothing, because a signal ends a sleep by itself."""
    return None
