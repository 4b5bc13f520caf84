"""The log, with the game's own output, and a line for commands."""

from PySide6.QtGui import QTextCursor
from PySide6.QtWidgets import QPlainTextEdit

from framescope.engine.core.log import KEPT_LINES
from framescope.engine.debug.target import LogLine, Status, Target

from .command_field import CommandField
from .parts import Panel, row, stack, tool_button
from .theme import LOG_COLORS, Theme, colored, fixed_font

_LINES_PER_REFRESH = 200  # So that a flood of output cannot hold up the game.


class ConsolePanel(Panel):
    def __init__(self, target: Target, history: list[str]) -> None:
        super().__init__(target)
        self._serial = 0
        self._cleared_at = 0
        self.output = QPlainTextEdit(readOnly=True, maximumBlockCount=KEPT_LINES, undoRedoEnabled=False)
        self.output.setFont(fixed_font())
        self.output.setPlaceholderText("The game's output appears here, after the number of its frame.")
        self._following = True
        self.output.verticalScrollBar().valueChanged.connect(self._scrolled)
        self.output.verticalScrollBar().rangeChanged.connect(self._follow)  # Long lines are wrapped only later.
        self.field = CommandField(target, history)
        clear = tool_button("clear", "Clear the console (Ctrl+L)")
        clear.clicked.connect(self._clear)
        self.setFocusProxy(self.field)
        stack(self, self.output, row(self.field, clear), grows=self.output)

    def set_theme(self, theme: Theme) -> None:
        super().set_theme(theme)
        self.output.clear()
        self._serial = self._cleared_at

    def refresh(self, status: Status) -> bool:
        cleared_at, lines = self.target.log(self._serial)
        if cleared_at != self._cleared_at:
            self._cleared_at, self._serial = cleared_at, max(self._serial, cleared_at)
            self.output.clear()
        if lines:
            self._append(lines[:_LINES_PER_REFRESH])
        return len(lines) > _LINES_PER_REFRESH

    def _append(self, lines: list[LogLine]) -> None:
        following = self._following
        if missed := lines[0].serial - self._serial - 1:
            lines = [lines[0]._replace(channel="info", text=f"({missed:,} lines are no longer kept)"), *lines]
        formats = {channel: colored(getattr(self.theme, color)) for channel, color in LOG_COLORS.items()}
        plain = colored(self.theme.text)
        cursor = QTextCursor(self.output.document())
        cursor.movePosition(QTextCursor.MoveOperation.End)
        cursor.beginEditBlock()
        for line in lines:
            if not cursor.atStart():
                cursor.insertBlock()
            cursor.insertText(f"{line.frame:>6}  ", formats["info"])
            cursor.insertText("] " * (line.channel == "command") + line.text, formats.get(line.channel, plain))
        cursor.endEditBlock()
        self._serial = lines[-1].serial
        self._following = following or any(line.channel == "command" for line in lines)
        self._follow()

    def _scrolled(self, position: int) -> None:
        self._following = position >= self.output.verticalScrollBar().maximum()

    def _follow(self) -> None:
        if self._following:
            self.output.verticalScrollBar().setValue(self.output.verticalScrollBar().maximum())

    def _clear(self) -> None:
        self.target.send("clear")
