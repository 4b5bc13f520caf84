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


class ChangePoint(TypedDict):
    """A data breakpoint."""

    id: int
    path: str  # Its names mean what they do between frames.
    condition: str


class HitRule(NamedTuple):
    """Says which hits of a breakpoint count. It arrives as a list when it has been sent as JSON."""

    counter: int  # identifies the count
    before: int  # the hits in earlier frames
    operator: str  # ==, >= or %
    operand: int

    def allows(self, hit: int) -> bool:
        """Return whether the hit with that number, from 1, counts."""
        if self.operator == "%":
            return hit % self.operand == 0
        return hit >= self.operand if self.operator == ">=" else hit == self.operand


class BreakOptions(TypedDict):
    """What a breakpoint has beyond its condition."""

    id: int
    hits: HitRule | None
    message: str  # an expression whose text is logged in place of stopping, or ""


class PokePlace(TypedDict):
    """The moment in a frame just before one run of a line. It is the same on any machine."""

    module: str
    line: int
    anchor: str
    hit: int  # which run of that line in the frame, from 1


class LinePoke(TypedDict):
    """A poke that was made at a line."""

    path: str
    steps: list[tuple[str, object]]
    literal: str
    at: PokePlace


class TraceRequest(TypedDict, total=False):
    """Asks the frame to stop at lines."""

    breaks: list[LinePoint]
    raises: list[tuple[int, str]]  # each breakpoint's id, and the name of its exception; "" stands for any error
    changes: list[ChangePoint]
    options: list[BreakOptions]
    only_counts: bool  # If so, the breakpoints only count their hits.
    route: list[Leg]  # to stop at the end of
    arrives_at: tuple[int, str]  # the id of the breakpoint at the route's end, and why that stops there
    is_search: bool  # If so, nothing stops. The last breakpoint before the route's end is reported instead.
    counts_lines: bool  # whether every line must be counted, however long the frame is
    counts_file: str  # whose counts are to be reported


def can_batch(request: TraceRequest) -> bool:
    """Return whether REQUEST can be given to each frame of a batch: it suits them all, and stops in none."""
    return request.get("is_search", False) and request.keys().isdisjoint(("route", "changes", "options"))
