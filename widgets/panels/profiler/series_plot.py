"""One of the profiler's figures over time: memory, objects, the GPU's time, a zone or a counter."""

import pyqtgraph as pg
from PySide6.QtWidgets import QComboBox, QWidget

from framescope.engine.target.protocol import Reply, Status, Target

from ...common.controls import label, row, stack
from ...common.query_client import QueryClient
from ...common.theme import Theme

_FRAMES_BETWEEN_REFRESHES = 30


class SeriesPlot(QWidget):
    def __init__(self, target: Target) -> None:
        super().__init__()
        self._queries = QueryClient(self, target, "series", self._take)
        self._names: list[str] = []
        self._revision: object = None
        self.chooser, self.latest = QComboBox(), label(tone="dim")
        self.chooser.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.chooser.activated.connect(self._ask)
        self._plot = pg.PlotWidget(enableMenu=False)
        self._plot.hideButtons()
        self._plot.setMouseEnabled(False, False)
        self.curve, self._cursor = self._plot.plot(), pg.InfiniteLine()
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
        self._queries.ask(self._revision, name=self.chooser.currentText() or "memory MB")

    def _take(self, reply: Reply) -> None:
        if not reply.ok:
            return
        if reply.result["names"] != self._names:
            chosen, self._names = self.chooser.currentText() or "memory MB", reply.result["names"]
            self.chooser.clear()
            self.chooser.addItems(self._names)
            self.chooser.setCurrentText(chosen)
            self._ask()
        values = reply.result["values"]
        self.curve.setData(reply.result["frames"], values)
        self.latest.setText(f"newest {values[-1]:,.6g}, greatest {max(values):,.6g}" if values else "")
