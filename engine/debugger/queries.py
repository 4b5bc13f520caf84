"""The debugger's queries and their results. `answers.py` answers them."""

import json
from dataclasses import dataclass
from typing import NamedTuple

from ..core.game import StackEntry
from ..core.query import Query
from ..core.window_requests import Bitmap


class ObjectRow(NamedTuple):
    """One line of the object tree."""

    name: str
    path: str
    type: str
    text: str
    has_children: bool = False
    items: tuple[int, int] | None = None  # the start and end, if the row stands for a range of a long sequence
    literal: str | None = None  # the value as Python text, if it can be edited
    has_place: bool = False  # whether it has a position on the screen
    color: tuple[int, ...] | None = None
    picture: Bitmap | None = None
    changed: bool = False  # by the last frame; see the command `markChanges`
    label: str = ""  # its class and a telling field, if its path does not name it
    item_count: int = 0  # of its items


class TreeNode(NamedTuple):
    """An object whose children are wanted. The empty path stands for the game's roots."""

    path: str
    start: int = 0
    stop: int | None = None


class ObjectPage(NamedTuple):
    """The children of one node, or the reason why there are none."""

    rows: tuple[ObjectRow, ...] = ()
    error: str = ""


class ObjectRows(NamedTuple):
    """The result of `RowsQuery`."""

    pages: tuple[ObjectPage, ...]  # one for each node
    rows: tuple[ObjectRow, ...]  # one for each path


@dataclass(frozen=True)
class RowsQuery(Query[ObjectRows]):
    """List the children of each of NODES, and describe the object at each of PATHS."""

    nodes: tuple[TreeNode, ...] = ()
    paths: tuple[str, ...] = ()


class SearchResult(NamedTuple):
    """The result of `SearchQuery`."""

    rows: tuple[ObjectRow, ...]
    is_complete: bool  # False if only a part of the game's values was searched


@dataclass(frozen=True)
class SearchQuery(Query[SearchResult]):
    """Find the game's values whose name, type or text contains TEXT."""

    text: str


@dataclass(frozen=True)
class DescribeQuery(Query[ObjectRow]):
    """Describe the object at PATH, with a picture of at most SIDE pixels each way."""

    path: str
    side: int


@dataclass(frozen=True)
class InspectQuery(Query[ObjectRow]):
    """Describe the value of EXPRESSION, as a watch in the function at LEVEL of the stack would have it.

    An expression that calls something counts as an `eval`, since it may change the game.
    The row has a path only if the game holds that value. With a LEVEL, `_globals` is that function's module.
    """

    expression: str
    level: int | None = None


@dataclass(frozen=True)
class LastingPathQuery(Query[str]):
    """Get the path by which `breakOnChange` would watch the value at PATH. It fails if that cannot be watched."""

    path: str


class PokeView(NamedTuple):
    """A poke in the history."""

    frame: int  # the one that it follows
    path: str
    value: str  # as it was typed
    error: str  # why the last replay could not apply it
    place: str = ""  # its frame and its line, if it was made at one


@dataclass(frozen=True)
class PokesQuery(Query[tuple[PokeView, ...]]):
    """List the pokes in the history."""


@dataclass(frozen=True)
class StackQuery(Query[tuple[StackEntry, ...]]):
    """List the game's call stack, outermost first."""


@dataclass(frozen=True)
class CurrentLineQuery(Query[tuple[str, int] | None]):
    """Get the file and line at which the game stands. If none of its code is running, get where a frame begins."""


@dataclass(frozen=True)
class SourceFilesQuery(Query[tuple[str, ...]]):
    """List the game's own files that it has imported, and the data files that have numbers to set."""


class SourceView(NamedTuple):
    """The result of `SourceQuery`."""

    stamp: str  # differs whenever the text does
    text: str | None  # None if the client has it already
    is_outdated: bool  # whether the file on disk differs
    breakpoints: dict[int, int]  # their numbers, by line of this text
    digest: str  # of this version, as a `NumbersQuery` takes it
    logged: tuple[int, ...] = ()  # the lines that have a log


@dataclass(frozen=True)
class SourceQuery(Query[SourceView]):
    """Get FILE as the game has it at the cursor. The text is left out if its stamp is KNOWN_STAMP."""

    file: str
    known_stamp: str = ""


