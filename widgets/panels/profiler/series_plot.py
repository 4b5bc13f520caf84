"""Plots one of the profiler's figures over time: memory, objects, the GPU's time, a zone or a counter."""

import pyqtgraph as pg
from PySide6.QtWidgets import QComboBox, QWidget

from framescope.engine.profiler.queries import SeriesQuery, SeriesView
from framescope.engine.target.protocol import Status, Target

from ...common.controls import label, row, stack
from ...common.query_client import QueryClient
from ...common.theme import Theme

_FRAMES_BETWEEN_REFRESHES = 30


class SeriesPlot(QWidget):
    """Plots the series that is chosen in its list."""

    def __init__(self, target: Target) -> None:
        super().__init__()
        self._queries = QueryClient(self, target, self._series_arrived)
        self._names: list[str] = []
        self._revision: object = None
        self.chooser = QComboBox()
        self.latest = label(tone="dim")
        self.chooser.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.chooser.activated.connect(self._ask)
        self._plot = pg.PlotWidget(enableMenu=False)
        self._plot.hideButtons()
        self._plot.setMouseEnabled(False, False)
        self.curve = self._plot.plot()
        self._cursor = pg.InfiniteLine()
        self._plot.addItem(self._cursor, ignoreBounds=True)
        stack(self, row(self.chooser, self.latest, None, margins=(6, 0, 6, 0)), self._plot, grows=self._plot)

    def set_theme(self, theme: Theme) -> None:
        self._plot.setBackground(theme.panel)
        self.curve.setPen(theme.update)
        self._cursor.setPen(theme.dim)
        for side in ("left", "bottom"):
            self._plot.getAxis(side).setPen(theme.border)
            self._plot.getAxis(side).setTextPen(theme.dim)

    def refresh(self, status: Status) -> None:
        revision = -(status.frame // _FRAMES_BETWEEN_REFRESHES) if status.state == "running" else status.revision
        if revision != self._revision:
            self._revision = revision
            self._cursor.setValue(status.frame)
            self._ask()

    def _ask(self) -> None:
        self._queries.ask(SeriesQuery(self.chooser.currentText() or "memory MB"), self._revision)

    def _series_arrived(self, series: SeriesView) -> None:
        if series.names != self._names:
            chosen = self.chooser.currentText() or "memory MB"
            self._names = series.names
            self.chooser.clear()
            self.chooser.addItems(self._names)
            self.chooser.setCurrentText(chosen)
        values = series.values
        self.curve.setData(series.frames, values)
        self.latest.setText(f"newest {values[-1]:,.6g}, max {max(values):,.6g}" if values else "")
        self._ask()  # The choice may have changed with the names.
