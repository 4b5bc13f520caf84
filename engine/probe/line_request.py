"""What the engine asks of the line tracer. `line_report` has what the tracer tells it.

A *route* names a moment inside a frame. It is a list of legs, each counted from the end of the one before, and a
replay of the frame that follows them comes to that moment again.
"""

from typing import Literal, NamedTuple, TypedDict

StepMode = Literal["into", "over", "out"]


class Leg(NamedTuple):
    """One part of a route. It arrives as a list when it has been sent as JSON."""

    # `into` counts every line of the game's own files, `line` one of them, and `raise` the exceptions raised in them.
    kind: Literal[StepMode, "line", "raise"]
    times: int = 1
    file: str = ""
    line: int = 0


class LinePoint(TypedDict):
    """A line at which an expression is evaluated: a breakpoint's condition, which may be "", or a log's value."""

    id: int
    file: str
    line: int
    anchor: str  # the text of the line, by which it is found in another version of the file
    expression: str
    is_per_statement: bool  # If so, it is passed once for each run of its statement, as a `print` before that would be.


class LogRequest(TypedDict):
    """Asks for the value of an expression each time that a line runs."""

    point: LinePoint
    condition: str  # A value is taken only if this is true, or "".
    may_call_game: bool  # If not, the log is refused as soon as it comes to a function of the game's.
    room: int  # for how many more values


class TraceRequest(TypedDict, total=False):
    """Asks the frame to stop at lines."""

    breaks: list[LinePoint]
    raises: list[tuple[int, str]]  # each breakpoint's id, and the name of its exception; "" stands for any error
    route: list[Leg]  # to stop at the end of
    is_search: bool  # If so, nothing stops. The last breakpoint before the route's end is reported instead.
    counts_lines: bool  # whether every line must be counted, however long the frame is
    counts_file: str  # whose counts are to be reported


def can_batch(request: TraceRequest) -> bool:
    """Return whether REQUEST can be given to each frame of a batch, because it stops in none."""
    return request.get("is_search", False) and "route" not in request
