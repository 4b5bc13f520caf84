"""The Frame times panel, which draws one bar for each frame, with no smoothing, and their histogram."""

import re
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QWidget

from framescope.engine.target.protocol import FrameTiming, Status, Target
from framescope.engine.target.queries import TimingsQuery

from ..common.controls import hide_to_fit, label, row, stack, tooltip
from ..common.panel import Panel
from ..common.query_client import QueryClient
from ..common.theme import Theme

SHOWN_FRAMES = 150
_BINS = 40
_FIGURE_GAP = 8
_BANDS = {  # A bar's bands from the bottom up, each with its label and its tooltip.
    "update": ("update", "The game's own code, other than drawing"),
    "render": ("draw", "A native game's `render`. For a hosted game it is estimated from samples"),
    "gc": ("GC", "Python's garbage collector, during the frame"),
    "present": ("present", "Rasterising a native game's picture, or copying a hosted game's from its process"),
    "own": ("tools", "Framescope's own processor time: the history, the viewport and the panels"),
    "idle": ("wait", "The time spent waiting for the next frame"),
}
_FIGURES = {
    "FPS": "Frames shown in the graph, divided by the time that they took",
    "p99": "99% of the frames in the graph took this long or less",
    "max": "The longest frame in the graph",
    "engine": "The number of frames in the last whole second of game time",
}


