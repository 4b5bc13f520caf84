"""Plots the curves of all the attempts at the loop together."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QObject, QPoint, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent
from PySide6.QtWidgets import QWidget

from framescope.engine.compare.queries import AttemptView, Comparison

from ...common.controls import stack
from ...common.theme import DARK, Theme

_REACH = 8  # how near to a curve the pointer must be, in pixels
_DARKER_ON_LIGHT = 135  # percent


def attempt_color(attempt: AttemptView, theme: Theme) -> QColor:
    """Return the colour of ATTEMPT's curve. Those of the trails are too pale for a light panel."""
    color = QColor(theme.faded) if attempt.color is None else QColor(*attempt.color)
    return color if theme is DARK else color.darker(_DARKER_ON_LIGHT)


class CurvePlot(QWidget):
    """Draws one curve for each attempt, and says which one the pointer is on. Attempts are known by their numbers."""

    pointed = Signal(int)  # 0 for none
    clicked = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.curves: dict[int, pg.PlotCurveItem] = {}
        self._attempts: list[AttemptView] = []
        self._highlighted = 0
        self._theme = DARK
        self._plot = pg.PlotWidget(enableMenu=False)
        self._plot.hideButtons()
        self._plot.setMouseEnabled(False, False)
        self._plot.viewport().installEventFilter(self)
        self._cursor = pg.InfiniteLine()
        self._plot.addItem(self._cursor, ignoreBounds=True)
        stack(self, self._plot, grows=self._plot)
        self.setMinimumHeight(110)

    def set_theme(self, theme: Theme) -> None:
        self._theme = theme
        self._plot.setBackground(theme.panel)
        self._cursor.setPen(theme.dim)
        for side in ("left", "bottom"):
            self._plot.getAxis(side).setPen(theme.border)
            self._plot.getAxis(side).setTextPen(theme.dim)
        self._set_pens()

    def present(self, comparison: Comparison) -> None:
        """Replace the curves."""
        for curve in self.curves.values():
            self._plot.removeItem(curve)
        self._attempts = [attempt for attempt in comparison.attempts if attempt.least is not None]
        self.curves = {}
        for attempt in self._attempts:
            values = np.array(attempt.curve, float)  # None becomes NaN, which leaves a gap.
            frames = comparison.first_frame + np.arange(len(values))
            self.curves[attempt.number] = pg.PlotCurveItem(frames, values, connect="finite", antialias=True)
            self._plot.addItem(self.curves[attempt.number])
        for side in ("left", "bottom"):
            self._plot.showAxis(side, bool(self.curves))
        self._cursor.setVisible(bool(self.curves))
        self._set_pens()

    def show_cursor(self, frame: int) -> None:
        self._cursor.setValue(frame)

    def highlight(self, number: int) -> None:
        """Make one attempt's curve stand out, or with 0, none."""
        if number != self._highlighted:
            self._highlighted = number
            self._set_pens()

    def point_of(self, frame: float, value: float) -> QPoint:
        """Return where VALUE at FRAME is drawn."""
        point: QPoint = self._plot.mapFromScene(self._plot.getViewBox().mapViewToScene(pg.Point(frame, value)))
        return point

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Leave:
            self.pointed.emit(0)
        elif isinstance(event, QMouseEvent):
            number = self._attempt_at(event.position().toPoint())
            self._plot.setCursor(Qt.CursorShape.PointingHandCursor if number else Qt.CursorShape.ArrowCursor)
            self.pointed.emit(number)
            is_click = event.type() == QEvent.Type.MouseButtonRelease and event.button() == Qt.MouseButton.LeftButton
            if number and is_click:
                self.clicked.emit(number)
        return False

    def _attempt_at(self, point: QPoint) -> int:
        """Return the attempt whose curve is nearest to POINT, or 0 if none is within reach."""
        box = self._plot.getViewBox()
        pointer = box.mapSceneToView(self._plot.mapToScene(point))
        pixel_width, pixel_height = box.viewPixelSize()
        distances = {0: float(_REACH)}
        for number, curve in self.curves.items():
            frames, values = curve.getData()
            # Each point is a complex number, in pixels from the pointer.
            points = (frames - pointer.x()) / pixel_width + 1j * (values - pointer.y()) / pixel_height
            steps = np.diff(points, append=points[-1] + 1)
            with np.errstate(all="ignore"):
                nearest = points + steps * np.clip((-points / steps).real, 0, 1)
            distances[number] = float(np.nanmin(np.abs(np.concatenate([points, nearest]))))
        return min(distances, key=distances.__getitem__)

    def _set_pens(self) -> None:
        for attempt in self._attempts:
            is_highlighted = attempt.number == self._highlighted
            color = attempt_color(attempt, self._theme)
            if self._highlighted in self.curves and not is_highlighted:
                color.setAlpha(110)
            curve = self.curves[attempt.number]
            curve.setPen(color, width=3 if attempt.is_present or is_highlighted else 1)
            curve.setZValue(2 * is_highlighted + attempt.is_present)
