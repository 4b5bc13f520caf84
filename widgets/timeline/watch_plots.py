"""The watches' plots, under the timeline and on the same axis."""

from typing import Any

import numpy as np
from PySide6.QtCore import QEvent, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QMouseEvent, QPainter, QPaintEvent, QPolygonF, QWheelEvent
from PySide6.QtWidgets import QApplication, QWidget
from shiboken6 import VoidPtr

from framescope.engine.debugger.queries import Plot, PlotsQuery
from framescope.engine.target.protocol import Status, Target

from ..common.query_client import QueryClient
from .painter import COLUMN_WIDTH, GUTTER_WIDTH, LANE, Scale, paint_cursor
from .track import Track

# The heights of one plot, with its caption.
MIN_HEIGHT = 48
MAX_HEIGHT = 90

_CAPTION_HEIGHT = 14
_COLORS = ("update", "render", "good", "bad")


class Plots(QWidget):
    """Draws one lane for each plotted watch, and passes mouse events on to the track."""

    def __init__(self, target: Target, track: Track) -> None:
        super().__init__()
        self.plots: tuple[Plot, ...] = ()
        self._track = track
        self._room = 0
        self._queries = QueryClient(self, target, self._plots_arrived, lambda error: self._plots_arrived(()))
        self._status = target.status()
        self.setFixedHeight(0)
        self.setAccessibleName("Plots")
        track.rescaled.connect(self._ask)

    def refresh(self, status: Status) -> None:
        self._status = status
        self._ask()

    def set_room(self, height: int) -> None:
        """Fit the plots in HEIGHT, as far as `MIN_HEIGHT` allows."""
        self._room = height
        self._fit_height()

    def areas(self) -> list[tuple[QRectF, QRectF]]:
        """Return the rectangles of each plot's caption, and of its curves below that."""
        width = self._track.scale.inner_width
        height = self.height() // max(1, len(self.plots))
        return [
            (
                QRectF(GUTTER_WIDTH, top, width, _CAPTION_HEIGHT),
                QRectF(GUTTER_WIDTH, top + _CAPTION_HEIGHT, width, height - _CAPTION_HEIGHT - 1),
            )
            for top in (index * height for index in range(len(self.plots)))
        ]

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QMouseEvent | QWheelEvent):
            QApplication.sendEvent(self._track, event)
            self.update()
            return True
        return super().event(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        scale = self._track.scale
        theme = self._track.theme
        with QPainter(self) as painter:
            font = QFont(painter.font())
            font.setPixelSize(LANE + 2)
            painter.setFont(font)
            for plot, (caption, lane) in zip(self.plots, self.areas(), strict=True):
                self._paint_caption(painter, plot, caption)
                self._paint_values(painter, scale, plot, lane)
                painter.setClipRect(lane.adjusted(-1, 0, 1, 0))  # The cursor must not cross the caption.
                paint_cursor(painter, scale, self._track.shown_cursor, None, theme)
                painter.setClipping(False)

    def _ask(self) -> None:
        if self._status.has_watches or self.plots:
            scale = self._track.scale
            columns = scale.inner_width // COLUMN_WIDTH
            self._queries.ask(PlotsQuery(scale.first, scale.last, columns), self._status.revision)
            self.update()

    def _plots_arrived(self, plots: tuple[Plot, ...]) -> None:
        self.plots = plots
        self._fit_height()
        self.update()

    def _fit_height(self) -> None:
        count = len(self.plots)
        self.setFixedHeight(count * min(max(MIN_HEIGHT, self._room // max(1, count)), MAX_HEIGHT))

    def _paint_values(self, painter: QPainter, scale: Scale, plot: Plot, lane: QRectF) -> None:
        theme = self._track.theme
        first = plot.first
        last = plot.last
        columns = plot.columns
        painter.fillRect(lane, QColor(theme.field))
        ranges = np.array(plot.ranges, float)  # for each number: the minimum and the maximum in each column
        if np.isfinite(ranges).any():
            low, high = np.nanmin(ranges), np.nanmax(ranges)
            fractions = (ranges - low) / (high - low) if high > low else ranges * 0 + 0.5  # A gap stays NaN.
            heights = lane.bottom() - 2 - (lane.height() - 4) * fractions
            xs = scale.x(first + np.repeat(np.arange(ranges.shape[2]), 2) * (last - first + 1) // columns)
            painter.setClipRect(lane)
            for color, ends in zip(_COLORS, heights, strict=False):
                painter.setPen(QColor(getattr(theme, color)))
                _draw_runs(painter, xs, ends.T.ravel())
            painter.setClipping(False)
            painter.setPen(QColor(theme.dim))
            for value, side in ((high, Qt.AlignmentFlag.AlignTop), (low, Qt.AlignmentFlag.AlignBottom)):
                painter.drawText(
                    QRectF(0, lane.top(), GUTTER_WIDTH - 5, lane.height()),
                    side | Qt.AlignmentFlag.AlignRight,
                    f"{value:.4g}" if abs(value) >= 0.1 else f"{value:.2g}",
                )

    def _paint_caption(self, painter: QPainter, plot: Plot, area: QRectF) -> None:
        caption = f"{plot.watch.expression} = {plot.watch.error or plot.watch.text}"
        # Elided in the middle, because a long expression must not push the value out.
        elided = painter.fontMetrics().elidedText(caption, Qt.TextElideMode.ElideMiddle, int(area.width()))
        painter.setPen(QColor(self._track.theme.text))
        painter.drawText(area, Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextSingleLine, elided)


def _draw_runs(painter: QPainter, xs: Any, ys: Any) -> None:
    """Draw a line through the points, with a gap wherever there is no value."""
    edges = np.flatnonzero(np.diff(np.isfinite(ys), prepend=False, append=False))
    for start, end in edges.reshape(-1, 2).tolist():
        line = QPolygonF()
        line.resize(end - start)  # It is filled in place, because making a QPointF for each point is slow.
        memory: Any = VoidPtr(line.data(), 16 * (end - start), True)  # type: ignore[call-arg, arg-type]
        points = np.frombuffer(memory, np.float64).reshape(-1, 2)
        points[:, 0] = xs[start:end]
        points[:, 1] = ys[start:end]
        painter.drawPolyline(line)
