"""Chooses the timer for the operating system."""

import sys

if sys.platform == "win32":
    from .windows import (
        HAS_TIMER,
        RESOLUTION_SECONDS,
        SIGNAL,
        busy_seconds,
        restart_system_calls,
        set_timer,
        wake_sleep_after,
    )
else:
    from .posix import (
        HAS_TIMER,
        RESOLUTION_SECONDS,
        SIGNAL,
        busy_seconds,
        restart_system_calls,
        set_timer,
        wake_sleep_after,
    )

__all__ = [
    "HAS_TIMER",
    "RESOLUTION_SECONDS",
    "SIGNAL",
    "busy_seconds",
    "restart_system_calls",
    "set_timer",
    "wake_sleep_after",
]
