"""Tells the game's calls on threads from those that the standard library or Framescope makes for itself."""

from __future__ import annotations

import os
import sys
import threading
from types import FrameType

from ..ownership import is_plumbing, is_standard_library

_HOOKS_FOLDER = os.path.dirname(os.path.abspath(__file__)) + os.sep
_WAITING_MODULES = ("threading", "queue", "concurrent.futures", "multiprocessing")
_TIMER_CODE = threading.Timer.run.__code__


def is_games_code(frame: FrameType) -> bool:
    """Return whether FRAME runs the game or one of its libraries."""
    file = frame.f_code.co_filename
    return not is_plumbing(file) and not is_standard_library(file)


def game_caller(through: tuple[str, ...] = ()) -> FrameType | None:
    """Return the game's frame that called the hook, directly or THROUGH the library's functions with those names."""
    frame: FrameType | None = sys._getframe(1)
    while frame is not None and frame.f_code.co_filename.startswith(_HOOKS_FOLDER):
        frame = frame.f_back
    while frame is not None and not is_games_code(frame):
        if frame.f_code.co_name not in through and frame.f_globals.get("__name__") not in through:
            return None
        frame = frame.f_back
    return frame


def is_games_timeout() -> bool:
    """Return whether the game chose the timeout of the wait that called the hook. Others are for real events."""
    frame: FrameType | None = sys._getframe(1)
    while frame is not None:
        if frame.f_code is _TIMER_CODE or is_games_code(frame):
            return True
        is_hook = frame.f_code.co_filename.startswith(_HOOKS_FOLDER)
        if not is_hook and not str(frame.f_globals.get("__name__")).startswith(_WAITING_MODULES):
            return False
        frame = frame.f_back
    return False


def is_started_by_us() -> bool:
    """Return whether the thread that is being started is one of Framescope's."""
    frame: FrameType | None = sys._getframe(1)
    while frame is not None:
        file = frame.f_code.co_filename
        if not file.startswith(_HOOKS_FOLDER) and not is_standard_library(file):
            return is_plumbing(file)
        frame = frame.f_back
    return False
