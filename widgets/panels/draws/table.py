"""The Draws panel's lists. Only the rows in sight are ever looked at, since a frame may have thousands."""

import os
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, QSize, Qt, Signal
from PySide6.QtGui import QColor, QPixmap
from PySide6.QtWidgets import QAbstractItemView, QHeaderView, QTableView

from ...common.controls import tooltip
from ...common.theme import DARK

Row = dict[str, Any]
Index = QModelIndex | QPersistentModelIndex

ICON_SIDE = 16
_TOP = QModelIndex()
_LONG_MODULES = re.compile(r"^(transform|gfxdraw|surfarray|pixelcopy)\.")  # They would crowd out the name.


def site_of(row: Row) -> str:
    return f"{os.path.basename(row['file'])}:{row['line']}" if "file" in row else ""


def _about_call(row: Row) -> list[str]:
    lines = [f"{row['kind']} at {site_of(row)}", "({}, {}), {}x{} on ".format(*row["rect"]) + row["target"]]
    if "screen_rect" in row:
        shown = row["screen_rect"]
        lines.append("({}, {}), {}x{} on screen".format(*shown) if shown else "It does not reach the screen.")
    lines += ["After the frame's last present."] * ("after_present" in row)
    lines += [f"{row['count']:,} sprites"] if "count" in row else []
    if "batch_reason" in row:
        return [*lines, f"Begins batch {row['batch']}: {row['batch_reason']}"]
    return lines + ([f"In batch {row['batch']}"] if "batch" in row else [])


def _about_texture(row: Row) -> list[str]:
    lines = ["{}x{}, ".format(*row["size"]) + row["format"], f"Used {row['uses']:,}x, first at {site_of(row)}"]
    return lines + ([f"{row['ms']:.2f} ms in blits"] if "ms" in row else [])


def _about_batch(row: Row) -> list[str]:
    reason = f"It began for {row['reason']}." if row["reason"] else "The frame's first."
    return ["Calls {} to {}".format(*row["calls"]) + f", {row['quads']:,} quads", reason]


class Page(NamedTuple):
    columns: dict[str, tuple[int, Callable[[Row], str]]]  # by heading: its width, or 0 to stretch, and its text
    about: Callable[[Row], list[str]]
    call: Callable[[Row], int | None]  # the one that stands for a row
    pictured: int | None = None  # the column that has that call's image


PAGES = {
    "calls": Page(
        {
            "#": (42, lambda row: str(row["number"])),
            "Call": (116, lambda row: _LONG_MODULES.sub("", row["kind"])),
            "Rectangle": (124, lambda row: "{:.0f},{:.0f} {:.0f}x{:.0f}".format(*row["rect"])),
            "Line": (0, site_of),
        },
        _about_call, lambda row: row["number"], 1,
    ),
    "textures": Page(
        {
            "Size": (100, lambda row: "{}x{}".format(*row["size"])),
            "Format": (0, lambda row: row["format"]),
            "Uses": (56, lambda row: f"{row['uses']:,}"),
        },
        _about_texture, lambda row: row["call"], 0,
    ),
    "hints": Page(
        {"Hint": (180, lambda row: row["kind"].capitalize()), "Line": (0, site_of)},
        lambda row: [row["text"]], lambda row: row["call"],
    ),
    "batches": Page(
        {
            "Calls": (90, lambda row: "{}-{}".format(*row["calls"])),
            "Quads": (60, lambda row: f"{row['quads']:,}"),
            "Began for": (0, lambda row: row["reason"]),
        },
        _about_batch, lambda row: row["calls"][1],
    ),
}  # fmt: skip


class _Model(QAbstractTableModel):
    def __init__(self, table: "DrawsTable") -> None:
        super().__init__(table)
        self._table = table

    def rowCount(self, parent: Index = _TOP) -> int:
        return 0 if parent.isValid() else len(self._table.rows)

    def columnCount(self, parent: Index = _TOP) -> int:
        return len(self._table.page.columns)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        is_heading = role == Qt.ItemDataRole.DisplayRole and orientation == Qt.Orientation.Horizontal
        return [*self._table.page.columns][section] if is_heading else None

    def data(self, index: Index, role: int = 0) -> Any:
        table, roles = self._table, Qt.ItemDataRole
        page, row = table.page, table.rows[index.row()]
        if role == roles.DisplayRole:
            return [*page.columns.values()][index.column()][1](row)
        if role == roles.ToolTipRole:
            return tooltip(*page.about(row))
        if role == roles.DecorationRole and index.column() == page.pictured:
            return table.icons.get(page.call(row), table.no_icon)
        if role == roles.ForegroundRole and "target" in row:
            if row["number"] in table.marked:
                return QColor(table.theme.accent)
            return QColor(table.theme.dim) if row["target"] != "screen" or "after_present" in row else None
        return None


class DrawsTable(QTableView):
    chosen = Signal()
    scrolled = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.page, self.theme = PAGES["calls"], DARK
        self.rows: list[Row] = []
        self.icons: dict[int | None, QPixmap] = {}  # by call
        self.marked: set[int] = set()  # the selected object's calls
        self.no_icon = QPixmap(ICON_SIDE, ICON_SIDE)
        self.no_icon.fill(Qt.GlobalColor.transparent)
        self._model = _Model(self)
        self.setModel(self._model)
        self.setAccessibleName("Draw calls")
        self.setIconSize(QSize(ICON_SIDE, ICON_SIDE))
        self.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(max(ICON_SIDE, self.fontMetrics().height()) + 4)
        self.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        self.horizontalHeader().setHighlightSections(False)
        self.selectionModel().selectionChanged.connect(self.chosen)
        self.verticalScrollBar().valueChanged.connect(self.scrolled)
        self.verticalScrollBar().rangeChanged.connect(self.scrolled)

    @property
    def chosen_row(self) -> Row | None:
        return next((self.rows[index.row()] for index in self.selectionModel().selectedRows()), None)

    def list_rows(self, page: Page, rows: list[Row]) -> None:
        self._model.beginResetModel()
        self.page, self.rows = page, rows
        self._model.endResetModel()
        modes = QHeaderView.ResizeMode
        for column, (width, _) in enumerate(page.columns.values()):
            self.horizontalHeader().setSectionResizeMode(column, modes.Interactive if width else modes.Stretch)
            self.setColumnWidth(column, width)
        self.scrolled.emit()

    def calls_without_icons(self) -> list[int]:
        first, count = max(0, self.rowAt(0)), self.height() // self.verticalHeader().defaultSectionSize() + 1
        calls = map(self.page.call, self.rows[first : first + count] if self.page.pictured is not None else ())
        return [call for call in calls if call is not None and call not in self.icons]

    def mark(self, calls: set[int]) -> None:
        self.marked = calls
        at = next((at for at, row in enumerate(self.rows) if "target" in row and row["number"] in calls), None)
        if at is not None and self.chosen_row is None:
            self.scrollTo(self._model.index(at, 0))
        self.viewport().update()

    def point_at(self, call: int | None) -> None:
        """Without `chosen`."""
        at = next((at for at, row in enumerate(self.rows) if self.page.call(row) == call), None) if call else None
        self.blockSignals(True)
        if at is None:
            self.clearSelection()
        else:
            self.selectRow(at)
        self.blockSignals(False)
        self.scrolled.emit()
