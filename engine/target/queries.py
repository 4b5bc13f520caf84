"""The queries about the engine's own systems, and their results. `answers.py` answers them."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from ..core.boot import SubsystemState
from ..core.commands.completions import Completions as Completions
from ..core.cvars.value_types import frozen
from ..core.events import Event
from ..core.game import Thumbnail
from ..core.log import LogLine
from ..core.query import Query
from ..core.timings import FrameTiming

MAX_LANES = 4  # in a `TimelineView`


@dataclass(frozen=True)
class CvarView:
    """A cvar, with all that its editor needs."""

    name: str
    group: str
    type: str  # bool, int, float, string, choice, color or vector
    value: Any
    text: str
    default: Any
    default_text: str
    minimum: float | None
    maximum: float | None
    choices: tuple[str, ...]
    help: str
    flags: tuple[str, ...]
    origin: str
    changed: bool  # by the user; a game may also change its own values
    editable: bool
    restart_note: str = ""  # why the edit needs a replay from the start to reach all of the game
    label: str = ""  # what a list calls it, if not by its name
    reach: str = ""  # what its last edit did to the live objects

    def __post_init__(self) -> None:
        # A colour or a vector is decoded as a list when it comes over a socket.
        object.__setattr__(self, "value", frozen(self.value))
        object.__setattr__(self, "default", frozen(self.default))


@dataclass(frozen=True)
class CvarSection:
    """Some cvars under one heading of the Cvars panel."""

    key: str  # It stays the same when the title does not.
    title: str
    views: tuple[CvarView, ...]
    is_folded: bool = False  # at first
    prefix: str = ""  # of the names or labels in it, which the heading has said already


@dataclass(frozen=True)
class CvarSections:
    """What the Cvars panel lists."""

    sections: tuple[CvarSection, ...]
    unlisted: int  # how many more match, or with no search how many more the game has
    noted: tuple[CvarView, ...]  # those that have a restart note, listed or not


@dataclass(frozen=True)
class SubsystemView:
    """A boot step, with its state, its time and its details."""

    name: str
    state: SubsystemState
    began_ms: float
    ms: float
    detail: str
    facts: tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class EventsView:
    """The input events that are waiting, and those that frames have consumed."""

    pending: tuple[Event, ...]
    consumed: tuple[tuple[int, Event, str], ...]  # oldest first, with their frames and what became of them
    dropped: int


@dataclass(frozen=True)
class FileView:
    """A file on the search path."""

    name: str
    size: int
    places: tuple[str, ...]  # The first one's copy wins, and hides the others.


@dataclass(frozen=True)
class DeclView:
    """A decl, with its source and its problems."""

    type: str
    name: str
    state: str  # unparsed, parsed or defaulted
    file: str
    line: int
    source: str
    problems: tuple[str, ...]


class Span(NamedTuple):
    """The range of frames that a timeline shows, and how much detail it has room for."""

    first: int
    last: int
    columns: int
    thumbnails: int
    pointed: int | None = None  # the frame under the pointer


class Mark(NamedTuple):
    """Something that the timeline marks at one frame."""

    frame: int
    kind: Literal["edit", "bookmark", "crash", "divergence", "spike"]
    text: str


@dataclass(frozen=True)
class TimelineView:
    """The history, reduced to the columns of a span."""

    span: Span
    busy_ms: bytes = b""  # of the slowest frame in each column, as 32-bit floats
    lanes: tuple[tuple[str, bytes], ...] = ()  # an input's name, and whether it is in use in each column
    marks: tuple[Mark, ...] = ()
    thumbnails: tuple[Thumbnail | None, ...] = ()
    pointed: Thumbnail | None = None
    known: int = 0  # The frames after this one have not been recomputed yet.
    futures: tuple[tuple[int, int], ...] = ()  # the frame at which each branches off, and its newest frame


class NameView(NamedTuple):
    """A command or a cvar, as the command palette lists it."""

    name: str
    help: str
    takes_arguments: bool = False


class Names(NamedTuple):
    """The result of `NamesQuery`."""

    commands: tuple[NameView, ...]
    cvars: tuple[NameView, ...]


@dataclass(frozen=True)
class CvarsQuery(Query[list[CvarView]]):
    """List the cvars. A value that a hosted game has changed by itself shows in the answer after next."""


@dataclass(frozen=True)
class CvarSectionsQuery(Query[CvarSections]):
    """List the cvars that match SEARCH by section, with those of the selected object first."""

    search: str = ""
    changed_only: bool = False
    being_edited: str = ""  # a cvar that CHANGED_ONLY must not take from under the user's hands


@dataclass(frozen=True)
class SubsystemsQuery(Query[list[SubsystemView]]):
    """List the boot steps, and then those of the game's own start-up."""


@dataclass(frozen=True)
class FilesQuery(Query[list[FileView]]):
    """List the files on the search path."""


@dataclass(frozen=True)
class DeclsQuery(Query[list[DeclView]]):
    """List the game's decls."""


@dataclass(frozen=True)
class EventsQuery(Query[EventsView]):
    """List the pending input events, and the last COUNT that frames have consumed."""

    count: int


@dataclass(frozen=True)
class TimelineQuery(Query[TimelineView]):
    """Summarise the history over SPAN."""

    span: Span


@dataclass(frozen=True)
class TimingsQuery(Query[list[FrameTiming]]):
    """List the recent frames' times. When paused in the past, list the original times up to the cursor."""


@dataclass(frozen=True)
class LogQuery(Query[list[LogLine]]):
    """List the lines that the log still holds. `Target.subscribe` delivers new ones."""


@dataclass(frozen=True)
class CompletionsQuery(Query[Completions]):
    """List the ways to finish the last word of the console line TEXT."""

    text: str


@dataclass(frozen=True)
class ExpressionCompletionsQuery(Query[Completions]):
    """List the game's names, attributes or dict keys that the expression TEXT could end in."""

    text: str
    has_source_line: bool = False  # whether TEXT begins with a FILE:LINE, as for `logAt`


@dataclass(frozen=True)
class NamesQuery(Query[Names]):
    """List the commands and the cvars."""


class Screenshot(NamedTuple):
    """The result of `ScreenshotQuery`."""

    png: bytes
    size: tuple[int, int]  # which is the game's own, unless it had to be scaled down


@dataclass(frozen=True)
class ScreenshotQuery(Query[Screenshot]):
    """Get the game's picture as a PNG of at most SIDE pixels each way."""

    side: int


@dataclass(frozen=True)
class PixelQuery(Query[bytes | None]):
    """Get the red, green and blue of one of the game's pixels, or None outside its picture."""

    x: int
    y: int
