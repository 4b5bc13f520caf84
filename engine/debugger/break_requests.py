"""Turns the breakpoints that the line tracer handles into its request for one frame."""

from collections.abc import Sequence

from ..probe.line_request import TraceRequest
from .break_options import message_expression
from .breakpoints import Breakpoint

TRACED_KINDS = ("line", "raise", "change")


def trace_for(breakpoints: Sequence[Breakpoint], frame: int) -> TraceRequest:
    """Return the request that applies BREAKPOINTS in FRAME. It is empty if none needs the tracer."""
    request: TraceRequest = {}
    for each in breakpoints:
        if each.kind == "line":
            request.setdefault("breaks", []).append(each.as_point())
        elif each.kind == "raise":
            request.setdefault("raises", []).append((each.number, each.text))
        elif each.kind == "change" and frame:  # While the game loads, its values are only coming to be.
            request.setdefault("changes", []).append({"id": each.number, "path": each.key, "condition": each.text})
        else:
            continue
        if each.counter is not None or each.message:
            hits = None if each.counter is None else each.counter.rule_for(frame)
            options = request.setdefault("options", [])
            options.append({"id": each.number, "hits": hits, "message": message_expression(each.message)})
    return request


def running_trace(breakpoints: Sequence[Breakpoint], frame: int) -> TraceRequest:
    """Return the request for a FRAME that the user runs or steps."""
    for each in breakpoints:
        if each.counter is not None:
            each.counter.run_from(frame)
    return trace_for(breakpoints, frame)


def counting_trace(breakpoints: Sequence[Breakpoint], frame: int) -> TraceRequest:
    """Return the request for a FRAME that a seek goes into or out of. Nothing stops it, but its hits are counted."""
    request = trace_for([each for each in breakpoints if each.counter and each.counter.covers(frame)], frame)
    return {**request, "only_counts": True} if request else {}


def searching_trace(breakpoints: Sequence[Breakpoint], frame: int) -> TraceRequest:
    """Return the request that finds where BREAKPOINTS stop FRAME. A hit that was never counted has no number."""
    return trace_for([each for each in breakpoints if each.counter is None or each.counter.has_counted(frame)], frame)