class LineCountsView(NamedTuple):
    """The result of `LineCountsQuery`."""

    moment: tuple[int, int, int]  # differs whenever the counts between frames may
    counts: dict[int, int]  # by line. One that has no code, or whose count is not known, is left out.
    can_count: bool = False  # whether `lineCounts` would add to them
    is_quick: bool = False  # whether that is safe and quick enough to do unasked


@dataclass(frozen=True)
class LineCountsQuery(Query[LineCountsView]):
    """Get how often each line of FILE ran in the cursor's frame, as far as that is known without a replay."""

    file: str


@dataclass(frozen=True)
class HoverQuery(Query[ObjectRow | None]):
    """Describe the value of the name at a place in FILE. With no path, the row's text says why it is not known."""

    file: str
    line: int
    column: int
    level: int = -1  # the function of the stack to try first


class LogView(NamedTuple):
    """One log."""

    number: int
    text: str  # its expression and its condition
    file: str
    line: int
    values: int  # how many it has
    revision: int  # grows when values are replaced, and not when they are only added at the end
    range_at_cursor: tuple[int, int]  # the start and the end of the indexes of the cursor's frame
    error: str  # why it has ended
    has_gaps: bool  # whether `fillLogs` would add to it
    fills_by_itself: bool  # whether that should be done at each pause


@dataclass(frozen=True)
class LogsQuery(Query[tuple[LogView, ...]]):
    """List the logs."""


class LogRow(NamedTuple):
    """One value of a log."""

    frame: int
    nth: int  # within that frame, from 1
    text: str
    is_error: bool


class LogRows(NamedTuple):
    """The result of `LogRowsQuery`."""

    number: int
    revision: int
    start: int
    rows: tuple[LogRow, ...]


@dataclass(frozen=True)
class LogRowsQuery(Query[LogRows]):
    """Get up to COUNT values of the log NUMBER, from the index START."""

    number: int
    start: int
    count: int


class LogLane(NamedTuple):
    """A log, reduced to the timeline's columns."""

    number: int
    mask: bytes  # for each column, whether it has a value
    pointed: str  # its first value in the frame that is pointed at


@dataclass(frozen=True)
class LogLanesQuery(Query[tuple[LogLane, ...]]):
    """Get the lanes of the newest logs over the frames FIRST to LAST."""

    first: int
    last: int
    columns: int
    pointed: int | None


class WatchView(NamedTuple):
    """A watch, with its value at the cursor."""

    expression: str
    style: str  # value, plot or trail
    text: str
    error: str
    can_trail: bool  # whether the value is several numbers, as a position is


class BreakOptions(NamedTuple):
    """What may follow the place of `breakAt`, or the path of `breakOnChange`."""

    condition: str = ""
    hit: str = ""  # the rule of a hit count, such as >=3
    message: str = ""  # to log in place of stopping
    is_saved: bool = False  # The line's number is of the file on disk, which the game may not have loaded.

    def __str__(self) -> str:
        """Return the options as they are typed."""
        message = self.message and json.dumps(self.message, ensure_ascii=False)
        options = {"hit": "".join(self.hit.split()), "log": message, "if": self.condition.strip()}
        return " ".join(["saved"] * self.is_saved + [f"{word} {value}" for word, value in options.items() if value])


NO_OPTIONS = BreakOptions()


class BreakpointView(NamedTuple):
    """A breakpoint of any kind."""

    number: int
    kind: str  # expression, event, line, change or raise
    text: str
    error: str
    hits: int = 0
    options: BreakOptions = NO_OPTIONS  # of a line's or a change's


class WatchList(NamedTuple):
    """The result of `WatchesQuery`."""

    watches: tuple[WatchView, ...]
    breakpoints: tuple[BreakpointView, ...]
    has_gaps: bool  # whether a watch lacks a value for some frame


@dataclass(frozen=True)
class WatchesQuery(Query[WatchList]):
    """List the watches and the breakpoints."""


class Plot(NamedTuple):
    """A watch's values over the frames FIRST to LAST, reduced to COLUMNS columns."""

    watch: WatchView
    first: int
    last: int
    columns: int
    ranges: list[list[list[float | None]]]  # for each of its numbers: each column's minimum, then each one's maximum


@dataclass(frozen=True)
class PlotsQuery(Query[tuple[Plot, ...]]):
    """Get the plots of the newest watches."""

    first: int
    last: int
    columns: int
