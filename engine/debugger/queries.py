"""The debugger's queries and their results. `answers.py` answers them."""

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


class PokeView(NamedTuple):
    """A poke in the history."""

    frame: int  # the one that it follows
    path: str
    value: str  # as it was typed
    error: str  # why the last replay could not apply it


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


@dataclass(frozen=True)
class SourceQuery(Query[SourceView]):
    """Get FILE as the game has it at the cursor. The text is left out if its stamp is KNOWN_STAMP."""

    file: str
    known_stamp: str = ""


class WatchView(NamedTuple):
    """A watch, with its value at the cursor."""

    expression: str
    style: str  # value, plot or trail
    text: str
    error: str
    can_trail: bool  # whether the value is several numbers, as a position is


class BreakpointView(NamedTuple):
    """A breakpoint of any kind."""

    number: int
    kind: str  # expression, event or line
    text: str
    error: str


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
