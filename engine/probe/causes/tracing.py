"""Follows the calls and lines of the game's own files through one frame, using `sys.settrace`."""

from __future__ import annotations

import sys
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import lru_cache
from importlib.util import decode_source
from types import CodeType, FrameType
from typing import Any

from ..cause_report import CallKey, LineHit, StackEntry
from ..debugging.line_pokes import LinePokes
from ..errors import summarise
from ..line_request import LinePoke
from ..reload.codebase import Codebase


class Call:
    """One running call of one of the game's functions. A generator is a new call each time that it is resumed."""

    __slots__ = ("caller", "code", "file", "frame", "hit", "hits", "is_outdated", "key", "line", "thread")

    def __init__(self, thread: ThreadTrace, frame: FrameType, code: CodeType, key: CallKey | None) -> None:
        self.thread = thread
        self.frame = frame
        self.code = code  # Reading `f_code` raises an audit event, which is slow.
        self.file = code.co_filename
        self.is_outdated = thread.codebase.is_outdated(code)
        self.key = key  # None if it began before the trace did
        self.caller = thread.current  # the nearest of the game's own
        self.hits = thread.line_hits[self.file]
        self.line = frame.f_lineno or code.co_firstlineno
        if self.is_outdated:
            self.line = thread.codebase.current_line(code, self.line)
        self.hit = 0  # of that line

    @property
    def line_hit(self) -> LineHit:
        return self.file, self.line, self.hit

    def stack(self) -> list[StackEntry]:
        """Return this call and its callers, outermost first."""
        entries = []
        call: Call | None = self
        while call is not None:
            entries.append((call.file, call.line, call.code.co_name))
            call = call.caller
        return entries[::-1]

    def on_event(self, frame: FrameType, event: str, value: Any) -> Any:
        thread = self.thread
        if thread.is_over:
            frame.f_trace = None
            return None
        try:
            if event == "line":
                thread.line_ended(self)
                line = frame.f_lineno
                self.line = line = thread.codebase.current_line(self.code, line) if self.is_outdated else line
                self.hits[line] = self.hit = self.hits[line] + 1
                if thread.pokes is not None:
                    for poke in thread.pokes.apply(frame, self.file, line, self.hit):
                        thread.poked(self, poke)
                thread.line_begins(self)
            elif event == "return":
                thread.line_ended(self)
                thread.current = self.caller
                thread.returned(self, value)
        except Exception as error:  # It must not reach the game, which is in the middle of a line.
            thread.give_up(f"it could not be read: {summarise(error)}")
        return frame.f_trace


def call_of(frame: FrameType) -> Call | None:
    """Return the traced call that FRAME belongs to. It may have returned."""
    call = getattr(frame.f_trace, "__self__", None)
    return call if type(call) is Call else None


@lru_cache(maxsize=8)
def _lines_in(source: bytes) -> list[str]:
    return decode_source(source).split("\n")


class ThreadTrace:
    """Traces one thread. A subclass overrides the hooks that it needs."""

    def __init__(self, codebase: Codebase) -> None:
        self.codebase = codebase
        self.current: Call | None = None
        self.is_over = False
        self.problem = ""
        self.pokes: LinePokes | None = None  # if the frame has any at its lines
        self.line_hits: dict[str, defaultdict[int, int]] = defaultdict(lambda: defaultdict(int))
        self._calls: Counter[tuple[str, int]] = Counter()
        self._previous_tracer: Any = None
        self._own_files: set[str] = set()
        self._module_count = 0

    def is_own(self, file: str) -> bool:
        """Return whether FILE is one of the game's, which may have been imported in this very frame."""
        modules = self.codebase.modules
        if len(modules) != self._module_count:
            self._module_count = len(modules)
            self._own_files = {module.file for module in modules}
        return file in self._own_files

    def source_line(self, file: str, line: int) -> str:
        """Return the text of a line, as the game is running it."""
        return "".join(_lines_in(self.codebase.source_of(file) or b"")[line - 1 : line])

    def begin(self, stack: Sequence[FrameType]) -> None:
        """Start tracing this thread, which has STACK running."""
        self._previous_tracer = sys.gettrace()
        self.attach(stack)

    def attach(self, stack: Sequence[FrameType]) -> None:
        self.current = None
        for frame in stack:
            if self.is_own(frame.f_code.co_filename):
                self.current = Call(self, frame, frame.f_code, None)
                frame.f_trace = self.current.on_event
        sys.settrace(self._on_call)

    def end(self) -> None:
        """Stop tracing. The running frames keep their calls until `release`."""
        self.is_over = True
        if sys.gettrace() == self._on_call:
            sys.settrace(self._previous_tracer)

    def give_up(self, problem: str) -> None:
        """Stop tracing, and note why there will be no answer."""
        self.problem = self.problem or problem
        self.end()

    def release(self) -> None:
        """Take the trace function off the frames that are still running."""
        while self.current is not None:
            self.current.frame.f_trace = None
            self.current = self.current.caller

    def line_ended(self, call: Call) -> None:
        """Called when CALL's line has run, or is about to call another of the game's functions."""

    def line_begins(self, call: Call) -> None:
        """Called before CALL's line runs."""

    def poked(self, call: Call, poke: LinePoke) -> None:
        """Called when POKE has been applied, before CALL's line runs."""

    def called(self, call: Call) -> None:
        """Called before the first line of CALL."""

    def returned(self, call: Call, value: Any) -> None:
        """Called when CALL has returned, yielded or raised."""

    def _on_call(self, frame: FrameType, event: str, _: Any) -> Any:
        code = frame.f_code
        if self.is_over:
            sys.settrace(self._previous_tracer)
            return None
        if not self.is_own(code.co_filename):
            return None
        if self.current is not None:
            self.line_ended(self.current)
        function = code.co_filename, code.co_firstlineno
        self._calls[function] += 1
        call = self.current = Call(self, frame, code, (*function, self._calls[function]))
        self.called(call)
        return call.on_event
