"""The console's input line, with history and completion."""

import os
from functools import partial

from PySide6.QtCore import QStringListModel, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QCompleter

from framescope.engine.target.protocol import Target
from framescope.engine.target.queries import CompletionsQuery

from ...common.controls import EntryField
from ...common.theme import fixed_font

HISTORY_LENGTH = 200


class CommandField(EntryField):
    """Sends a line on Enter, completes on Tab, and recalls earlier lines with the arrows."""

    def __init__(self, target: Target) -> None:
        super().__init__()
        self._target = target
        self.history: list[str] = []  # It is changed in place, so that the window can store it.
        self._history_depth = 0  # how many lines back in the history the field is
        self._draft = ""
        self._completions = QStringListModel(self)
        self.suggestions = QCompleter(self._completions, self)
        self.suggestions.setWidget(self)
        self.suggestions.setCompletionMode(QCompleter.CompletionMode.UnfilteredPopupCompletion)
        self.suggestions.activated[str].connect(self._accept_completion)  # type: ignore[index]
        self.setFont(fixed_font())
        self.set_waiting_for_input(False)
        self.setToolTip("Tab completes a name, and the arrows recall earlier lines")
        self.setAccessibleName("Command")
        self.textEdited.connect(self._update_completions)

    def set_waiting_for_input(self, is_waiting: bool) -> None:
        """Say in the placeholder whether the next line is a command, or the answer to the game's `input()`."""
        self.setPlaceholderText("Type the game's input" if is_waiting else "Type a command (F2), such as help")

    def focusNextPrevChild(self, next: bool) -> bool:
        if next:  # Tab completes, and only Shift+Tab leaves the field.
            return False
        return super().focusNextPrevChild(next)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = event.key()
        popup = self.suggestions.popup()
        assert popup is not None
        is_enter = key in (Qt.Key.Key_Return, Qt.Key.Key_Enter)
        if popup.isVisible() and popup.currentIndex().isValid() and (is_enter or key == Qt.Key.Key_Tab):
            popup.hide()
            self._accept_completion(popup.currentIndex().data())
        elif key == Qt.Key.Key_Tab:
            self._complete()
        elif is_enter:
            popup.hide()
            self._enter()
        elif key in (Qt.Key.Key_Up, Qt.Key.Key_Down):
            self._recall(1 if key == Qt.Key.Key_Up else -1)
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

    def _complete(self) -> None:
        self._target.query(CompletionsQuery(self.text()), partial(self._completions_arrived, self.text()))

    def _completions_arrived(self, queried_text: str, completions: list[str]) -> None:
        if queried_text != self.text():  # The user has typed more while an attached game was answering.
            return
        if len(completions) == 1:
            self._accept_completion(completions[0])
        elif completions:
            common_prefix = os.path.commonprefix(completions)  # noqa: RUF071 (they are not paths)
            if self.text().lower() in common_prefix.lower():
                self.setText(common_prefix)
            self._show_completions(completions)

    def _update_completions(self, text: str) -> None:
        popup = self.suggestions.popup()
        if popup is not None and popup.isVisible():
            self._target.query(CompletionsQuery(text), self._show_completions)

    def _show_completions(self, completions: list[str]) -> None:
        self._completions.setStringList(completions)
        self.suggestions.complete()
        if (popup := self.suggestions.popup()) is not None:
            popup.setCurrentIndex(self._completions.index(-1))

    def _accept_completion(self, line: str) -> None:
        self.setText(line if line.removesuffix('"').endswith(os.sep) else line + " ")
