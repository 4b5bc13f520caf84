"""The named stretches of a frame that a native game marks for the profiler."""

import sys
import time

from ..probe.profiling.meter import Meter

LONGEST_NAME = 100

meters: list[Meter] = []  # that of the game, while one is loaded


def checked_name(name: str) -> str:
    if not isinstance(name, str) or not 0 < len(name) <= LONGEST_NAME:
        raise ValueError(f"a zone's or a counter's name is a text of 1 to {LONGEST_NAME} characters, got {name!r}")
    return name


class Zone:
    """Times a `with` block. It holds only its name, so a game may keep one among its state."""

    def __init__(self, name: str) -> None:
        self._name = checked_name(name)

    def __enter__(self) -> None:
        meters[-1].zones.append((self._name, sys._getframe(1), time.perf_counter()))

    def __exit__(self, *_: object) -> None:
        meter = meters[-1]
        if meter.zones:  # A generator may have entered it in an earlier frame.
            name, _opener, began = meter.zones.pop()
            meter.count(f"{name} ms", (time.perf_counter() - began) * 1000, adds=True)
