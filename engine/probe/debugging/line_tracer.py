"""Follows a frame's lines with `sys.settrace`: it stops at them, counts them and logs values there.

It is installed only for a frame that asks for one of these, and traces only the functions that it needs.
"""

from __future__ import annotations

import os
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from threading import get_ident
from time import perf_counter
from types import CodeType, FrameType, TracebackType
from typing import Any, NamedTuple, Protocol

from ..errors import summarise
from ..frame_request import FrameRequest, SampleMode
from ..line_report import LineReport, LogEntry, StopReport
from ..line_request import ChangePoint, Leg, LinePoint, LogRequest, TraceRequest
from ..observations import SampleResult
from ..questions import StackRow
from ..reload.codebase import Codebase
from ..source.statement_spans import run_counts
from .break_rules import BreakRules
from .line_points import PlacedPoint, drop_copy_of_locals, is_same_file, place, run_outside, value_in
from .line_pokes import LinePokes

# Counting every line makes Python code some twenty times slower. After this many lines with no stop, it is given up.
_MAX_UNASKED_LINES = 300_000
_NEVER = sys.maxsize
_NOT_ERRORS = (StopIteration, StopAsyncIteration)  # They end every loop over a generator, and every `await`.


def stack_of(frame: FrameType | None) -> list[FrameType]:
    """Return FRAME and its callers, outermost first."""
    frames = []
    while frame is not None:
        frames.append(frame)
        frame = frame.f_back
    return frames[::-1]


def is_traced(request: FrameRequest) -> bool:
    """Return whether the frame of REQUEST runs under the line tracer. A log waits while the frame is profiled."""
    has_pokes = "pokes" in request and "causes" not in request  # That request has a tracer of its own.
    return "trace" in request or has_pokes or ("logs" in request and "calls" not in request)


class Watcher(Protocol):
    """Watches the values of the data breakpoints."""

    def may_have_changed(self) -> bool: ...

    def changes(self) -> list[tuple[ChangePoint, str]]: ...


class Helpers(NamedTuple):
    """What the tracer needs of the rest of the probe. Each stack is given outermost first."""

    stack_rows: Callable[[], list[StackRow]]
    stop: Callable[[StopReport], TraceRequest | None]  # It blocks until the next request. With None, the frame runs on.
    watch: Callable[[list[ChangePoint], Sequence[FrameType]], Watcher]
    # Evaluates as a watch is: with the frame's outer stack, and if that fails with the whole stack.
    sample: Callable[[Sequence[FrameType], Sequence[FrameType], str, SampleMode], SampleResult]


class _File:
    """What is asked of one of the game's files in this frame, and what it has done. Lines are the current source's."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.is_placed = False  # whether the next two have been found in its source
        self.breaks: list[PlacedPoint] = []
        self.logs: list[PlacedPoint] = []
        self.watched: set[int] = set()  # It only grows, so that a function that is counted stays so.
        self.first_watched: frozenset[int] = frozenset()  # as the frame began
        self.hits: Counter[int] = Counter()  # of the watched lines
        self.moves: defaultdict[tuple[int, int], int] = defaultdict(int)
        self.counted: set[int] = set()  # the lines of the functions that have been traced since the frame began


class _Plan(NamedTuple):
    """How one function is traced."""

    code: CodeType
    file: _File | None  # None if it is not traced
    old_code: CodeType | None = None
    sees_lines: bool = True  # or only exceptions


class _Call:
    """Traces one running function."""

    __slots__ = ("file", "index", "line", "old_code", "tracer")

    def __init__(self, tracer: Tracer, file: _File, old_code: CodeType | None, line: int) -> None:
        self.tracer = tracer
        self.file = file
        self.old_code = old_code  # if a reload has replaced it
        self.line = line  # the last that it began
        self.index = 0  # of that line, among all those of the frame

    def on_event(self, frame: FrameType, event: str, argument: Any) -> None:
        """Handle one event. Python keeps a function's `f_trace` as it is when this returns None."""
        tracer = self.tracer
        if event == "line":
            line = frame.f_lineno
            if self.old_code is not None:
                line = tracer.codebase.current_line(self.old_code, line)
            index = tracer.lines = tracer.lines + 1
            if line in self.file.watched or index >= tracer.due or frame in tracer.awaited:
                tracer.at_line(frame, self, line)
            self.file.moves[self.line, line] += 1
            self.line = line
            self.index = index
        elif event == "return":
            frame.f_trace = None  # A generator's frame lives on.
            frame.f_trace_lines = True
            if tracer.watcher is not None:
                tracer.look_for_changes(frame, self)
            if tracer.is_stepping_out:
                tracer.at_return(frame)
        elif event == "exception":
            tracer.at_exception(frame, self, argument[1], argument[2])


