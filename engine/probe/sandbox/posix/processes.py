"""Asks about the processes that the game has started."""

from __future__ import annotations

import contextlib
import os

KILLED = -9  # the `returncode` of a program that was killed
KILLED_STATUS = 9  # and what `os.waitpid` gives for it


def is_alive(pid: int) -> bool:
    """Return whether a child of this process may still be running. Its status is left for the game to collect."""
    return is_running_child(pid) if hasattr(os, "waitid") else True  # macOS has that only from Python 3.13 on.


def is_running_child(pid: int) -> bool:
    """Return whether PID is known to be a running child of this process."""
    if pid > 0 and hasattr(os, "waitid"):
        with contextlib.suppress(OSError):
            return os.waitid(os.P_PID, pid, os.WEXITED | os.WNOHANG | os.WNOWAIT) is None
    return False


def is_harmless_signal(number: int) -> bool:
    """Return whether `os.kill` with this NUMBER only asks if the process exists."""
    return number == 0
