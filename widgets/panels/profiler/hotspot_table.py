"""The sortable table of the functions in a measurement, perhaps beside their times in another."""

import os
from collections.abc import Sequence

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem

from framescope.engine.profiler.queries import HotspotRow

from ...common.controls import MAX_ROWS, tooltip
from ...common.theme import DARK

FUNCTION, SELF, BEFORE, CHANGE, TOTAL, TOTAL_CHANGE, PLACE = range(7)

_HEADINGS = {
    "Function": "Double-click one to open its busiest line",
    "Self": "The milliseconds of a frame in its own lines, with the built-ins that they call",
    "Before": "Its own milliseconds in the first measurement",
    "Change": "By how much its own time has grown",
    "Total": "The milliseconds of a frame in it, and in all that it calls",
    "Total ±": "By how much its total time has grown",
    "Line": "Where it begins",
}
_COMPARING_COLUMNS = (BEFORE, CHANGE, TOTAL_CHANGE)
# A smaller change may well be noise.
_NOTABLE_SHARE = 0.15
_NOTABLE_MS = 0.05


class _Item(QTreeWidgetItem):
    """A row that sorts by its numbers, and not by their text."""

    def __init__(self, row: HotspotRow) -> None:
        time, before = row
        self.time = time
        self_before, total_before = (before.self_ms, before.total_ms) if before else (0.0, 0.0)
        self.numbers = {
            SELF: time.self_ms,
            BEFORE: self_before,
            CHANGE: time.self_ms - self_before,
            TOTAL: time.total_ms,
            TOTAL_CHANGE: time.total_ms - total_before,
        }
        super().__init__([time.function])
        for column, ms in self.numbers.items():
            self.setText(column, f"{ms:+z.3f}" if column in (CHANGE, TOTAL_CHANGE) else f"{ms:.3f}")
            self.setTextAlignment(column, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        if time.file:
            self.setText(PLACE, f"{os.path.basename(time.file)}:{time.line}")
            for column in (FUNCTION, PLACE):
                self.setToolTip(column, tooltip(time.function, f"{time.file}:{time.line}"))

    def __lt__(self, other: QTreeWidgetItem) -> bool:
        assert isinstance(other, _Item)
        column = self.treeWidget().sortColumn()
        if column in self.numbers:
            return self.numbers[column] < other.numbers[column]
        if column == PLACE:
            return self._place < other._place
        return self.text(column).lower() < other.text(column).lower()

    @property
    def _place(self) -> tuple[str, int]:
        return os.path.basename(self.time.file).lower(), self.time.line


class HotspotTable(QTreeWidget):
    """Lists functions by their time. A click on a heading sorts by it, and a double click on a row opens its source."""

    source_requested = Signal(str, int)

    def __init__(self) -> None:
        super().__init__()
        self.theme = DARK
        self._is_comparing = False
        self.setHeaderLabels(list(_HEADINGS))
        self.setIndentation(0)
        self.setUniformRowHeights(True)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.setAccessibleName("Hotspots")
        header = self.header()
        header.setStretchLastSection(False)
        header.setSectionResizeMode(FUNCTION, QHeaderView.ResizeMode.Stretch)
        for column, (heading, tip) in enumerate(_HEADINGS.items()):
            self.headerItem().setToolTip(column, tooltip(tip))
            if column not in (FUNCTION, PLACE):
                self.setColumnWidth(column, self.fontMetrics().horizontalAdvance(max(heading, "+00.000", key=len)) + 24)
                self.headerItem().setTextAlignment(column, Qt.AlignmentFlag.AlignCenter)
        self.setColumnWidth(PLACE, 110)
        self.setSortingEnabled(True)
        self.sortByColumn(SELF, Qt.SortOrder.DescendingOrder)
        self.itemActivated.connect(self._open_source)
        self.show_rows((), is_comparing=False)

    def show_rows(self, rows: Sequence[HotspotRow], is_comparing: bool) -> None:
        """List ROWS. A comparison begins with the greatest gain, or if the whole has got slower, the greatest loss."""
        self.clear()
        for column in _COMPARING_COLUMNS:
            self.setColumnHidden(column, not is_comparing)
        self.setColumnHidden(PLACE, is_comparing)  # The names need its room, and have it in their tooltips.
        if is_comparing and (not self._is_comparing or self.sortColumn() == CHANGE):
            change_ms = sum(time.self_ms - (before.self_ms if before else 0.0) for time, before in rows)
            self.sortByColumn(CHANGE, Qt.SortOrder.DescendingOrder if change_ms > 0 else Qt.SortOrder.AscendingOrder)
        elif not is_comparing and self.sortColumn() in _COMPARING_COLUMNS:
            self.sortByColumn(SELF, Qt.SortOrder.DescendingOrder)
        self._is_comparing = is_comparing
        items = [_Item(row) for row in rows[:MAX_ROWS]]
        for item in items:
            for column, of in ((CHANGE, SELF), (TOTAL_CHANGE, TOTAL)):
                item.setForeground(column, QColor(self._color_of(item.numbers[column], item.numbers[of])))
        self.addTopLevelItems(items)

    def _color_of(self, change_ms: float, ms: float) -> str:
        if abs(change_ms) < max(_NOTABLE_MS, _NOTABLE_SHARE * ms):
            return self.theme.dim
        return self.theme.good if change_ms < 0 else self.theme.bad

    def _open_source(self, item: QTreeWidgetItem) -> None:
        if isinstance(item, _Item) and item.time.file:
            self.source_requested.emit(item.time.file, item.time.busiest_line)
