"""Puts the `time` module on the virtual clock, for the game but not for the standard library."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable

from .lockstep import Lockstep
from .ownership import is_standard_library


def _called_by_game() -> bool:
    # `subprocess` and `threading` sleep and time out against things that really take time.
    caller = sys._getframe(1).f_back
    return caller is not None and not is_standard_library(caller.f_code.co_filename)


def install(lockstep: Lockstep, epoch_ms: int) -> None:
    def reader(real: Callable[[], float], origin_ms: int, nanoseconds: bool) -> Callable[[], float]:
        def read() -> float:
            if not _called_by_game():
                return real()
            milliseconds = origin_ms + lockstep.read_clock()
            return milliseconds * 1_000_000 if nanoseconds else milliseconds / 1000

        return staticmethod(read)  # Like the built-in, it must not bind when stored on a class.

    for name, origin_ms in (("time", epoch_ms), ("monotonic", 0), ("perf_counter", 0)):
        setattr(time, name, reader(getattr(time, name), origin_ms, False))
        setattr(time, name + "_ns", reader(getattr(time, name + "_ns"), origin_ms, True))

    real_sleep = time.sleep

    def sleep(seconds: float) -> None:
        if seconds >= 0 and lockstep.in_charge and _called_by_game():
            lockstep.wait(max(1, round(seconds * 1000)) if seconds else 0)
        else:
            real_sleep(seconds)

    time.sleep = staticmethod(sleep)  # type: ignore[assignment]
