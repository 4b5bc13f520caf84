"""The kinds of breakpoint: on an expression, on an event, at a line, on a change, and where an exception is raised."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from ..core.events import Event
from ..probe.line_request import LinePoint
from ..probe.observations import SampleResult
from .hit_counts import HitCounter
from .places import Place
from .queries import BreakOptions
from .samples import Sampled, error_in

MAX_BREAKPOINTS = 200


@dataclass(eq=False)
class Breakpoint:
    """One breakpoint. Each kind uses only some of the fields."""

    kind: str  # expression, event, line, change or raise
    text: str  # the expression; the event's kind; a condition; or the exception's name, if only one kind stops
    key: str = ""  # an event's, or the path of a change
    file: str = ""
    line: int = 0
    anchor: str = ""  # the text of that line
    hit: str = ""  # the rule of its hit count
    message: str = ""  # to log in place of stopping
    is_stored: bool = True
    number: int = 0
    hits: int = 0  # how often it has stopped the game; with a hit count, the number of the last hit
    error: str = ""  # in a line's condition
    condition: "Condition | None" = None
    counter: HitCounter | None = field(init=False)

    def __post_init__(self) -> None:
        self.counter = HitCounter(self.hit) if self.hit else None

    def __str__(self) -> str:
        if self.kind in ("line", "change"):
            return f"{self.key or f'{os.path.basename(self.file)}:{self.line}'} {self.options}".rstrip()
        if self.kind == "raise":
            return self.text or "any error"
        return f"{self.text} {self.key}".strip()

    @property
    def options(self) -> BreakOptions:
        has_options = self.kind in ("line", "change")
        return BreakOptions(self.text, self.hit, self.message) if has_options else BreakOptions()

    @property
    def identity(self) -> tuple[object, ...]:
        """A key that is equal for two breakpoints on the same thing."""
        if self.kind == "line":
            return self.file, self.line
        return self.kind, "" if self.kind == "change" else self.text, self.key

    def replaces(self, older: "Breakpoint") -> bool:
        """Return whether this takes the place of OLDER. A script's or an editor's leaves a stored one alone."""
        return self.identity == older.identity and (self.is_stored or not older.is_stored)

    def follow(self, source: bytes) -> None:
        """Move to wherever the breakpoint's line is in SOURCE, which may have been edited."""
        _, self.line, self.anchor = Place(self.file, self.line, self.anchor).moved_to(source)

    def as_point(self) -> LinePoint:
        """Return a line breakpoint as the probe takes it."""
        return Place(self.file, self.line, self.anchor).as_point(self.number, self.text, is_per_statement=False)

    def matches(self, event: Event) -> bool:
        """Return whether this is a breakpoint on EVENT."""
        if event.kind == "own":
            kind = event.key
            names = [event.text]
        else:
            kind = event.kind
            names = [event.key, event.button]
        is_named = not self.key or self.key.lower() in (name.lower() for name in (*names, event.action))
        return self.kind == "event" and is_named and kind.lower() == self.text.lower()

    def described(self) -> dict[str, Any]:
        """Return the breakpoint as the commands list it."""
        problem = self.condition.fatal_error or self.condition.error if self.condition else self.error
        place = {"file": self.file, "line": self.line, "anchor": self.anchor} if self.kind == "line" else {}
        return {
            "number": self.number,
            "kind": self.kind,
            "text": str(self),
            **place,
            "hits": self.hits,
            "error": problem,
        }


class Condition(Sampled):
    """The expression of a `break`. An error counts as false, since what it names may not exist yet."""

    how = "truth"

    def __init__(self, expression: str, on_true: Callable[[], None], on_first_error: Callable[[str], None]) -> None:
        super().__init__(expression)
        self.error = ""
        self.is_true = False
        self._on_true = on_true
        self._on_first_error: Callable[[str], None] | None = on_first_error

    def take(self, frame: int, result: SampleResult, has_just_run: bool) -> None:
        was_true = self.is_true
        self.is_true = result is True
        self.error = error_in(result)
        if self.error and not self.fatal_error and self._on_first_error is not None:
            self._on_first_error(self.error)
            self._on_first_error = None
        if self.is_true and has_just_run and not was_true:
            self._on_true()
