"""Stops a frame at a line. It is installed only for a frame that has a breakpoint or is being stepped through."""

from __future__ import annotations

import sys
from collections.abc import Callable
from time import perf_counter
from types import CodeType, FrameType
from typing import Any

from ..frame_request import LineBreakpoint, TraceRequest
from ..objects.sampling import sample
from ..reload.codebase import Codebase
from ..source.anchors import anchored_line, lines_in


def stack_of(frame: FrameType | None) -> list[FrameType]:
    """Return FRAME and its callers, outermost first."""
    frames = []
    while frame is not None:
        frames.append(frame)
        frame = frame.f_back
    return frames[::-1]


class Tracer:
    """Stops the game at breakpoints and steps through its lines, using `sys.settrace`."""

    def __init__(self, codebase: Codebase, stop: Callable[[str], TraceRequest | None]) -> None:
        """STOP is given the reason for a stop, and blocks until the next request. With None, the frame runs on."""
        self.stack: list[FrameType] | None = None  # while it is stopped
        self.stopped_seconds = 0.0
        self._codebase = codebase
        self._stop = stop
        self._request: TraceRequest | None = None
        self._breaks: dict[str, dict[int, str]] = {}
        self._own_files: set[str] = set()
        self._awaited: list[FrameType] = []  # the frames whose next line ends a step
        self._has_breaks: dict[int, tuple[CodeType, bool]] = {}
        self._previous_tracer: Any = None
        self._began_in: list[tuple[int, CodeType]] = []  # Not the frames, which would keep their variables alive.

    @property
    def outer_stack(self) -> list[FrameType]:
        """During a stop, the part of the stack that was already running when this game frame began."""
        return [frame for frame in self.stack or () if (id(frame), frame.f_code) in self._began_in]

    def begin(self, request: TraceRequest) -> None:
        """Start tracing a game frame."""
        self._previous_tracer = sys.gettrace()
        self._began_in = [(id(frame), frame.f_code) for frame in stack_of(sys._getframe())]
        self._apply(request, sys._getframe())
        sys.settrace(self._on_call)

    def end(self) -> None:
        """Stop tracing, and restore the previous trace function."""
        if self._request is not None:
            self._request = None
            self._awaited = []
            self._has_breaks = {}
            sys.settrace(self._previous_tracer)
            for frame in self._own_frames(sys._getframe()):
                frame.f_trace = None

    def _apply(self, request: TraceRequest, innermost: FrameType) -> None:
        self._request = request.copy()
        self._has_breaks = {}
        self._own_files = {module.file for module in self._codebase.modules}
        self._breaks = {file: self._current_breaks(file, lines) for file, lines in request["breaks"].items()}
        frames = self._own_frames(innermost)
        self._awaited = {"over": frames, "out": frames[:-1]}.get(request["mode"], [])
        for frame in frames:
            frame.f_trace = self._on_event

    def _current_breaks(self, file: str, breaks: list[LineBreakpoint]) -> dict[int, str]:
        """Return the condition of each breakpoint, by its line in the current source."""
        lines = lines_in(self._codebase.source_of(file) or b"")
        return {anchored_line(line, anchor, lines): condition for line, anchor, condition in breaks}

    def _own_frames(self, innermost: FrameType | None) -> list[FrameType]:
        return [frame for frame in stack_of(innermost) if frame.f_code.co_filename in self._own_files]

    def _on_call(self, frame: FrameType, event: str, _: Any) -> Any:
        code = frame.f_code
        if self._request is None or code.co_filename not in self._own_files:
            return None
        if id(code) not in self._has_breaks:
            breaks = self._breaks.get(code.co_filename, ())
            lines = (self._codebase.current_line(code, line) for *_, line in code.co_lines() if line and breaks)
            self._has_breaks[id(code)] = code, any(line in breaks for line in lines)
        return self._on_event if self._request["mode"] == "into" or self._has_breaks[id(code)][1] else None

    def _on_event(self, frame: FrameType, event: str, _: Any) -> Any:
        request = self._request
        if request is None:
            return None
        if event == "return" and request["mode"] and not self._own_frames(frame.f_back):
            request["mode"] = "into"  # The engine may go on to call another, as it does `render`.
        elif event == "line":
            is_stepped_to = request["mode"] == "into" or any(frame is awaited for awaited in self._awaited)
            why = "step" if is_stepped_to else self._why_break(frame)
            if why:
                self._stop_at(frame, why)
        return self._on_event

    def _why_break(self, frame: FrameType) -> str:
        """Return the reason to stop at the current line of FRAME, or "" if there is none."""
        code = frame.f_code
        condition = self._breaks.get(code.co_filename, {}).get(self._codebase.current_line(code, frame.f_lineno))
        if not condition:
            return "" if condition is None else "breakpoint"
        (result,) = sample([("truth", condition)], lambda _: {**frame.f_globals, **frame.f_locals}, 1)
        if isinstance(result, dict) and "error" in result:
            return f"its condition failed: {result['error']}"
        return "breakpoint" if result else ""

    def _stop_at(self, frame: FrameType, why: str) -> None:
        self.stack = stack_of(frame)
        began = perf_counter()
        sys.settrace(self._previous_tracer)  # A native game's thread goes on to other work meanwhile.
        try:
            request = self._stop(why)
        finally:
            sys.settrace(self._on_call)
            self.stack = None
            self.stopped_seconds += perf_counter() - began
        self._apply(request or {"breaks": {}, "mode": ""}, frame)
