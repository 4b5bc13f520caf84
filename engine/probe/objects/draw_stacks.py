"""Notes the stack that each draw call was made from."""

from __future__ import annotations

from types import CodeType, FrameType

from ..draw_report import StackLine
from ..ownership import is_installed, is_plumbing
from ..profiling.stacks import function_key
from .scope import Scope

_MAX_DEPTH = 50  # of the innermost functions


class DrawStacks:
    """Collects the distinct stacks of one frame's calls. Thousands of calls usually share a few."""

    def __init__(self, scope: Scope) -> None:
        self.stacks: list[list[StackLine]] = []  # each with its outermost function first
        self._own_files = scope.own_files
        self._current_line = scope.current_line
        self._indexes: dict[tuple[tuple[int, int], ...], int] = {}  # by the id and the offset of each frame's code
        self._codes: list[CodeType] = []  # kept so that their ids are not reused

    def note(self, caller: FrameType) -> int:
        """Return the index in `stacks` of the stack that ends at CALLER."""
        frames = [self.site_frame(caller)]
        frame = frames[0].f_back
        while frame is not None and len(frames) < _MAX_DEPTH:
            if frame.f_code.co_filename in self._own_files:
                frames.append(frame)
            frame = frame.f_back
        key = tuple((id(each.f_code), each.f_lasti) for each in frames)
        if key not in self._indexes:
            self._indexes[key] = len(self.stacks)
            self._codes += [each.f_code for each in frames]
            self.stacks.append([self._line_of(each) for each in reversed(frames)])
        return self._indexes[key]

    def site_of(self, caller: FrameType) -> tuple[str, int]:
        """Return the innermost file and line that is the game's own, from CALLER outwards."""
        site = self._line_of(self.site_frame(caller))
        return site["file"], site["line"]

    def site_frame(self, caller: FrameType) -> FrameType:
        """Return the innermost frame that is the game's own, from CALLER outwards."""
        frame: FrameType | None = caller
        while frame is not None:
            file = frame.f_code.co_filename
            if file in self._own_files or not (is_plumbing(file) or is_installed(file)):
                return frame
            frame = frame.f_back
        return caller

    def _line_of(self, frame: FrameType) -> StackLine:
        code = frame.f_code
        line = self._current_line(code, frame.f_lineno or code.co_firstlineno)
        return {"function": function_key(code)[0], "file": code.co_filename, "line": line}
