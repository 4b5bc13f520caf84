"""What the engine asks of a frame to learn why a value is what it is, and what the probe reports."""

from typing import Any, Literal, TypedDict, final

# A file, a line, and its hit: which time it runs in the frame, from 1. With 0, it was running as the frame began.
LineHit = tuple[str, int, int]
# A file, a function's first line, and which call of that function in the frame, from 1.
CallKey = tuple[str, int, int]
StackEntry = tuple[str, int, str]  # A file, a line and a function.
# How a value bears on a line: the line reads it, a condition round the line does, a function returned it to the line,
# or it is the caller. `earlier` is the same value before the line gave it this path.
ReadRole = Literal["read", "condition", "returned", "caller", "earlier"]


class Subject(TypedDict):
    """A value whose changes are looked for."""

    expression: str
    call: CallKey | None  # whose variables it uses. With None, names mean what they do between frames.
    until: LineHit | None  # Only changes before this count. With None, all those in the frame do.
    includes_callees: bool  # whether the functions that that line calls count too
    object_steps: int  # If not 0, the path is one that we chose: so many of its steps lead to the object that matters.


@final
class ScanRequest(TypedDict):
    """Asks for every change that the frame makes to a value."""

    subject: Subject
    max_seconds: float  # After this, the rest of the frame runs untraced.
    may_use_locals: bool  # whether the expression was typed where the scan ends, and so may use that line's locals


@final
class ExplainRequest(TypedDict):
    """Asks for the values that one run of a line reads."""

    line: LineHit


class Shown(TypedDict):
    """A value as the user sees it, and as a script gets it."""

    text: str
    plain: Any  # JSON


class InputRead(TypedDict):
    """Says which of the journal's events could have given a value."""

    kinds: list[str]
    keys: list[str]  # the names that the key may have, or an action. With none, any will do.


class Read(TypedDict):
    """A value that bears on a line. At most one of `subject`, `line` and `input` says how to follow it."""

    role: ReadRole
    text: str  # as the source had it then
    value: str
    subject: Subject | None
    line: LineHit | None
    input: InputRead | None
    cvars: list[str]  # the names that a cvar with this value might have


class Change(TypedDict):
    """One change to a value."""

    old: Shown
    new: Shown
    part: str  # for a value with parts: the first that differs, and how
    stack: list[StackEntry]  # outermost first
    source: str  # the text of the innermost line, as it was then
    hit: int  # as in a `LineHit`, of the innermost line
    thread: str  # its name, unless it is the loop's
    busy_thread: str  # the name of a thread that ran meanwhile, and may have made the change
    is_move: bool  # The path now leads to another object, as when a list has shifted.
    poke: str  # If a poke just before the line has made the change, that command.
    earlier: list[Read]


@final
class ScanReport(TypedDict):
    """The result of a `ScanRequest`."""

    changes: list[Change]  # only the last of them, if there are many
    count: int
    first_checksum: int
    last: "ValueNow"
    renamed: Subject | None  # If given, the expression means another variable at the end: scan for this one.
    problem: str  # why the changes are not known


@final
class Explanation(TypedDict):
    """The result of an `ExplainRequest`."""

    function: str  # empty if the line did not run that often, or its values could not be read
    reads: list[Read]
    lines: list[tuple[int, str]]  # the number and the text of each line of the statement, and of its conditions


class ValueNow(TypedDict):
    """The result of a `ValueQuestion`."""

    shown: Shown
    checksum: int
    error: str  # why it has no value, if so
    is_gone: bool  # The reason is a missing item or object, which a line may have removed.
