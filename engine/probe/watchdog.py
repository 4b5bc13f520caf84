"""Interrupts Python code that runs for too long."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import sys
import threading
from collections.abc import Callable
from types import FrameType
from typing import Any, TypeVar

from .ownership import is_plumbing
from .timer.system import HAS_TIMER, SIGNAL, set_timer, wake_sleep_after

T = TypeVar("T")

_RETRY_SECONDS = 0.1


class Hung(BaseException):
    """Raised inside the code that overran. Not an `Exception`, so that ordinary handlers let it through."""


def call_with_deadline(seconds: float, function: Callable[..., T], *arguments: Any) -> T:
    """Call FUNCTION, and raise `Hung` in it after SECONDS. Needs the main thread and an interval timer."""
    if not HAS_TIMER or threading.current_thread() is not threading.main_thread():
        return function(*arguments)
    caller: FrameType | None = sys._getframe()
    previous_tracer = sys.gettrace()
    fired = is_running = False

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
        if not (overrunning and is_running):
            return
        if fired:
            # A bare `except:` swallowed the first one, so raise from the handler's first line too. Our own code is left
            # to tidy up, and an exception from there would replace the one that shows where the game was.
            theirs = [each for each in overrunning if not is_plumbing(each.f_code.co_filename)]
            if not theirs:
                return
            for stuck in theirs:
                stuck.f_trace = raise_again
            sys.settrace(lambda *_: None)
        fired = True
        raise Hung(f"no answer in {seconds:g} s")

    # Not through `signal`, whose wrapper takes ten times as long.
    previous_handler = _signal.signal(SIGNAL, on_alarm)
    outer_timer = set_timer(seconds, _RETRY_SECONDS)
    stop_waking = wake_sleep_after(seconds, _RETRY_SECONDS)
    try:
        is_running = True
        return function(*arguments)
    finally:
        is_running = False
        if stop_waking is not None:
            stop_waking()
        set_timer(0, 0)
        _signal.signal(SIGNAL, previous_handler or _signal.SIG_DFL)
        caller = None  # Else this frame is in a cycle, and keeps alive whatever FUNCTION holds.
        if outer_timer[0]:
            set_timer(*outer_timer)
        if fired:
            sys.settrace(previous_tracer)
