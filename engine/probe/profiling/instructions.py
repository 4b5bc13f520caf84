"""Traces one frame of a replay instruction by instruction, to learn which lines each sample stands for.

Python takes a sample only at some *points*: as a function starts, at the end of a loop's pass, and after a call into C.
A sample stands for all that ran since the point before, which may be other lines and even other functions. The trace
notes that *lead-up* for each point. Its times serve only to divide the point's samples (see `profiler/line_times.py`).
"""

from __future__ import annotations

import dis
import gc
import inspect
import sys
from collections import Counter
from collections.abc import Callable, Iterable
from time import perf_counter
from types import CodeType, FrameType
from typing import Any

from ..observations import InstructionTrace, LeadUp, Place, SamplePoint
from .places import FUNCTION_START, Places, point_of
from .usage import usage

# Tracing takes many times as long as a simple instruction or a call does, so those are counted and not timed.
_SIMPLE_SECONDS = 7e-9
_CALL_PART_SECONDS = 15e-9  # A call has three parts: leaving the caller, entering the callee, and coming back.
_SIMPLE_NOISE = 1.3  # A simple instruction is measured at up to this many times the median of its function's.
# Only these instructions may do enough work to show above that. What tracing adds to jumps and to a line's end varies.
_WORKING = ("CALL", "BINARY", "INPLACE", "UNARY", "COMPARE", "CONTAINS", "BUILD", "FORMAT", "LOAD_ATTR", "UNPACK")
_SLOW_SECONDS = 4e-6  # Tracing adds little to a run of an instruction that is slower than this.
_MIN_SLOW_SHARE = 0.1  # of its runs. If fewer are slow, those were only interrupted by the system.
_LONG_SECONDS = 300e-6  # A longer run always counts, less any time that other programs took.
_CHECK_SECONDS = 0.001
_MAX_CONTEXTS = 20_000
_RESUMABLE = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR
_NOWHERE: Place = (), "", 0


class _Instruction:
    """One instruction in one context, with its traced time."""

    __slots__ = ("calling", "lead_up", "may_work", "place", "quick_runs", "quick_seconds", "slow_runs")

    def __init__(self, place: Place, lead_up: Counter[_Instruction] | None = None) -> None:
        self.place = place
        self.lead_up = lead_up  # if this is a point: how often each instruction has run on the way to it
        self.calling: _Instruction | None = None  # takes its place while it calls Python functions
        self.may_work = False
        self.quick_runs = 0
        self.quick_seconds = 0.0
        self.slow_runs: list[float] = []  # the seconds of each

    def untraced_seconds(self, least: float, overhead: float) -> float:
        """Estimate how long one run takes with no tracer, which adds OVERHEAD to it."""
        runs = max(1, self.quick_runs + len(self.slow_runs))
        is_often_slow = len(self.slow_runs) >= _MIN_SLOW_SHARE * runs
        seconds = sum(each for each in self.slow_runs if is_often_slow or each > _LONG_SECONDS)
        if self.may_work and self.quick_seconds > _SIMPLE_NOISE * overhead * self.quick_runs:
            seconds += self.quick_seconds - overhead * self.quick_runs
        return least + seconds / runs


class _Context:
    """The calls of one function from one instruction of the call tree."""

    def __init__(self, code: CodeType, caller: _Instruction, start: _Instruction) -> None:
        self.code = code  # kept so that its id is not reused
        self.caller = caller
        self.start = start  # the point at which the function starts
        self.entering = _Instruction(start.place)
        self.instructions: dict[int, _Instruction] = {}  # by offset
        self.places: dict[int, Place] = {}  # by line
        self.on_event: Callable[[FrameType, str, Any], Any] | None = None


