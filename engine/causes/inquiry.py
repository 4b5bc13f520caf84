"""The tree that grows from one question, as each value in an answer is asked about in turn."""

import itertools
from typing import NamedTuple

from ..core.errors import CommandError
from ..core.journal.journal import Journal
from .queries import Clue, InquiryView, Occurrence, Role
from .search import Question

MAX_CLUES = 5000

_serials = itertools.count(1)


class _HistoryUpTo(NamedTuple):
    """What has entered a run up to a frame. If it is the same later, so is all that those frames did."""

    run: int
    edits: list[object]
    hashes: bytes


class Inquiry:
    """Holds the clues, and for each one that is still open, what to ask."""

    def __init__(self, run: int, journal: Journal, frame: int) -> None:
        self.serial = next(_serials)
        self.clues: list[Clue] = []
        self._follow_ups: dict[int, Question | Occurrence] = {}  # by clue: a value to search for, or a line to explain
        self._frame = frame
        self._history = self._history_of(run, journal)

    def add(
        self,
        parent: int,
        role: Role,
        text: str,
        value: str = "",
        *,
        detail: str = "",
        moment: Occurrence | None = None,
        cvar: str = "",
        follow_up: Question | Occurrence | None = None,
    ) -> int:
        """Add a clue under PARENT, and return its number."""
        number = len(self.clues) + 1
        self.clues.append(Clue(number, parent, role, text, value, detail, moment, cvar, follow_up is not None))
        if follow_up is not None:
            self._follow_ups[number] = follow_up
        return number

    def clue(self, number: int) -> Clue:
        if not 0 < number <= len(self.clues):
            raise CommandError(f"expected a number from 1 to {len(self.clues)}, got {number}")
        return self.clues[number - 1]

    def follow_up_of(self, number: int) -> Question | Occurrence | None:
        """Return what to ask about a clue, unless that has been asked."""
        if len(self.clues) > MAX_CLUES:
            raise CommandError(f"this inquiry has over {MAX_CLUES:,} rows; begin another with `whoChanged`")
        return self._follow_ups.get(number)

    def close(self, number: int) -> None:
        """Note that a clue has been followed."""
        self._follow_ups.pop(number, None)
        self.clues[number - 1] = self.clue(number)._replace(can_ask=False)

    def under(self, number: int) -> list[Clue]:
        """Return all the clues that have grown from one, each followed by its own."""
        children = (clue for clue in self.clues if clue.parent == number)
        return [each for child in children for each in (child, *self.under(child.number))]

    def is_outdated(self, run: int, journal: Journal) -> bool:
        return self._history_of(run, journal) != self._history

    def view(self, run: int, journal: Journal) -> InquiryView:
        return InquiryView(self.serial, tuple(self.clues), self.is_outdated(run, journal))

    def _history_of(self, run: int, journal: Journal) -> _HistoryUpTo:
        edits: list[object] = [journal.edits[frame] for frame in sorted(journal.edits) if frame < self._frame]
        return _HistoryUpTo(run, edits, journal.hashes[: self._frame].tobytes())
