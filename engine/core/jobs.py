"""Slow work as generators that ticks advance, so that nothing in the engine ever blocks."""

from collections.abc import Generator
from enum import Enum, auto
from typing import TypeVar

T = TypeVar("T")


class Yield(Enum):
    WAITING = auto()  # for a frame, or for the game's process
    WAIT_FRAMES = auto()  # frames, which come only if someone else runs them
    RESCHEDULE = auto()  # only to let the host run: come straight back


Job = Generator[Yield, None, T]


def finished(value: T) -> Job[T]:
    """A job that has its result already."""
    yield from ()
    return value
