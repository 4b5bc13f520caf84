"""The Console panel, which shows the log and the game's output, and has a field for commands."""

from collections import deque

from PySide6.QtCore import QPoint, Qt, QTimer, Signal
from PySide6.QtGui import QMouseEvent, QTextCursor
from PySide6.QtWidgets import QPlainTextEdit, QTextEdit

from framescope.engine.target.protocol import KEPT_LINES, LogLine, Output, Source, Status, Target, TargetEvent
from framescope.engine.target.queries import LogQuery

from ...common.controls import row, stack, tool_button, with_system_keys
from ...common.panel import Panel, StoredState
from ...common.query_client import QueryClient
from ...common.theme import LOG_COLORS, Theme, colored, fixed_font
from .command_field import CommandField

_LINES_PER_REFRESH = 200  # So that a flood of output cannot hold up the game.


class _Output(QPlainTextEdit):
    """The log's text, which reports a click on a line."""

    line_clicked = Signal(int)  # the line's serial

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        block = self.textCursor().block()
        point = event.position() - self.contentOffset()
        is_on_line = self.blockBoundingGeometry(block).contains(point)
        if event.button() == Qt.MouseButton.LeftButton and is_on_line and not self.textCursor().hasSelection():
            self.line_clicked.emit(block.userState())


