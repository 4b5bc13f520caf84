"""Holds the state that every hook needs: live or replay, the frame, and whether a call is the game's."""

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
    """Raised at an effect that a replay must not have. It is no `Exception`, so most handlers let it through."""


class Context:
    """The sandbox's mode, and its callbacks into the code that hosts the game."""

    def __init__(self, is_own: Callable[[str], bool], is_game: Callable[[], bool] = lambda: True) -> None:
        """IS_OWN says whether a source file is the game's. IS_GAME says whether this thread is running the game."""
        self.is_live = True
        self.is_worker = False  # a process that the game started with `multiprocessing` or `fork`
        self.frame = 0  # the frame that is running, or between frames the next one
        self.is_in_frame = True  # Loading counts as a frame.
        self.why_unrepeatable = ""  # set once the live frame has done something that a replay would stop at
        self.is_own = is_own
        self.is_loop_thread: Callable[[], bool] = lambda: threading.current_thread() is threading.main_thread()
        self.on_stop: Callable[[str], None] = lambda why: None  # It reports a stop, and may not return.
        self.on_worker_stop: Callable[[str], None] = lambda why: None  # Likewise, in a worker.
        self.on_notice: Callable[[str], None] = lambda text: None
        self.on_effect: Callable[[], None] = lambda: None  # It may go live, for an `eval` at the newest frame.
        self.before_each_call: Callable[[], None] | None = None
        self.is_game = is_game
        self._thread_state = threading.local()  # It has an attribute only inside `unwatched`.

    @property
    def is_watching(self) -> bool:
        """Whether the current call is the game's, and so must be handled by the hooks."""
        if vars(self._thread_state) or not self.is_game():
            return False
        if self.before_each_call is not None:
            with self.unwatched():
                self.before_each_call()
        return True

    @contextlib.contextmanager
    def unwatched(self) -> Iterator[None]:
        """Let this thread's calls go straight through the hooks."""
        was_watching = not vars(self._thread_state)
        self._thread_state.is_unwatched = True
        try:
            yield
        finally:
            if was_watching:
                del self._thread_state.is_unwatched

    def callers(self) -> Iterator[FrameType]:
        """Yield the stack frames from here outwards, ending with the innermost one in the game's own code."""
        frame: FrameType | None = sys._getframe(1)
        while frame is not None:
            yield frame
            if self.is_own(frame.f_code.co_filename):
                return
            frame = frame.f_back

    def before_effect(self) -> None:
        """Call this before a write or an outside call. Between frames, the host may go live for it."""
        if not self.is_live and not self.is_in_frame and self.is_loop_thread():
            self.on_effect()

    def require_live(self, action: str) -> None:
        """Stop a replay before ACTION, which it can neither do nor fake. Live, mark the frame as unrepeatable."""
        if not self.is_live:
            self.stop(action, "a replay cannot repeat that")
        self.note_unrepeatable(action, "a replay cannot repeat that")

    def note_unrepeatable(self, action: str, reason: str) -> None:
        """Mark the live frame as one in which a replay would `stop` before ACTION."""
        self.why_unrepeatable = self.why_unrepeatable or self._why_stopped(action, reason)

    def await_frame(self) -> None:
        """Block a background thread while a replay is paused, since only a running frame can be stopped."""
        while not (self.is_in_frame or self.is_live or self.is_worker or self.is_loop_thread()):
            sleep(0.005)

    def stop(self, action: str, reason: str) -> NoReturn:
        """Stop the replay before the game does ACTION, with a message that names the game's line and REASON."""
        why = self._why_stopped(action, reason)
        self.await_frame()
        if not self.is_live:
            with self.unwatched():
                (self.on_worker_stop if self.is_worker else self.on_stop)(why)
        raise ReplayStopped(why)

    def _why_stopped(self, action: str, reason: str) -> str:
        *_, frame = self.callers()
        file = frame.f_code.co_filename
        who = f"{os.path.basename(file)}:{frame.f_lineno}" if self.is_own(file) else "the game"
        return f"{who} would {action}, and {reason}"
