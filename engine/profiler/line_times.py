"""Adds up the samples of a range of frames, and moves each one's time to the lines that it stands for.

`probe/profiling/instructions.py` explains points and their lead-ups.
"""

import linecache
import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import NamedTuple

from ..probe.observations import InstructionTrace, LineSamples, Place, SamplePoint, StackStep

Stack = tuple[StackStep, ...]
LineMap = Callable[[str, int], int]  # Converts a line of a file to the version of the source that is reported.

_MAX_LATE_SHARE = 0.2  # of the frames' time, by which their samples may be late and still be used
_TRACING_SLOWDOWN = 50  # of plain Python code, roughly
_TRACING_SECONDS = 2  # for all of the frames that are traced
_MAX_TRACED = 12
_REAL_CALL = re.compile(r"\breal\(")
_WAITING_FOLDERS = ("host", "threads")  # What their hooks call for real is a clock or a wait.


class _Site(NamedTuple):
    """Where samples were taken."""

    stack: Stack | None  # None if the time there is not the game's
    point: SamplePoint | None


_END = _Site(None, None)


class Times(NamedTuple):
    """The game's time in a range of frames."""

    seconds: dict[Stack, float]  # the mean for a frame
    untraced_share: float  # of that, which stays where it was sampled


class SampleTally:
    """Collects the samples and the traces of a range of frames."""

    def __init__(self) -> None:
        self._sampled: dict[_Site, float] = defaultdict(float)
        self._numbers: dict[_Site, int] = {}  # of the sites. A stack is slow to hash, and a range may be long.
        self._sites_by_frame: dict[int, set[int]] = {}
        self._durations: dict[int, float] = {}  # by frame
        self._lateness = 0.0
        self._lead_ups: dict[_Site, dict[Stack | None, float]] = defaultdict(lambda: defaultdict(float))

    @property
    def frame_count(self) -> int:
        return len(self._durations)

    @property
    def is_coarse(self) -> bool:
        """Whether the timer is too coarse for these frames, so that only the trace can divide their time."""
        return self._lateness > _MAX_LATE_SHARE * sum(self._durations.values())

    def add_samples(self, frame: int, result: LineSamples, line_map: LineMap) -> None:
        if frame in self._durations:  # A seek may try a frame twice.
            return
        sites = self._sites_by_frame[frame] = set()
        for sample in result["lines"]:
            site = _site(sample["place"], sample["point"], line_map)
            sites.add(self._numbers.setdefault(site, len(self._numbers)))
            self._sampled[site] += sample["seconds"]
        self._durations[frame] = result["duration"]
        self._lateness += result["lateness"]

    def add_trace(self, trace: InstructionTrace, line_map: LineMap) -> None:
        places = trace["places"]
        stacks = [_games_stack(place, line_map) for place in places]
        for lead_up in trace["lead_ups"]:
            parts = self._lead_ups[_site(places[lead_up["place"]], lead_up["point"], line_map)]
            for index, seconds in lead_up["parts"]:
                parts[stacks[index]] += seconds

    def points(self) -> list[SamplePoint]:
        """Return the points whose lead-ups are needed."""
        return [] if self.is_coarse else list({site.point for site in self._sampled if site.point is not None})

    def frames_to_trace(self) -> set[int]:
        """Choose a few frames that between them pass the points where most of the time was sampled."""
        chosen: set[int] = set()
        seconds = 0.0
        for frame in self._by_worth():
            seconds += _TRACING_SLOWDOWN * self._durations[frame]
            if chosen and seconds > _TRACING_SECONDS:
                break
            chosen.add(frame)
        return chosen

    def times(self) -> Times:
        """Return the time of each of the game's stacks."""
        sampled = {_END: sum(self._durations.values())} if self.is_coarse else self._sampled
        seconds: dict[Stack | None, float] = defaultdict(float)
        untraced = 0.0
        for site, site_seconds in sampled.items():
            parts = self._lead_ups.get(site, {})
            if not (total := sum(parts.values())):
                parts, total = {site.stack: 1.0}, 1.0
                untraced += site_seconds if site.stack is not None and site.point is not None else 0.0
            for stack, part in parts.items():
                seconds[stack] += site_seconds * part / total
        means = {stack: total / self.frame_count for stack, total in seconds.items() if stack is not None and total}
        return Times(means, untraced / self.frame_count / sum(means.values()) if means else 0.0)

    def _by_worth(self) -> Iterator[int]:
        """Yield the frames that add most to the time that is covered, and then others from all over the range."""
        sampled = () if self.is_coarse else self._sampled.items()
        left = {self._numbers[site]: seconds for site, seconds in sampled if site.point is not None}
        frames = list(self._durations)
        for turn in range(_MAX_TRACED):
            gains = {frame: sum(left.get(site, 0.0) for site in self._sites_by_frame[frame]) for frame in frames}
            frame = max(frames, key=gains.__getitem__)
            if not gains[frame]:
                frame = frames[int((0.5 + turn * 0.618) % 1 * len(frames))]  # The golden ratio spreads them evenly.
            for site in self._sites_by_frame[frame]:
                left.pop(site, None)
            frames.remove(frame)
            yield frame
            if not frames:
                return


def _site(place: Place, point: SamplePoint | None, line_map: LineMap) -> _Site:
    return _Site(_games_stack(place, line_map), None if point is None else (point[0], point[1], point[2]))


def _games_stack(place: Place, line_map: LineMap) -> Stack | None:
    """Return the stack of PLACE, or None if the bare game would not spend time there."""
    stack, hook_file, hook_line = place
    if not stack or (hook_file and not _makes_real_call(hook_file, hook_line)):
        return None
    return tuple((name, file, line_map(file, first), line_map(file, line)) for name, file, first, line in stack)


@lru_cache(maxsize=1024)
def _makes_real_call(file: str, line: int) -> bool:
    """Return whether that line of a hook calls the function that it replaces, which hooks name `real`."""
    is_waiting = os.path.basename(os.path.dirname(file)) in _WAITING_FOLDERS
    return not is_waiting and _REAL_CALL.search(linecache.getline(file, line)) is not None
