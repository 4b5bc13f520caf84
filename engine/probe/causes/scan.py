"""Looks at one value after every line of a frame, and reports each line that changes it."""

from __future__ import annotations

import inspect
import sys
import threading
from _thread import RLock, get_ident
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import reduce
from time import perf_counter
from types import FrameType
from typing import Any

from ..cause_report import CallKey, Change, LineHit, Read, ScanReport, ScanRequest, Subject
from ..debugging.line_tracer import stack_of
from ..errors import summarise
from ..line_request import LinePoke
from ..objects.paths import parse_path, spelt
from ..objects.scope import Scope
from ..objects.summary import TooLarge
from ..ownership import is_plumbing
from ..reload.codebase import Codebase
from ..threads import turns
from .contents import NOT_SET, Guard, Unreadable
from .subjects import Chain, identity_of, paths_to, subjects_for
from .tracing import Call, ThreadTrace, call_of
from .watched import Binding, Reading, bind_in_frame, bind_in_scope

MAX_CHANGES = 100  # of one frame; the latest are kept

_LINES_BETWEEN_CLOCK_READS = 64

# Returns the scope that has a stack running, given outermost first.
ScopeFor = Callable[[Sequence[FrameType]], Scope]


class Scan(ThreadTrace):
    """Traces the loop's thread, and any other that wakes or starts during the frame."""

    def __init__(self, codebase: Codebase, request: ScanRequest, scope_for: ScopeFor) -> None:
        super().__init__(codebase)
        self.guards: list[Guard] = []
        self._request = request
        self._subject = subject = request["subject"]
        self._call_key = subject["call"] and tuple(subject["call"])
        self._until = subject["until"] and tuple(subject["until"])
        self._scope_for = scope_for
        self._binding: Binding | None = None
        self._reading: Reading | None = None
        self._changes: deque[Change] = deque(maxlen=MAX_CHANGES)
        self._report: ScanReport = {
            "changes": [],
            "count": 0,
            "first_checksum": 0,
            "last": {"shown": NOT_SET, "checksum": 0, "error": "", "is_gone": False},
            "renamed": None,
            "problem": "",
        }
        self._outer_stack: Sequence[FrameType] = ()
        self._last_call: Call | None = None  # whose line `until` is, once that has begun
        self._has_reached_until = False
        self._constructors: dict[int, tuple[CallKey, str]] = {}  # by object: its `__init__`, and its name there
        self._workers: dict[int, _WorkerScan] = {}
        self._loop_ident = get_ident()
        self._lock = RLock()
        self._countdown = _LINES_BETWEEN_CLOCK_READS
        self._deadline = perf_counter() + request["max_seconds"]

    def begin(self, stack: Sequence[FrameType]) -> None:
        self._outer_stack = stack
        super().begin(stack)
        turns.listeners.append(self._worker_turn)
        if self._call_key is None:
            with self._scope_for(stack) as scope:
                self._start(bind_in_scope(self._subject["expression"], scope))

    def end(self) -> None:
        if not self.is_over and self.current is not None:
            self.line_ended(self.current)
        if self._worker_turn in turns.listeners:
            turns.listeners.remove(self._worker_turn)
        for worker in self._workers.values():
            worker.is_over = True
        super().end()

    def report(self, stack: Sequence[FrameType]) -> ScanReport:
        """Return what was found. STACK is where the game stands, now that the frame has ended or crashed."""
        report = self._report
        report["problem"] = self.problem
        if not self.problem and not self._has_reached_until:
            if self._until is None:
                self._check_names(stack, None)
            else:
                report["problem"] = "the replay did not come to that line"
        report["changes"] = list(self._changes)
        if self._reading is not None:
            report["last"] = self._reading.described()
        return report

    def line_ended(self, call: Call) -> None:
        try:
            for guard in self.guards:
                if not guard():
                    break
            else:
                return
        except Exception:  # Such as a list that has become too short.
            pass
        self._look(call)

    def line_begins(self, call: Call) -> None:
        self._countdown -= 1
        if not self._countdown:
            self._countdown = _LINES_BETWEEN_CLOCK_READS
            self._check_time()
        if (until := self._until) is None:
            return
        is_until = call.line == until[1] and call.line_hit == until
        if is_until and self._subject["includes_callees"]:
            self._last_call = call
        elif is_until or call is self._last_call:
            self._reach_until(call)

    def poked(self, call: Call, poke: LinePoke) -> None:
        count = self._report["count"]
        self.line_ended(call)
        if self._report["count"] > count:
            self._changes[-1]["poke"] = f"poke {poke['path']} {poke['literal']}"

    def called(self, call: Call) -> None:
        code = call.code
        if call.key == self._call_key:
            self._start_in(call)
        elif code.co_name == "__init__" and code.co_argcount and call.key is not None:
            name = code.co_varnames[0]
            made = call.frame.f_locals.get(name)
            caller = call.caller and call.caller.frame
            # A base class's `__init__` is called for an object that is already being made.
            if not (caller and caller.f_code.co_name == "__init__" and caller.f_locals.get(name) is made):
                self._constructors[id(made)] = call.key, name

    def returned(self, call: Call, value: Any) -> None:
        if call is self._last_call:
            self._reach_until(call)

    def _start(self, binding: Binding) -> None:
        self._binding = binding
        if (reading := self._read()) is not None:
            self._report["first_checksum"] = reading.contents.checksum()

    def _start_in(self, call: Call) -> None:
        """Begin to watch variables of CALL. One that is an argument has been given its value by the caller's line."""
        binding = bind_in_frame(self._subject["expression"], call.frame)
        self._start(binding)
        reading = self._reading
        if reading is None or reading.error is not None or call.caller is None:
            return
        code = call.code
        is_resumed = code.co_flags & (inspect.CO_GENERATOR | inspect.CO_COROUTINE) and call.line != code.co_firstlineno
        names = [variable.name for variable in binding.variables if variable.home is call.frame]
        if not is_resumed and any(name not in code.co_freevars for name in names):
            self._add_change(call.caller, None, reading)

    def _read(self) -> Reading | None:
        assert self._binding is not None
        try:
            self._reading = Reading(self._binding)
        except (TooLarge, Unreadable) as error:
            self.give_up(str(error))
            return None
        except Exception as error:  # Such as a surface whose display has been closed.
            self.give_up(f"it could not be read: {summarise(error)}")
            return None
        self.guards = self._reading.guards
        return self._reading

    def _look(self, call: Call) -> None:
        """Read the value again, because CALL's line may have changed it."""
        with self._lock:
            old = self._reading
            new = None if self.is_over else self._read()
            if old is not None and new is not None:
                moved_from = new.path_before_move(old)
                steps = self._subject["object_steps"]
                is_swapped = bool(steps) and old.owner_after(steps) is not new.owner_after(steps)
                if is_swapped and not moved_from:
                    moved_from = self._other_path(old, new)
                if is_swapped or moved_from or new.contents.parts != old.contents.parts:
                    self._add_change(call, old, new, moved_from, is_swapped or bool(moved_from))
            self._check_time()

    def _other_path(self, old: Reading, new: Reading) -> str:
        """Return the path by way of the object that matters, without the step that has just been made to lead to it."""
        assert self._binding is not None
        binding = self._binding
        steps = binding.steps or []
        count = self._subject["object_steps"]
        owner = new.owner_after(count)
        changed = next(
            at for at in range(binding.root_steps, count + 1) if old.owner_after(at) is not new.owner_after(at)
        )
        holder = binding.variables[0].home if changed == binding.root_steps else new.owner_after(changed - 1)
        with self._scope_for(self._outer_stack) as scope:
            path = paths_to([owner], scope, [(identity_of(holder), steps[changed - 1][1])]).get(id(owner), "")
        return path and reduce(spelt, steps[count:], path)

    def _add_change(
        self, call: Call, old: Reading | None, new: Reading, moved_from: str = "", is_move: bool = False
    ) -> None:
        is_worker = call.thread is not self
        until = None if is_worker else call.line_hit
        self._report["count"] += 1
        self._changes.append(
            {
                "old": old.contents.shown if old else NOT_SET,
                "new": new.contents.shown,
                "part": new.contents.difference_from(old.contents) if old else "",
                "stack": call.stack(),
                "source": self.source_line(call.file, call.line),
                "hit": call.hit,
                "thread": threading.current_thread().name if is_worker else "",
                "busy_thread": self._running_thread(),
                "is_move": is_move,
                "poke": "",
                "earlier": [] if old is None or until is None else self._earlier(old, new, moved_from, until),
            }
        )

    def _earlier(self, old: Reading, new: Reading, moved_from: str, until: LineHit) -> list[Read]:
        """Say where the value was before, if it has come with another object."""
        assert self._binding is not None
        steps = self._binding.steps or []
        subject: Subject = {**self._subject, "expression": moved_from, "until": until, "includes_callees": False}
        if moved_from:
            tail = len(steps) - self._subject["object_steps"]
            subject["object_steps"] = len(parse_path(moved_from)) - tail if self._subject["object_steps"] else 0
        text = moved_from
        before = dict(old.owners)
        for count, owner in () if moved_from else reversed(new.owners):
            if count < len(steps) and before.get(count) is not owner and id(owner) in self._constructors:
                key, name = self._constructors[id(owner)]
                text = reduce(spelt, steps[count:], name)
                subject = {"expression": text, "call": key, "until": until, "includes_callees": True, "object_steps": 0}
                break
        if not text:
            return []
        value = new.contents.shown["text"]
        return [
            {
                "role": "earlier",
                "text": text,
                "value": value,
                "subject": subject,
                "line": None,
                "input": None,
                "cvars": [],
            }
        ]

    def _reach_until(self, call: Call) -> None:
        self._has_reached_until = True
        if self._request["may_use_locals"]:
            self._check_names(stack_of(call.frame), call.line_hit)
        self.guards = []
        self.end()

    def _check_names(self, stack: Sequence[FrameType], until: LineHit | None) -> None:
        """Note if the expression now means other variables than it did as the frame began, such as a new call's."""
        if self._call_key is not None or self._binding is None:
            return
        expression = self._subject["expression"]
        with self._scope_for(stack) as scope:
            binding = bind_in_scope(expression, scope)
        if binding.is_same_as(self._binding):
            return
        subject: Subject = {**self._subject, "until": until, "includes_callees": False, "object_steps": 0}
        owners = None
        with suppress(TooLarge, Unreadable):
            owners = Reading(binding).owners
        if binding.steps is not None and owners and owners[-1][0] == len(binding.steps):
            chain = Chain(binding.variables[0], binding.steps[binding.root_steps :], [value for _, value in owners])
            with self._scope_for(self._outer_stack) as scope:
                (subject,) = subjects_for([(chain, until)], scope)
        else:
            calls = (call_of(each.home) for each in binding.variables if isinstance(each.home, FrameType))
            subject["call"] = next((call.key for call in calls if call is not None and call.key is not None), None)
        if (subject["expression"], subject["call"]) != (expression, None):
            self._report["renamed"] = subject

    def _check_time(self) -> None:
        if perf_counter() > self._deadline:
            self.give_up("looking at it after every line takes too long; name a part of it")

    def give_up(self, problem: str) -> None:
        self.guards = []
        super().give_up(problem)

    def _worker_turn(self, is_beginning: bool) -> None:
        """Settle who has made any change so far, because this thread has woken or is about to wait."""
        ident = get_ident()
        if ident == self._loop_ident or self.is_over:
            return
        if is_beginning:
            if self.current is not None:
                self.line_ended(self.current)
            self._workers.setdefault(ident, _WorkerScan(self)).attach(stack_of(sys._getframe()))
        elif ident in self._workers and (call := self._workers[ident].current) is not None:
            self.line_ended(call)

    def _running_thread(self) -> str:
        """Return the name of another thread that is in the game's code, and not in one of the waits that we see."""
        for ident, frame in sys._current_frames().items():
            if ident == get_ident() or is_plumbing(frame.f_code.co_filename):
                continue
            if any(self.is_own(outer.f_code.co_filename) for outer in stack_of(frame)):
                return next((thread.name for thread in threading.enumerate() if thread.ident == ident), "a thread")
        return ""


class _WorkerScan(ThreadTrace):
    """Has the scan look at its value after each line of another thread."""

    def __init__(self, scan: Scan) -> None:
        super().__init__(scan.codebase)
        self._scan = scan

    def line_ended(self, call: Call) -> None:
        self._scan.line_ended(call)

    def give_up(self, problem: str) -> None:
        self._scan.give_up(problem)
