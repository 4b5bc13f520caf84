"""The kinds of breakpoint: on an expression, on an event, at a line, and where an exception is raised."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ..core.events import Event
from ..probe.line_request import LinePoint
from ..probe.observations import SampleResult
from .places import Place
from .samples import Sampled, error_in

MAX_BREAKPOINTS = 200


@dataclass(eq=False)
class Breakpoint:
    """One breakpoint. Each kind uses only some of the fields."""

    kind: str  # expression, event, line or raise
    text: str  # the expression; the event's kind; a line's condition; or the exception's name, if only one kind stops
    key: str = ""  # an event's
    file: str = ""
    line: int = 0
    anchor: str = ""  # the text of that line
    is_stored: bool = True
    number: int = 0
    hits: int = 0
    error: str = ""  # in a line's condition
    condition: "Condition | None" = None

    def __str__(self) -> str:
        if self.kind == "line":
            place = f"{os.path.basename(self.file)}:{self.line}"
            return f"{place} if {self.text}" if self.text else place
        if self.kind == "raise":
            return self.text or "any error"
        return f"{self.text} {self.key}".strip()

    @property
    def identity(self) -> tuple[object, ...]:
        """A key that is equal for two breakpoints of which the newer replaces the older."""
        return (self.file, self.line) if self.kind == "line" else (self.kind, self.text, self.key)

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
