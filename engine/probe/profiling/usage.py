"""Reads the processor time that this thread has used."""

from __future__ import annotations

import sys
from time import perf_counter
from typing import NamedTuple

if sys.platform == "linux":
    from resource import RUSAGE_THREAD, getrusage
    from time import thread_time

real_seconds = perf_counter  # For modules that are imported later, when `time` tells the game's virtual time.


class Usage(NamedTuple):
    """The time that this thread has used so far, in seconds."""

    real: float
    on_processor: float
    in_kernel: float
    blocks: int  # how often it has given up the processor of its own accord, or -1 if that is not known

    def lost_since(self, earlier: Usage) -> float:
        """Return the seconds that other programs took, or 0 if the thread has blocked, as it does for a disk."""
        if self.blocks < 0 or self.blocks != earlier.blocks:
            return 0.0
        return max(0.0, self.real - earlier.real - (self.on_processor - earlier.on_processor))


def usage() -> Usage:
    """Return this thread's usage so far."""
    if sys.platform != "linux":
        return Usage(perf_counter(), 0.0, 0.0, -1)
    used = getrusage(RUSAGE_THREAD)
    return tuple.__new__(Usage, (perf_counter(), thread_time(), used.ru_stime, used.ru_nvcsw))  # with no Python call
