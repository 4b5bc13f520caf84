"""Shows highlighted source, with a gutter for line numbers, breakpoints and columns of notes."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

from pygments.lexer import Lexer
from pygments.lexers.python import PythonLexer
from pygments.styles import get_style_by_name
from PySide6.QtCore import QEvent, QPoint, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QContextMenuEvent,
    QFont,
    QHelpEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QTextBlock,
    QTextCharFormat,
    QTextCursor,
    QTextFormat,
    QTextLayout,
)
from PySide6.QtWidgets import QPlainTextEdit, QTextEdit, QToolTip, QWidget

from .controls import tooltip
from .theme import DARK, Theme, colored, fixed_font

_BREAKPOINT_DIAMETER = 9
_MAX_LEXED_LINES = 20_000
_MAX_HIGHLIGHTED_COLUMNS = 2000
_LINE_ALPHA = 60
_RANGE_ALPHA = 80
_DIMMING_ALPHA = 130
_COLUMN_GAP = 6

_Spans = list[tuple[int, int, Any]]  # For each token of a line: its column, its length and its Pygments type.


class Column(NamedTuple):
    """A column of the gutter, which has a short text for some lines."""

    texts: Mapping[int, str]  # by line
    tone: str = "accent"
    min_length: int = 0  # The room for this many characters is kept, so that the code does not move as texts come.
    tip: Callable[[int], str] = lambda line: ""  # gives a line's tooltip


def utf16_length(text: str) -> int:
    """Return the length of TEXT as Qt counts it."""
    return len(text) if text.isascii() else len(text.encode("utf-16-le", "surrogatepass")) // 2


def _format_range(start: int, length: int, text_format: QTextCharFormat) -> QTextLayout.FormatRange:
    format_range = QTextLayout.FormatRange()
    format_range.start = start
    format_range.length = length
    format_range.format = text_format
    return format_range


def _spacing(width: float) -> QTextCharFormat:
    """Return a format that leaves WIDTH pixels after each character."""
    text_format = QTextCharFormat()
    text_format.setFontLetterSpacingType(QFont.SpacingType.AbsoluteSpacing)
    text_format.setFontLetterSpacing(width)
    return text_format


def _spans_by_line(text: str, lexer: Lexer) -> Iterator[_Spans]:
    spans: _Spans = []
    column = 0
    for _, token, piece in lexer.get_tokens_unprocessed(text + "\n"):
        for index, part in enumerate(piece.split("\n")):
            if index:
                yield spans
                spans = []
                column = 0
            length = utf16_length(part)
            if column < _MAX_HIGHLIGHTED_COLUMNS:
                spans.append((column, length, token))
            column += length


class _Gutter(QWidget):
    """Draws the line numbers, the breakpoints and the columns, and reports clicks on them."""

    def __init__(self, view: "CodeView") -> None:
        super().__init__(view)
        self.numbers_width = 0  # with the breakpoints
        self.columns: dict[str, tuple[Column, range]] = {}  # by name, each with the pixels that it spans
        self._view = view

    def paintEvent(self, event: QPaintEvent) -> None:
        view = self._view
        theme = view.theme
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setFont(view.font())
            for block, area in view.visible_blocks():
                line = block.blockNumber() + view.first_line
                painter.setPen(QColor(theme.text if line == view.marked else theme.faded))
                number = QRectF(0, area.top(), self.numbers_width - 4, area.height())
                if not view.document().isEmpty():
                    painter.drawText(number, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignTop, str(line))
                for column, pixels in self.columns.values():
                    if text := column.texts.get(line):
                        painter.setPen(QColor(theme.faded if line in view.dimmed else getattr(theme, column.tone)))
                        cell = QRectF(pixels.start, area.top(), len(pixels) - 4, area.height())
                        painter.drawText(cell, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignTop, text)
                self._paint_dot(
                    painter, line, QPointF(_BREAKPOINT_DIAMETER, area.top() + view.fontMetrics().height() / 2)
                )

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent):
            name = self._column_at(event.pos())
            line = self._view.line_at(event.pos().y())
            tip = self.columns[name][0].tip(line) if name and line else ""
            QToolTip.showText(event.globalPos(), tooltip(tip) if tip else "", self)
            return True
        return super().event(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        point = event.position().toPoint()
        line = self._view.line_at(point.y())
        if not line or event.button() != Qt.MouseButton.LeftButton:
            return
        if name := self._column_at(point):
            self._view.column_clicked.emit(name, line)
        else:
            self._view.gutter_clicked.emit(line)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        if line := self._view.line_at(event.pos().y()):
            self._view.gutter_menu_requested.emit(line, event.globalPos())

    def _column_at(self, point: QPoint) -> str:
        return next((name for name, (_, pixels) in self.columns.items() if point.x() in pixels), "")

    def _paint_dot(self, painter: QPainter, line: int, centre: QPointF) -> None:
        """Draw a disc for a breakpoint, and a ring for a log."""
        view = self._view
        if line in view.breakpoints or line in view.logged:
            painter.setPen(QColor(view.theme.good if line in view.logged else view.theme.bad))
            painter.setBrush(QColor(view.theme.bad) if line in view.breakpoints else Qt.BrushStyle.NoBrush)
            painter.drawEllipse(centre, _BREAKPOINT_DIAMETER / 2, _BREAKPOINT_DIAMETER / 2)


class CodeView(QPlainTextEdit):
    """A read-only view of source.

    Each line is highlighted when it first becomes visible, so long files open quickly.
    """

    gutter_clicked = Signal(int)
    column_clicked = Signal(str, int)  # its name, and the line
    gutter_menu_requested = Signal(int, QPoint)
    text_replaced = Signal()

    def __init__(self, lexer_type: type[Lexer] = PythonLexer) -> None:
        super().__init__(readOnly=True, undoRedoEnabled=False)
        self.theme = DARK
        self.first_line = 1  # the number of the text's first line
        self.marked = 0  # the number of the tinted line, or 0
        self.breakpoints: set[int] = set()
        self.logged: set[int] = set()
        self.dimmed: set[int] = set()
        self.gutter = _Gutter(self)
        self._columns: dict[str, Column] = {}
        self._has_gutter = True
        self._unlexed: Iterator[_Spans] = iter(())
        self._spans: list[_Spans] = []
        self._highlighted: set[int] = set()
        self._gaps: dict[int, dict[int, float]] = {}
        self._tone = "accent"
        self._tints: dict[str, tuple[list[QTextCursor], str]] = {}  # by layer: its ranges and its tone
        self._revealed_position = 0  # the vertical scroll position that `reveal` last left
        self._lexer = lexer_type()
        self.setFont(fixed_font())
        self.setTabStopDistance(4 * self.fontMetrics().horizontalAdvance(" "))
        self.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        self.setTextInteractionFlags(self.textInteractionFlags() | Qt.TextInteractionFlag.TextSelectableByKeyboard)
        self.updateRequest.connect(self._highlight_visible_lines)

    @property
    def current_line(self) -> int:
        return self.textCursor().blockNumber() + self.first_line

    def show_text(self, text: str, keep_position: bool = False, first_line: int = 1) -> None:
        """Replace the text. With KEEP_POSITION, the scroll position and the marked line stay."""
        self.first_line = first_line
        text = text.translate({0x2028: " ", 0x2029: " ", 0xFDD0: " ", 0xFDD1: " "})  # Qt would end a line at these.
        scrolled = self.verticalScrollBar().value()
        self._unlexed = _spans_by_line(text, self._lexer)
        self._spans = []
        self._highlighted = set()
        self._tints = {}
        self._gaps = {}
        self.setPlainText(text)
        self.verticalScrollBar().setValue(scrolled if keep_position else 0)
        self._place_gutter()
        self.mark(self.marked if keep_position else 0, self._tone, scroll_to_it=False)
        self.text_replaced.emit()

    def set_column(self, name: str, column: Column | None) -> None:
        """Show COLUMN in the gutter, in place of the one with that NAME. None removes it."""
        if column is None:
            self._columns.pop(name, None)
        else:
            self._columns[name] = column
        self._place_gutter()
        self.gutter.update()

    def set_dimmed(self, lines: set[int]) -> None:
        """Draw LINES faintly, except for the marked one."""
        if lines != self.dimmed:
            self.dimmed = lines
            self.viewport().update()

    def line_at(self, y: int) -> int:
        """Return the number of the line at the height Y of the viewport, or 0 if there is none."""
        blocks = (block for block, area in self.visible_blocks() if area.top() <= y < area.bottom())
        return next((block.blockNumber() + self.first_line for block in blocks), 0)

    def hide_gutter(self) -> None:
        """Show no line numbers, as for a diff."""
        self.gutter.hide()
        self._has_gutter = False
        self.setViewportMargins(0, 0, 0, 0)

    def set_theme(self, theme: Theme) -> None:
        self.theme = theme
        self._highlighted = set()
        self.mark(self.marked, self._tone, scroll_to_it=False)

    def mark(self, line: int, tone: str, scroll_to_it: bool = True) -> None:
        """Tint LINE in the theme's colour TONE, and scroll to it if SCROLL_TO_IT. A LINE of 0 removes the mark."""
        self.marked = line
        self._tone = tone
        self._apply_tints()
        block = self._marked_block()
        if scroll_to_it and block.isValid():
            self.reveal(QTextCursor(block))
        self._highlight_visible_lines()

    def tint(self, layer: str, ranges: list[QTextCursor], tone: str) -> None:
        """Tint RANGES in the theme's colour TONE, in place of those that LAYER had. A new text clears every layer."""
        self._tints[layer] = ranges, tone
        self._apply_tints()

    def set_gaps(self, gaps: dict[int, dict[int, float]]) -> None:
        """Leave room in the text for something to be drawn. GAPS has widths by line, and then by position in it."""
        changed = [line for line in {*gaps, *self._gaps} if gaps.get(line) != self._gaps.get(line)]
        self._gaps = gaps
        if changed:
            self._highlighted.difference_update(line - self.first_line for line in changed)
            self._highlight_visible_lines()

    def reveal(self, cursor: QTextCursor) -> None:
        """Make CURSOR the text cursor, and centre its line unless that is well in view."""
        visible = [block for block, _ in self.visible_blocks()]
        is_well_in_view = cursor.block() in visible[2:-3]
        self.setTextCursor(cursor)
        if not is_well_in_view:
            self.centerCursor()
        self._revealed_position = self.verticalScrollBar().value()

    def visible_blocks(self) -> Iterator[tuple[QTextBlock, QRectF]]:
        """Yield each visible line's block, with its rectangle."""
        block = self.firstVisibleBlock()
        while block.isValid():
            area = self.blockBoundingGeometry(block).translated(self.contentOffset())
            if area.top() > self.viewport().height():
                return
            yield block, area
            block = block.next()

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if self.dimmed:
            veil = QColor(self.theme.panel)
            veil.setAlpha(_DIMMING_ALPHA)
            with QPainter(self.viewport()) as painter:
                for block, area in self.visible_blocks():
                    line = block.blockNumber() + self.first_line
                    if line in self.dimmed and line != self.marked:
                        painter.fillRect(QRectF(0, area.top(), self.viewport().width(), area.height()), veil)

    def resizeEvent(self, event: QResizeEvent) -> None:
        has_user_scrolled = self.verticalScrollBar().value() != self._revealed_position
        super().resizeEvent(event)
        self._place_gutter()
        if self.marked and self.marked == self.current_line and not has_user_scrolled:
            self.reveal(self.textCursor())

    def _marked_block(self) -> QTextBlock:
        return self.document().findBlockByNumber(self.marked - self.first_line)

    def _apply_tints(self) -> None:
        selections = []
        if (block := self._marked_block()).isValid():
            line = QTextCursor(block)
            if self.lineWrapMode() != self.LineWrapMode.NoWrap:  # A bare cursor would tint only the first row.
                line.movePosition(QTextCursor.MoveOperation.EndOfBlock, QTextCursor.MoveMode.KeepAnchor)
                line.movePosition(QTextCursor.MoveOperation.NextCharacter, QTextCursor.MoveMode.KeepAnchor)
            selections.append(self._tinted(line, self._tone, _LINE_ALPHA))
            selections[0].format.setProperty(QTextFormat.Property.FullWidthSelection, True)
        for ranges, tone in self._tints.values():
            selections += [self._tinted(cursor, tone, _RANGE_ALPHA) for cursor in ranges]
        self.setExtraSelections(selections)

    def _tinted(self, cursor: QTextCursor, tone: str, alpha: int) -> QTextEdit.ExtraSelection:
        color = QColor(getattr(self.theme, tone))
        color.setAlpha(alpha)
        selection = QTextEdit.ExtraSelection()
        selection.cursor = cursor
        selection.format.setBackground(color)
        return selection

    def _place_gutter(self) -> None:
        if not self._has_gutter:
            return
        widest_number = str(max(99, self.first_line + self.blockCount() - 1))
        width = 2 * _BREAKPOINT_DIAMETER + self.fontMetrics().horizontalAdvance(widest_number) + 4
        self.gutter.numbers_width = width
        self.gutter.columns = {}
        for name, column in self._columns.items():
            length = max(column.min_length, max(map(len, column.texts.values()), default=0))
            start = width
            width += length * self.fontMetrics().horizontalAdvance("0") + _COLUMN_GAP
            self.gutter.columns[name] = column, range(start, width)
        self.setViewportMargins(width, 0, 0, 0)
        self.gutter.setGeometry(0, self.viewport().y(), width, self.viewport().height())

    def _highlight_visible_lines(self) -> None:
        self.gutter.update()
        style = get_style_by_name(self.theme.code_style)
        for block, _ in list(self.visible_blocks()):
            number = block.blockNumber()
            if number in self._highlighted:
                continue
            self._highlighted.add(number)
            while len(self._spans) <= number < _MAX_LEXED_LINES:
                self._spans.append(next(self._unlexed, []))
            ranges = [
                _format_range(start, length, colored(f"#{color}"))
                for start, length, token in (self._spans[number] if number < _MAX_LEXED_LINES else ())
                if (color := style.style_for_token(token)["color"])
            ]
            gaps = self._gaps.get(number + self.first_line, {})
            ranges += [_format_range(position - 1, 1, _spacing(width)) for position, width in gaps.items()]
            block.layout().setFormats(ranges)
            self.document().markContentsDirty(block.position(), block.length())
