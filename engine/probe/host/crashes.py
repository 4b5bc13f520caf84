"""Records the exception that ends a hosted game."""

from __future__ import annotations

import sys
import threading
import traceback
from types import FrameType

from ..debugging.tracebacks import describe, with_advice
from ..frame_report import Crash
from .lockstep import Lockstep
from .unsupported import LaunchError, explain_missing


class CrashRecorder:
    """Stores the crash of the game's loop, and prints what Python would for an exit or another thread's failure."""

    def __init__(self, lockstep: Lockstep) -> None:
        self.crash: Crash | None = None
        self.stack: list[FrameType] = []  # where it crashed, so that `eval` can see those variables
        self._lockstep = lockstep

    def record(self, error: BaseException) -> None:
        """Take note of ERROR, which has ended the game's loop."""
        if isinstance(error, SystemExit):
            if error.code is not None and not isinstance(error.code, int):
                print(error.code, file=sys.stderr)
            if error.code and (advice := explain_missing(error)):  # Many games catch a missing asset, and exit.
                print(advice, file=sys.stderr)
        elif isinstance(error, LaunchError):
            self.crash = {"summary": str(error), "text": str(error), "frames": []}
        else:
            self.crash = with_advice(describe(error), explain_missing(error))
            self.stack = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]

    def thread_failed(self, failure: threading.ExceptHookArgs) -> None:
        """Stand in for `threading.excepthook`."""
        error = failure.exc_value or failure.exc_type()
        if failure.thread is self._lockstep.game_thread:
            self.record(error)
        elif not isinstance(error, SystemExit):
            name = (failure.thread or threading.current_thread()).name
            print(f"Exception in thread {name}:\n{describe(error)['text']}", file=sys.stderr)
