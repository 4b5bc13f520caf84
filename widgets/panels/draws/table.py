"""The Draws panel's lists. Only visible rows are formatted, because a frame may have thousands."""

import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, QSize, Qt, Signal
from PySide6.QtGui import QColor, QPixmap
from PySide6.QtWidgets import QAbstractItemView, QHeaderView, QTableView

from framescope.engine.draws.queries import BatchView, CallView, HintView, TextureView
from framescope.engine.target.protocol import counted

from ...common.controls import tooltip
from ...common.theme import DARK

Row = CallView | TextureView | HintView | BatchView
R = TypeVar("R")
Index = QModelIndex | QPersistentModelIndex

ICON_SIDE = 16
_ROOT = QModelIndex()
_LONG_MODULES = re.compile(r"^(transform|gfxdraw|surfarray|pixelcopy|VertexArray)\.")  # They would crowd out the name.


def _call_site(row: CallView | TextureView | HintView) -> str:
    return f"{os.path.basename(row.file)}:{row.line}"


def _about_call(call: CallView) -> list[str]:
    lines = [f"{call.kind} at {_call_site(call)}", "({}, {}), {}x{} on ".format(*call.rect) + call.target]
    if call.screen_rect is not None:
        lines.append("({}, {}), {}x{} on screen".format(*call.screen_rect))
    elif call.target != "screen":
        lines.append("It does not reach the screen.")
    if call.pixels is not None:
        lines.append(f"{counted(call.pixels, 'pixel')} changed" + (f", by {call.via}" if call.via else ""))
    if call.error:
        lines.append(f"OpenGL refused it with {call.error}.")
    if call.after_present:
        lines.append("After the frame's last present.")
    if call.sprites is not None:
        lines.append(counted(call.sprites, "sprite"))
    if call.batch_reason:
        lines.append(f"Begins batch {call.batch}: {call.batch_reason}")
    elif call.batch is not None:
        lines.append(f"In batch {call.batch}")
    return lines


def _about_texture(texture: TextureView) -> list[str]:
    lines = [
        "{}x{}, ".format(*texture.size) + texture.format,
        f"Used {texture.uses:,}x, first at {_call_site(texture)}",
    ]
    if texture.ms is not None:
        lines.append(f"{texture.ms:.2f} ms in blits")
    return lines


def _about_batch(batch: BatchView) -> list[str]:
    reason = f"It was started for {batch.reason}." if batch.reason else "The frame's first batch."
    return [f"Calls {batch.first_call} to {batch.last_call}, {batch.quads:,} quads", reason]


@dataclass(frozen=True)
class Page(Generic[R]):
    """Says how one tab shows its rows."""

    columns: dict[str, tuple[int, Callable[[R], str]]]  # by heading: its width, or 0 to stretch, and its text
    about: Callable[[R], list[str]]
    call: Callable[[R], int | None]  # the number of the call that stands for a row
    icon_column: int | None = None  # the column that has that call's image


PAGES: dict[str, Page[Any]] = {
    "calls": Page[CallView](
        columns={
            "#": (42, lambda call: str(call.number)),
            "Call": (116, lambda call: call.via or _LONG_MODULES.sub("", call.kind)),
            "Rectangle": (124, lambda call: "{:.0f},{:.0f} {:.0f}x{:.0f}".format(*call.rect)),
            "Line": (0, _call_site),
        },
        about=_about_call,
        call=lambda call: call.number,
        icon_column=1,
    ),
    "textures": Page[TextureView](
        columns={
            "Size": (100, lambda texture: "{}x{}".format(*texture.size)),
            "Format": (0, lambda texture: texture.format),
            "Uses": (56, lambda texture: f"{texture.uses:,}"),
        },
        about=_about_texture,
        call=lambda texture: texture.call,
        icon_column=0,
    ),
    "hints": Page[HintView](
        columns={"Hint": (180, lambda hint: hint.kind.capitalize()), "Line": (0, _call_site)},
        about=lambda hint: [hint.text],
        call=lambda hint: hint.call,
    ),
    "batches": Page[BatchView](
        columns={
            "Calls": (90, lambda batch: f"{batch.first_call}-{batch.last_call}"),
            "Quads": (60, lambda batch: f"{batch.quads:,}"),
            "Started for": (0, lambda batch: batch.reason),
        },
        about=_about_batch,
        call=lambda batch: batch.last_call,
    ),
}


class _Model(QAbstractTableModel):
    """Presents the table's rows to Qt."""

    def __init__(self, table: "DrawsTable") -> None:
        super().__init__(table)
        self._table = table

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self._table.rows)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return len(self._table.page.columns)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        is_heading = role == Qt.ItemDataRole.DisplayRole and orientation == Qt.Orientation.Horizontal
        return [*self._table.page.columns][section] if is_heading else None

    def data(self, index: Index, role: int = 0) -> Any:
        table = self._table
        roles = Qt.ItemDataRole
        page = table.page
        row = table.rows[index.row()]
        if role == roles.DisplayRole:
            _, text_of = list(page.columns.values())[index.column()]
            return text_of(row)
        if role == roles.ToolTipRole:
            return tooltip(*page.about(row))
        if role == roles.DecorationRole and index.column() == page.icon_column:
            return table.icons.get(page.call(row), table.no_icon)
        if role == roles.ForegroundRole and isinstance(row, CallView):
            if row.number in table.marked:
                return QColor(table.theme.accent)
            if row.error:
                return QColor(table.theme.bad)
            return QColor(table.theme.dim) if row.target != "screen" or row.after_present else None
        return None


class DrawsTable(QTableView):
    """Lists calls, textures, hints or batches."""

    chosen = Signal()
    scrolled = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.page = PAGES["calls"]
        self.theme = DARK
        self.rows: Sequence[Row] = []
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
    def selected_row(self) -> Row | None:
        return next((self.rows[index.row()] for index in self.selectionModel().selectedRows()), None)

    def list_rows(self, page: Page[Any], rows: Sequence[Row]) -> None:
        """Replace the rows and the columns."""
        self._model.beginResetModel()
        self.page = page
        self.rows = rows
        self._model.endResetModel()
        modes = QHeaderView.ResizeMode
        for column, (width, _) in enumerate(page.columns.values()):
            self.horizontalHeader().setSectionResizeMode(column, modes.Interactive if width else modes.Stretch)
            self.setColumnWidth(column, width)
        self.scrolled.emit()

    def calls_without_icons(self) -> list[int]:
        """Return the numbers of the visible calls whose icons have not been fetched."""
        if self.page.icon_column is None:
            return []
        first = max(0, self.rowAt(0))
        count = self.height() // self.verticalHeader().defaultSectionSize() + 1
        calls = map(self.page.call, self.rows[first : first + count])
        return [call for call in calls if call is not None and call not in self.icons]

    def mark(self, calls: set[int]) -> None:
        """Highlight CALLS, and scroll to the first unless a row is selected."""
        self.marked = calls
        matches = (index for index, row in enumerate(self.rows) if isinstance(row, CallView) and row.number in calls)
        position = next(matches, None)
        if position is not None and self.selected_row is None:
            self.scrollTo(self._model.index(position, 0))
        self.viewport().update()

    def select_call(self, call: int | None) -> None:
        """Select the row for CALL without emitting `chosen`."""
        position = None
        if call:
            position = next((index for index, row in enumerate(self.rows) if self.page.call(row) == call), None)
        self.blockSignals(True)
        if position is None:
            self.clearSelection()
        else:
            self.selectRow(position)
        self.blockSignals(False)
        self.scrolled.emit()
