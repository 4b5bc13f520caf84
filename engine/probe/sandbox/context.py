"""Says whose code is running, so that hooks act for the game alone, and stops a replay that cannot go on."""

from __future__ import annotations

import contextlib
import os
import sys
import threading
from collections.abc import Callable, Iterator
from time import sleep
from types import FrameType
from typing import NoReturn


class ReplayStopped(BaseException):
    """A replay has come to an effect that it must not have. Not an `Exception`, so that handlers let it through."""


class Context:
    def __init__(self, is_own: Callable[[str], bool], is_game: Callable[[], bool] = lambda: True) -> None:
        """IS_OWN tells the game's source files from libraries. IS_GAME says if the calling thread runs its code."""
        self.is_live = True
        self.is_worker = False  # a process that the game started with `multiprocessing` or `fork`
        self.frame = 0  # the one that is running, or between frames the next
        self.is_in_frame = True  # Loading counts as one.
        self.is_unrepeatable = False  # whether the live frame has done something that a replay would stop at
        self.is_own = is_own
        self.is_loop_thread: Callable[[], bool] = lambda: threading.current_thread() is threading.main_thread()
        self.on_stop: Callable[[str], None] = lambda why: None  # It need not return.
        self.on_worker_stop: Callable[[str], None] = lambda why: None  # Likewise, in a worker.
        self.on_notice: Callable[[str], None] = lambda text: None
        self.on_effect: Callable[[], None] = lambda: None  # It may go live, for an `eval` at the newest frame.
        self.before_each_call: Callable[[], None] | None = None
        self.is_game = is_game
        self._ours = threading.local()

    @property
    def is_watching(self) -> bool:
        """Whether the call that is being made is the game's, and so is for the hooks to handle."""
        if vars(self._ours) or not self.is_game():
            return False
        if self.before_each_call is not None:
            with self.unwatched():
                self.before_each_call()
        return True

    @contextlib.contextmanager
    def unwatched(self) -> Iterator[None]:
        """Let this thread's calls go straight through the hooks."""
        was_watching = not vars(self._ours)
        self._ours.is_busy = True
        try:
            yield
        finally:
            if was_watching:
                del self._ours.is_busy

    def callers(self) -> Iterator[FrameType]:
        """The stack, from here out to the innermost line of the game's own, which comes last."""
        frame: FrameType | None = sys._getframe(1)
        while frame is not None:
            yield frame
            if self.is_own(frame.f_code.co_filename):
                return
            frame = frame.f_back

    def before_effect(self) -> None:
        """The game is about to write a file or call on the outside world."""
        if not self.is_live and not self.is_in_frame and self.is_loop_thread():
            self.on_effect()

    def only_live(self, action: str) -> None:
        """The game is about to do ACTION, which a replay can neither do nor fake."""
        if not self.is_live:
            self.stop(action, "a replay cannot repeat that")
        self.is_unrepeatable = True

    def await_frame(self) -> None:
        """Hold another thread while the game rests in the past. Only a frame that is running can be stopped."""
        while not (self.is_in_frame or self.is_live or self.is_worker or self.is_loop_thread()):
            sleep(0.005)

    def stop(self, action: str, reason: str) -> NoReturn:
        """End the replay before the game does ACTION."""
        *_, frame = self.callers()
        file = frame.f_code.co_filename
        who = f"{os.path.basename(file)}:{frame.f_lineno}" if self.is_own(file) else "the game"
        why = f"{who} would {action}, and {reason}"
        self.await_frame()
        if not self.is_live:
            with self.unwatched():
                (self.on_worker_stop if self.is_worker else self.on_stop)(why)
        raise ReplayStopped(why)
