"""The queries of the Compare panel, and their results. `answers.py` answers them."""

from dataclasses import dataclass
from typing import NamedTuple

from ..core.query import Query

MAX_SWEEP_COUNT = 50

Point = tuple[float, float]
Color = tuple[int, int, int]


class AttemptTrail(NamedTuple):
    """Where the object went in one attempt, in world space. It is part of the `Display`."""

    pieces: tuple[tuple[Point, ...], ...]  # more than one if the object had no position in some frames
    color: Color
    label: str
    label_at: Point
    is_present: bool


class AttemptView(NamedTuple):
    """One attempt at the loop."""

    number: int
    label: str  # the values that set it apart from the others
    changes: tuple[tuple[str, str], ...]  # the name and the text for each `set` that takes it
    is_present: bool  # whether the loop plays this way now
    is_pinned: bool
    color: Color | None  # None if it has no curve or trail, because it is neither swept nor pinned
    curve: tuple[float | None, ...]  # after each frame of the loop; empty unless it is of the plotted expression
    least: float | None
    greatest: float | None
    problem: str


class Comparison(NamedTuple):
    """The result of `ComparisonQuery`."""

    first_frame: int = 0  # of the curves
    heading: str = ""  # the cvar's title, if the labels are values of just one
    expression: str = ""
    attempts: tuple[AttemptView, ...] = ()
    warning: str = ""
    has_trails: bool = False


@dataclass(frozen=True)
class ComparisonQuery(Query[Comparison]):
    """List the attempts at the loop. The answer changes only when `Status.attempts_serial` does."""


class SweepArguments(NamedTuple):
    """The arguments of `sweep`, as text. One is empty if there is nothing to suggest."""

    name: str = ""
    start: str = ""
    end: str = ""
    runs: int = 7  # COUNT
    expression: str = ""


class SweepSuggestion(NamedTuple):
    """The result of `SuggestSweepQuery`."""

    arguments: SweepArguments
    cvars: tuple[tuple[str, str], ...] = ()  # that could be swept, likeliest first: a unique title, and the name
    expressions: tuple[str, ...] = ()


@dataclass(frozen=True)
class SuggestSweepQuery(Query[SweepSuggestion]):
    """Suggest a sweep of the cvar NAME, or else of the one that was last changed or swept."""

    name: str = ""
