"""The command palette: one search over the window's actions, the commands and the cvars."""

from collections.abc import Callable
from typing import NamedTuple

from PySide6.QtCore import QEvent, QObject, QPoint, Qt
from PySide6.QtGui import QColor, QKeyEvent
from PySide6.QtWidgets import QApplication, QFrame, QHeaderView, QTreeWidgetItem, QWidget

from .controls import row, search_field, stack, tooltip, tree
from .theme import Theme

_MAX_SHOWN = 60
_LIST_KEYS = (Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_PageUp, Qt.Key.Key_PageDown)


class Entry(NamedTuple):
    """One thing that the palette can find and run."""

    name: str
    kind: str  # "panel", "command", "cvar", "action", or an action's shortcut
    description: str
    run: Callable[[], object]
    is_enabled: bool = True


def ranked(entries: list[Entry], text: str) -> list[Entry]:
    """Return the entries that contain every word, best first. A match in the name beats one in the description."""
    words = text.lower().split()
    phrase = " ".join(words)

    def rank(entry: Entry) -> tuple[bool, ...]:
        name = entry.name.lower()
        is_in_name = all(word in name for word in words)
        return not entry.is_enabled, not is_in_name, name != phrase, not name.startswith(phrase)

    def matches(entry: Entry) -> bool:
        searched = f"{entry.name} {entry.kind} {entry.description}".lower()
        return all(word in searched for word in words)

    return sorted(filter(matches, entries), key=rank)


class Palette(QFrame):
    """The palette's popup. It is a window, because a child widget cannot be drawn over the game's GL window."""

    def __init__(self, parent: QWidget, theme: Theme) -> None:
        super().__init__(parent, Qt.WindowType.Popup)
        self.setObjectName("preview")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.shown: list[Entry] = []
        self._theme = theme
        self._entries: list[Entry] = []
        self.search = search_field("Find an action, a command or a cvar")
        self.list = tree(indentation=0)
        self.list.setColumnCount(3)
        self.list.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.header().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.list.setColumnWidth(0, 220)
        self.list.setColumnWidth(1, 105)
        stack(self, row(self.search), self.list, grows=self.list)
        self.search.textChanged.connect(self._present)
        self.search.returnPressed.connect(self._run)
        self.search.installEventFilter(self)
        self.list.itemClicked.connect(self._run)
        self.resize(min(760, parent.width()), 340)
        self.move(parent.mapToGlobal(QPoint((parent.width() - self.width()) // 2, 60)))
        self.show()
        self.search.setFocus()

    def offer(self, entries: list[Entry]) -> None:
        """Replace the entries that can be found."""
        self._entries = entries
        self._present()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress and event.key() in _LIST_KEYS:
            QApplication.sendEvent(self.list, event)
            return True
        return False

    def _present(self) -> None:
        shown = ranked(self._entries, self.search.text())[:_MAX_SHOWN]
        if [entry[:3] for entry in shown] == [entry[:3] for entry in self.shown]:
            return
        self.shown = shown
        self.list.clear()
        for entry in shown:
            item = QTreeWidgetItem(self.list, [entry.name, entry.kind, entry.description.partition("\n")[0]])
            item.setToolTip(2, tooltip(entry.description))
            dim_columns = (1, 2) if entry.is_enabled else (0, 1, 2)
            for column in dim_columns:
                item.setForeground(column, QColor(self._theme.dim))
        self.list.setCurrentIndex(self.list.model().index(0, 0))

    def _run(self) -> None:
        index = self.list.currentIndex().row()
        if not 0 <= index < len(self.shown):
            return
        entry = self.shown[index]
        if entry.is_enabled:
            self.close()
            entry.run()
