"""Jobs: slow work written as generators that each tick advances, so that nothing in the engine blocks."""

from collections.abc import Generator
from enum import Enum, auto
from typing import TypeVar

T = TypeVar("T")


class Yield(Enum):
    """What a job is waiting for when it yields."""

    WAITING = auto()  # for a frame, or for the game's process
    WAIT_FRAMES = auto()  # for frames, which come only if someone else runs them
    RESCHEDULE = auto()  # for nothing: it only lets the event loop run


Job = Generator[Yield, None, T]


def finished(value: T) -> Job[T]:
    """Return a job that has its result already."""
    yield from ()
    return value
