"""Lists what bears on one run of one line: the values that it and its conditions read, its calls, and its caller."""

from __future__ import annotations

import itertools
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from types import FrameType, ModuleType
from typing import Any

from ..cause_report import ExplainRequest, Explanation, LineHit, Read, ReadRole
from ..objects.type_adapters import bases_of, is_scalar, module_of, name_of, numbers_in
from ..reload.codebase import Codebase
from .contents import text_of
from .inputs import being_handled
from .reads import FoundRead, reads_of
from .scan import ScopeFor
from .statements import Statement, statements_for
from .subjects import Chain, subjects_for
from .tracing import Call, ThreadTrace

_MAX_RESULTS = 12  # of the calls that one statement makes; the latest are kept
_MAX_READS = 60


class Explainer(ThreadTrace):
    """Traces a frame until the line has run."""

    def __init__(self, codebase: Codebase, request: ExplainRequest, scope_for: ScopeFor) -> None:
        super().__init__(codebase)
        self._file, self._line, self._hit = request["line"]
        self._scope_for = scope_for
        self._statement = Statement(self._line, self._line, [])
        self._conditions: list[Statement] = []
        with suppress(SyntaxError, ValueError, RecursionError):
            self._statement, *self._conditions = statements_for(codebase.source_of(self._file) or b"", self._line)
        self._tested: dict[int, tuple[Call, LineHit, list[FoundRead]]] = {}  # by a condition's first line
        self._results: dict[Call, deque[Read]] = {}  # for each call that is in the statement
        self._outer_stack: Sequence[FrameType] = ()
        self._call: Call | None = None  # once the line has begun
        self._reads: list[Read] = []

    def begin(self, stack: Sequence[FrameType]) -> None:
        self._outer_stack = stack
        super().begin(stack)
        call = self.current
        while call is not None and self._call is None:
            if call.line_hit == (self._file, self._line, self._hit):
                self._arrive(call)
            call = call.caller

    def report(self, stack: Sequence[FrameType]) -> Explanation:
        call = self._call
        if call is None or self.problem:
            return {"function": "", "reads": [], "lines": []}
        reads = [read for read in self._reads if read["role"] == "read"]
        reads += self._results.get(call, ())
        reads += [read for read in self._reads if read["role"] != "read"]
        numbers = (range(each.first_line, each.last_line + 1) for each in (self._statement, *self._conditions))
        lines = [(line, self.source_line(self._file, line)) for line in itertools.chain.from_iterable(numbers)]
        return {"function": call.code.co_name, "reads": reads, "lines": lines}

    def line_begins(self, call: Call) -> None:
        if call.file != self._file:
            return
        if self._call is not None:
            if call is self._call and not self._statement.has(call.line):
                self.end()
        elif not self._statement.has(call.line):
            self._results.pop(call, None)
            self._note_condition(call)
        elif (call.line, call.hit) == (self._line, self._hit):
            self._arrive(call)

    def returned(self, call: Call, value: Any) -> None:
        caller = call.caller
        name = call.code.co_name
        if call is self._call:
            self.end()
            return
        self._results.pop(call, None)
        if caller is None or not self._statement.has(caller.line) or caller.file != self._file:
            return
        if value is not None and call.hit and (name == "<lambda>" or not name.startswith("<")):
            result = _read("returned", f"{name}(): {self.source_line(call.file, call.line).strip()}", text_of(value))
            result["line"] = call.line_hit
            self._results.setdefault(caller, deque(maxlen=_MAX_RESULTS)).append(result)

    def _note_condition(self, call: Call) -> None:
        for condition in self._conditions:
            if condition.has(call.line):
                self._tested[condition.first_line] = call, call.line_hit, reads_of(condition, call.frame)

    def _arrive(self, call: Call) -> None:
        self._call = call
        found: list[tuple[ReadRole, LineHit, FoundRead]] = [
            ("read", call.line_hit, read) for read in reads_of(self._statement, call.frame)
        ]
        for condition in self._conditions:
            tester, line_hit, reads = self._tested.get(condition.first_line, (None, call.line_hit, []))
            known = [(read.text, read.value) for _, _, read in found] + [
                read.input for _, _, read in found if read.input
            ]
            for read in reads if tester is call else ():
                if (read.text, read.value) not in known and read.input not in known:
                    found.append(("condition", line_hit, read))
        del found[_MAX_READS:]
        with self._scope_for(self._outer_stack) as scope:
            subjects = iter(subjects_for([(read.chain, at) for _, at, read in found if read.chain], scope))
        for role, _, each in found:
            listed = _read(role, each.text, each.value)
            listed["input"] = each.input
            if each.chain is not None:
                listed["subject"] = next(subjects)
                listed["cvars"] = self._cvar_names(each.chain)
            self._reads.append(listed)
        if being_handled and (call.caller is None or call.caller.key is None):
            self._reads.append({**_read("read", call.code.co_name, ""), "input": being_handled[-1]})
        elif (caller := call.caller) is not None and call.key is not None:
            self._reads.append(
                {**_read("caller", self.source_line(caller.file, caller.line).strip(), ""), "line": caller.line_hit}
            )

    def _cvar_names(self, chain: Chain) -> list[str]:
        """Return the names that a cvar would have if CHAIN's value were one."""
        value = chain.values[-1]
        if not is_scalar(value) and numbers_in(value) is None:
            return []
        modules = self.codebase.modules
        if not chain.steps:
            name = chain.variable.name
            if isinstance(chain.variable.home, FrameType):
                return []
            return [f"{module.name}.{name}" for module in modules if module.namespace.get(name) is value]
        step_kind, name = chain.steps[-1]
        owner = chain.values[-2]
        if step_kind != "attr":
            return []
        if type(owner) is ModuleType:
            return [f"{module.name}.{name}" for module in modules if module.namespace is vars(owner)]
        names = {module.namespace.get("__name__"): module.name for module in modules}
        bases = bases_of(owner if issubclass(type(owner), type) else type(owner))
        return [f"{names[module_of(base)]}.{name_of(base)}.{name}" for base in bases if module_of(base) in names]


def _read(role: ReadRole, text: str, value: str) -> Read:
    return {"role": role, "text": text, "value": value, "subject": None, "line": None, "input": None, "cvars": []}
