"""The questions that the engine can ask the probe of any game, and their results.

To add one: define it here, handle it in `Probe._result_of`, and add its overloads to `GameLibrary`.
"""

from typing import Literal, TypedDict, final

from .cause_report import ValueNow
from .frame_request import FrameRequest, NodeRequest
from .line_request import LinePoke
from .numbers.catalog import Amount, Catalog, Recorded
from .observations import Observations
from .view_rules import Four, View

Json = bool | int | float | str | list["Json"] | dict[str, "Json"] | None
Sources = dict[str, str]  # The contents of source files in base 64, by path.
EncodedPicture = tuple[int, int, str]  # A width, a height, and RGBA bytes in base 64.


class RowsQuestion(TypedDict):
    """Asks for the children of each of `nodes`, and a row for each of `paths`."""

    kind: Literal["rows"]
    nodes: list[NodeRequest]
    paths: list[str]


class SearchQuestion(TypedDict):
    """Asks for the values whose name, type or string contains `text`."""

    kind: Literal["search"]
    text: str


class DescribeQuestion(TypedDict):
    """Asks for the row of one object, with a picture of at most `side` pixels each way."""

    kind: Literal["describe"]
    path: str
    side: int


class CompleteQuestion(TypedDict):
    """Asks for the names, attributes or dict keys that the unfinished expression `text` could end in."""

    kind: Literal["complete"]
    text: str
    level: int | None  # of the function on the stack whose variables it sees, as for `eval`
    line: tuple[str, int] | None  # or else the file and the line that it is meant for


class PickQuestion(TypedDict):
    """Asks for the paths of the objects whose bounds hold a pixel, the likeliest first."""

    kind: Literal["pick"]
    x: float
    y: float
    view: View
    is_drawing_known: bool  # If so, backdrops and bare points are left out.
    like: list[Four]  # If it has any rectangles of the screen, an object's bounds must be much like one of them.


class StackQuestion(TypedDict):
    """Asks for the stack in the game's own files, outermost first."""

    kind: Literal["stack"]


class SourceQuestion(TypedDict):
    """Asks for the source of `files` as the game is running it."""

    kind: Literal["source"]
    files: list[str]


class CheckQuestion(TypedDict):
    """Asks for the first error in compiling `sources` with the game's own Python."""

    kind: Literal["check"]
    sources: Sources


class ObserveQuestion(TypedDict):
    """Asks for observations of the game as it stands, without running a frame."""

    kind: Literal["observe"]
    frame: int
    request: FrameRequest


class EvalQuestion(TypedDict):
    """Evaluates an expression among the game's variables."""

    kind: Literal["eval"]
    expression: str
    level: int | None  # an index into the `StackRow`s, to see only what that function does


class InspectQuestion(TypedDict):
    """Evaluates an expression as a watch is, and asks for the row of its value."""

    kind: Literal["inspect"]
    expression: str
    level: int | None  # as in an `EvalQuestion`


class LastingPathQuestion(TypedDict):
    """Asks for a path that leads to the same value in any frame, for a data breakpoint."""

    kind: Literal["lasting_path"]
    path: str


class LinePokeQuestion(TypedDict):
    """Writes a literal at a path, in a frame that is stopped at a line. The result lets a replay do the same."""

    kind: Literal["line_poke"]
    steps: list[tuple[str, object]]
    literal: str


class LineCountsQuestion(TypedDict):
    """Asks how often each line of a file has run, in a frame that is stopped at a line."""

    kind: Literal["line_counts"]
    file: str


class HoverQuestion(TypedDict):
    """Asks for the value of the name that is written at a place in the source."""

    kind: Literal["hover"]
    file: str
    line: int
    column: int
    level: int  # as in an `EvalQuestion`: the function to try first


class PokeQuestion(TypedDict):
    """Writes a literal at a path."""

    kind: Literal["poke"]
    steps: list[tuple[str, object]]  # Each is a `PathStep`, whose key may be any literal.
    literal: str


class DigestQuestion(TypedDict):
    """Asks for a hash of the game's own state."""

    kind: Literal["digest"]


class ReloadQuestion(TypedDict):
    """Swaps in the code of `sources`."""

    kind: Literal["reload"]
    sources: Sources


class AssetQuestion(TypedDict):
    """Swaps a new version of an image or a sound into the objects that were loaded from `path`."""

    kind: Literal["asset"]
    path: str
    data: str  # in base 64
    earlier: list[str]  # Likewise. An object that holds none of these versions has been changed, and is left alone.
    looks_for_copies: bool


class NumbersQuestion(TypedDict):
    """Asks which numbers the game's modules have, and which of them are tuned."""

    kind: Literal["numbers"]
    known: list[str]  # the keys of the catalogs that need not be sent


class TuneQuestion(TypedDict):
    """Gives a number or a hosted game's constant a new value."""

    kind: Literal["tune"]
    name: str
    value: Json
    follows_constants: bool  # whether a constant's copies in live objects change too
    recorded: Recorded | None  # for an edit from the journal, which may have been made on other code


class TunablesQuestion(TypedDict):
    """Asks for the numbers and constants that drive the object at `path`, likeliest first."""

    kind: Literal["tunables"]
    path: str


class OriginsQuestion(TypedDict):
    """Asks which numbers or constants the field at `steps` has its value from."""

    kind: Literal["origins"]
    steps: list[tuple[str, object]]  # as in a `PokeQuestion`


