"""A view of source in which each number can be dragged or typed over."""

from functools import partial

from PySide6.QtCore import QEvent, QPoint, Qt, Signal
from PySide6.QtGui import (
    QContextMenuEvent,
    QFocusEvent,
    QHelpEvent,
    QHideEvent,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QTextCursor,
)
from PySide6.QtWidgets import QApplication, QMenu, QToolTip

from framescope.engine.target.protocol import Target
from framescope.engine.tuning.queries import NumberView

from ...common.code_view import CodeView
from ...common.controls import tooltip, with_system_keys
from .drag import COARSE, FINE, Drag, is_in_color
from .edits import NumberEdits
from .field import NumberField
from .marks import NumberMarks

_DRAG_THRESHOLD = 4  # pixels
_HOW = with_system_keys("Drag sideways to change it (Shift: finer, Ctrl: coarser). Double-click to type.")


class NumberCodeView(CodeView):
    """Turns the pointer and the keys into edits of numbers. Anywhere else they select text as usual."""

    panel_requested = Signal(str, str)  # as a `Panel`'s
    menu_opening = Signal(QMenu, int)  # for more actions, about the line with that number
    text_pointed_at = Signal(int, int, QPoint)  # The line, the column and the screen position that want a tooltip.

    def __init__(self, target: Target) -> None:
        super().__init__()
        self.marks = NumberMarks(self, target)
        self.edits = NumberEdits(self, target)
        self.field = NumberField(self.viewport(), self.edits)
        self._pointed: NumberView | None = None
        self._press: tuple[NumberView, QMouseEvent] | None = None  # held back until it is a click, a drag or neither
        self._drag: Drag | None = None
        self._is_cancelled = False  # The button is still down after Escape.
        self._revision: object = None
        self._edits_done = 0
        self.edits.replied.connect(self._read_again)
        self.field.closed.connect(self.setFocus)
        self.viewport().setMouseTracking(True)

    def show_version(self, text: str, file: str, digest: str, keep_position: bool) -> None:
        """Show TEXT, which is the version of FILE with that DIGEST."""
        self.field.dismiss()
        self._point_at(None)
        self.marks.forget_text()
        self.show_text(text, keep_position)
        self.marks.use_version(file, digest)

    def refresh(self, revision: object) -> None:
        """Bring the values up to date, if REVISION has changed."""
        self._revision = revision
        self.marks.refresh((revision, self._edits_done))

    def select(self, line: int, start: int, end: int) -> None:
        """Select the characters from START to END of LINE, and scroll to them."""
        if line <= self.blockCount() and end <= len(self.marks.text_of(line)):
            cursor = self.marks.cursor_at(line, start)
            cursor.setPosition(self.marks.cursor_at(line, end).position(), QTextCursor.MoveMode.KeepAnchor)
            self.reveal(cursor)

    def menu_for(self, number: NumberView) -> QMenu:
        """Return the context menu of NUMBER."""
        menu = QMenu(self)
        name = number.name
        is_changed = number.is_tuned and number.value != number.default
        menu.addAction("Type a Value", partial(self._type_over, number))
        menu.addAction("Reset", partial(self._reset, number)).setEnabled(is_changed)
        menu.addAction("Write to Source", partial(self.edits.send, "writeSource", name)).setEnabled(is_changed)
        menu.addSeparator()
        menu.addAction("Copy Name", partial(QApplication.clipboard().setText, name))
        menu.addAction("Show in Cvars", partial(self.panel_requested.emit, "cvars", name))
        if not (number.before or number.after):
            menu.addAction("Sweep…", partial(self.panel_requested.emit, "compare", name))
        return menu

    # The pointer.

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self._drag is not None:  # Another button cancels, as Escape does.
            self._cancel_drag()
            return
        self._is_cancelled = False
        number = self.marks.at_point(event.position().toPoint())
        if number is not None and event.button() == Qt.MouseButton.LeftButton:
            self._press = number, event.clone()
        else:
            super().mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._press is not None:
            self._decide(*self._press, event)
        if self._drag is not None:
            self._slide(self._drag, event)
        elif self._press is None and not self._is_cancelled:
            super().mouseMoveEvent(event)
        if event.buttons() == Qt.MouseButton.NoButton:
            self._point_at(self.marks.at_point(event.position().toPoint()))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._drag is not None:
            self._end_drag(self._drag)
        elif self._is_cancelled:
            self._is_cancelled = event.buttons() != Qt.MouseButton.NoButton
        else:
            self._pass_press_on()
            super().mouseReleaseEvent(event)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        number = self.marks.at_point(event.position().toPoint())
        if number is not None and event.button() == Qt.MouseButton.LeftButton:
            self._type_over(number)
        else:
            super().mouseDoubleClickEvent(event)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        if self._is_cancelled:
            return
        is_by_key = event.reason() == QContextMenuEvent.Reason.Keyboard
        number = self.marks.at_cursor() if is_by_key else self.marks.at_point(event.pos())
        menu = QMenu(self) if number is None else self.menu_for(number)
        menu.addSeparator()
        self.menu_opening.emit(menu, self.current_line if is_by_key else self.line_at(event.pos().y()))
        menu.addSeparator()
        if self.textCursor().hasSelection():
            menu.addAction("Copy", self.copy)
        if number is None:
            menu.addAction("Select All", self.selectAll)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        area = self.cursorRect() if number is None else self.marks.area_of(number).toRect()
        menu.popup(self.viewport().mapToGlobal(area.bottomLeft()) if is_by_key else event.globalPos())

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent):
            self._show_tooltip(event.pos(), event.globalPos())
            return True
        if event.type() == QEvent.Type.Leave and self._drag is None:
            self._point_at(None)
        return super().viewportEvent(event)

    # The keyboard, and the view's own changes.

    def keyPressEvent(self, event: QKeyEvent) -> None:
        is_enter = event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)
        if self._drag is not None:
            if event.key() == Qt.Key.Key_Escape:
                self._cancel_drag()
        elif is_enter and (number := self.marks.at_cursor()) is not None:
            self._type_over(number)
        else:
            super().keyPressEvent(event)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self._let_go()
        super().focusOutEvent(event)

    def hideEvent(self, event: QHideEvent) -> None:
        self._let_go()
        super().hideEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        with QPainter(self.viewport()) as painter:
            self.marks.paint(painter, self._pointed)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.marks.ask()

    def scrollContentsBy(self, dx: int, dy: int) -> None:
        super().scrollContentsBy(dx, dy)
        self.marks.ask()
        if self.field.number is not None:
            self.field.cover(self.marks.area_of(self.field.number))
        if self._drag is None:
            self._point_at(None)

    def _decide(self, number: NumberView, press: QMouseEvent, move: QMouseEvent) -> None:
        """Begin to drag NUMBER if the pointer has left sideways, or to select text if it has left up or down."""
        moved = move.position() - press.position()
        if abs(moved.x()) >= max(_DRAG_THRESHOLD, abs(moved.y())):
            self._press = None
            self._drag = Drag(number, press.position().x(), is_in_color(number, self.marks.text_of(number.line)))
            self.marks.preview(number, self._drag.text)
            self._point_at(number)
            QToolTip.hideText()
        elif abs(moved.y()) > self.fontMetrics().height() / 2:
            self._pass_press_on()

    def _pass_press_on(self) -> None:
        if self._press is not None:
            super().mousePressEvent(self._press[1])
            self._press = None

    def _slide(self, drag: Drag, event: QMouseEvent) -> None:
        before = drag.text
        is_fine = event.modifiers() & Qt.KeyboardModifier.ShiftModifier
        is_coarse = event.modifiers() & Qt.KeyboardModifier.ControlModifier
        drag.move_to(event.position().x(), FINE if is_fine else COARSE if is_coarse else 0)
        if drag.text != before:
            self.marks.preview(drag.number, drag.text)
            self.edits.slide(drag.number, drag.text)

    def _end_drag(self, drag: Drag) -> None:
        self._drag = None
        if drag.is_back_at_start:
            self._undo_slides(drag)
        else:
            self.edits.end_drag(drag.number, drag.text)

    def _cancel_drag(self) -> None:
        if self._drag is not None:
            drag = self._drag
            self._drag = None
            self._is_cancelled = True
            self._undo_slides(drag)

    def _undo_slides(self, drag: Drag) -> None:
        if drag.has_moved:
            self.edits.cancel_drag(drag.number)
        else:
            self._read_again()

    def _let_go(self) -> None:
        """End a drag where it is, because the release may never come."""
        self._press = None
        if self._drag is not None:
            self._end_drag(self._drag)
            self._is_cancelled = True

    def _read_again(self) -> None:
        """Ask for the values once the last edit is done. Meanwhile the preview stands in for them."""
        if self._drag is None and not self.edits.is_busy:
            self.marks.end_preview()
            self._edits_done += 1
            self.refresh(self._revision)

    def _reset(self, number: NumberView) -> None:
        if number.before or number.after:  # The other components stay.
            self.edits.set(number, repr(number.default))
        else:
            self.edits.send("reset", number.name)

    def _type_over(self, number: NumberView) -> None:
        self.setTextCursor(self.marks.cursor_at(number.line, number.start))
        self.field.setFont(self.font())
        self.field.open(number, self.marks.area_of(number))

    def _point_at(self, number: NumberView | None) -> None:
        if number != self._pointed:
            self._pointed = number
            self.viewport().setCursor(Qt.CursorShape.IBeamCursor if number is None else Qt.CursorShape.SizeHorCursor)
            self.viewport().update()

    def _column_at(self, point: QPoint) -> int:
        """Return the column, in characters, of the character under POINT."""
        cursor = self.cursorForPosition(point)
        is_before_it = point.x() < self.cursorRect(cursor).left()
        cursor.movePosition(QTextCursor.MoveOperation.StartOfBlock, QTextCursor.MoveMode.KeepAnchor)
        return len(cursor.selectedText()) - is_before_it

    def _show_tooltip(self, point: QPoint, on_screen: QPoint) -> None:
        number = self.marks.at_point(point)
        if number is None or self._drag is not None:
            QToolTip.hideText()
            if self._drag is None and (line := self.line_at(point.y())):
                self.text_pointed_at.emit(line, self._column_at(point), on_screen)
            return
        values = f"Default {number.default!r}"
        if number.value != number.default:
            values += f", now {number.value!r}" if number.is_tuned else f". The game has made it {number.value!r}."
        area = self.marks.area_of(number).toRect()
        QToolTip.showText(on_screen, tooltip(number.name, values, _HOW), self.viewport(), area)