class Tracer:
    """Runs one frame's `TraceRequest` and logs."""

    def __init__(self, codebase: Codebase, pokes: LinePokes, helpers: Helpers) -> None:
        self.watcher: Watcher | None = None  # while there are data breakpoints
        self.stack: list[FrameType] | None = None  # while it is stopped
        self.exception: BaseException | None = None  # while it is stopped where that was raised
        self.stopped_seconds = 0.0
        self.while_evaluating: Callable[[], AbstractContextManager[object]] = nullcontext
        self.codebase = codebase
        self.lines = 0  # that it has seen begin in this frame
        self.due = _NEVER  # the value of `lines` at which something is to be done
        self.awaited: set[FrameType] = set()  # the functions whose next line ends a step
        self.is_stepping_out = False  # or over
        self._pokes = pokes
        self._helpers = helpers
        self._is_active = self._sees_all_lines = self._sees_raises = False
        self._previous_tracer: Any = None
        self._thread = 0
        self._began_in: list[tuple[int, CodeType]] = []  # Not the frames, which would keep their variables alive.
        self._report: LineReport = {}
        self._entries: dict[int, list[LogEntry]] = {}  # by log, since the last report
        self._plans: dict[int, _Plan] = {}  # by the id of the code
        self._code_lines: dict[int, tuple[CodeType, set[int]]] = {}  # kept through a batch
        self._reset(0, [])

    def _reset(self, frame: int, logs: list[LogRequest]) -> None:
        self._frame = frame
        self._logs = {log["point"]["id"]: log for log in logs}
        self._request: TraceRequest = {}
        self._files: dict[str, _File] = {}
        self._is_whole = False  # Every line has been counted since the frame began.
        self._has_stopped = False
        self._has_read_locals = False
        self._legs: list[Leg] = []  # those that are left
        self._leg_ends_at = 0  # the count of its lines, hits or exceptions
        self._raises = self._raises_at_stop = self._raises_in_line = self._line_of_raise = 0
        self._hits_at_stop: dict[str, Counter[int]] = {}
        self._lines_at_stop = 0
        self._rules = BreakRules()
        self._changes: list[tuple[ChangePoint, str]] = []  # since the last line began, each with why it stops
        self._route: list[Leg] = []  # to the last stop
        self._gives_up_at = _NEVER
        self.lines = 0

    @property
    def outer_stack(self) -> list[FrameType]:
        """During a stop, the part of the stack that was already running when this game frame began."""
        return self._outer_part(self.stack or ())

    def _outer_part(self, stack: Iterable[FrameType]) -> list[FrameType]:
        return [frame for frame in stack if (id(frame), frame.f_code) in self._began_in]

    def begin(self, frame: int, request: FrameRequest) -> None:
        """Start tracing the game frame with that number."""
        trace = request.get("trace", {})
        self._reset(frame, request.get("logs", []))
        self._pokes.begin(request.get("pokes", []))
        self._is_active = True
        self._thread = get_ident()
        self._is_whole = bool(trace.get("route")) or trace.get("counts_lines", False)
        self._previous_tracer = sys.gettrace()
        if trace:
            self._began_in = [(id(outer), outer.f_code) for outer in stack_of(sys._getframe())]
        for log in self._logs:
            self._entries.setdefault(log, [])
        self._report["frames"] = self._report.get("frames", (frame,))[0], frame
        self._take_request(trace, sys._getframe())

    def end(self) -> None:
        """Stop tracing, and restore the previous trace function."""
        if not self._is_active:
            return
        sys.settrace(self._previous_tracer)
        self._is_active = False
        self._report_late_change(sys._getframe())
        if (passes := self._rules.take_passes())["hits"] or passes["messages"]:
            self._report["passes"] = passes
        if errors := self._pokes.errors():
            self._report["poke_errors"] = errors
        for frame in stack_of(sys._getframe()):
            if _call_in(frame) is not None:
                frame.f_trace = None
                frame.f_trace_lines = True
                if self._has_read_locals:
                    drop_copy_of_locals(frame)
        if self._is_whole:
            self._report["lines"] = self.lines
            if file := self._request.get("counts_file"):
                self._report["counts"] = self.counts_in(file)
        self.awaited = set()
        self.is_stepping_out = False
        self._plans.clear()

    def take_report(self) -> LineReport:
        """Return what has been seen since the last call. It is empty if nothing was traced."""
        report, self._report = self._report, {}
        if self._entries:
            report["logs"] = list(self._entries.items())
            self._entries = {}
        self._code_lines.clear()
        return report

    def counts_in(self, name: str) -> list[tuple[int, int]]:
        """Return how often each line of the file NAME has run in this frame, as far as that is known."""
        file = self._files.get(name) or _File(name)
        counts = run_counts(self.codebase.source_of(name) or b"", file.moves)
        return sorted(pair for pair in counts.items() if self._is_whole or pair[0] in file.counted)

    # Choosing what to trace

    def _take_request(self, request: TraceRequest, innermost: FrameType) -> None:
        self._request = request
        self._legs = [Leg(*leg) for leg in request.get("route", ())]
        self._rules.take_request(request)
        self._watch(innermost)
        for file in self._files.values():
            if file.is_placed:
                self._place_points(file)
        self._begin_leg(innermost)

    def _watch(self, innermost: FrameType) -> None:
        """Read the values of the data breakpoints afresh, so that what the user has done to them is no change."""
        self.watcher = None
        if points := self._request.get("changes"):
            self._has_read_locals = True
            with self.while_evaluating():
                self.watcher = self._helpers.watch(points, self._outer_part(stack_of(innermost)))

    def _begin_leg(self, innermost: FrameType) -> None:
        """Begin the first of the legs that are left, if there is one."""
        leg = self._legs[0] if self._legs else None
        kind = leg and leg.kind
        self.is_stepping_out = kind in ("over", "out")
        frames = self._own_frames(innermost) if self.is_stepping_out else []
        self.awaited = set(frames[:-1] if kind == "out" else frames)
        if leg is not None and kind == "line":
            file = self._file(leg.file)
            file.watched.add(leg.line)
            self._leg_ends_at = file.hits[leg.line] + leg.times
        elif leg is not None:
            self._leg_ends_at = (self._raises if kind == "raise" else self.lines) + leg.times
        may_give_up = self._is_whole and kind != "into" and not self._request.get("counts_lines")
        self._gives_up_at = self.lines + _MAX_UNASKED_LINES if may_give_up else _NEVER
        self._trace_from(innermost)

    def _trace_from(self, innermost: FrameType) -> None:
        """Trace the functions that are needed now: those that are running, and those that will be called."""
        kind = self._legs[0].kind if self._legs else ""
        self.due = self._leg_ends_at if kind == "into" else self._gives_up_at
        if self.watcher is not None:
            self.due = 0
        self._sees_all_lines = self._is_whole or kind == "into" or self.watcher is not None
        self._sees_raises = bool(self._request.get("raises")) or kind == "raise"
        self._plans.clear()
        on_call = self._new_call_hook()
        for frame in stack_of(innermost):
            call = _call_in(frame)
            hook = on_call(frame, "running", None)
            if frame in self.awaited or (self.is_stepping_out and frame is innermost):
                hook = hook or self._new_call(frame).on_event
                frame.f_trace_lines = True
            if hook is not None:
                frame.f_trace = hook if call is None else call.on_event
            elif call is not None:
                frame.f_trace = None
                frame.f_trace_lines = True
        sys.settrace(on_call)

    def _new_call_hook(self) -> Callable[[FrameType, str, Any], Any]:
        """Return the global trace function. It runs for every call in the frame, so it must refuse most quickly."""
        points = [*self._request.get("breaks", ()), *(log["point"] for log in self._logs.values())]
        names = self._files.keys() | {point["file"] for point in points}
        wants_all = self._sees_all_lines or self._sees_raises
        # By the ids of their globals: reading `f_code` raises an audit event, which costs several times as much.
        wanted: set[int] = set()
        unwanted: dict[int, object] = {}  # The globals are kept, so that no others get the id.

        def is_wanted(namespace: dict[str, Any]) -> bool:
            for module in self.codebase.modules:
                if module.namespace is not namespace:
                    continue
                if wants_all or module.name in self._pokes.modules or any(is_same_file(n, module.file) for n in names):
                    wanted.add(id(namespace))
                    return True
            unwanted[id(namespace)] = namespace
            return False

        def on_other_call(frame: FrameType, event: str) -> Any:
            if id(frame.f_globals) not in wanted and not is_wanted(frame.f_globals):
                return None
            code = frame.f_code
            plan = self._plans.get(id(code)) or self._plan(code)
            return plan.file and self._local_hook(frame, event, plan)

        return lambda frame, event, _: None if id(frame.f_globals) in unwanted else on_other_call(frame, event)

    def _local_hook(self, frame: FrameType, event: str, plan: _Plan) -> Any:
        if get_ident() != self._thread:  # It loaded the game, whose loop has since begun in another thread.
            sys.settrace(None)
            return None
        code, file, old_code, sees_lines = plan
        assert file is not None
        frame.f_trace_lines = sees_lines
        line = frame.f_lineno or 0
        is_part_of_a_line = code.co_name[0] == "<" and code.co_name != "<module>"  # a comprehension or a lambda
        if event == "call" and line <= code.co_firstlineno and not is_part_of_a_line:
            return _Call(self, file, old_code, 0).on_event
        return _Call(self, file, old_code, self.codebase.current_line(code, line)).on_event

    def _new_call(self, frame: FrameType) -> _Call:
        code = frame.f_code
        return _Call(self, self._file(code.co_filename), code, self.codebase.current_line(code, frame.f_lineno))

    def _plan(self, code: CodeType) -> _Plan:
        """Decide how CODE is traced."""
        plan = _Plan(code, None)
        if any(module.file == code.co_filename for module in self.codebase.modules):
            file = self._file(code.co_filename)
            lines = self._lines_of(code) if file.watched else set()
            if not lines.isdisjoint(file.first_watched):
                file.counted |= lines
            sees_lines = self._sees_all_lines or not lines.isdisjoint(file.watched)
            if sees_lines or self._sees_raises:
                plan = _Plan(code, file, code if self.codebase.is_outdated(code) else None, sees_lines)
        self._plans[id(code)] = plan
        return plan

    def _lines_of(self, code: CodeType) -> set[int]:
        if id(code) not in self._code_lines:
            lines = {self.codebase.current_line(code, line) for *_, line in code.co_lines() if line}
            self._code_lines[id(code)] = code, lines
        return self._code_lines[id(code)][1]

    def _file(self, name: str) -> _File:
        """Return the record of the file NAME. A route may name one that has yet to be imported."""
        file = self._files.get(name) or self._files.setdefault(name, _File(name))
        if not file.is_placed and any(module.file == name for module in self.codebase.modules):
            self._place_points(file)
            if not self._has_stopped:
                file.first_watched = frozenset(file.watched)
        return file

    def _place_points(self, file: _File) -> None:
        source = self.codebase.source_of(file.name) or b""

        def placed(points: Iterable[LinePoint]) -> list[PlacedPoint]:
            return [place(point, source) for point in points if is_same_file(point["file"], file.name)]

        file.breaks = placed(self._request.get("breaks", ()))
        file.logs = placed(log["point"] for log in self._logs.values())
        file.is_placed = True
        file.watched.update(*(point.lines for point in (*file.breaks, *file.logs)))
        file.watched.update(self._pokes.lines_of(file.name))

    def _own_frames(self, innermost: FrameType | None) -> list[FrameType]:
        own = {module.file for module in self.codebase.modules}
        return [frame for frame in stack_of(innermost) if frame.f_code.co_filename in own]

    # The events

    def at_line(self, frame: FrameType, call: _Call, line: int) -> None:
        """Handle a line that something may be waiting for."""
        if not self._is_active:
            return
        file = call.file
        file.hits[line] += 1
        for point in file.logs:
            if point.is_passed(call.line, line):
                self._log(point, frame, line, file.hits[line])
        if self.lines >= self._gives_up_at:
            self._is_whole = False
            self._gives_up_at = _NEVER
            self._trace_from(frame)
        stops = self._stops_at(frame, call, line)  # Even if a step ends here, so that each hit is counted.
        if self._pokes.modules and list(self._pokes.apply(frame, file.name, line, file.hits[line])):
            self._has_read_locals = True
            self._watch(frame)
        if self._legs and self._ends_leg(frame, file, line) and self._end_leg(frame, "step"):
            return
        if stops:
            self._break(frame, *stops[0])

    def _stops_at(self, frame: FrameType, call: _Call, line: int) -> list[tuple[str, Leg, int]]:
        """Return the breakpoints that stop the frame before LINE: why, the leg from the last stop, and the id."""
        file = call.file
        stops = []
        if self.watcher is not None:
            self.look_for_changes(frame, call)
            if self._changes:
                leg = Leg("into", self.lines - self._lines_at_stop)
                stops += [(why, leg, id) for id, why in self._take_changes(frame)]
        for point in file.breaks:
            if not point.is_passed(call.line, line):
                continue
            if why := self._rules.why_stop(point.id, point.expression, partial(self._evaluate, frame)):
                hits = file.hits[line] - self._hits_at_stop.get(file.name, Counter())[line]
                stops.append((why, Leg("line", hits, file.name, line), point.id))
        return stops

    def look_for_changes(self, frame: FrameType, call: _Call | None) -> None:
        """Note the changes that CALL's last line has made. If it has had none, they are its caller's."""
        if self.watcher is None or not self.watcher.may_have_changed():
            return
        with self.while_evaluating():
            changes = self.watcher.changes()
        calls = (call, *map(_call_in, reversed(stack_of(frame)))) if changes else ()
        maker = next((each for each in calls if each is not None and each.line), None)
        where = "" if maker is None else f" at {os.path.basename(maker.file.name)}:{maker.line}"
        self._changes += [(point, f"{point['path']} {how}{where}") for point, how in changes]

    def _take_changes(self, innermost: FrameType) -> list[tuple[int, str]]:
        """Return the id of each data breakpoint that stops for the changes that have been noted, and why."""
        changes, self._changes = self._changes, []
        stack = stack_of(innermost)

        def evaluate(expression: str, mode: SampleMode) -> SampleResult:
            with self.while_evaluating():
                return self._helpers.sample(self._outer_part(stack), stack, expression, mode)

        stops = [
            (point["id"], self._rules.why_stop(point["id"], point["condition"], evaluate, why))
            for point, why in changes
        ]
        return [(id, why) for id, why in stops if why]

    def _report_late_change(self, innermost: FrameType) -> None:
        """Report a change that no line of this frame has followed, and stop watching."""
        self.look_for_changes(innermost, None)
        if self._changes and (stops := self._take_changes(innermost)):
            self._report["late_change"] = stops[0]
        self.watcher = None

    def at_return(self, frame: FrameType) -> None:
        """Turn a step over or out into a step in, if the game's outermost function returns."""
        if not self._own_frames(frame.f_back):  # The engine may go on to call another, as it does `render`.
            self._legs[0] = Leg("into")
            self._begin_leg(frame.f_back or frame)

    def at_exception(self, frame: FrameType, call: _Call, error: BaseException, traceback: TracebackType) -> None:
        """Handle an exception in the innermost of the game's functions that it passes through."""
        if not self._is_active or isinstance(error, _NOT_ERRORS) or not self._is_first_sight(traceback):
            return
        self._raises += 1
        self._raises_in_line = self._raises_in_line + 1 if self._line_of_raise == self.lines else 1
        self._line_of_raise = self.lines
        self.exception = error
        try:
            why = f"raised {summarise(error)}" if self._sees_raises else ""
            is_due = bool(self._legs) and self._legs[0].kind == "raise" and self._raises == self._leg_ends_at
            if is_due and self._end_leg(frame, why):
                return
            names = {kind.__name__ for kind in type(error).__mro__} | ({""} if isinstance(error, Exception) else set())
            breakpoint = next((number for number, name in self._request.get("raises", ()) if name in names), 0)
            if breakpoint:
                self._break(frame, why, Leg("raise", self._raises - self._raises_at_stop), breakpoint)
        finally:
            self.exception = None

    def _is_first_sight(self, traceback: TracebackType | None) -> bool:
        """Whether the exception has not come out of another of the game's functions."""
        own = {module.file for module in self.codebase.modules}
        while traceback is not None and (traceback := traceback.tb_next) is not None:
            if traceback.tb_frame.f_code.co_filename in own:
                return False
        return True

    def _log(self, point: PlacedPoint, frame: FrameType, line: int, hit: int) -> None:
        entries = self._entries[point.id]
        log = self._logs[point.id]
        last = entries[-1].value if entries else None
        is_over = (isinstance(last, dict) and "is_fatal" in last) or point.id in self._report.get("refused_logs", ())
        if is_over or len(entries) >= log["room"]:
            return

        def take() -> None:
            value = self._evaluate(frame, log["condition"], "truth") if log["condition"] else True
            if value is not False:
                value = self._evaluate(frame, point.expression, "data") if value is True else value
                entries.append(LogEntry(self._frame, line, hit, value))

        if log["may_call_game"]:
            take()
        elif not run_outside(take, {id(module.namespace) for module in self.codebase.modules}):
            self._report.setdefault("refused_logs", []).append(point.id)

    def _evaluate(self, frame: FrameType, expression: str, mode: SampleMode) -> SampleResult:
        self._has_read_locals = True
        with self.while_evaluating():
            return value_in(frame, expression, mode)

    # Stopping

    def _ends_leg(self, frame: FrameType, file: _File, line: int) -> bool:
        leg = self._legs[0]
        if leg.kind == "line":
            return (file.name, line, file.hits[line]) == (leg.file, leg.line, self._leg_ends_at)
        return self.lines == self._leg_ends_at if leg.kind == "into" else frame in self.awaited

    def _end_leg(self, frame: FrameType, why: str) -> bool:
        """Go on to the next leg. At the end of the route, stop and return True."""
        del self._legs[0]
        if self._legs:
            self._begin_leg(frame)
            return False
        if self._request.get("is_search"):
            self._is_whole = False
            self._take_request({}, frame)
        else:
            breakpoint, why = self._request.get("arrives_at", (0, why))
            self._stop_at(frame, why, [Leg(*leg) for leg in self._request["route"]], breakpoint)
        return True

    def _break(self, frame: FrameType, why: str, leg: Leg, breakpoint: int) -> None:
        if self._request.get("is_search"):
            self._report["found"] = self._frame, [leg], breakpoint, why
        else:
            self._stop_at(frame, why, [leg], breakpoint)

    def _stop_at(self, frame: FrameType, why: str, legs: list[Leg], breakpoint: int = 0) -> None:
        """Stop until the engine says how to go on. LEGS lead here from the last stop."""
        is_raise = self.exception is not None
        line_before = line_before_here = None
        if self._is_whole:
            self._route = [Leg("into", self.lines)] if self.lines else []
            self._route += [Leg("raise", self._raises_in_line)] if is_raise else []
            line_before = self.lines if is_raise else self.lines - 1
            indexes = [call.index for outer in stack_of(frame) if (call := _call_in(outer)) and call.index]
            line_before_here = indexes[-1] if indexes else line_before
        else:
            self._route = [*self._route, *legs]
        self._has_stopped = self._has_read_locals = True
        self._raises_at_stop = self._raises
        self._lines_at_stop = self.lines
        self._hits_at_stop = {name: file.hits.copy() for name, file in self._files.items()}
        self.stack = stack_of(frame)
        began = perf_counter()
        sys.settrace(self._previous_tracer)  # A native game's thread goes on to other work meanwhile.
        try:
            request = self._helpers.stop(
                {
                    "frame": self._frame,
                    "why": why,
                    "stack": self._helpers.stack_rows(),
                    "breakpoint": breakpoint,
                    "route": self._route,
                    "hit": self.hit_of(frame),
                    "passes": self._rules.take_passes(),
                    "line_before": line_before,
                    "line_before_here": line_before_here,
                }
            )
        finally:
            self.stack = None
            self.stopped_seconds += perf_counter() - began
        self._is_whole &= request is not None
        self._take_request(request or {}, frame)

    def hit_of(self, frame: FrameType) -> int:
        """Return which run of its line FRAME is stopped in, or 0 if that line's runs have not all been counted."""
        file = self._file(frame.f_code.co_filename)
        line = self.codebase.current_line(frame.f_code, frame.f_lineno)
        if not self._is_whole and line not in file.counted:
            return 0
        return sum(times for (_, to), times in file.moves.items() if to == line) + (self.exception is None)


def _call_in(frame: FrameType) -> _Call | None:
    """Return what traces FRAME, if the line tracer does."""
    call = getattr(frame.f_trace, "__self__", None)
    return call if isinstance(call, _Call) else None
