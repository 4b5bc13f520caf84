"""Interrupts Python code that runs for too long."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import sys
import threading
from collections.abc import Callable
from types import FrameType
from typing import Any, TypeVar

T = TypeVar("T")

_RETRY_SECONDS = 0.1


class Hung(BaseException):
    """Raised inside the code that overran. Not an `Exception`, so that ordinary handlers let it through."""


def call_with_deadline(seconds: float, function: Callable[..., T], *arguments: Any) -> T:
    """Call FUNCTION, and raise `Hung` in it after SECONDS. Needs the main thread and an interval timer."""
    if not hasattr(_signal, "setitimer") or threading.current_thread() is not threading.main_thread():
        return function(*arguments)
    caller: FrameType | None = sys._getframe()
    previous_tracer = sys.gettrace()
    fired = False

    def raise_again(frame: FrameType, event: str, _: Any) -> Any:
        if event == "line":
            raise Hung(f"no answer in {seconds:g} s")
        return raise_again

    def on_alarm(_: int, frame: FrameType | None) -> None:
        nonlocal fired
        overrunning = []
        while frame is not None and frame is not caller:
            overrunning.append(frame)
            frame = frame.f_back
        if not overrunning:
            return
        if fired:
            # A bare `except:` swallowed the first one, so raise from the handler's first line too.
            for stuck in overrunning:
                stuck.f_trace = raise_again
            sys.settrace(lambda *_: None)
        fired = True
        raise Hung(f"no answer in {seconds:g} s")

    # Not through `signal`, whose wrapper takes ten times as long.
    previous_handler = _signal.signal(_signal.SIGALRM, on_alarm)
    outer_timer = _signal.setitimer(_signal.ITIMER_REAL, seconds, _RETRY_SECONDS)
    try:
        return function(*arguments)
    finally:
        _signal.setitimer(_signal.ITIMER_REAL, 0)
        _signal.signal(_signal.SIGALRM, previous_handler or _signal.SIG_DFL)
        caller = None  # Else this frame is in a cycle, and keeps alive whatever FUNCTION holds.
        if outer_timer[0]:
            _signal.setitimer(_signal.ITIMER_REAL, *outer_timer)
        if fired:
            sys.settrace(previous_tracer)
