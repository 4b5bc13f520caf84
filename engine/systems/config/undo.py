"""The undo and redo stacks for changes to cvars, and for pokes."""

from collections import deque
from dataclasses import dataclass
from typing import Protocol

from ...core.cvars.number_file import NumberPlace
from ...core.errors import CommandError
from ...core.jobs import Job

MAX_DEPTH = 1000


@dataclass
class Change:
    """One change to a cvar, with its values as text."""

    name: str
    before: str
    after: str
    is_sliding: bool  # A slider is still held, so the next change to this cvar merges into this one.
    place: NumberPlace | None = None  # if it is to a number in the source, whose name an edit may change


class HistoryChange(Protocol):
    """A change to the history, such as a poke. It lapses when a restart or a new future drops its place."""

    def can_undo(self) -> bool: ...

    def can_redo(self) -> bool: ...

    def undo(self) -> Job[str]:
        """Take the change back, and return a sentence on how things now stand."""

    def redo(self) -> Job[str]:
        """Make the change again, and return a sentence on how things now stand."""


class UndoStack:
    """Remembers changes. It does not apply them: the caller does."""

    def __init__(self) -> None:
        self.undoable: deque[Change | HistoryChange] = deque(maxlen=MAX_DEPTH)
        self.redoable: list[Change | HistoryChange] = []

    @property
    def last(self) -> Change | HistoryChange | None:
        return self.undoable[-1] if self.undoable else None

    def can_undo(self) -> bool:
        return any(map(_can_undo, reversed(self.undoable)))

    def can_redo(self) -> bool:
        return any(map(_can_redo, reversed(self.redoable)))

    def is_sliding(self) -> bool:
        """Return whether the last change left a slider held."""
        return isinstance(self.last, Change) and self.last.is_sliding

    def record(self, change: Change) -> None:
        """Add a cvar's CHANGE, merged with the slide that it continues. One that changes nothing is dropped."""
        last = self.last
        if isinstance(last, Change) and last.is_sliding and last.name == change.name:
            change.before = last.before
            self.undoable.pop()
        if change.before != change.after:
            self.push(change)

    def take_back(self, change: Change) -> None:
        """Remove CHANGE, which was just recorded and then refused, from the stack or from the slide that it ended."""
        last = self.last
        if isinstance(last, Change) and (last.name, last.after) == (change.name, change.after):
            self.undoable.pop()
            self.record(Change(change.name, last.before, change.before, change.is_sliding, change.place))

    def push(self, change: Change | HistoryChange) -> None:
        self.undoable.append(change)
        self.redoable.clear()

    def undo(self) -> Change | HistoryChange:
        """Move the last change that has not lapsed to the redo stack, and return it."""
        if not self.can_undo():
            raise CommandError("there is nothing to undo")
        while not _can_undo(change := self.undoable.pop()):
            pass
        if isinstance(change, Change):
            change.is_sliding = False
        self.redoable.append(change)
        return change

    def redo(self) -> Change | HistoryChange:
        """Move the last undone change that has not lapsed back to the undo stack, and return it."""
        if not self.can_redo():
            raise CommandError("there is nothing to redo")
        while not _can_redo(change := self.redoable.pop()):
            pass
        self.undoable.append(change)
        return change


def _can_undo(change: Change | HistoryChange) -> bool:
    return isinstance(change, Change) or change.can_undo()


def _can_redo(change: Change | HistoryChange) -> bool:
    return isinstance(change, Change) or change.can_redo()
