"""Puts the threads of a native game on the engine's clock."""

import threading
import time
from collections.abc import Callable

from ..probe.ownership import called_by_game
from ..probe.patching.patches import Patches
from ..probe.threads.scheduler import Scheduler


class ThreadClock:
    """The loop's side of the scheduler. It adds up each frame's dt, and so never goes back."""

    def __init__(self, is_running: Callable[[], bool]) -> None:
        """IS_RUNNING says whether the game's code has the engine's thread."""
        self.now_ms = 0
        self.loop_ident = threading.get_ident()
        self._is_running = is_running

    @property
    def suspended(self) -> bool:
        return not self._is_running()

    def watch_sleep(self, scheduler: Scheduler, patches: Patches) -> None:
        """Hook `time.sleep` for the game's other threads. In the engine's threads, and in a frame, it stays real."""
        real_sleep = time.sleep

        def sleep(seconds: float, /) -> None:
            state = scheduler.current()
            is_virtual = isinstance(seconds, int | float) and 0 < seconds <= threading.TIMEOUT_MAX
            if state is not None and state.ident != self.loop_ident and is_virtual and called_by_game():
                scheduler.sleep(state, max(1, round(seconds * 1000)))
            else:
                real_sleep(seconds)

        patches.function(time, "sleep", sleep)
