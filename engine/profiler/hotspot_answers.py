"""Answers the queries about the hotspots that were last measured."""

from dataclasses import replace

from ..core.engine import Engine
from ..core.query import answers
from ..history.background_replay import BackgroundReplay
from ..probe.source.instrument import source_digest
from .hotspots import Hotspots
from .measurement import Measurement, Sources
from .queries import HotspotRow, HotspotsQuery, HotspotsView, LineTimes, LineTimesQuery, MeasuredFrames, ProfileNode


class HotspotAnswers:
    """Handles the queries of the Hotspots panel, and of the times in Source."""

    def __init__(self, engine: Engine, hotspots: Hotspots, background: BackgroundReplay) -> None:
        self._engine = engine
        self._hotspots = hotspots
        self._background = background

    @answers(HotspotsQuery)
    def hotspots(self, query: HotspotsQuery) -> HotspotsView:
        hotspots = self._hotspots
        latest, baseline = hotspots.latest, hotspots.baseline
        sources = hotspots.sources_in(self._background.cursor + 1)  # Source shows these, so the lines are theirs.
        stamp = hash((hotspots.serial, *sources.values()))
        view = HotspotsView(stamp, hotspots.default_range(), has_reloads=bool(hotspots.reloads()))
        if stamp == query.known_stamp or latest is None:
            return view
        rows = []
        for pair in latest.beside(baseline or Measurement(0, 0, {}, {})):
            row = pair.row(latest, baseline or latest)
            line, busiest_line = (latest.line_now(row.file, each, sources) for each in (row.line, row.busiest_line))
            rows.append(HotspotRow(row._replace(line=line, busiest_line=busiest_line), pair.before))
        return view._replace(
            rows=tuple(rows),
            latest=_frames(latest, sources),
            baseline=None if baseline is None else _frames(baseline, sources),
            is_same_code=baseline is not None and latest.has_code_of(baseline),
        )

    @answers(LineTimesQuery)
    def line_times(self, query: LineTimesQuery) -> LineTimes:
        latest = self._hotspots.latest
        if latest is None:
            return LineTimes()
        versions = (source for file, source in self._engine.replay.versions.all() if file == query.file)
        shown = next((source for source in versions if source_digest(source) == query.digest), None)
        if shown is None and query.file in latest.sources:
            return LineTimes()
        return LineTimes(latest.first, latest.last, latest.ms, tuple(latest.lines_of(query.file, shown or b"")))


def _frames(measurement: Measurement, sources: Sources) -> MeasuredFrames:
    def moved(node: ProfileNode) -> ProfileNode:
        line = measurement.line_now(node.file, node.line, sources)
        return replace(node, line=line, children=tuple(map(moved, node.children)))

    root = moved(ProfileNode.from_tree(measurement.tree))
    return MeasuredFrames(measurement.first, measurement.last, root, measurement.note)
