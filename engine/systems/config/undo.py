"""The undo and redo stacks for changes to cvars."""

from collections import deque
from dataclasses import dataclass

from ...core.errors import CommandError

MAX_DEPTH = 1000


@dataclass
class Change:
    """One change to a cvar, with its values as text."""

    name: str
    before: str
    after: str
    is_sliding: bool  # A slider is still held, so the next change to this cvar merges into this one.


class UndoStack:
    """Remembers changes to cvars. It does not apply them: the caller does."""

    def __init__(self) -> None:
        self.undoable: deque[Change] = deque(maxlen=MAX_DEPTH)
        self.redoable: list[Change] = []

    def is_sliding(self) -> bool:
        """Return whether the last change left a slider held."""
        return bool(self.undoable) and self.undoable[-1].is_sliding

    def record(self, change: Change) -> None:
        """Add CHANGE, merged with the slide that it continues. One that changes nothing is dropped."""
        if self.is_sliding() and self.undoable[-1].name == change.name:
            change.before = self.undoable.pop().before
        if change.before != change.after:
            self.undoable.append(change)
            self.redoable.clear()

    def undo(self) -> Change:
        """Move the last change to the redo stack, and return it."""
        if not self.undoable:
            raise CommandError("there is nothing to undo")
        change = self.undoable.pop()
        change.is_sliding = False
        self.redoable.append(change)
        return change

    def redo(self) -> Change:
        """Move the last undone change back to the undo stack, and return it."""
        if not self.redoable:
            raise CommandError("there is nothing to redo")
        change = self.redoable.pop()
        self.undoable.append(change)
        return change
