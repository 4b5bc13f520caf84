"""The list of the functions that led to a draw call."""

import os

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem

from framescope.engine.draws.queries import StackLineView

from ...common.controls import tooltip

_VISIBLE_ROWS = 4


class StackList(QTreeWidget):
    """Lists a call's stack, innermost first. A click on an entry asks for its source."""

    source_requested = Signal(str, int)

    def __init__(self) -> None:
        super().__init__()
        self._lines: tuple[StackLineView, ...] = ()
        self.setColumnCount(2)
        self.setHeaderHidden(True)
        self.setIndentation(0)
        self.setUniformRowHeights(True)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.header().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.setAccessibleName("Stack of the draw call")
        self.itemClicked.connect(self._open_source)
        self.itemActivated.connect(self._open_source)
        self.hide()

    def show_stack(self, stack: tuple[StackLineView, ...]) -> None:
        """List STACK, which is given outermost first. With none, hide."""
        if stack[::-1] == self._lines:
            return
        self._lines = stack[::-1]
        self.clear()
        for entry in self._lines:
            item = QTreeWidgetItem(self, [entry.function, f"{os.path.basename(entry.file)}:{entry.line}"])
            for column in range(2):
                item.setToolTip(column, tooltip(entry.function, f"{entry.file}:{entry.line}", "Click to open it"))
        if stack:  # Its height is the same for every call, so that the table above does not jump.
            self.setFixedHeight(_VISIBLE_ROWS * self.sizeHintForRow(0) + 2 * self.frameWidth())
        self.setVisible(bool(stack))

    def _open_source(self, item: QTreeWidgetItem) -> None:
        entry = self._lines[self.indexOfTopLevelItem(item)]
        self.source_requested.emit(entry.file, entry.line)
