"""What the Problems panel can ask."""

from dataclasses import dataclass
from typing import NamedTuple

from ..core.query import Query


class ProblemView(NamedTuple):
    """One mistake, at one line."""

    kind: str
    seen: str
    why: str
    fix: str
    file: str
    line: int
    frame: int
    is_dismissed: bool


class ProblemsView(NamedTuple):
    """The result of the latest check."""

    problems: tuple[ProblemView, ...] = ()
    checked_until: int | None = None  # None if the history has not been checked
    is_current: bool = False  # whether the history is still as it was then
    notes: tuple[str, ...] = ()  # why it failed, or is less than complete


@dataclass(frozen=True)
class ProblemsQuery(Query[ProblemsView]):
    """List the problems that the latest check has found."""
