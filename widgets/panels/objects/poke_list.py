"""The list of the pokes in the history, each with a button that removes it."""

from collections.abc import Callable

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction, QColor, QKeySequence
from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem

from framescope.engine.debugger.queries import PokesQuery, PokeView
from framescope.engine.target.protocol import Status, Target

from ...common.controls import tooltip
from ...common.query_client import QueryClient
from ...common.theme import DARK, icon

POKE, FRAME, REMOVE = range(3)
_MAX_ROWS_SHOWN = 3


class PokeList(QTreeWidget):
    """Shows the pokes. It is hidden while there are none."""

    def __init__(self, target: Target, run: Callable[..., None]) -> None:
        """RUN sends the command whose words it is given."""
        super().__init__()
        self.theme = DARK
        self._run = run
        self._pokes: tuple[PokeView, ...] = ()
        self._queries = QueryClient(self, target, self._pokes_arrived)
        self.setAccessibleName("Pokes")
        self.setColumnCount(3)
        self.setHeaderHidden(True)
        self.setIndentation(0)
        self.setIconSize(QSize(12, 12))
        self.setTextElideMode(Qt.TextElideMode.ElideLeft)  # The field and its value are at the end.
        header = self.header()
        header.setStretchLastSection(False)
        header.setMinimumSectionSize(20)
        header.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        header.setSectionResizeMode(POKE, QHeaderView.ResizeMode.Stretch)
        self.itemClicked.connect(self._clicked)
        remove = QAction("Remove", self)
        remove.setShortcut(QKeySequence.StandardKey.Delete)
        remove.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        remove.triggered.connect(self._remove_current)
        self.addAction(remove)
        self.hide()

    def refresh(self, status: Status) -> None:
        self._queries.ask(PokesQuery(), status.revision)

    def repaint_rows(self) -> None:
        """Show every row again, as after a change of theme."""
        self.clear()
        for poke in self._pokes:
            text = f"{poke.path} = {poke.value[:200]}"
            what = f"A poke {poke.place or 'in the history'}"
            item = QTreeWidgetItem(self, [text, f"frame {poke.frame:,}"])
            item.setToolTip(POKE, tooltip(text, f"It failed: {poke.error}" if poke.error else what))
            item.setForeground(POKE, QColor(self.theme.bad if poke.error else self.theme.text))
            item.setForeground(FRAME, QColor(self.theme.dim))
            item.setIcon(REMOVE, icon("close", self.theme.dim))
            item.setToolTip(REMOVE, "Remove this poke, and recompute the history without it")
        rows = min(len(self._pokes), _MAX_ROWS_SHOWN)
        self.setFixedHeight(rows * max(0, self.sizeHintForRow(0)) + 2 * self.frameWidth() + 2)
        if not self._pokes and self.hasFocus():  # Or the keys might go to the game, and Ctrl+Z with them.
            self.focusPreviousChild()
        self.setVisible(bool(self._pokes))

    def _pokes_arrived(self, pokes: tuple[PokeView, ...]) -> None:
        if pokes != self._pokes:
            self._pokes = pokes
            self.repaint_rows()

    def _clicked(self, item: QTreeWidgetItem, column: int) -> None:
        if column == REMOVE:
            self._remove_current()

    def _remove_current(self) -> None:
        if (index := self.currentIndex().row()) >= 0:
            self._run("unpoke", str(self._pokes[index].frame), self._pokes[index].path)
