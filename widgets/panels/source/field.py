"""The text field that covers a number while the user types over it."""

from functools import partial

from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QFocusEvent, QKeyEvent
from PySide6.QtWidgets import QWidget

from framescope.engine.target.protocol import Reply
from framescope.engine.tuning.queries import NumberView

from ...common.controls import EntryField, restyle
from .edits import NumberEdits

_WIDTH = 10  # characters, at least
_BORDER = 4  # pixels


class NumberField(EntryField):
    """Sets its number on Enter or on losing the focus, and closes on Escape. Refused text stays, marked."""

    closed = Signal()  # while it had the keyboard

    def __init__(self, viewport: QWidget, edits: NumberEdits) -> None:
        super().__init__()
        self.setParent(viewport)
        self._viewport = viewport
        self.number: NumberView | None = None  # while it is open
        self._edits = edits
        self._openings = 0
        self.textEdited.connect(lambda: restyle(self, "refused", False))
        self.hide()

    def open(self, number: NumberView, area: QRectF) -> None:
        """Cover NUMBER, which is at AREA."""
        self.number = number
        self._openings += 1
        self.setAccessibleName(number.name)
        self.setText(repr(number.value))
        restyle(self, "refused", False)
        self.cover(area)
        self.show()
        self.setFocus()
        self.selectAll()

    def cover(self, area: QRectF) -> None:
        width = self.fontMetrics().horizontalAdvance("0" * max(_WIDTH, len(self.text()) + 3))
        place = area.adjusted(-_BORDER, -_BORDER, max(_BORDER, width - area.width()), _BORDER).toRect()
        place.moveRight(min(place.right(), self._viewport.width() - 1))
        self.setGeometry(place)

    def dismiss(self) -> None:
        """Close without setting anything."""
        self.number = None
        if self.hasFocus():
            self.closed.emit()
        self.hide()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.dismiss()
            self._edits.replied.emit("")  # A refusal is no longer news.
        elif event.key() not in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            super().keyPressEvent(event)
            event.accept()  # Or Up and Down would move the text cursor of the view behind.
        elif not self._submit():
            self.dismiss()

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        if event.reason() not in (Qt.FocusReason.PopupFocusReason, Qt.FocusReason.ActiveWindowFocusReason):
            self._submit()
            self.dismiss()

    def _submit(self) -> bool:
        """Send what was typed, and return whether there was anything."""
        if self.number is None or not self.isModified():
            return False
        self._edits.set(self.number, self.text().strip(), partial(self._answered, self._openings))
        return True

    def _answered(self, opening: int, reply: Reply) -> None:
        if opening != self._openings:
            return
        if reply.ok:
            self.dismiss()
        else:
            restyle(self, "refused", True)
            self.selectAll()
