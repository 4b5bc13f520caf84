"""Describes a game's exception as plain data, with its source and without Framescope's own frames."""

from __future__ import annotations

import linecache
import traceback
from types import FrameType

from ..errors import summarise
from ..frame_report import Crash, CrashFrame
from ..objects.summary import short_text
from ..objects.type_adapters import is_code
from ..ownership import is_plumbing, is_standard_library

_CONTEXT_LINES = 30
_MAX_FRAMES = 100
_MAX_LOCALS = 200


def describe(error: BaseException) -> Crash:
    """Describe ERROR, with the source and the variables of each function in its traceback."""
    try:
        return _describe(error)
    except Exception:  # The game's exception is too odd for the `traceback` module, but its stack is still of use.
        plain = _describe(Exception().with_traceback(error.__traceback__))
        return {
            **plain,
            "summary": summarise(error),
            "text": plain["text"].removesuffix("Exception") + summarise(error),
        }


def with_advice(crash: Crash, advice: str) -> Crash:
    """Add ADVICE, if there is any, to what `describe` returned."""
    if not advice:
        return crash
    return {**crash, "summary": f"{crash['summary']}. {advice}", "text": f"{crash['text']}\n{advice}"}


def _describe(error: BaseException) -> Crash:
    linecache.checkcache()
    report = traceback.TracebackException.from_exception(error)
    _drop_plumbing(report)
    locations = [(entry.filename, entry.lineno or 1, entry.name) for entry in report.stack]
    if isinstance(error, SyntaxError) and error.filename:
        locations.append((error.filename, error.lineno or 1, "<module>"))
    frames = [with_source(*location) for location in locations[-_MAX_FRAMES:]]
    running = [
        frame for frame, _ in traceback.walk_tb(error.__traceback__) if not is_plumbing(frame.f_code.co_filename)
    ]
    if not (isinstance(error, SyntaxError) and error.filename):
        for described, frame in zip(reversed(frames), reversed(running), strict=False):
            described["locals"] = locals_of(frame)
    return {
        "summary": summarise(error),
        "text": "".join(report.format()).rstrip(),
        "frames": frames,
    }


def locals_of(frame: FrameType) -> list[tuple[str, str]]:
    """Return the name and a short text for each variable of FRAME.

    At a module's top level, only the names that its code uses are listed, as `import *` brings in hundreds more.
    """
    variables = dict(frame.f_locals)
    code = frame.f_code
    names = code.co_names if frame.f_locals is frame.f_globals else variables
    shown = [name for name in names if name in variables and not str(name).startswith("__")]
    return [(str(name), short_text(variables[name])) for name in shown if not is_code(variables[name])][:_MAX_LOCALS]


def _drop_plumbing(report: traceback.TracebackException) -> None:
    """Remove Framescope's own frames from REPORT and from the exceptions chained to it."""
    pending = [report]
    while pending:
        current = pending.pop()
        current.stack[:] = [entry for entry in current.stack if not is_plumbing(entry.filename)]
        while current.stack and is_standard_library(current.stack[0].filename):
            del current.stack[0]  # Such as `importlib`, between Framescope and the game.
        pending += [linked for linked in (current.__cause__, current.__context__) if linked is not None]
        pending += getattr(current, "exceptions", None) or []


def with_source(filename: str, line: int, function: str) -> CrashFrame:
    """Describe one stack entry, with the source lines around it."""
    first = max(1, line - _CONTEXT_LINES)
    source = "".join(linecache.getlines(filename)[first - 1 : line + _CONTEXT_LINES])
    return {"file": filename, "line": line, "function": function, "first_line": first, "source": source}
