"""Finds breakpoints and logs in the source that is running, and evaluates their expressions at a line."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Container
from functools import lru_cache
from types import FrameType
from typing import Any, NamedTuple

from ..frame_request import SampleMode
from ..line_request import LinePoint
from ..objects.sampling import sample
from ..observations import SampleResult
from ..source.anchors import anchored_line, lines_in
from ..source.statement_spans import StatementSpan, spans_in

_MAX_SECONDS = 1


class PlacedPoint(NamedTuple):
    """A `LinePoint` in one version of its file."""

    id: int
    expression: str
    lines: range  # whose events it must see
    span: StatementSpan | None  # if it is passed only as this statement begins

    def is_passed(self, before: int, line: int) -> bool:
        """Return whether a move from the line BEFORE to LINE passes it."""
        return line in self.lines if self.span is None else self.span.begins(before, line)


def place(point: LinePoint, source: bytes) -> PlacedPoint:
    """Find POINT in SOURCE."""
    line = anchored_line(point["line"], point["anchor"], lines_in(source))
    span = spans_in(source).get(line) if point["is_per_statement"] else None
    return PlacedPoint(point["id"], point["expression"], span.lines if span else range(line, line + 1), span)


@lru_cache(maxsize=1024)
def is_same_file(wanted: str, imported: str) -> bool:
    """Return whether the path WANTED is that of IMPORTED, which has whatever spelling `sys.path` gave it."""
    return os.path.normcase(os.path.abspath(imported)) == os.path.normcase(os.path.abspath(wanted))


def value_in(frame: FrameType, expression: str, mode: SampleMode) -> SampleResult:
    """Evaluate EXPRESSION among the variables of FRAME."""

    def variables_named(names: frozenset[str]) -> dict[str, Any]:
        namespaces = frame.f_globals, frame.f_locals
        return {name: namespace[name] for namespace in namespaces for name in names if name in namespace}

    return sample([(mode, expression)], variables_named, _MAX_SECONDS)[0]


class _Refused(BaseException):
    """Stops a call before its first line. Not an `Exception`, so that it is not taken for the expression's error."""


def run_outside(work: Callable[[], None], namespaces: Container[int]) -> bool:
    """Call WORK from within a trace function. Give it up, and return False, before it runs any of the game's code.

    NAMESPACES has the ids of the game's modules' globals. A property or an operator may lead there.
    """

    def refuse_games_code(frame: FrameType, event: str, _: object) -> None:
        if id(frame.f_globals) in namespaces:
            raise _Refused

    def guarded() -> None:
        sys.settrace(refuse_games_code)  # Python 3.11 would not notice one that was set before `call_tracing`.
        work()

    previous = sys.gettrace()
    try:
        sys.call_tracing(guarded, ())
    except _Refused:
        return False
    finally:
        sys.settrace(previous)
    return True


def drop_copy_of_locals(frame: FrameType) -> None:
    """Empty the copy of its locals that FRAME stores before Python 3.13, which would keep objects alive."""
    if sys.version_info < (3, 13):
        code = frame.f_code
        copy = frame.f_locals
        if copy is not frame.f_globals:
            for name in code.co_varnames + code.co_cellvars + code.co_freevars:
                copy.pop(name, None)
