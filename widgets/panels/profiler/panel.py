"""The Profiler panel, which lists the slow frames, and shows the cursor's flame graph beside a median frame's."""

from functools import partial

from PySide6.QtWidgets import QSizePolicy, QSplitter, QStackedWidget, QTreeWidgetItem, QWidget
from shiboken6 import isValid

from framescope.engine.profiler.queries import Profile, Spike, SpikeList, SpikesQuery
from framescope.engine.target.protocol import Reply, Source, Status, Target

from ...common.controls import ask_where_to_save, label, row, stack, tool_button, tooltip, tree
from ...common.panel import Panel
from ...common.query_client import QueryClient
from ...common.theme import Theme
from .flame_graph import FlameGraph
from .series_plot import SeriesPlot

_CURSOR, _MEDIAN = range(2)  # the two flame graphs
_METHODS = {
    "sampled": "sampled as it ran",
    "traced": "timed and traced in replays",
}


class ProfilerPanel(Panel):
    """Lists the slow frames, and shows flame graphs or figures over time."""

    def __init__(self, target: Target) -> None:
        super().__init__(target)
        self._queries = QueryClient(self, target, self._spikes_arrived)
        self._spikes: tuple[Spike, ...] | None = None
        self._frame: int | None = None  # the cursor's frame, or None while the game advances
        self._median: int | None = None
        self.buttons = {
            "back": tool_button("back", "Go to the previous spike"),
            "forward": tool_button("step", "Go to the next spike (Alt+N)", "Next Spike"),
            "trace": tool_button("trace", "Replay this frame, to time it and count its calls", "Trace"),
            "series": tool_button("watch", "Show memory, objects, zones and counters", "Over Time", checkable=True),
            "export": tool_button("", "Save a trace for Perfetto or chrome://tracing", "Export..."),
        }
        self.summary = label(tone="dim")
        self.list = tree("Frame", "ms", "Cause", indentation=0)
        for column, width in enumerate((55, 50, 50)):  # The last one stretches.
            self.list.setColumnWidth(column, width)
        self.list.setMinimumWidth(170)
        self.graphs = (FlameGraph(), FlameGraph())
        self.captions = (label(tone="dim"), label(tone="dim"))
        self.series = SeriesPlot(target)
        flames = QSplitter()
        body = QSplitter()
        self._pages = QStackedWidget()
        for graph, caption in zip(self.graphs, self.captions, strict=True):
            graph.source_requested.connect(self.source_requested)
            side = QWidget()
            stack(side, row(caption, margins=(4, 0, 4, 2)), graph, grows=graph)
            flames.addWidget(side)
        for text in (self.summary, *self.captions):
            text.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        for page in (flames, self.series):
            self._pages.addWidget(page)
        body.addWidget(self.list)
        body.addWidget(self._pages)
        flames.setSizes([600, 400])
        body.setSizes([300, 700])
        back, forward, trace, series, export = self.buttons.values()
        heading = row(back, forward, self.summary, trace, series, export, margins=(4, 1, 4, 1), spacing=3)
        heading.setStretch(2, 1)
        stack(self, heading, body, grows=body)
        back.clicked.connect(partial(self._run, "nextSpike", "back"))
        forward.clicked.connect(partial(self._run, "nextSpike"))
        trace.clicked.connect(self._trace)
        series.toggled.connect(self._show_series)
        export.clicked.connect(self._export)
        self.list.itemClicked.connect(self._go_to_spike)
        self.list.itemActivated.connect(self._go_to_spike)
        self._reset_for_frame(None)

    def set_theme(self, theme: Theme) -> None:
        super().set_theme(theme)
        self.series.set_theme(theme)
        for graph in self.graphs:
            graph.theme = theme
            graph.update()

    def refresh(self, status: Status) -> None:
        frame = None if status.state == "running" or status.stepping else status.frame
        if frame != self._frame and not status.seeking:
            self._reset_for_frame(frame)
        self._queries.ask(SpikesQuery(self._frame or 0), status.frame // 30 if frame is None else status.revision)
        if self.series.isVisible():
            self.series.refresh(status)

    def _reset_for_frame(self, frame: int | None) -> None:
        self._frame = frame
        self._has_shown_spike = False
        self.buttons["trace"].setEnabled(bool(frame))
        hint = (
            "Trace shows where this frame's time goes." if frame else "Pause, or go to a spike, to see a frame's calls."
        )
        self.graphs[_CURSOR].show_tree(None, hint)
        self.graphs[_MEDIAN].show_tree(None)
        for caption in self.captions:
            caption.setText("")

    def _spikes_arrived(self, result: SpikeList) -> None:
        self._median = result.median_frame
        if result.spikes != self._spikes:
            self._list_spikes(result.spikes)
        rows = [index for index, spike in enumerate(self._spikes or ()) if spike.frame == self._frame]
        self.list.setCurrentIndex(self.list.model().index(rows[0] if rows else -1, 0))
        if not rows or self._has_shown_spike:
            return
        self._has_shown_spike = True
        if result.sampled is None:  # The frame came from a recording, or is the first of a slowdown.
            self._trace()
        else:
            self._show_profile(_CURSOR, result.sampled)
            self._profile(_MEDIAN, self._median)

    def _list_spikes(self, spikes: tuple[Spike, ...]) -> None:
        self._spikes = spikes
        scrolled = self.list.verticalScrollBar().value()
        self.list.clear()
        for spike in spikes:
            item = QTreeWidgetItem(self.list, [str(spike.frame), f"{spike.ms:.0f}", spike.cause])
            item.setToolTip(2, tooltip(spike.cause))
        self.list.executeDelayedItemsLayout()
        self.list.verticalScrollBar().setValue(scrolled)
        periods = {spike.cause.partition(" (")[0]: spike.period_ms for spike in spikes if spike.period_ms}
        slowdowns = [spike for spike in spikes if spike.is_slowdown]
        texts = [f"{spike.ms:.0f} ms a frame: {spike.cause}" for spike in slowdowns[-1:]]
        texts += [f"{name} recurs every {ms / 1000:.3g} s" for name, ms in periods.items()]
        self.summary.setText("; ".join(texts) if spikes else "No frame has been slow.")

    def _show_profile(self, side: int, profile: Profile) -> None:
        self.graphs[side].show_tree(profile.root)
        title = "Median frame" if side == _MEDIAN else "Frame"
        caption = f"{title} {profile.frame:,}: {_METHODS[profile.method]}"
        self.captions[side].setText(f"{caption}. {profile.note}" if profile.note else caption)
        self.captions[side].setToolTip(tooltip(profile.note or "Times come from samples of the stack."))

    def _trace(self) -> None:
        self.buttons["series"].setChecked(False)
        self._profile(_CURSOR, self._frame)
        if self.graphs[_MEDIAN].tree is None:
            self._profile(_MEDIAN, self._median)

    def _profile(self, side: int, frame: int | None) -> None:
        if frame:
            self.target.send("profile", str(frame), "traced", on_reply=partial(self._profiled, side, self._frame))

    def _profiled(self, side: int, requested_at_frame: int | None, reply: Reply) -> None:
        if isValid(self) and requested_at_frame == self._frame:
            if reply.ok:
                self._show_profile(side, Profile.from_result(reply.result))
            else:
                self.captions[side].setText(reply.error)

    def _show_series(self, shows_series: bool) -> None:
        self._pages.setCurrentIndex(1 if shows_series else 0)
        self.refresh(self.target.status())

    def _go_to_spike(self, item: QTreeWidgetItem) -> None:
        self._run("seek", item.text(0))

    def _export(self) -> None:
        ask_where_to_save(self, "Export Trace", "Traces (*.json)", "trace.json", partial(self._run, "exportTrace"))

    def _run(self, *words: object) -> None:
        # Qt adds an argument that says whether the button is checked.
        self.target.send(*(word for word in words if isinstance(word, str)), source=Source.TRANSPORT)