class ValueQuestion(TypedDict):
    """Asks what an expression contains, as a scan for its changes would see it."""

    kind: Literal["value"]
    expression: str
    may_evaluate: bool  # If not, the result is None unless it is a path that can be followed.


PlainQuestion = (
    RowsQuestion
    | SearchQuestion
    | DescribeQuestion
    | CompleteQuestion
    | PickQuestion
    | StackQuestion
    | LineCountsQuestion
    | HoverQuestion
    | SourceQuestion
    | CheckQuestion
    | PokeQuestion
    | LinePokeQuestion
    | InspectQuestion
    | LastingPathQuestion
    | ReloadQuestion
    | AssetQuestion
    | NumbersQuestion
    | TuneQuestion
    | TunablesQuestion
    | OriginsQuestion
    | ValueQuestion
)
# The last two run expressions, each with its own timeout.
Question = PlainQuestion | DigestQuestion | ObserveQuestion | EvalQuestion


def may_take_long(question: Question) -> bool:
    """Return whether QUESTION gets as long as loading does, since it may parse or search the whole game."""
    return question["kind"] in ("reload", "asset", "tune", "tunables", "digest")


def may_change_game(question: Question) -> bool:
    """Return whether answering QUESTION may change the game. All other questions only read it."""
    return question["kind"] in ("eval", "inspect", "poke", "line_poke", "reload", "asset", "tune")


class _TreeRow(TypedDict):
    name: str
    path: str
    type: str
    text: str


class TreeRow(_TreeRow, total=False):
    """One line of the object tree."""

    more: bool  # whether it has children
    count: int  # of its items
    items: tuple[int, int]  # the start and end, if the row stands for a range of a long sequence
    literal: str  # the value as Python text, if it can be edited
    has_place: bool
    label: str  # its class and a telling field, if its path does not name it
    color: list[float]
    picture: EncodedPicture | None
    changed: bool  # by the last frame


class TreeRows(TypedDict):
    """The result of a `RowsQuestion`."""

    pages: list[list[TreeRow] | str]  # for each node: its rows, or why there are none
    rows: list[TreeRow]


class FoundRows(TypedDict):
    """The result of a `SearchQuestion`."""

    rows: list[TreeRow]
    is_whole: bool  # False if only a part of the game's values was searched


class CompletedWords(TypedDict):
    """The result of a `CompleteQuestion`."""

    start: int  # Each word takes the place of the text from here on.
    words: list[str]


class StackRow(TypedDict):
    """One function on the game's stack."""

    file: str
    line: int
    function: str
    variables: str  # the path of its variables


class ReloadResult(TypedDict):
    """Says what a reload has replaced."""

    functions: list[str]
    constants: list[str]
    needs_restart: list[str]  # for each edit that has not taken effect: where it is, and why


class AssetResult(TypedDict):
    """Says what an `AssetQuestion` has not reached."""

    needs_restart: list[str]  # the reasons
    may_have_copies: bool  # whether the game holds objects that could have been made from the file


class AssetError(Exception):
    """The new version of an asset cannot be decoded."""


class NumbersState(TypedDict):
    """The result of a `NumbersQuestion`."""

    keys: list[str]  # of the catalog of each module
    catalogs: list[Catalog]
    values: dict[str, Amount]  # of the numbers that have been tuned, by name
    notes: dict[str, str]  # why an edit to a number or a constant has not reached all of the game, by name


class Tuned(TypedDict):
    """The result of a `TuneQuestion`."""

    reached: int  # how many live objects got the new value
    left: int  # how many that might have had the old one hold another
    note: str  # why the edit has not reached all of the game, unless an earlier one has said so
    refusal: str  # why nothing was changed, if so


class Ranking(TypedDict):
    """The result of a `TunablesQuestion`."""

    title: str  # the name of the object's class
    names: list[str]  # Some may be of constants that are no cvars.
    likely: int  # how many of them are not noise


class Origins(TypedDict):
    """The result of an `OriginsQuestion`."""

    value: Json  # that the field has, or None if no cvar could have it
    names: list[str]
    is_certain: bool  # whether there is just one, and setting it changes the field


class StateDigest(TypedDict):
    """The result of a `DigestQuestion`."""

    value: int | None  # None if the state cannot be hashed at present
    description: str  # what went into it, compressed and in base 64; empty if that is very large
    ms: float  # how long it took


class _ErrorAnswer(TypedDict):
    error: str


@final
class ErrorAnswer(_ErrorAnswer, total=False):
    """Says why a question has no result."""

    file: str  # of an error in the game's source
    line: int
    is_unanswered: bool  # The engine made this answer, because the game could not.
    timed_out: bool  # The reason for that is that the question never ended.


Result = (
    TreeRows
    | FoundRows
    | CompletedWords
    | TreeRow
    | list[str]
    | list[StackRow]
    | list[tuple[int, int]]
    | Sources
    | ErrorAnswer
    | Observations
    | ReloadResult
    | AssetResult
    | NumbersState
    | Tuned
    | Ranking
    | Origins
    | ValueNow
    | LinePoke
    | StateDigest
    | Json
)


@final
class ValueAnswer(TypedDict):
    """Carries the result of a question."""

    value: Result


ProbeAnswer = ValueAnswer | ErrorAnswer