class FpsPanel(Panel):
    """Plots the recent frames' times against the budget."""

    def __init__(self, target: Target) -> None:
        super().__init__(target)
        self._queries = QueryClient(self, target, self._timings_arrived)
        self._status = target.status()
        self._shown: tuple[list[FrameTiming], float] | None = None
        self._top_ms = 0.0
        self._plots = pg.GraphicsLayoutWidget()
        self._plots.ci.setContentsMargins(2, 4, 8, 0)
        self.graph = self._plots.addPlot()
        self._distribution = self._plots.addPlot()
        self._plots.ci.layout.setColumnFixedWidth(1, 64)
        self.bars = {band: pg.BarGraphItem(x=[], height=[], width=1, pen=pg.mkPen(None)) for band in _BANDS}
        self.histogram = pg.BarGraphItem(x0=0, y0=[], height=1, width=[], pen=pg.mkPen(None))
        self.budget = pg.InfiniteLine(angle=0)
        self.replaced = pg.ScatterPlotItem(symbol="t1", size=8, pen=None)
        for item in (*self.bars.values(), self.budget, self.replaced):
            self.graph.addItem(item, ignoreBounds=True)
        self._distribution.addItem(self.histogram, ignoreBounds=True)
        for plot, x_range in ((self.graph, (0.5 - SHOWN_FRAMES, 0.5)), (self._distribution, (0, 1))):
            plot.setMouseEnabled(False, False)
            plot.setMenuEnabled(False)
            plot.hideButtons()
            plot.setXRange(*x_range, padding=0)
        self.graph.getAxis("bottom").setTicks([[(-back, f"-{back}") for back in range(30, SHOWN_FRAMES, 30)]])
        self.graph.getAxis("left").setWidth(self.fontMetrics().horizontalAdvance("1000 ms") + 8)
        self._distribution.getAxis("bottom").setTicks([[(0.5, "share")]])
        self._distribution.hideAxis("left")
        self.figures = {name: label() for name in _FIGURES}
        self._legend = {band: label(f"■ {name}") for band, (name, _) in _BANDS.items()}
        for band, (_, tip) in _BANDS.items():
            self._legend[band].setToolTip(tooltip(tip))
        self._budget_text = label()
        self._figure_pairs: list[list[QWidget]] = []
        for name, figure in self.figures.items():
            figure.setToolTip(tooltip(_FIGURES[name]))
            self._figure_pairs.append([label(name, "dim"), figure])
        heading_widgets = [widget for pair in self._figure_pairs for widget in pair]
        self._heading = row(*heading_widgets, None, margins=(8, 5, 0, 2), spacing=4)
        self._legend_row = row(*self._legend.values(), self._budget_text, None, margins=(8, 0, 0, 4), spacing=5)
        stack(self, self._heading, self._plots, self._legend_row, grows=self._plots)
        self._plots.setMinimumHeight(70)
        self._plots.setFocusPolicy(Qt.FocusPolicy.NoFocus)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_rows()

    def set_theme(self, theme: Theme) -> None:
        super().set_theme(theme)
        self._plots.setBackground(theme.panel)
        for band in _BANDS:
            self.bars[band].setOpts(brush=getattr(theme, band))
            self._legend[band].setStyleSheet(f"color: {theme.faded if band == 'idle' else getattr(theme, band)}")
        self._budget_text.setStyleSheet(f"color: {theme.good}")
        self.histogram.setOpts(brush=theme.dim)
        self.budget.setPen(pg.mkPen(theme.good, style=Qt.PenStyle.DashLine))
        self.replaced.setBrush(theme.bad)
        for axis in (self.graph.getAxis("left"), self.graph.getAxis("bottom"), self._distribution.getAxis("bottom")):
            axis.setPen(theme.border)
            axis.setTextPen(theme.dim)

    def refresh(self, status: Status) -> None:
        self._status = status
        self._queries.poll(TimingsQuery())

    def _timings_arrived(self, timings: list[FrameTiming]) -> None:
        status = self._status
        if status.state == "running":
            timings = timings[:-1]  # The newest frame's idle time is not over yet.
        timings = timings[-SHOWN_FRAMES:]
        budget_ms = status.budget_ms / status.speed
        if (timings, budget_ms) == self._shown:
            return
        self._shown = timings, budget_ms
        table = np.array(timings, float).reshape(-1, len(FrameTiming._fields))
        columns = dict(zip(FrameTiming._fields, table.T, strict=True))
        heights = np.array([columns[f"{band}_ms"] for band in _BANDS])
        paced = columns["paced"]
        replaced = columns["replaced"]
        tops = heights.cumsum(axis=0)
        x = np.arange(1 - len(timings), 1)
        totals = tops[-1]
        self._fit_range(max(budget_ms, totals.max(initial=1)))
        for band, top, height in zip(_BANDS, tops, heights, strict=True):
            self.bars[band].setVisible(bool(height.any()))
            self.bars[band].setOpts(x=x, y0=top - height, height=height)
        if replaced.any() or len(self.replaced.data):
            self.replaced.setData(x=x[replaced > 0], y=totals[replaced > 0])
        self.budget.setVisible(budget_ms > 0)
        self.budget.setValue(budget_ms)
        budget_text = f"- - {budget_ms:.3g} ms" if budget_ms else ""
        if budget_text != self._budget_text.text():
            self._budget_text.setText(budget_text)
            self._fit_rows()
        self._budget_text.setToolTip(tooltip(f"The budget, for {1000 / budget_ms:.1f} FPS" if budget_ms else ""))
        self._show_figures(totals, totals[paced > 0], status)

    def _show_figures(self, totals: Any, paced: Any, status: Status) -> None:
        counts, edges = np.histogram(paced if len(paced) else totals, _BINS, (0, self._top_ms))
        self.histogram.setOpts(y0=edges[:-1], height=edges[1], width=counts / max(1, counts.max()))
        self._set_figure("FPS", f"{1000 * len(paced) / paced.sum():.1f}" if paced.any() else "-")
        self._set_figure("engine", str(status.engine_fps))
        for name, percentile in (("p99", 99), ("max", 100)):
            text = "-"
            if len(totals):
                ms = np.percentile(totals, percentile, method="higher")
                text = f"{ms:.1f} ms" if ms < 999 else f"{ms:.0f} ms"
            self._set_figure(name, text)

    def _set_figure(self, name: str, text: str) -> None:
        """Show a figure. Its width changes only with its number of digits, so most refreshes need no new layout."""
        figure = self.figures[name]
        figure.setText(text)
        width = figure.fontMetrics().horizontalAdvance(re.sub(r"\d", "0", text)) + _FIGURE_GAP
        if width != figure.maximumWidth():
            figure.setFixedWidth(width)
            self._fit_rows()

    def _fit_rows(self) -> None:
        """Leave out the last figures and legend entries if the panel is too narrow for them."""
        hide_to_fit(self._heading, self.width(), self._figure_pairs)
        hide_to_fit(self._legend_row, self.width(), [[entry] for entry in (*self._legend.values(), self._budget_text)])

    def _fit_range(self, tallest_ms: float) -> None:
        """Fit the plot's range. It changes in steps, because a steady range is cheaper to draw and easier to read."""
        needed = tallest_ms * 1.1
        if needed <= self._top_ms < needed * 2.6:
            return
        decade = 10 ** np.floor(np.log10(needed))
        self._top_ms = next(step * decade for step in (1, 2, 3, 4, 6, 10) if step * decade >= needed)
        for plot in (self.graph, self._distribution):
            plot.setYRange(0, self._top_ms * 1.12, padding=0)
        marks = [(self._top_ms * share, f"{self._top_ms * share:g} ms") for share in (0.5, 1)]
        self.graph.getAxis("left").setTicks([marks])
