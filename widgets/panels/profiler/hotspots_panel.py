"""The Hotspots panel, which shows where the time of a range of frames went, perhaps beside another measurement."""

from PySide6.QtCore import QRegularExpression, Qt
from PySide6.QtGui import QRegularExpressionValidator
from PySide6.QtWidgets import QSizePolicy, QSplitter, QWidget
from shiboken6 import isValid

from framescope.engine.profiler.queries import HotspotsQuery, HotspotsView, MeasuredFrames
from framescope.engine.target.protocol import Reply, Status, Target

from ...common.controls import EntryField, label, restyle, row, stack, tool_button, tooltip
from ...common.panel import Panel
from ...common.query_client import QueryClient
from ...common.theme import Theme
from .flame_graph import FlameGraph
from .hotspot_table import HotspotTable

_HINT = "Measure replays the frames, and shows where their time goes."
_NOW, _BEFORE = range(2)  # the two flame graphs
_FRAMES_BETWEEN_REFRESHES = 30


class HotspotsPanel(Panel):
    """Measures a range of frames, and shows the result as a table and as flame graphs."""

    def __init__(self, target: Target) -> None:
        super().__init__(target)
        self._queries = QueryClient(self, target, self._view_arrived)
        self._shown: HotspotsView | None = None
        self._default_range = 1, 0
        self._has_reloads = False
        self._is_busy = False
        self.first = self._frame_field("First frame")
        self.last = self._frame_field("Last frame")
        self.buttons = {
            "measure": tool_button("trace", "Replay these frames, and sample where their time goes", "Measure"),
            "range": tool_button("", "Measure these frames, beside those that were measured first", "Compare Frames"),
            "code": tool_button(
                "", "Play the measured frames again on the newest code, to see the gain", "Compare Code"
            ),
            "clear": tool_button("close", "Drop the measurements, and take their times out of Source"),
        }
        self.summary = label(tone="dim")
        self.table = HotspotTable()
        self.graphs = (FlameGraph(), FlameGraph())
        self.captions = (label(tone="dim"), label(tone="dim"))
        self._sides = (QWidget(), QWidget())
        flames = QSplitter(Qt.Orientation.Vertical)
        for side, graph, caption in zip(self._sides, self.graphs, self.captions, strict=True):
            graph.source_requested.connect(self.source_requested)
            stack(side, row(caption, margins=(4, 0, 4, 2)), graph, grows=graph)
            flames.addWidget(side)
        for text in (self.summary, *self.captions):
            text.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        body = QSplitter()
        body.addWidget(self.table)
        body.addWidget(flames)
        body.setSizes([600, 400])
        measure, compare_range, compare_code, clear = self.buttons.values()
        frames = label("Frames", "dim"), self.first, label("to", "dim"), self.last
        heading = row(*frames, measure, compare_range, compare_code, self.summary, clear, margins=(8, 2, 4, 2))
        heading.setStretchFactor(self.summary, 1)
        stack(self, heading, body, grows=body)
        self.setFocusProxy(self.first)
        self.table.source_requested.connect(self.source_requested)
        measure.clicked.connect(lambda: self._run("hotspots", *self._range()))
        compare_range.clicked.connect(lambda: self._run("compareHotspots", *self._range()))
        compare_code.clicked.connect(lambda: self._run("compareHotspots"))
        clear.clicked.connect(lambda: self._run("clearHotspots"))
        for field in (self.first, self.last):
            field.returnPressed.connect(measure.click)
        self._show()

    def set_theme(self, theme: Theme) -> None:
        super().set_theme(theme)
        self.table.theme = theme
        for graph in self.graphs:
            graph.theme = theme
        self._show()

    def refresh(self, status: Status) -> None:
        self._is_busy = status.search is not None
        self._enable_buttons()
        is_playing = status.state == "running" and not self._is_busy
        revision = -(status.frame // _FRAMES_BETWEEN_REFRESHES) if is_playing else status.revision
        self._queries.ask(HotspotsQuery(None if self._shown is None else self._shown.stamp), revision)

    def _frame_field(self, name: str) -> EntryField:
        field = EntryField()
        field.setValidator(QRegularExpressionValidator(QRegularExpression("[0-9]{0,9}"), field))
        field.setFixedWidth(self.fontMetrics().horizontalAdvance("000000") + 16)
        field.setAccessibleName(name)
        field.setToolTip(tooltip(f"{name}. Leave both empty for the loop, or the frames up to the cursor."))
        return field

    def _range(self) -> list[str]:
        typed = self.first.text(), self.last.text()
        return [text or str(frame) for text, frame in zip(typed, self._default_range, strict=True)]

    def _view_arrived(self, view: HotspotsView) -> None:
        self._default_range = view.default_range
        self._has_reloads = view.has_reloads
        for field, frame in zip((self.first, self.last), view.default_range, strict=True):
            field.setPlaceholderText(str(frame) if view.default_range[1] else "")
        if self._shown is None or view.stamp != self._shown.stamp:
            self._shown = view
            self._show()
        self._enable_buttons()

    def _enable_buttons(self) -> None:
        is_measured = self._shown is not None and self._shown.latest is not None
        can_replay = self._default_range[1] > 0 and not self._is_busy
        self.buttons["measure"].setEnabled(can_replay)
        self.buttons["range"].setEnabled(can_replay and is_measured)
        self.buttons["code"].setEnabled(can_replay and (is_measured or self._has_reloads))
        self.buttons["clear"].setEnabled(is_measured)

    def _show(self) -> None:
        view = self._shown or HotspotsView(0, self._default_range, has_reloads=False)
        latest, baseline = view.latest, view.baseline
        self.table.show_rows(view.rows, is_comparing=baseline is not None)
        self._sides[_BEFORE].setVisible(baseline is not None)
        # Both graphs have one scale, so that a gain shows as a shorter bar.
        full_ms = max((frames.root.ms for frames in (latest, baseline) if frames is not None), default=0.0)
        for side, frames, title in ((_NOW, latest, "Now" if baseline else "Measured"), (_BEFORE, baseline, "Before")):
            self.graphs[side].show_tree(frames and frames.root, "" if frames else _HINT, full_ms)
            self.captions[side].setText("" if frames is None else _caption(title, frames))
        self._say(_summary(view))

    def _say(self, text: str, tone: str = "dim") -> None:
        self.summary.setText(text)
        restyle(self.summary, "tone", tone)

    def _run(self, *words: str) -> None:
        self._say("")
        self.target.send(*words, on_reply=self._replied)

    def _replied(self, reply: Reply) -> None:
        if isValid(self) and not reply.ok:
            self._say(reply.error, "bad")


def _caption(title: str, frames: MeasuredFrames) -> str:
    return f"{title}: frames {frames.first:,} to {frames.last:,}. {frames.note}".removesuffix(". ")


def _summary(view: HotspotsView) -> str:
    if view.latest is None:
        return ""
    text = f"{view.latest.root.ms:.2f} ms a frame"
    if view.baseline is None:
        return text
    before_ms = view.baseline.root.ms
    change = f" ({view.latest.root.ms / before_ms - 1:+.0%})" if before_ms else ""
    return f"{text}, was {before_ms:.2f}{change}, on {'the same' if view.is_same_code else 'edited'} code"
