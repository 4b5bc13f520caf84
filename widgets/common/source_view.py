"""A piece of source, highlighted, perhaps with one line marked."""

import itertools

from pygments.lexer import Lexer
from pygments.lexers.python import PythonLexer
from pygments.styles import get_style_by_name
from PySide6.QtGui import QColor, QResizeEvent, QTextCursor, QTextFormat
from PySide6.QtWidgets import QPlainTextEdit, QTextEdit

from framescope.engine.target.protocol import SourceFrame

from .theme import Theme, colored, fixed_font


class SourceView(QPlainTextEdit):
    def __init__(self, lexer: type[Lexer] = PythonLexer) -> None:
        super().__init__(readOnly=True, undoRedoEnabled=False)
        self._lexer = lexer(stripnl=False)
        self.setFont(fixed_font())
        self.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        self.setPlaceholderText("The source of this frame is not available.")

    def show_frame(self, frame: SourceFrame, theme: Theme) -> None:
        self.show_text(frame.source, theme, frame.first_line)
        if frame.source:
            self._mark(frame, theme)

    def show_text(self, source: str, theme: Theme, first_line: int | None = None) -> None:
        """Its lines are numbered from FIRST_LINE, if there is one."""
        self.clear()
        self.setExtraSelections([])
        if not source:
            return
        style, cursor = get_style_by_name(theme.code_style), QTextCursor(self.document())
        numbers = (f"{number:>5}  " * (first_line is not None) for number in itertools.count(first_line or 0))
        cursor.insertText(next(numbers), colored(theme.dim))
        *tokens, (last_token, last_text) = self._lexer.get_tokens(source)  # A lexer needs each line to be ended.
        for token, text in (*tokens, (last_token, last_text.removesuffix("\n"))):
            color = style.style_for_token(token)["color"]
            for index, part in enumerate(text.split("\n")):
                if index:
                    cursor.insertText("\n" + next(numbers), colored(theme.dim))
                cursor.insertText(part, colored(f"#{color}" if color else theme.text))
        self.moveCursor(QTextCursor.MoveOperation.Start)

    def _mark(self, frame: SourceFrame, theme: Theme) -> None:
        tint = QColor(theme.bad)
        tint.setAlpha(60)
        marked = QTextEdit.ExtraSelection()
        marked.cursor = QTextCursor(self.document().findBlockByNumber(frame.line - frame.first_line))
        marked.format.setBackground(tint)
        marked.format.setProperty(QTextFormat.Property.FullWidthSelection, True)
        self.setExtraSelections([marked])
        self.setTextCursor(marked.cursor)
        self.centerCursor()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.centerCursor()
