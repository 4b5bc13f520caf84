"""What the line tracer tells the engine: where a frame has stopped, and what it saw in one that has ended."""

from typing import NamedTuple, TypedDict

from .line_request import Leg
from .observations import SampleResult
from .questions import StackRow

CONDITION_FAILED = "its condition failed"  # begins the `why` of a stop


class Passes(TypedDict):
    """What the breakpoints have done in a frame, other than stop it."""

    hits: list[tuple[int, int]]  # each counter, with its hits since the frame began
    messages: list[str]  # since the last report


class StopReport(TypedDict):
    """Says where a frame has stopped."""

    frame: int  # 0 for the loading
    why: str  # "step", "breakpoint", or a sentence
    stack: list[StackRow]  # outermost first
    breakpoint: int  # its id, or 0
    route: list[Leg]
    hit: int  # which run of the line in this frame it is, or 0 if its runs were not counted
    passes: Passes
    # The next two count the lines that have begun since the frame did. They are None unless all were traced.
    line_before: int | None  # the one before this moment
    line_before_here: int | None  # likewise, leaving out the functions that have returned


class LogEntry(NamedTuple):
    """One value of a log. It arrives as a list when it has been sent as JSON."""

    frame: int
    line: int  # With `hit`, it names the moment as `seekLine` takes it.
    hit: int
    value: SampleResult


class LineReport(TypedDict, total=False):
    """What the tracer has seen in a frame or a batch, even one that crashed."""

    logs: list[tuple[int, list[LogEntry]]]  # for each log that was asked for: its id and its values
    refused_logs: list[int]  # those that would have called the game's code, so that their values are not all there
    frames: tuple[int, int]  # the first and the last
    found: tuple[int, list[Leg], int, str]  # a search's last breakpoint: the frame, the route, its id and why it stops
    late_change: tuple[int, str]  # a data breakpoint that stops after the frame's last line: its id and why
    passes: Passes
    poke_errors: list[tuple[str, str]]  # the path of each poke at a line, and why it failed or else ""
    lines: int  # how many the frame ran, if all were counted
    counts: list[tuple[int, int]]  # each line of `counts_file`, and how often it ran
