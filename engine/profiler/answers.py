"""Answers the profiler's queries."""

import numpy as np

from ..core.engine import Engine
from ..core.query import answers
from .profiler import Profiler
from .queries import Profile, SeriesQuery, SeriesView, Spike, SpikeList, SpikesQuery

_MAX_SPIKES = 500
_MAX_POINTS = 600
_MEDIAN_RADIUS = 300  # frames on each side
_FRAMES_BETWEEN_LISTINGS = 30  # while the game runs


class ProfilerAnswers:
    """Handles the queries of the Profiler panel."""

    def __init__(self, engine: Engine, profiler: Profiler) -> None:
        self._engine = engine
        self._profiler = profiler
        self._cache_key: object = None
        self._cached_spikes: tuple[Spike, ...] = ()

    @answers(SpikesQuery)
    def spikes(self, query: SpikesQuery) -> SpikeList:
        return SpikeList(self._list_spikes(query.frame), self._sampled(query.frame), self._median_near(query.frame))

    @answers(SeriesQuery)
    def series(self, query: SeriesQuery) -> SeriesView:
        series = self._profiler.series
        frames, values = series[query.name].thinned(_MAX_POINTS) if query.name in series else ([], [])
        return SeriesView(sorted(series, key=str.lower), frames, values)

    def _list_spikes(self, frame: int) -> tuple[Spike, ...]:
        journal = self._engine.journal
        position = (len(journal.hashes), frame) if frame else len(journal) // _FRAMES_BETWEEN_LISTINGS
        key = self._engine.run, position, dict(journal.tables["spikes"])
        if key != self._cache_key:
            self._cache_key = key
            self._cached_spikes = tuple(
                Spike(row["frame"], row["ms"], row["cause"], row["period_ms"], "last_frame" in row)
                for row in self._profiler.slow_frames()[-_MAX_SPIKES:]
            )
        return self._cached_spikes

    def _sampled(self, frame: int) -> Profile | None:
        tree = self._profiler.sampled(frame)
        if tree is None:
            return None
        return Profile.from_result({**tree, "name": f"frame {frame}", "frame": frame, "method": "sampled"})

    def _median_near(self, frame: int) -> int | None:
        journal = self._engine.journal
        first = max(0, frame - _MEDIAN_RADIUS)
        order = np.argsort(journal.busy_ms[first : min(frame + _MEDIAN_RADIUS, journal.newest)])
        return int(first + 1 + order[len(order) // 2]) if len(order) else None
