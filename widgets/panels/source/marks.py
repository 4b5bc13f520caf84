"""Keeps the numbers that are in view in a `CodeView`, finds them on the screen, and draws their values."""

from ast import literal_eval

from PySide6.QtCore import QPoint, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QTextBlock, QTextCursor

from framescope.engine.target.protocol import Target
from framescope.engine.tuning.queries import NumbersQuery, NumberView

from ...common.code_view import CodeView, utf16_length
from ...common.query_client import QueryClient

_COLUMN_BATCH = 200  # Columns are asked for in multiples of this, so that not every scroll needs a query.
_PADDING = 3  # pixels on each side of a value, inside its box and again outside


class NumberMarks:
    """Shows a changed number's value in a box beside the written one. The text itself stays as the file has it."""

    def __init__(self, code: CodeView, target: Target) -> None:
        self._code = code
        self._client = QueryClient(code, target, self._arrived, lambda error: self._arrived(()))
        self._file = ""
        self._digest = ""
        self._revision: object = None
        self._numbers: tuple[NumberView, ...] = ()
        self._by_line: dict[int, list[NumberView]] = {}
        self._texts: dict[int, str] = {}  # of the lines that have been looked at
        self._preview: tuple[NumberView, str] | None = None
        self._is_preview_ending = False
        self._values: list[tuple[NumberView, str]] = []  # the numbers that have a box, each with its text

    def use_version(self, file: str, digest: str) -> None:
        """Note that the view now has the text of FILE with that DIGEST."""
        self._file = file
        self._digest = digest
        self._arrived(())
        self.ask()

    def refresh(self, revision: object) -> None:
        self._revision = revision
        self.ask()

    def ask(self) -> None:
        """Ask for the numbers in view, unless they are known."""
        blocks = list(self._code.visible_blocks())
        if self._digest and blocks:
            lines = blocks[0][0].blockNumber() + 1, blocks[-1][0].blockNumber() + 1
            self._client.ask(NumbersQuery(self._file, self._digest, lines, self._columns(blocks)), self._revision)

    def preview(self, number: NumberView, text: str) -> None:
        """Show TEXT as the value of NUMBER, until `end_preview`. The game may be slow to take it."""
        self._preview = number, text
        self._is_preview_ending = False
        self._place_values()

    def end_preview(self) -> None:
        """Show the game's values again from the next answer on. Until then, those that are known are old."""
        self._is_preview_ending = True

    def values(self) -> dict[tuple[int, int], str]:
        """Return the text of each box, by its number's line and column."""
        return {(number.line, number.start): text for number, text in self._values}

    def at_point(self, point: QPoint) -> NumberView | None:
        """Return the number that is at POINT of the viewport, or whose box is."""
        nearby = self._touching(self._code.cursorForPosition(point))
        return next((number for number in nearby if self.area_of(number).contains(QPointF(point))), None)

    def at_cursor(self) -> NumberView | None:
        """Return the number that the text cursor is in or beside."""
        return next(reversed(self._touching(self._code.textCursor())), None)

    def area_of(self, number: NumberView) -> QRectF:
        """Return the rectangle of NUMBER in the viewport, with its box."""
        left, right = (self._code.cursorRect(self.cursor_at(number.line, at)) for at in (number.start, number.end))
        return QRectF(left.left(), left.top(), right.left() - left.left(), left.height())

    def cursor_at(self, line: int, column: int) -> QTextCursor:
        """Return a text cursor at a COLUMN of LINE that counts characters."""
        cursor = QTextCursor(self._code.document().findBlockByNumber(line - 1))
        cursor.setPosition(cursor.position() + utf16_length(self.text_of(line)[:column]))
        return cursor

    def text_of(self, line: int) -> str:
        if line not in self._texts:
            self._texts[line] = self._code.document().findBlockByNumber(line - 1).text()
        return self._texts[line]

    def forget_text(self) -> None:
        """Drop all that is known of the view's text, before it is replaced."""
        self._digest = ""
        self._texts = {}
        self._arrived(())

    def paint(self, painter: QPainter, pointed: NumberView | None) -> None:
        """Draw the boxes, and underline each place of the number POINTED."""
        theme = self._code.theme
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setFont(self._code.font())
        for number, text in self._values:
            area = self.area_of(number)
            written = area.adjusted(0, 0, -self._gap_for(text), 0)
            box = QRectF(written.right(), area.top(), self._gap_for(text), area.height())
            is_users = number.is_tuned or self._is_previewed(number)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(theme.accent if is_users else theme.raised))
            painter.drawRoundedRect(box.adjusted(_PADDING, 0, -_PADDING, 0), 3, 3)
            painter.setPen(QColor(theme.field if is_users else theme.dim))
            painter.drawText(box, Qt.AlignmentFlag.AlignCenter, text)
            if is_users:
                painter.fillRect(QRectF(written.left(), int(area.center().y()), written.width(), 1), theme.accent)
        for number in self._numbers:
            if pointed is not None and _is_same(number, pointed):
                area = self.area_of(number)
                painter.fillRect(QRectF(area.left(), area.bottom() - 1, area.width(), 2), theme.accent)

    def _arrived(self, numbers: tuple[NumberView, ...]) -> None:
        numbers = numbers if self._digest else ()
        ends_preview = self._is_preview_ending and self._preview is not None
        if ends_preview:
            self._preview = None
        if ends_preview or numbers != self._numbers:
            self._numbers = numbers
            self._by_line = {}
            for number in numbers:
                self._by_line.setdefault(number.line, []).append(number)
            self._place_values()

    def _place_values(self) -> None:
        self._values = []
        gaps: dict[int, dict[int, float]] = {}
        for number in self._numbers:
            if self._preview is not None and self._is_previewed(number):
                text = self._preview[1]
            elif number.value != number.written:
                text = repr(number.value)
            else:
                continue
            self._values.append((number, text))
            end = utf16_length(self.text_of(number.line)[: number.end])
            gaps.setdefault(number.line, {})[end] = self._gap_for(text)
        self._code.set_gaps(gaps)
        self._code.viewport().update()

    def _is_previewed(self, number: NumberView) -> bool:
        return self._preview is not None and _is_same(number, self._preview[0])

    def _gap_for(self, text: str) -> int:
        return self._code.fontMetrics().horizontalAdvance(text) + 4 * _PADDING

    def _touching(self, cursor: QTextCursor) -> list[NumberView]:
        numbers = self._by_line.get(cursor.blockNumber() + 1, ())
        column = self._column_of(cursor) if numbers else 0
        return [self._as_shown(number) for number in numbers if number.start <= column <= number.end]

    def _as_shown(self, number: NumberView) -> NumberView:
        """Return NUMBER with the value in its box, so that a second drag goes on from where the first one ended."""
        if self._preview is None or not self._is_previewed(number):
            return number
        return number._replace(value=literal_eval(self._preview[1]), is_tuned=True)

    def _column_of(self, cursor: QTextCursor) -> int:
        """Return the column of CURSOR in characters. Qt counts UTF-16 code units."""
        units = self.text_of(cursor.blockNumber() + 1).encode("utf-16-le", "surrogatepass")
        return len(units[: 2 * cursor.positionInBlock()].decode("utf-16-le", "surrogatepass"))

    def _columns(self, blocks: list[tuple[QTextBlock, QRectF]]) -> tuple[int, int]:
        """Return a range of columns that has all that is in view of BLOCKS."""
        code = self._code
        if all(block.length() <= _COLUMN_BATCH for block, _ in blocks):
            return 0, _COLUMN_BATCH
        columns = []
        for _, area in blocks:
            y = int(area.center().y())
            left, right = (code.cursorForPosition(QPoint(x, y)) for x in (0, code.viewport().width()))
            if not left.atBlockEnd():
                columns += [self._column_of(left), self._column_of(right)]
        first = min(columns, default=0) // _COLUMN_BATCH - 1
        last = max(columns, default=0) // _COLUMN_BATCH + 1
        return max(0, first) * _COLUMN_BATCH, last * _COLUMN_BATCH


def _is_same(one: NumberView, other: NumberView) -> bool:
    """Return whether two places are set together, as equal assignments to one name are."""
    return one.name == other.name and len(one.before) == len(other.before)
