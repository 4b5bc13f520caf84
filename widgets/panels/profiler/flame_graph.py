"""A flame graph: a profile as boxes, each under its caller and as wide as its time."""

import os
import zlib
from collections.abc import Iterator

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QHelpEvent, QMouseEvent, QPainter, QPaintEvent, QWheelEvent
from PySide6.QtWidgets import QToolTip, QWidget

from framescope.engine.profiler.queries import ProfileNode

from ...common.controls import tooltip
from ...common.theme import DARK

_MIN_BOX_WIDTH = 0.5


class FlameGraph(QWidget):
    """Draws one profile. A click zooms in on a box, and a double click opens its source."""

    source_requested = Signal(str, int)

    def __init__(self) -> None:
        super().__init__()
        self.theme = DARK
        self.tree: ProfileNode | None = None
        self.placeholder = ""
        self._path: list[ProfileNode] = []  # from the root to the box that it is zoomed in on
        self._full_ms = 0.0
        self._clicked: ProfileNode | None = None
        self._scrolled_rows = 0
        self.setMinimumSize(80, 40)
        self.setAccessibleName("Flame graph")

    def show_tree(self, tree: ProfileNode | None, placeholder: str = "", full_ms: float = 0.0) -> None:
        """Show TREE, or PLACEHOLDER if there is none. The whole width stands for FULL_MS, if that is more than TREE."""
        self._full_ms = full_ms
        self.tree = tree
        self.placeholder = placeholder
        self._path = [tree] if tree else []
        self._scrolled_rows = 0
        self.update()

    def boxes(self) -> Iterator[tuple[QRectF, list[ProfileNode]]]:
        """Yield each box, with the path of nodes from the root to it."""
        if not self._path:
            return
        scale = self.width() / max(self._path[-1].ms, self._full_ms if len(self._path) == 1 else 0.0, 1e-6)
        for depth in range(len(self._path) - 1):
            yield self._box(0, self.width(), depth), self._path[: depth + 1]
        yield from self._boxes_from(self._path, 0, scale)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(self.theme.field))
            painter.setPen(QColor(self.theme.dim))
            painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap, self.placeholder)
            painter.setPen(QColor("#15171c"))
            for box, (*_, node) in self.boxes():
                painter.fillRect(box.adjusted(0, 0, -min(1, box.width() / 2), -1), _color(node))
                if box.width() > 24:
                    text = f"{node.name}  {node.ms:.3g} ms"
                    text = self.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, int(box.width()) - 6)
                    painter.drawText(
                        box.adjusted(3, 0, 0, -1), Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextSingleLine, text
                    )

    def mousePressEvent(self, event: QMouseEvent) -> None:
        path = self._path_at(event.position())
        self._path = path or self._path[:1]
        self._clicked = path[-1] if path else None
        self._scrolled_rows = min(self._scrolled_rows, max(0, len(self._path) - 1))
        self.update()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        """Open the box's source. For a built-in, open its caller's."""
        node = next((node for node in reversed(self._path) if node.file), None)
        if self._clicked is not None and node is not None:
            self.source_requested.emit(node.file, node.line)

    def wheelEvent(self, event: QWheelEvent) -> None:
        deepest = max((len(path) for _, path in self.boxes()), default=0) - self.height() // self._row_height
        step = -1 if event.angleDelta().y() > 0 else 1
        self._scrolled_rows = max(0, min(deepest, self._scrolled_rows + step))
        self.update()

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and (path := self._path_at(QPointF(event.pos()))):
            node = path[-1]
            calls = f", {node.calls:,} calls" if node.calls > 1 else ""
            place = f"{os.path.basename(node.file)}:{node.line}" if node.file else ""
            share = f"{node.ms:.3g} ms, {node.ms / max(path[0].ms, 1e-6):.0%} of the frame{calls}"
            QToolTip.showText(event.globalPos(), tooltip(node.name, share, place), self)
            return True
        return super().event(event)

    @property
    def _row_height(self) -> int:
        return self.fontMetrics().height() + 3

    def _box(self, left: float, width: float, depth: int) -> QRectF:
        return QRectF(left, (depth - self._scrolled_rows) * self._row_height, width, self._row_height)

    def _boxes_from(
        self, path: list[ProfileNode], left: float, scale: float
    ) -> Iterator[tuple[QRectF, list[ProfileNode]]]:
        yield self._box(left, path[-1].ms * scale, len(path) - 1), path
        for child in path[-1].children:
            if child.ms * scale >= _MIN_BOX_WIDTH:
                yield from self._boxes_from([*path, child], left, scale)
            left += child.ms * scale

    def _path_at(self, position: QPointF) -> list[ProfileNode]:
        return next((path for box, path in self.boxes() if box.contains(position)), [])


def _color(node: ProfileNode) -> QColor:
    """Return a warm colour for Python code, and a cool one for built-ins. A name always gets the same one."""
    if node.is_garbage_collector:
        return QColor(DARK.gc)
    shade = zlib.crc32(node.name.encode(errors="replace")) % 40
    return QColor.fromHsl(10 + shade, 200, 170) if node.file else QColor.fromHsl(180 + shade, 110, 175)
