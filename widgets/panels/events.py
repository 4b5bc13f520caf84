"""The Events panel, which lists the input events that each frame received, followed by the pending ones."""

from typing import Any, NamedTuple

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QHeaderView, QTableView

from framescope.engine.target.protocol import Event, Source, Status, Target
from framescope.engine.target.queries import EventsQuery, EventsView

from ..common.controls import label, restyle, row, search_field, stack, tool_button, tooltip
from ..common.panel import Panel
from ..common.query_client import QueryClient
from ..common.theme import Theme

SHOWN_EVENTS = 1000
FRAME, KIND, DETAIL, DISPOSITION = range(4)

_COLUMNS = ("Frame", "Kind", "Detail", "The game")
_FAMILIES = {
    "Keys": ("keydown", "keyup", "text"),
    "Buttons": ("mousedown", "mouseup", "wheel"),
    "Motion": ("mousemove", "mousedelta"),
    "Other": (
        "focusgained",
        "focuslost",
        "resize",
        "quit",
        "own",
        "padadded",
        "padremoved",
        "padbutton",
        "padaxis",
        "padhat",
    ),
}
_DISPOSITIONS = {
    "read": "read it",
    "unread": "never read it",
    "cleared": "cleared it",
    "blocked": "blocked it",
    "dropped": "had a full queue",
}
_Index = QModelIndex | QPersistentModelIndex
_ROOT = QModelIndex()
# Qt asks for many roles of each cell, and looking up an enum is slow.
_DISPLAY = int(Qt.ItemDataRole.DisplayRole)
_FOREGROUND = int(Qt.ItemDataRole.ForegroundRole)


class Row(NamedTuple):
    """One input event. It has no frame while it is pending."""

    frame: int | None
    event: Event
    disposition: str = ""

    def cell(self, column: int) -> str:
        """Return the text in COLUMN."""
        event = self.event
        if column == FRAME:
            return "pending" if self.frame is None else str(self.frame)
        if column == KIND:
            return event.key if event.kind == "own" else event.kind
        if column == DETAIL:
            return _detail(event)
        return _DISPOSITIONS.get(self.disposition, "")


def _detail(event: Event) -> str:
    if event.kind in _FAMILIES["Keys"]:
        parts = (
            event.key,
            f"types {event.text!r}" if event.text else "",
            "(repeat)" if event.repeat else "",
            event.action,
        )
        return "  ".join(filter(None, parts))
    if event.kind in (*_FAMILIES["Buttons"], "mousemove"):
        wheel = f"{event.wheel:+}" if event.wheel else ""
        return f"{event.button or wheel} at {event.x}, {event.y}".strip()
    if event.kind == "own":
        return event.text
    return "  ".join(f"{name} {value:g}" for name, value in event.plain().items() if name != "kind")


