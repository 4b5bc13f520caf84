"""The Files panel, which shows the copy of each file that is used, and the copies that it hides."""

from pathlib import PurePath

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QResizeEvent
from PySide6.QtWidgets import QTreeWidgetItem

from framescope.engine.target.protocol import Status, Target, counted
from framescope.engine.target.queries import FilesQuery, FileView

from ..common.controls import MAX_ROWS, label, row, search_field, stack, tool_button, tooltip, tree
from ..common.panel import Panel
from ..common.query_client import QueryClient
from ..common.theme import Theme

NAME, SIZE, PLACE = range(3)


def short_place(place: str) -> str:
    """Shorten the path of a folder or a pack for display."""
    return "/".join(PurePath(place).parts[-2:])


class FilesPanel(Panel):
    """Lists the files on the search path."""

    def __init__(self, target: Target) -> None:
        super().__init__(target)
        self._queries = QueryClient(self, target, self._files_arrived)
        self._files: list[FileView] = []
        self.search = search_field("Search files")
        self.hiding_only = tool_button(
            "changed", "Show only the files that hide another copy", "Hiding", checkable=True
        )
        self.summary = label(tone="dim")
        self.tree = tree("File", "Bytes", "From")
        self.tree.setColumnWidth(SIZE, 10 * self.fontMetrics().horizontalAdvance("0"))
        self.search.textChanged.connect(self._present)
        self.hiding_only.toggled.connect(self._present)
        self.setFocusProxy(self.search)
        stack(self, row(self.search, self.hiding_only, self.summary), self.tree, grows=self.tree)

    def resizeEvent(self, event: QResizeEvent) -> None:
        if event.size().width() != event.oldSize().width():
            widest = 30 * self.fontMetrics().horizontalAdvance("0")
            self.tree.setColumnWidth(NAME, min(widest, int(self.width() * 0.45)))

    def search_for(self, text: str) -> None:
        self.search.setText(text)

    def set_theme(self, theme: Theme) -> None:
        super().set_theme(theme)
        self._present()

    def refresh(self, status: Status) -> None:
        self._queries.poll(FilesQuery())

    def _files_arrived(self, files: list[FileView]) -> None:
        if files != self._files:
            self._files = files
            self._present()

    def _present(self) -> None:
        words = self.search.text().lower().split()
        scrolled = self.tree.verticalScrollBar().value()
        min_copies = 2 if self.hiding_only.isChecked() else 1
        found = [
            file
            for file in self._files
            if len(file.places) >= min_copies
            and all(word in f"{file.name} {short_place(file.places[0])}".lower() for word in words)
        ]
        self.tree.clear()
        for file in found[:MAX_ROWS]:
            item = QTreeWidgetItem(self.tree, [file.name, f"{file.size:,} ", short_place(file.places[0])])
            item.setTextAlignment(SIZE, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
            item.setToolTip(PLACE, tooltip(file.places[0]))
            for place in file.places[1:]:
                item.setForeground(PLACE, QColor(self.theme.accent))
                hidden = QTreeWidgetItem(item, ["hides the copy in", "", short_place(place)])
                hidden.setToolTip(PLACE, tooltip(place))
                for column in (NAME, PLACE):
                    hidden.setForeground(column, QColor(self.theme.dim))
        self.tree.expandAll()
        self.tree.executeDelayedItemsLayout()
        self.tree.verticalScrollBar().setValue(scrolled)
        total = counted(len(found), "file")
        self.summary.setText(f"{MAX_ROWS:,} of {total}" if len(found) > MAX_ROWS else total)
