"""Recognises a frame that waits for a sleeper in a way that the hooks cannot see, by sampling the loop's stack.

A frame that is only slow must not count, or a timer would fire in the middle of it on a slow machine.
"""

from __future__ import annotations

import sys
from time import monotonic, process_time
from types import CodeType, FrameType

from ..source.loops import enclosing_loops
from .callers import is_games_code

_STILL_SECONDS = 0.25  # for which the loop must stay on a few lines
_MAX_STILL_LINES = 3
_LEAST_SAMPLES = 10
# After this long, which is half of the default time for a hang, any line outside a `for` loop counts as a stall.
_SURE_SECONDS = 2.5
_SURE_LOADING_SECONDS = 15
_IDLE_SHARE = 0.03  # of a processor
_SAMPLE_SECONDS = 0.002
_LATER_SAMPLE_SECONDS = 0.05  # so that the samples of a long frame take less than that share

_Line = tuple[CodeType, int]


class Stalls:
    """The sleepers take the samples, each when its time would have come on a real clock."""

    def __init__(self) -> None:
        self._known: set[_Line] = set()  # where it has stalled before, and may do so in every frame
        self._innermost: tuple[CodeType, int] | None = None  # the instruction at the last sample
        self.reset()

    def reset(self) -> None:
        """Note that the loop is getting on."""
        self.began = self._still_since = monotonic()
        self._lines: set[_Line] = set()
        self._samples = 0
        self._processor_seconds = 0.0  # that the process had used by `_still_since`

    @property
    def seconds_to_next_sample(self) -> float:
        return _SAMPLE_SECONDS if monotonic() - self.began < _STILL_SECONDS else _LATER_SAMPLE_SECONDS

    def is_stalled(self, loop_ident: int, is_loading: bool, is_other_busy: bool) -> bool:
        """Take a sample of the thread LOOP_IDENT, and return whether it is stalled."""
        now = monotonic()
        frame: FrameType | None = sys._current_frames().get(loop_ident)
        if frame is None:
            return True
        innermost = frame.f_code, frame.f_lasti
        while frame.f_back is not None and not is_games_code(frame):
            frame = frame.f_back
        line = frame.f_code, frame.f_lineno
        if line in self._known:
            return True
        is_in_for_loop = bool(around := enclosing_loops(frame)) and min(around)[2]
        has_moved = innermost != self._innermost if is_in_for_loop else len(self._lines | {line}) > _MAX_STILL_LINES
        self._innermost = innermost
        if is_in_for_loop and not is_other_busy:  # A loop that computes may give way at one instruction every time.
            has_moved |= process_time() - self._processor_seconds > _IDLE_SHARE * max(1, now - self._still_since)
        if has_moved or not self._lines:
            self._lines = set()
            self._samples = 0
            self._still_since = now
            self._processor_seconds = process_time()
        self._lines.add(line)
        self._samples += 1
        sure_seconds = _SURE_LOADING_SECONDS if is_loading else _SURE_SECONDS
        # A `for` loop comes to an end by itself, unless it stays in one call, as when it reads from a worker.
        still_seconds = sure_seconds if is_in_for_loop else _STILL_SECONDS
        if self._samples >= _LEAST_SAMPLES and now - self._still_since >= still_seconds:
            self._known |= self._lines
            return True
        return not is_in_for_loop and now - self.began > sure_seconds
