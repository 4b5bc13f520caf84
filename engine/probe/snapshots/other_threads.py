"""The game's other threads. One that is blocked in the scheduler is parked as the loop is, and can be kept likewise."""

from __future__ import annotations

import sys
from collections.abc import Callable, Hashable
from types import FrameType
from typing import Any

from ..threads.game_threads import GameThreads
from ..threads.scheduler import Scheduler
from .special_parts import Chosen
from .stack import StackShapes, kept_frames


class OtherThreads:
    """Finds the stacks and the scheduler's state for a snapshot."""

    def __init__(self, threads: GameThreads, count_running: Callable[[], int]) -> None:
        """COUNT_RUNNING counts the game's threads other than its loop, even those that the scheduler does not know."""
        self._threads = threads
        self._scheduler = threads.scheduler
        self._count_running = count_running
        self._shapes: dict[int, StackShapes] = {}  # by the thread's id

    @property
    def why_busy(self) -> str:
        """Why the threads cannot be kept as they are now, or "" if they can be."""
        count = self._count_running()
        if count and (count != len(self._scheduler.others()) or self._scheduler.is_any_busy):
            return "one of the game's threads is at work, or waits for something outside the game"
        return ""

    @property
    def are_in_step(self) -> bool:
        """Whether all that they have done by now is the same in every replay."""
        return not self.why_busy and not self._scheduler.late_sleepers

    def shape(self) -> Hashable:
        """Return a value that is equal for the same threads, blocked at the same places."""
        if not self._scheduler.has_threads or self.why_busy:
            return self.why_busy or ()
        stacks = self._stacks()
        self._shapes = {ident: self._shapes.get(ident) or StackShapes() for ident in stacks}
        shapes = (self._shapes[ident].shape_of(stack) for ident, stack in stacks.items())
        return tuple(zip(map(id, self._scheduler.others()), shapes, strict=False))

    def frames(self) -> list[FrameType]:
        """Return the frames whose variables a snapshot keeps."""
        return [frame for stack in self._stacks().values() for frame in kept_frames(stack)]

    def roots(self) -> list[tuple[str, Any]]:
        """Return the threads' side of the clock, and what each is waiting for."""
        scheduler = self._scheduler
        kept = [Chosen(scheduler, scheduler.KEPT), Chosen(self._threads.answers, ["has_workers"])]
        kept += [Chosen(state, state.KEPT) for state in scheduler.others()]
        return [("(the game's threads)", root) for root in kept]

    def _stacks(self) -> dict[int, list[FrameType]]:
        """Return each thread's call of `Scheduler.block` and all that led to it. Inside that call it is never still."""
        stacks = {}
        innermost = sys._current_frames() if self._scheduler.has_threads else {}
        for state in self._scheduler.others():
            stack: list[FrameType] = []
            frame = innermost.get(state.ident)
            while frame is not None:
                if stack or frame.f_code is Scheduler.block.__code__:
                    stack.append(frame)
                frame = frame.f_back
            stacks[state.ident] = stack
        return stacks
