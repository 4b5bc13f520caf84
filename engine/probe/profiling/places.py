"""Says where the game is, down to the line, in terms that are the same in every replay."""

from __future__ import annotations

from collections.abc import Callable
from types import CodeType, FrameType

from ..observations import Place, SamplePoint, StackStep
from .hook_names import is_hook
from .meter import Meter
from .stacks import function_key, origin_of, shown_frames
from .tree import DEEPEST

FUNCTION_START = -1  # stands for the offset of a function that is starting, or of a generator that is resuming


class Places:
    """Turns a running frame into a `Place`."""

    def __init__(self, meter: Meter, current_line: Callable[[CodeType, int], int]) -> None:
        """CURRENT_LINE converts the lines of code that was running at a reload."""
        self._meter = meter
        self._current_line = current_line
        self._known: dict[tuple[object, ...], Place] = {}
        self._codes: list[CodeType] = []  # kept so that their ids are not reused

    def of(self, frame: FrameType | None) -> Place:
        """Return the game's stack at FRAME, and the line of our hook if one is running."""
        frames = self.running(frame)
        key = *[(id(each.f_code), each.f_lasti) for each in frames], *[zone[0] for zone in self._meter.zones]
        if (place := self._known.get(key)) is None:
            place = self._known[key] = self._work_out(frame)
            self._codes += [each.f_code for each in frames]
        return place

    def running(self, frame: FrameType | None) -> list[FrameType]:
        """Return FRAME and its callers, as far out as the game's frame may run."""
        frames = []
        while frame is not None:
            frames.append(frame)
            frame = None if frame.f_code is self._meter.stack_root else frame.f_back
        return frames

    def _work_out(self, frame: FrameType | None) -> Place:
        shown = shown_frames(frame, self._meter.stack_root)
        stack: list[StackStep] = []
        # In a deep stack the middle is left out, since the time belongs to the innermost function.
        for each in shown if len(shown) <= DEEPEST else [*shown[: DEEPEST // 2], *shown[-DEEPEST // 2 :]]:
            code = each.f_code
            name, file, first_line = function_key(code)
            stack.append((name, file, self._current_line(code, first_line), self._current_line(code, _line_of(each))))
            stack += [(zone, "", 0, 0) for zone, opener, _ in self._meter.zones if opener is each]
        while shown and frame is not None and frame is not shown[-1]:
            file = frame.f_code.co_filename
            if origin_of(file) == "ours" and is_hook(file):
                return tuple(stack), file, _line_of(frame)
            frame = frame.f_back
        return tuple(stack), "", 0


def point_of(code: CodeType, offset: int) -> SamplePoint:
    """Return the instruction at OFFSET of CODE."""
    return code.co_filename, code.co_firstlineno, offset


def _line_of(frame: FrameType) -> int:
    """Return FRAME's line. The jump at the end of a loop may have none, and then counts with the line before it."""
    if line := frame.f_lineno:
        return line
    earlier = [line for start, _, line in frame.f_code.co_lines() if line and start <= frame.f_lasti]
    return earlier[-1] if earlier else frame.f_code.co_firstlineno
