"""The console's input line, with history and completion."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent

from framescope.engine.target.protocol import Target
from framescope.engine.target.queries import CompletionsQuery

from ...common.completing_field import CompletingField

HISTORY_LENGTH = 200


class CommandField(CompletingField):
    """Sends a line on Enter, completes on Tab, and recalls earlier lines with the arrows."""

    def __init__(self, target: Target) -> None:
        super().__init__(target, CompletionsQuery)
        self.history: list[str] = []  # It is changed in place, so that the window can store it.
        self._history_depth = 0  # how many lines back in the history the field is
        self._draft = ""
        self.set_waiting_for_input(False)
        self.setToolTip("Tab completes a name, and the arrows recall earlier lines")
        self.setAccessibleName("Command")
        self.returnPressed.connect(self._enter)

    def set_waiting_for_input(self, is_waiting: bool) -> None:
        """Say in the placeholder whether the next line is a command, or the answer to the game's `input()`."""
        self.setPlaceholderText("Type the game's input" if is_waiting else "Type a command (F2), such as help")

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Up, Qt.Key.Key_Down):
            self._recall(1 if event.key() == Qt.Key.Key_Up else -1)
        else:
            super().keyPressEvent(event)

    def _enter(self) -> None:
        text = self.text().strip()
        if text and self.history[-1:] != [text]:
            self.history[:] = [*self.history, text][-HISTORY_LENGTH:]
        self._target.enter(self.text())  # Even a blank line is an answer, for a game that is waiting in `input()`.
        self._history_depth = 0
        self.setText("")  # Unlike `clear`, this forgets the text for Undo too.

    def _recall(self, step: int) -> None:
        if not self._history_depth:
            self._draft = self.text()
        self._history_depth = min(max(self._history_depth + step, 0), len(self.history))
        self.setText(self.history[-self._history_depth] if self._history_depth else self._draft)