class _Model(QAbstractTableModel):
    """Presents the rows to Qt."""

    def __init__(self, parent: Panel) -> None:
        super().__init__(parent)
        self.rows: list[Row] = []
        self.pending_color = QColor()

    def replace(self, rows: list[Row]) -> int:
        """Replace the rows, and return how many were removed from the top.

        Only the two ends are changed, so that the selection and the scroll position are kept.
        """
        removed_count = next(
            (index for index, old in enumerate(self.rows) if rows and old[:2] == rows[0][:2]), len(self.rows)
        )
        self._remove(0, removed_count)
        pairs = list(enumerate(zip(self.rows, rows, strict=False)))
        unchanged = next((index for index, (old, new) in pairs if old[:2] != new[:2]), len(pairs))
        changed_rows = [index for index, (old, new) in pairs[:unchanged] if old.disposition != new.disposition]
        if changed_rows:
            self.rows[:unchanged] = rows[:unchanged]
            self.dataChanged.emit(self.index(changed_rows[0], DISPOSITION), self.index(changed_rows[-1], DISPOSITION))
        self._remove(unchanged, len(self.rows))
        if len(rows) > unchanged:
            self.beginInsertRows(_ROOT, unchanged, len(rows) - 1)
            self.rows = rows
            self.endInsertRows()
        return removed_count

    def rowCount(self, parent: _Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.rows)

    def columnCount(self, parent: _Index = _ROOT) -> int:
        return len(_COLUMNS)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        return _COLUMNS[section] if role == Qt.ItemDataRole.DisplayRole else None

    def data(self, index: _Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role == _DISPLAY:
            return self.rows[index.row()].cell(index.column())
        entry = self.rows[index.row()]
        is_waiting = entry.frame is None or (entry.disposition == "unread" and index.column() == DISPOSITION)
        return self.pending_color if role == _FOREGROUND and is_waiting else None

    def _remove(self, first: int, end: int) -> None:
        if end > first:
            self.beginRemoveRows(_ROOT, first, end - 1)
            del self.rows[first:end]
            self.endRemoveRows()


class EventsPanel(Panel):
    """Lists the input events, with filters. Activating one goes to its frame."""

    def __init__(self, target: Target) -> None:
        super().__init__(target)
        self._queries = QueryClient(self, target, self._events_arrived)
        self._shown = EventsView((), (), -1)
        self.model = _Model(self)
        self.search = search_field("Filter")
        self.search.textChanged.connect(self._present)
        self.families = {
            name: tool_button("", ", ".join(kinds), name, checkable=True) for name, kinds in _FAMILIES.items()
        }
        for button in self.families.values():
            button.setChecked(True)
            button.toggled.connect(self._present)
        self.pending = label(tone="dim")
        self.dropped = label(tone="dim")
        self.dropped.setToolTip(tooltip("When the queue is full, its oldest event is dropped"))
        self.table = QTableView()
        self.table.setModel(self.model)
        self.table.clicked.connect(self._go_to)
        self.table.setShowGrid(False)
        self.table.setWordWrap(False)
        self.table.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.table.setVerticalScrollMode(QTableView.ScrollMode.ScrollPerItem)
        self.table.verticalHeader().hide()
        self.table.verticalHeader().setMinimumSectionSize(1)
        self.table.verticalHeader().setDefaultSectionSize(self.fontMetrics().lineSpacing() + 4)
        self.table.horizontalHeader().setSectionResizeMode(DETAIL, QHeaderView.ResizeMode.Stretch)
        self.table.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        self.table.horizontalHeader().setHighlightSections(False)
        for column, characters in ((FRAME, 8), (KIND, 13), (DISPOSITION, 14)):
            self.table.setColumnWidth(column, characters * self.fontMetrics().horizontalAdvance("0"))
        filters = row(self.search, *self.families.values(), margins=(6, 3, 6, 1), spacing=3)
        counts = row(self.pending, self.dropped, None, margins=(8, 1, 6, 1), spacing=12)
        stack(self, filters, self.table, counts, grows=self.table)

    def search_for(self, text: str) -> None:
        self.search.setText(text)

    def set_theme(self, theme: Theme) -> None:
        super().set_theme(theme)
        self.model.pending_color = QColor(theme.warning)

    def refresh(self, status: Status) -> None:
        self.table.setColumnHidden(DISPOSITION, not status.capabilities.reads_own_events)
        self._queries.poll(EventsQuery(SHOWN_EVENTS))

    def _events_arrived(self, events: EventsView) -> None:
        if events != self._shown:
            self._shown = events
            self._present()

    def _go_to(self, index: QModelIndex) -> None:
        if (frame := self.model.rows[index.row()].frame) is not None:
            self.target.send("seek", str(min(frame, self.target.status().newest)), source=Source.TRANSPORT)

    def _present(self) -> None:
        events = self._shown
        words = self.search.text().lower().split()
        kinds = {kind for name, button in self.families.items() if button.isChecked() for kind in _FAMILIES[name]}
        rows = [*(Row(*entry) for entry in events.consumed), *(Row(None, event) for event in events.pending)]
        rows = [entry for entry in rows if entry.event.kind in kinds]
        for word in words:
            rows = [
                entry for entry in rows if any(word in entry.cell(column).lower() for column in range(len(_COLUMNS)))
            ]
        bar = self.table.verticalScrollBar()
        was_at_end = bar.value() == bar.maximum()
        position = bar.value()
        removed_count = self.model.replace(rows)
        if was_at_end:
            self.table.scrollToBottom()
        else:
            bar.setValue(position - removed_count)
        self.pending.setText(f"{len(events.pending)} pending")
        self.dropped.setText(f"{events.dropped} dropped")
        restyle(self.dropped, "tone", "bad" if events.dropped > 0 else "dim")
