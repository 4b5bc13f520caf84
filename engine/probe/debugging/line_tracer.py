"""Stops a frame at a line. It is installed only for a frame that has a breakpoint or is being stepped through."""

from __future__ import annotations

import sys
from collections.abc import Callable
from time import perf_counter
from types import CodeType, FrameType
from typing import Any

from ..objects.sampling import sample
from ..reload.codebase import Codebase
from ..source.anchors import anchored_line, lines_in

# `breaks`: for each file, their lines, anchors and conditions. `mode`: into, over, out, or nothing.
TraceRequest = dict[str, Any]


def frames_round(frame: FrameType | None) -> list[FrameType]:
    """Outermost first."""
    frames = []
    while frame is not None:
        frames.append(frame)
        frame = frame.f_back
    return frames[::-1]


class Tracer:
    def __init__(self, codebase: Codebase, stop: Callable[[dict[str, Any]], TraceRequest | None]) -> None:
        """STOP is told where, and returns once there is another order. With none, the frame is finished untraced."""
        self.stack: list[FrameType] | None = None  # while it is stopped
        self.stopped_seconds = 0.0
        self._codebase = codebase
        self._stop = stop
        self._order: TraceRequest | None = None
        self._breaks: dict[str, dict[int, str]] = {}
        self._own: set[str] = set()
        self._awaited: list[FrameType] = []  # those whose next line ends a step
        self._has_breaks: dict[int, tuple[CodeType, bool]] = {}
        self._previous: Any = None
        self._began_in: list[tuple[int, CodeType]] = []  # Not the frames, which would keep their variables alive.

    @property
    def outer_stack(self) -> list[FrameType]:
        """While it is stopped: those of the stack's functions that were running before this frame began."""
        return [frame for frame in self.stack or () if (id(frame), frame.f_code) in self._began_in]

    def begin(self, order: TraceRequest) -> None:
        self._previous = sys.gettrace()
        self._began_in = [(id(frame), frame.f_code) for frame in frames_round(sys._getframe())]
        self._obey(order, sys._getframe())
        sys.settrace(self._on_call)

    def end(self) -> None:
        if self._order is not None:
            self._order, self._awaited, self._has_breaks = None, [], {}
            sys.settrace(self._previous)
            for frame in self._own_frames(sys._getframe()):
                frame.f_trace = None

    def _obey(self, order: TraceRequest, innermost: FrameType) -> None:
        self._order, self._has_breaks = dict(order), {}
        self._own = {module.file for module in self._codebase.modules}
        self._breaks = {file: self._lines_now(file, lines) for file, lines in order["breaks"].items()}
        frames = self._own_frames(innermost)
        self._awaited = {"over": frames, "out": frames[:-1]}.get(order["mode"], [])
        for frame in frames:
            frame.f_trace = self._on_event

    def _lines_now(self, file: str, breaks: list[Any]) -> dict[int, str]:
        lines = lines_in(self._codebase.source_of(file) or b"")
        return {anchored_line(line, anchor, lines): condition for line, anchor, condition in breaks}

    def _own_frames(self, innermost: FrameType | None) -> list[FrameType]:
        return [frame for frame in frames_round(innermost) if frame.f_code.co_filename in self._own]

    def _on_call(self, frame: FrameType, event: str, _: Any) -> Any:
        code = frame.f_code
        if self._order is None or code.co_filename not in self._own:
            return None
        if id(code) not in self._has_breaks:
            wanted = self._breaks.get(code.co_filename, ())
            lines = (self._codebase.line_now(code, line) for *_, line in code.co_lines() if line and wanted)
            self._has_breaks[id(code)] = code, any(line in wanted for line in lines)
        return self._on_event if self._order["mode"] == "into" or self._has_breaks[id(code)][1] else None

    def _on_event(self, frame: FrameType, event: str, _: Any) -> Any:
        order = self._order
        if order is None:
            return None
        if event == "return" and order["mode"] and not self._own_frames(frame.f_back):
            order["mode"] = "into"  # The engine may go on to call another, as it does `render`.
        elif event == "line":
            is_stepped_to = order["mode"] == "into" or any(frame is each for each in self._awaited)
            if why := "step" if is_stepped_to else self._why_break(frame):
                self._wait(frame, why)
        return self._on_event

    def _why_break(self, frame: FrameType) -> str:
        code = frame.f_code
        condition = self._breaks.get(code.co_filename, {}).get(self._codebase.line_now(code, frame.f_lineno))
        if not condition:
            return "" if condition is None else "breakpoint"
        (result,) = sample([["truth", condition]], lambda _: {**frame.f_globals, **frame.f_locals}, 1)
        return f"its condition failed: {result['error']}" if type(result) is dict else "breakpoint" * result

    def _wait(self, frame: FrameType, why: str) -> None:
        self.stack, began = frames_round(frame), perf_counter()
        sys.settrace(self._previous)  # A native game's thread goes on to other work meanwhile.
        try:
            order = self._stop({"why": why})
        finally:
            sys.settrace(self._on_call)
            self.stack, self.stopped_seconds = None, self.stopped_seconds + perf_counter() - began
        self._obey(order or {"breaks": {}, "mode": ""}, frame)
