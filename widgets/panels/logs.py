"""The Logs panel, which lists the values that an expression had each time that a line ran."""

import os
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QAbstractItemView, QComboBox, QSizePolicy, QTableView
from shiboken6 import isValid

from framescope.engine.debugger.queries import LogRow, LogRows, LogRowsQuery, LogsQuery, LogView
from framescope.engine.target.protocol import Reply, Source, Status, Target

from ..common.completing_field import ExpressionField
from ..common.controls import label, restyle, row, stack, tool_button, tooltip
from ..common.panel import Panel
from ..common.query_client import QueryClient
from ..common.theme import DARK, Theme

Index = QModelIndex | QPersistentModelIndex

_ROOT = QModelIndex()
_HEADINGS = "Frame", "Value"
_PAGE = 100  # rows
_CURSOR_ALPHA = 50
_HINT = "Right-click a line in Source to log a value there, over the whole past and from now on."


class _Values(QAbstractTableModel):
    """One log's values. Only the pages that are looked at are fetched, because there may be very many."""

    def __init__(self, panel: "LogsPanel") -> None:
        super().__init__(panel)
        self.theme = DARK
        self.log: LogView | None = None
        self.rows: dict[int, LogRow] = {}
        self._queries = QueryClient(self, panel.target, self._rows_arrived)

    def show_log(self, log: LogView | None) -> bool:
        """Show LOG. Return True if its values replace those that were shown, and do not just add to them."""
        old = self.log
        if old is None or log is None or (old.number, old.revision) != (log.number, log.revision):
            self.beginResetModel()
            self.log = log
            self.rows = {}
            self.endResetModel()
            return True
        if log.values > old.values:
            self.beginInsertRows(_ROOT, old.values, log.values - 1)
            self.log = log
            self.endInsertRows()
        self.log = log
        return False

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if self.log is None or parent.isValid() else self.log.values

    def columnCount(self, parent: Index = _ROOT) -> int:
        return len(_HEADINGS)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        is_heading = orientation == Qt.Orientation.Horizontal and role == Qt.ItemDataRole.DisplayRole
        return _HEADINGS[section] if is_heading else None

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        log = self.log
        if log is None:
            return None
        entry = self.rows.get(index.row())
        if entry is None:
            first = max(0, index.row() // _PAGE - 1) * _PAGE
            self._queries.ask(LogRowsQuery(log.number, first, 3 * _PAGE), (log.revision, log.values))
            if (entry := self.rows.get(index.row())) is None:
                return None
        if role == Qt.ItemDataRole.DisplayRole:
            return entry.text if index.column() else f"{entry.frame:,}" if entry.frame else "Loading"
        if role == Qt.ItemDataRole.ToolTipRole:
            return tooltip(entry.text, "Click to stop the game at this moment.")
        if role == Qt.ItemDataRole.ForegroundRole and (entry.is_error or not index.column()):
            return QColor(self.theme.bad if index.column() else self.theme.dim)
        if role == Qt.ItemDataRole.BackgroundRole and index.row() in range(*log.range_at_cursor):
            color = QColor(self.theme.accent)
            color.setAlpha(_CURSOR_ALPHA)
            return color
        return None

    def _rows_arrived(self, page: LogRows) -> None:
        log = self.log
        if log is not None and (log.number, log.revision) == (page.number, page.revision):
            self.rows = dict(enumerate(page.rows, page.start))
            self.dataChanged.emit(self.index(page.start, 0), self.index(min(page.start + 3 * _PAGE, log.values) - 1, 1))


class LogsPanel(Panel):
    """Adds and removes logs, and shows the values of one. A click on a value goes to its moment."""

    def __init__(self, target: Target) -> None:
        super().__init__(target)
        self._logs: tuple[LogView, ...] = ()
        self._status = target.status()
        self._problem = ""
        self._filled_at: object = None
        self._queries = QueryClient(self, target, self._logs_arrived)
        self.field = ExpressionField(target, has_source_line=True)
        self.field.setPlaceholderText("FILE:LINE EXPRESSION")
        self.field.setAccessibleName("Line and expression")
        self.field.setToolTip(tooltip("As in player.py:40 self.rect", "Add `if CONDITION` to log fewer values."))
        self.field.returnPressed.connect(self._add)
        self.add = tool_button("", "Log the expression each time that the line runs (Enter)", "Log")
        self.add.clicked.connect(self._add)
        self.chooser = QComboBox()
        self.chooser.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.chooser.setAccessibleName("Log")
        self.chooser.activated.connect(self._show_chosen)
        self.remove = tool_button("close", "Remove this log")
        self.remove.clicked.connect(self._remove)
        self.values = _Values(self)
        self.table = QTableView()
        self.table.setModel(self.values)
        self.table.setAccessibleName("Values")
        self.table.setShowGrid(False)
        self.table.setWordWrap(False)
        self.table.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.table.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.table.verticalHeader().hide()
        self.table.verticalHeader().setMinimumSectionSize(0)
        self.table.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 2)
        self.table.horizontalHeader().hide()
        self.table.horizontalHeader().setDefaultSectionSize(64)
        self.table.horizontalHeader().setStretchLastSection(True)
        self.table.clicked.connect(self._go_to)
        self.table.activated.connect(self._go_to)
        self.note = label()
        self.note.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.fill = tool_button("", "Replay the frames that a log lacks", "Fill In")
        self.fill.clicked.connect(self._fill)
        heading = row(self.field, self.add, self.chooser, self.remove, self.note, self.fill, margins=(6, 3, 6, 1))
        for index in (0, 2, 4):
            heading.setStretch(index, 1)
        stack(self, heading, self.table, grows=self.table)
        self.setFocusProxy(self.field)
        self._show_chosen()

    def set_theme(self, theme: Theme) -> None:
        super().set_theme(theme)
        self.values.theme = theme

    def refresh(self, status: Status) -> None:
        self._status = status
        self._queries.ask(LogsQuery(), status.revision)

    def search_for(self, text: str) -> None:
        """Begin a new log. TEXT is its FILE:LINE, and perhaps an expression."""
        if text:
            self.field.setText(text)
            self.field.deselect()

    def _logs_arrived(self, logs: tuple[LogView, ...]) -> None:
        names = [_name(log) for log in logs]
        if names != [_name(log) for log in self._logs]:
            known = {log.number for log in self._logs}
            shown = self.values.log and self.values.log.number
            wanted = [index for index, log in enumerate(logs) if log.number not in known]
            wanted = wanted or [index for index, log in enumerate(logs) if log.number == shown]
            self.chooser.clear()
            self.chooser.addItems(names)
            self.chooser.setCurrentIndex(wanted[-1] if wanted else len(logs) - 1)
        self._logs = logs
        self._show_chosen()
        status = self._status
        is_at_rest = status.state == "paused" and not (status.advancing or status.search or status.stop)
        moment = status.newest, status.outdated, [log.number for log in logs]
        if is_at_rest and moment != self._filled_at and any(log.has_gaps and log.fills_by_itself for log in logs):
            self._filled_at = moment
            self._fill()

    def _show_chosen(self, *_: object) -> None:
        old = self.values.log
        log = self._logs[self.chooser.currentIndex()] if self._logs else None
        is_new = self.values.show_log(log)
        if log is not None and (is_new or old is None or old.range_at_cursor != log.range_at_cursor):
            if self.table.currentIndex().row() not in range(*log.range_at_cursor):
                self.table.clearSelection()
                self.table.doItemsLayout()  # Or the scroll bar would not yet reach the rows that have just come.
                self.table.scrollTo(self.values.index(min(log.range_at_cursor[0], log.values - 1), 0))
            self.table.viewport().update()
        self.chooser.setVisible(log is not None)
        self.remove.setVisible(log is not None)
        self.fill.setVisible(log is not None and log.has_gaps and not (self._status.advancing or self._status.stop))
        self._show_note()

    def _show_note(self) -> None:
        log = self.values.log
        problem = self._problem or (log.error if log else "")
        text = _HINT if log is None else f"{log.values:,} {'value' if log.values == 1 else 'values'}"
        if log is not None and log.has_gaps and log.fills_by_itself:
            text += ". It calls something, so new values come when you pause."
        text = problem[:1].upper() + problem[1:] or text
        self.note.setText(text)
        self.note.setToolTip(tooltip(text))
        restyle(self.note, "tone", "bad" if problem else "dim")

    def _add(self) -> None:
        if text := self.field.text().strip():
            self.target.send("logAt", text, on_reply=lambda reply: self._added(text, reply))
        else:
            self.field.setFocus()

    def _added(self, text: str, reply: Reply) -> None:
        if isValid(self) and reply.ok and self.field.text().strip() == text:
            self.field.setText("")
        self._report(reply)

    def _remove(self) -> None:
        if self.values.log is not None:
            self.target.send("unlog", str(self.values.log.number), on_reply=self._report)

    def _fill(self) -> None:
        self.target.send("fillLogs", on_reply=self._report)

    def _go_to(self, index: Index) -> None:
        log = self.values.log
        entry = self.values.rows.get(index.row())
        if log is not None and entry is not None:
            words = map(str, (log.number, entry.frame, entry.nth))
            self.target.send("seekLog", *words, source=Source.TRANSPORT, on_reply=self._report)

    def _report(self, reply: Reply) -> None:
        if isValid(self):
            self._problem = reply.error
            self._show_note()


def _name(log: LogView) -> str:
    return f"{log.number}  {os.path.basename(log.file)}:{log.line}  {log.text}"
