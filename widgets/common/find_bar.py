"""Finds text in a `CodeView`."""

from bisect import bisect_left

from PySide6.QtCore import QRegularExpression, Qt
from PySide6.QtGui import QKeyEvent, QTextCursor
from PySide6.QtWidgets import QWidget

from .code_view import CodeView
from .controls import label, restyle, row, search_field, tool_button

_TINTED_EACH_WAY = 250  # matches before and after the current one. One letter can match 100,000 times.


class FindBar(QWidget):
    """Tints the matches of its text, ignoring case, and steps through them. It is hidden until `open` is called."""

    def __init__(self, code: CodeView) -> None:
        super().__init__()
        self._code = code
        self._starts: list[int] = []  # of the matches, as positions in the document
        self._length = 0
        self._current = 0  # an index into `_starts`
        self.field = search_field("Find in this file")
        self.count = label()
        self.previous = tool_button("up", "Previous match (Shift+Enter)")
        self.next = tool_button("down", "Next match (Enter)")
        close = tool_button("close", "Close (Esc)")
        self.setLayout(row(self.field, self.count, self.previous, self.next, close, margins=(6, 2, 4, 2), spacing=3))
        self.field.textChanged.connect(self._find_from_cursor)
        self.previous.clicked.connect(lambda: self._step(-1))
        self.next.clicked.connect(lambda: self._step(1))
        close.clicked.connect(self._dismiss)
        code.text_replaced.connect(self._find_in_new_text)
        self.hide()

    def open(self) -> None:
        """Show the bar and give it the keyboard. Text that is selected within one line becomes what it finds."""
        selected = self._code.textCursor().selectedText()
        self.show()
        if selected and "\N{PARAGRAPH SEPARATOR}" not in selected:  # Qt's line end
            self.field.setText(selected)
        self.field.setFocus()
        self.field.selectAll()
        self._find_from_cursor()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self._dismiss()
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._step(-1 if event.modifiers() & Qt.KeyboardModifier.ShiftModifier else 1)
        else:
            super().keyPressEvent(event)

    def _dismiss(self) -> None:
        self._code.setFocus()
        self.hide()
        self._code.tint("matches", [], "warning")

    def _find_from_cursor(self) -> None:
        self._list_matches()
        self._go_to(self._first_from_cursor())

    def _find_in_new_text(self) -> None:
        """Count and tint the matches in another file or after a reload, and leave the view where it is."""
        if not self.isHidden():
            self._list_matches()
            self._current = 0
            self._show_matches()

    def _list_matches(self) -> None:
        text = self.field.text()
        self._starts = []
        if not text:
            return
        # Qt's own search, because its positions count UTF-16 code units as the document's do.
        ignoring_case = QRegularExpression.PatternOption.CaseInsensitiveOption
        matches = QRegularExpression(QRegularExpression.escape(text), ignoring_case).globalMatch(
            self._code.toPlainText()
        )
        while matches.hasNext():
            match = matches.next()
            self._starts.append(match.capturedStart())
            self._length = match.capturedLength()

    def _first_from_cursor(self) -> int:
        return bisect_left(self._starts, self._code.textCursor().selectionStart())

    def _step(self, direction: int) -> None:
        """Go to the next or the previous match from the text cursor, which the user may have moved."""
        start = self._code.textCursor().selectionStart()
        is_on_match = self._code.textCursor().hasSelection() and start in self._starts
        index = self._first_from_cursor()
        self._go_to(index + direction if is_on_match or direction < 0 else index)

    def _go_to(self, index: int) -> None:
        if self._starts:
            self._current = index % len(self._starts)
            self._code.reveal(self._cursor_over(self._starts[self._current]))
        self._show_matches()

    def _show_matches(self) -> None:
        nearby = self._starts[max(0, self._current - _TINTED_EACH_WAY) : self._current + _TINTED_EACH_WAY]
        self._code.tint("matches", [self._cursor_over(start) for start in nearby], "warning")
        if self._starts:
            self.count.setText(f"{self._current + 1:,} of {len(self._starts):,}")
        else:
            self.count.setText("No matches" if self.field.text() else "")
        restyle(self.count, "tone", "dim" if self._starts else "bad")
        for button in (self.previous, self.next):
            button.setEnabled(bool(self._starts))

    def _cursor_over(self, start: int) -> QTextCursor:
        cursor = QTextCursor(self._code.document())
        cursor.setPosition(start)
        cursor.setPosition(start + self._length, QTextCursor.MoveMode.KeepAnchor)
        return cursor
