"""The query for the Why panel, and its results. Only a command can ask a question, since that replays frames."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from ..core.query import Query

# `question`: what the user asked. `change` and `edit`: a line or an edit that changed the value above it.
# `line`: where the game is stopped. `number`: a cvar. `input`: a key press or the like. `note`: a remark.
# The others are the probe's `ReadRole`s.
Role = Literal[
    "question",
    "change",
    "edit",
    "line",
    "read",
    "condition",
    "returned",
    "caller",
    "earlier",
    "number",
    "input",
    "note",
]


class Occurrence(NamedTuple):
    """A frame, or one hit of a line in it."""

    frame: int
    file: str = ""
    line: int = 0
    hit: int = 0  # from 1. With 0, the line was running as the frame began. With -1, it is another thread's.


class Clue(NamedTuple):
    """One row of an inquiry."""

    number: int  # for `askAbout`
    parent: int  # 0 for the first
    role: Role
    text: str
    value: str = ""
    detail: str = ""
    moment: Occurrence | None = None
    cvar: str = ""
    can_ask: bool = False  # It has not been followed yet, and can be.


class InquiryView(NamedTuple):
    """The result of `InquiryQuery`."""

    serial: int = 0  # It changes with each new question.
    clues: tuple[Clue, ...] = ()  # each after its parent
    is_outdated: bool = False  # The history has been changed since.


@dataclass(frozen=True)
class InquiryQuery(Query[InquiryView]):
    """Get the last question about a value or a line, with all that has been asked in turn."""
