"""The profiler's queries and their results. `answers.py` answers them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from ..core.query import Query
from ..probe.profiling.tree import COLLECTOR


@dataclass(frozen=True)
class ProfileNode:
    """A function in a profile, with the functions that it called."""

    name: str
    file: str  # empty for a built-in
    line: int
    ms: float
    calls: int  # 0 if they were not counted
    children: tuple["ProfileNode", ...]

    @classmethod
    def from_tree(cls, tree: Mapping[str, Any]) -> "ProfileNode":
        """Convert a tree as the `profile` command returns it."""
        children = tuple(map(cls.from_tree, tree["children"]))
        return cls(tree["name"], tree["file"], tree["line"], tree["ms"], tree.get("calls", 0), children)

    @property
    def is_garbage_collector(self) -> bool:
        return self.name == COLLECTOR


class Profile(NamedTuple):
    """Says where one frame's time went."""

    frame: int
    method: str  # sampled or traced
    root: ProfileNode
    note: str = ""

    @classmethod
    def from_result(cls, result: Mapping[str, Any]) -> "Profile":
        """Convert the result of the `profile` command."""
        return cls(result["frame"], result["method"], ProfileNode.from_tree(result), result.get("note", ""))


class Spike(NamedTuple):
    """A slow frame, or the first frame of a lasting slowdown."""

    frame: int
    ms: float
    cause: str
    period_ms: float | None  # if it recurs
    is_slowdown: bool


class SpikeList(NamedTuple):
    """The result of `SpikesQuery`."""

    spikes: tuple[Spike, ...]
    sampled: Profile | None  # of the frame, if it was sampled as it ran
    median_frame: int | None  # the frame near it whose time is the median


@dataclass(frozen=True)
class SpikesQuery(Query[SpikeList]):
    """List the slow frames, with what is known of FRAME. While the game runs, FRAME is 0."""

    frame: int


class SeriesView(NamedTuple):
    """The result of `SeriesQuery`."""

    names: list[str]  # of all the series
    frames: list[int]
    values: list[float]


@dataclass(frozen=True)
class SeriesQuery(Query[SeriesView]):
    """Get one figure over time, such as the memory in use."""

    name: str


class FunctionTime(NamedTuple):
    """A function's mean time in a frame."""

    function: str
    file: str  # empty for the garbage collector
    line: int  # its first
    self_ms: float  # in its own lines, with the built-ins that they call
    total_ms: float  # with the Python functions that they call too
    busiest_line: int


class HotspotRow(NamedTuple):
    """A function's time, beside its time in the baseline if it had any there."""

    time: FunctionTime
    before: FunctionTime | None


class MeasuredFrames(NamedTuple):
    """The mean call tree of the frames from FIRST to LAST."""

    first: int
    last: int
    root: ProfileNode
    note: str


class HotspotsView(NamedTuple):
    """The result of `HotspotsQuery`."""

    stamp: int  # The measurements stay the same for as long as this does.
    default_range: tuple[int, int]
    has_reloads: bool
    rows: tuple[HotspotRow, ...] = ()
    latest: MeasuredFrames | None = None
    baseline: MeasuredFrames | None = None
    is_same_code: bool = False  # in both


@dataclass(frozen=True)
class HotspotsQuery(Query[HotspotsView]):
    """Get what `hotspots` and `compareHotspots` last measured. That is left out if its stamp is KNOWN_STAMP."""

    known_stamp: int | None = None


class LineTime(NamedTuple):
    """A line's mean time in a frame."""

    file: str
    line: int
    self_ms: float
    total_ms: float


class LineTimes(NamedTuple):
    """The result of `LineTimesQuery`."""

    first: int = 0
    last: int = 0
    frame_ms: float = 0.0
    lines: tuple[LineTime, ...] = ()


@dataclass(frozen=True)
class LineTimesQuery(Query[LineTimes]):
    """Get the times that were last measured in FILE, for the version of it that has DIGEST."""

    file: str
    digest: str