class InstructionTracer:
    """Notes the lead-up to each of the points at which samples were taken, with `sys.settrace`."""

    def __init__(self, places: Places, points: Iterable[SamplePoint], max_seconds: float) -> None:
        """Start to trace. After MAX_SECONDS, the rest of the frame runs untraced."""
        self._places = places
        self._points = {(file, line, offset) for file, line, offset in points}
        self._lead_ups: dict[tuple[Place, SamplePoint | None], Counter[_Instruction]] = {}
        self._contexts: dict[tuple[_Instruction, int], _Context] = {}  # by the caller and the id of the code
        self._since_point: list[_Instruction] = []
        self._current = _Instruction(_NOWHERE)
        self._previous = sys.gettrace()
        self._was_collecting = gc.isenabled()
        gc.disable()  # A collection would count for whichever instruction set it off.
        for frame in reversed(places.running(sys._getframe(1))):
            context = self._follow(frame, _calling(self._current))
            self._current = self._new_instruction(frame, context)
        self._usage = usage()
        self._began = self._check_at = perf_counter()  # when the current instruction did
        self._deadline = self._began + max_seconds
        sys.settrace(self._on_call)

    def finish(self) -> InstructionTrace:
        """Stop tracing, and return the lead-ups. What came after the last point leads up to None."""
        self._stop()
        if self._was_collecting:
            gc.enable()
        self._lead_ups[_NOWHERE, None] = Counter(self._since_point)
        costs: dict[_Instruction, float] = {}
        for context in self._contexts.values():
            costs |= _untraced_costs(context)
        indexes: dict[Place, int] = {}
        rows: list[LeadUp] = []
        for (place, point), counts in self._lead_ups.items():
            seconds: dict[int, float] = {}
            for instruction, count in counts.items():
                index = indexes.setdefault(instruction.place, len(indexes))
                seconds[index] = seconds.get(index, 0.0) + count * costs.get(instruction, 0.0)
            rows.append({"place": indexes.setdefault(place, len(indexes)), "point": point, "parts": [*seconds.items()]})
        return {"places": list(indexes), "lead_ups": rows}

    def _stop(self) -> None:
        sys.settrace(self._previous)
        for frame in self._places.running(sys._getframe()):
            _let_go(frame)

    def _on_call(self, frame: FrameType, event: str, _: Any) -> Any:
        """Begin a function. Its caller's instruction is still under way, and so has yet to reach its own point."""
        seconds = perf_counter() - self._began
        try:
            caller = _calling(self._current)
            if seconds < _SLOW_SECONDS:
                caller.quick_runs += 1
            else:
                caller.slow_runs.append(self._games_part_of(seconds))
            self._since_point.append(caller)
            context = self._follow(frame, caller)
            if context.start.lead_up is not None:
                context.start.lead_up.update(self._since_point)
                self._since_point.clear()
        except RecursionError:  # The game is near the limit, and may yet stay within it.
            sys.settrace(self._previous)
            return None
        self._current = context.entering
        self._began = perf_counter()
        return context.on_event

    def _event_handler(self, context: _Context) -> Callable[[FrameType, str, Any], None]:
        """Return the trace function for CONTEXT. It runs for every instruction, so it makes few calls."""
        instructions = context.instructions
        since_point = self._since_point
        is_resumable = context.code.co_flags & _RESUMABLE

        def on_event(frame: FrameType, event: str, _: Any) -> None:
            now = perf_counter()
            if event == "exception":
                return
            ended = self._current
            seconds = now - self._began
            try:
                if seconds < _SLOW_SECONDS:
                    ended.quick_runs += 1
                    ended.quick_seconds += seconds
                else:
                    ended.slow_runs.append(self._games_part_of(seconds))
                since_point.append(ended)
                if ended.lead_up is not None:
                    ended.lead_up.update(since_point)
                    since_point.clear()
                if event != "return":
                    self._current = instructions.get(frame.f_lasti) or self._new_instruction(frame, context)
                else:
                    self._current = context.caller
                    if is_resumable:
                        _let_go(frame)
                if now > self._check_at:
                    self._check(now)
            except RecursionError:
                sys.settrace(self._previous)
            self._began = perf_counter()

        return on_event

    def _check(self, now: float) -> None:
        self._check_at = now + _CHECK_SECONDS
        self._usage = usage()
        if now > self._deadline or len(self._contexts) > _MAX_CONTEXTS:
            self._stop()

    def _games_part_of(self, seconds: float) -> float:
        """Return SECONDS without the time that other programs took."""
        if seconds < _LONG_SECONDS:
            return seconds
        earlier, self._usage = self._usage, usage()
        return max(0.0, seconds - self._usage.lost_since(earlier))

    def _follow(self, frame: FrameType, caller: _Instruction) -> _Context:
        """Have FRAME's instructions traced, and return its context."""
        code = frame.f_code
        if (context := self._contexts.get((caller, id(code)))) is None:
            start = self._at(self._places.of(frame.f_back), point_of(code, FUNCTION_START))
            context = self._contexts[caller, id(code)] = _Context(code, caller, start)
            context.on_event = self._event_handler(context)
        frame.f_trace = context.on_event
        frame.f_trace_lines = False
        frame.f_trace_opcodes = True
        return context

    def _new_instruction(self, frame: FrameType, context: _Context) -> _Instruction:
        line = frame.f_lineno
        if not line or (place := context.places.get(line)) is None:
            place = context.places[line] = self._places.of(frame)
        offset = frame.f_lasti
        bytecode = frame.f_code.co_code
        while bytecode[offset] == dis.EXTENDED_ARG:  # Before Python 3.12, what it extends has no event of its own.
            offset += 2
        instruction = context.instructions[frame.f_lasti] = self._at(place, point_of(frame.f_code, offset))
        instruction.may_work = dis.opname[bytecode[offset]].startswith(_WORKING)
        return instruction

    def _at(self, place: Place, point: SamplePoint) -> _Instruction:
        is_point = point in self._points
        return _Instruction(place, self._lead_ups.setdefault((place, point), Counter()) if is_point else None)


def _calling(instruction: _Instruction) -> _Instruction:
    """Return what has the time of INSTRUCTION's calls to Python functions, which tracing makes slower still."""
    if instruction.calling is None:
        instruction.calling = _Instruction(instruction.place, instruction.lead_up)
        instruction.calling.calling = instruction.calling
    return instruction.calling


def _let_go(frame: FrameType) -> None:
    frame.f_trace = None
    frame.f_trace_lines = True
    frame.f_trace_opcodes = False


def _untraced_costs(context: _Context) -> dict[_Instruction, float]:
    """Estimate the seconds that one run of each of CONTEXT's instructions takes with no tracer."""
    plain = context.instructions.values()
    means = sorted(each.quick_seconds / each.quick_runs for each in plain if each.quick_runs)
    overhead = means[(len(means) - 1) // 2] if means else 0.0
    calls = [context.entering, *(each.calling for each in (context.entering, *plain) if each.calling is not None)]
    costs = {each: each.untraced_seconds(_SIMPLE_SECONDS, overhead) for each in plain}
    return costs | {each: each.untraced_seconds(_CALL_PART_SECONDS, overhead) for each in calls}
