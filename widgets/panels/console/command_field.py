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
        self._recalled = 0  # how far back in the history we are
        self._draft = ""
        self._offers = QStringListModel(self)
        self.offers = QCompleter(self._offers, self)
        self.offers.setWidget(self)
        self.offers.setCompletionMode(QCompleter.CompletionMode.UnfilteredPopupCompletion)
        self.offers.activated[str].connect(self._take)  # type: ignore[index]
        self.setFont(fixed_font())
        self.setPlaceholderText("Type a command (F2). Tab completes; try help")
        self.setAccessibleName("Command")
        self.textEdited.connect(self._narrow)

    def focusNextPrevChild(self, next: bool) -> bool:
        return not next and super().focusNextPrevChild(next)  # Tab completes, and Shift+Tab leaves.

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = event.key()
        popup = self.offers.popup()
        assert popup is not None
        is_enter = key in (Qt.Key.Key_Return, Qt.Key.Key_Enter)
        if popup.isVisible() and popup.currentIndex().isValid() and (is_enter or key == Qt.Key.Key_Tab):
            popup.hide()
            self._take(popup.currentIndex().data())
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
        if (text := self.text().strip()) and self.history[-1:] != [text]:
            self.history[:] = [*self.history, text][-HISTORY_LENGTH:]
        self._target.enter(self.text())  # Even a blank line is an answer, for a game that is waiting in `input()`.
        self._recalled = 0
        self.setText("")  # Unlike `clear`, this forgets the text for Undo too.

    def _recall(self, step: int) -> None:
        self._draft = self._draft if self._recalled else self.text()
        self._recalled = min(max(self._recalled + step, 0), len(self.history))
        self.setText(self.history[-self._recalled] if self._recalled else self._draft)

    def _complete(self) -> None:
        self._target.query(CompletionsQuery(self.text()), partial(self._take_or_offer, self.text()))

    def _take_or_offer(self, asked_about: str, offers: list[str]) -> None:
        if asked_about != self.text():  # An attached game's answer takes a moment.
            return
        if len(offers) == 1:
            self._take(offers[0])
        elif offers:
            shared = os.path.commonprefix(offers)  # noqa: RUF071 (they are not paths)
            if self.text().lower() in shared.lower():
                self.setText(shared)
            self._offer(offers)

    def _narrow(self, text: str) -> None:
        popup = self.offers.popup()
        if popup is not None and popup.isVisible():
            self._target.query(CompletionsQuery(text), self._offer)

    def _offer(self, offers: list[str]) -> None:
        self._offers.setStringList(offers)
        self.offers.complete()
        if (popup := self.offers.popup()) is not None:
            popup.setCurrentIndex(self._offers.index(-1))

    def _take(self, line: str) -> None:
        self.setText(line if line.endswith(os.sep) else line + " ")
