"""Decides when to check files for changes. Polling works on any file system, and needs no thread."""

import time
from collections.abc import Callable

_WAIT_PER_MS_SPENT = 300  # So a game with thousands of files is checked less often.


class FilePoller:
    """Runs a check of some files at intervals that keep it to a small share of the time."""

    def __init__(self, real_ms: Callable[[], float], min_interval_ms: float) -> None:
        self._real_ms = real_ms
        self._min_interval_ms = min_interval_ms
        self._next_ms = 0.0

    def poll(self, check: Callable[[], bool]) -> None:
        """Call CHECK if it is due. It returns whether it found a change.

        A check that found a change has spent time on reloading too, so it does not lengthen the interval.
        """
        if self._real_ms() < self._next_ms:
            return
        began = time.perf_counter()
        began_cpu = time.thread_time()
        has_changed = check()
        # Windows counts processor time in steps of 16 ms, and one step would put the next check off for five seconds.
        seconds = min(time.thread_time() - began_cpu, time.perf_counter() - began)
        spent_ms = 0.0 if has_changed else seconds * 1000
        self._next_ms = self._real_ms() + max(self._min_interval_ms, spent_ms * _WAIT_PER_MS_SPENT)
