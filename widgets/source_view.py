"""A piece of source, highlighted, perhaps with one line marked."""

from pygments.lexer import Lexer
from pygments.lexers.python import PythonLexer
from pygments.styles import get_style_by_name
from PySide6.QtGui import QColor, QResizeEvent, QTextCursor, QTextFormat
from PySide6.QtWidgets import QPlainTextEdit, QTextEdit

from framescope.engine.debug.target import SourceFrame

from .theme import Theme, colored, fixed_font


class SourceView(QPlainTextEdit):
    def __init__(self, lexer: type[Lexer] = PythonLexer) -> None:
        super().__init__(readOnly=True, undoRedoEnabled=False)
        self._lexer = lexer(stripnl=False, ensurenl=False)
        self.setFont(fixed_font())
        self.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        self.setPlaceholderText("The source of this frame is not available.")

    def show_frame(self, frame: SourceFrame, theme: Theme) -> None:
        self.clear()
        if not frame.source:
            return
        style, cursor, number = get_style_by_name(theme.code_style), QTextCursor(self.document()), frame.first_line
        cursor.insertText(f"{number:>5}  ", colored(theme.dim))
        for token, text in self._lexer.get_tokens(frame.source.removesuffix("\n")):
            color = style.style_for_token(token)["color"]
            for index, part in enumerate(text.split("\n")):
                if index:
                    number += 1
                    cursor.insertText(f"\n{number:>5}  ", colored(theme.dim))
                cursor.insertText(part, colored(f"#{color}" if color else theme.text))
        self.moveCursor(QTextCursor.MoveOperation.Start)
        if frame.line:
            self._mark(frame, theme)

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