class ConsolePanel(Panel):
    """Shows the log as its lines arrive. A click on a line goes to that line's frame."""

    def __init__(self, target: Target) -> None:
        super().__init__(target)
        self._last_shown_serial = 0
        self._pending: deque[LogLine] = deque(maxlen=KEPT_LINES)
        self._backlog_end = 0  # the serial of the last line that the backlog had
        self._is_loading = False
        self._backlog = QueryClient(self, target, self._backlog_arrived, self._backlog_failed)
        self._lines: dict[int, LogLine] = {}  # by serial
        self._status = target.status()
        self.output = _Output(readOnly=True, maximumBlockCount=KEPT_LINES, undoRedoEnabled=False)
        self.output.line_clicked.connect(self._go_to)
        self.output.setFont(fixed_font())
        self.output.setPlaceholderText("The game's output appears here. Each line starts with its frame number.")
        self._is_at_end = True
        self.output.verticalScrollBar().valueChanged.connect(self._scrolled)
        self.output.verticalScrollBar().rangeChanged.connect(self._range_changed)
        self._return_timer = QTimer(self, singleShot=True, interval=0)
        self._return_timer.timeout.connect(self._return_to_end)
        self.output.verticalScrollBar().actionTriggered.connect(self._return_timer.stop)  # The user has scrolled.
        # Fading lays lines out, which may scroll. Qt crashes if it is asked to fade again before it has finished.
        self._fade_timer = QTimer(self, singleShot=True, interval=0)
        self._fade_timer.timeout.connect(self._fade_outdated_lines)
        self.field = CommandField(target)
        clear = tool_button("clear", with_system_keys("Clear the console (Ctrl+L)"))
        clear.clicked.connect(self._clear)
        self.setFocusProxy(self.field)
        stack(self, self.output, row(self.field, clear), grows=self.output)
        unsubscribe = target.subscribe(self._on_event)
        self.destroyed.connect(lambda: unsubscribe())
        self._reload()

    def use_stored_state(self, state: StoredState) -> None:
        self.field.history = state.history

    def set_theme(self, theme: Theme) -> None:
        super().set_theme(theme)
        self._reload()

    def refresh(self, status: Status) -> bool:
        was_cleared = status.log_cleared_at != self._status.log_cleared_at
        self._status = status
        self.field.set_waiting_for_input(status.wants_line)
        if was_cleared:
            self._reload()
        if self._is_loading:
            return False
        batch = [self._pending.popleft() for _ in range(min(len(self._pending), _LINES_PER_REFRESH))]
        lines = [line for line in batch if line.serial > self._last_shown_serial]
        if lines:
            self._append(lines)
        self._fade_outdated_lines()
        return bool(self._pending)

    def _on_event(self, event: TargetEvent) -> None:
        # An attached game's event may arrive after a backlog that already has its line.
        if isinstance(event, Output) and event.line.serial > self._backlog_end:
            self._pending.append(event.line)

    def _reload(self) -> None:
        """Start again from the lines that the log holds. If the query fails, the lines shown stay."""
        self._is_loading = True
        self._backlog.poll(LogQuery())

    def _backlog_arrived(self, lines: list[LogLine]) -> None:
        self._is_loading = False
        self.output.clear()
        self._last_shown_serial = self._status.log_cleared_at
        self._backlog_end = lines[-1].serial if lines else self._last_shown_serial
        newer = [line for line in self._pending if line.serial > self._backlog_end]
        self._pending = deque([*lines, *newer], maxlen=KEPT_LINES)

    def _backlog_failed(self, error: str) -> None:
        self._is_loading = False

    def _append(self, lines: list[LogLine]) -> None:
        was_at_end = self._is_at_end or self._return_timer.isActive()
        missed = lines[0].serial - self._last_shown_serial - 1
        if missed:
            lines = [lines[0]._replace(channel="info", text=f"({missed:,} older lines were dropped)"), *lines]
        formats = {channel: colored(getattr(self.theme, color)) for channel, color in LOG_COLORS.items()}
        plain = colored(self.theme.text)
        cursor = QTextCursor(self.output.document())
        cursor.movePosition(QTextCursor.MoveOperation.End)
        cursor.beginEditBlock()
        for line in lines:
            if not cursor.atStart():
                cursor.insertBlock()
            cursor.block().setUserState(line.serial)
            self._lines[line.serial] = line
            cursor.insertText(f"{line.frame:>6}  ", formats["info"])
            prompt = "] " if line.channel == "command" else ""
            cursor.insertText(prompt + line.text, formats.get(line.channel, plain))
        cursor.endEditBlock()
        self._last_shown_serial = lines[-1].serial
        if len(self._lines) > 2 * KEPT_LINES:
            self._lines = dict(list(self._lines.items())[-KEPT_LINES:])
        self._is_at_end = was_at_end or any(line.channel == "command" for line in lines)
        self._stay_at_end()

    def _scrolled(self, position: int) -> None:
        self._is_at_end = position >= self.output.verticalScrollBar().maximum()
        self._fade_timer.start()

    def _fade_outdated_lines(self) -> None:
        """Fade the visible lines that come from after the cursor, or from a future that has been replaced."""
        status = self._status
        faded = []
        block = self.output.firstVisibleBlock()
        last = self.output.cursorForPosition(QPoint(0, self.output.height()))
        while block.isValid() and block.blockNumber() <= last.blockNumber() + 1:
            line = self._lines.get(block.userState())
            if line and (line.is_outdated(status.outdated) or min(line.frame, status.newest) > status.frame):
                selection = QTextEdit.ExtraSelection()
                selection.format = colored(self.theme.faded)
                selection.cursor = QTextCursor(block)
                selection.cursor.movePosition(QTextCursor.MoveOperation.EndOfBlock, QTextCursor.MoveMode.KeepAnchor)
                faded.append(selection)
            block = block.next()
        if faded or self.output.extraSelections():
            self.output.setExtraSelections(faded)

    def _go_to(self, serial: int) -> None:
        status = self.target.status()
        line = self._lines.get(serial)
        if line is not None and not line.is_outdated(status.outdated):
            self.target.send("seek", str(min(line.frame, status.newest)), source=Source.TRANSPORT)

    def _range_changed(self) -> None:
        """Stay at the end when long lines are wrapped. Qt is about to restore the old position, so this must wait."""
        if self._is_at_end:
            self._return_timer.start()

    def _return_to_end(self) -> None:
        self._is_at_end = True
        self._stay_at_end()

    def _stay_at_end(self) -> None:
        if self._is_at_end:
            self.output.verticalScrollBar().setValue(self.output.verticalScrollBar().maximum())

    def _clear(self) -> None:
        self.target.send("clear")
