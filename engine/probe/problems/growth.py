"""Checks for a group, a list or a class whose count grows without end."""

from __future__ import annotations

import ast
from bisect import bisect_right
from collections.abc import Iterator
from itertools import pairwise
from types import FrameType
from typing import Any

from ..objects.bounds import positions_of
from ..objects.type_adapters import adapter_of, count_of, items_of, name_of
from .census import Census
from .check import Check, Sighting
from .observer import Observer, Place
from .rewrite import Site, SourceHooks
from .statements import chain_of, chains_in, last_name, variable_name

# How many items it must gain, and over how many frames. A game that has code to limit it gets longer to reach that.
_UNLIMITED = 30, 90
_LIMITED = 200, 240
_MAY_LEVEL_OFF = 1000, 600  # for a dict or a set, whose keys may run out, and for items that have yet to arrive
_MIN_STRAYS = 4
_MAX_FOLLOWED = 30
_MAX_SAMPLES = 400


class _Series:
    """The count of one container or class over time."""

    def __init__(self, name: str) -> None:
        self.name = name  # of its variable or attribute; "" for a class
        self.value: Any = None
        self.path = ""
        self.samples: list[tuple[int, int]] = []  # frames and counts, since the count last collapsed
        self.has_shrunk = False
        self.newest: Any = None  # of its members
        self.adders: dict[Place, tuple[int, int, str]] = {}  # how often each has added, when it last did, its caller
        self.followed: dict[int, tuple[Any, float, float]] = {}  # members, with their first and latest distances
        self.strays = 0
        self.is_under_way = False  # whether its oldest member is still moving, on or near the screen

    def add_sample(self, frame: int, count: int) -> None:
        before = self.samples[-1][1] if self.samples else 0
        self.has_shrunk |= count < before
        if count < before / 2:
            self.samples = []
        if len(self.samples) > _MAX_SAMPLES:
            del self.samples[1::2]
        self.samples.append((frame, count))

    @property
    def is_steady(self) -> bool:
        """Whether it has grown in each quarter of its time, and has hardly slowed down."""
        (first, _), (last, _) = self.samples[0], self.samples[-1]
        frames = [first + (last - first) * quarter // 4 for quarter in range(5)]
        counts = [self.samples[bisect_right(self.samples, (frame + 1, -1)) - 1][1] for frame in frames]
        gains = [after - before for before, after in pairwise(counts)]
        near_end = self.samples[bisect_right(self.samples, (last - (last - first) // 10, -1)) - 1][1]
        return min(gains) > 0 and gains[-1] >= sum(gains) / 8 and near_end < counts[-1]


class EndlessGrowth(Check):
    """Follows the counts, and where the oldest members go. Anything that levels off by the last frame is dropped."""

    kind = "endless growth"
    why = (
        "Each item takes memory, and time in every frame that goes over it, so the game gets slower the longer it runs."
    )
    fix = "Remove each item once it is done with, with a test that it cannot step over, such as `<` in place of `==`."

    def __init__(self, observer: Observer, hooks: SourceHooks) -> None:
        super().__init__(observer)
        self._hooks = hooks
        self._series: dict[int, _Series] = {}  # by the id of the container or the class

    def take(self, census: Census) -> None:
        before = self._series
        self._series = {}
        by_path = {series.path: series for series in before.values()}
        alive = {id(held.value) for held in census.containers}
        for old in before.values():
            self._hooks.stop_listening(old.value, self._touched)
        for held in census.containers:
            series = before.get(id(held.value))
            if series is None and held.name:  # It may have been built anew, as by a comprehension.
                series = by_path.pop(held.path, None)
                series = None if series is None or id(series.value) in alive else series
            series = series or _Series(held.name or "?")
            count = count_of(held.value)
            self._note(series, held.value, held.path, count)
            if count > series.samples[0][1]:
                series.newest = items_of(held.value, count - 1, count)[0][1]
                self._follow_members(series, [item for _, item in items_of(held.value, 0, _MAX_FOLLOWED)])
        for instances in census.instances.values() if census.is_whole else ():
            kind = type(instances[0])
            series = before.get(id(kind)) or _Series("")
            self._note(series, kind, name_of(kind), len(instances))
            if len(instances) > series.samples[0][1]:
                self._follow_members(series, instances[:_MAX_FOLLOWED])

    def added(self, container: Any, caller: FrameType) -> None:
        """Note that CALLER, or a library on its behalf, has added to CONTAINER."""
        series = self._series.get(id(container))
        if series is not None and (place := self.observer.place_of(caller)) is not None:
            count, _, origin = series.adders.get(place) or (0, 0, self.observer.called_from(caller))
            series.adders[place] = count + 1, self.observer.frame, origin

    def sightings(self) -> Iterator[Sighting]:
        reported: list[_Series] = []
        # Of two groups that hold the same sprites, the smaller says more. A class is named if no container is.
        for series in sorted(self._series.values(), key=lambda series: (not series.name, series.samples[-1][1])):
            if any(_is_same_leak(series, other) for other in reported) or not self._is_endless(series):
                continue
            if (adder := self._adder(series)) is not None:
                reported.append(series)
                place, frame, origin = adder
                (first, start), (last, count) = series.samples[0], series.samples[-1]
                subject = f"`{series.path}`" if series.name else f"The count of `{series.path}` objects"
                seen = f"{subject} grew from {start:,} to {count:,} between frames {first:,} and {last:,}"
                seen += f", and this line adds to it.{origin}"
                if series.strays >= _MIN_STRAYS:
                    seen += f" At least {series.strays} of its items are far off the screen, and still moving away."
                yield Sighting(place, seen, frame, last)

    def _note(self, series: _Series, value: Any, path: str, count: int) -> None:
        series.value = value
        series.path = path
        series.add_sample(self.observer.frame, count)
        self._series[id(value)] = series
        self._hooks.listen(value, self._touched)

    def _touched(self, value: Any, site: Site, frame: FrameType) -> None:
        if site.action == "make":
            while frame.f_code.co_name == "__init__" and frame.f_back is not None:
                frame = frame.f_back
            self.added(value, frame)
        elif adapter_of(value).shape == "group":
            return  # The toolkit reports those, however the sprite is added.
        elif site.action in ("add", "insert", "update") or (site.action == "store" and type(value) is not list):
            self.added(value, frame)

    def _follow_members(self, series: _Series, oldest: list[Any]) -> None:
        """Count the oldest members that have gone from near the screen to more than a screen beyond it."""
        width, height = self.observer.size
        followed = {}
        series.strays = 0
        for member in oldest if width and height else ():
            if (box := next((box for _, box in positions_of(member)), None)) is None:
                continue
            across = max(-box.x - box.width, box.x - width) / width
            distance = max(across, max(-box.y - box.height, box.y - height) / height)
            _, first, before = series.followed.get(id(member)) or (member, distance, distance)
            followed[id(member)] = member, first, distance
            if len(followed) == 1:
                series.is_under_way = distance != before and distance <= 1
            series.strays += first < 0.5 and distance > max(1, before)
        series.followed = followed

    def _is_endless(self, series: _Series) -> bool:
        (first, start), (last, count) = series.samples[0], series.samples[-1]
        if count - start < _MIN_STRAYS or getattr(series.value, "maxlen", None) is not None:
            return False
        if series.strays >= _MIN_STRAYS and (not series.has_shrunk or (series.is_steady and count > 3 * _MIN_STRAYS)):
            return True
        if count - start < _UNLIMITED[0] or not series.is_steady:
            return False
        if series.name and adapter_of(series.value).shape in ("{}", "{:}"):
            gain, frames = _MAY_LEVEL_OFF
        elif not series.name or self._has_limit(series):
            gain, frames = _MAY_LEVEL_OFF if series.is_under_way else _LIMITED
        else:
            gain, frames = _UNLIMITED
        return count - start >= gain and last - first >= frames

    def _has_limit(self, series: _Series) -> bool:
        """Whether the game has code that removes from a container of that name, resets it, or compares its length."""
        name = series.name
        modules = self.observer.all_statements()
        if name == "?" or any(site.action == "remove" and last_name(site.chain) == name for site in self._hooks.sites):
            return True
        if adapter_of(series.value).shape == "group" and any("kill" in module.names_read for module in modules):
            return True
        compared = [node for module in modules for node in module.nodes if isinstance(node, ast.Compare)]
        calls = [part for node in compared for part in ast.walk(node) if isinstance(part, ast.Call)]
        if any(
            last_name(chain) == name for call in calls if chain_of(call.func) == ("len",) for chain in chains_in(call)
        ):
            return True
        statements = [each for module in modules for each in module.all if not isinstance(each.node, ast.AugAssign)]
        values = [value for each in statements for target, value in each.assignments if target[-1] == name]
        # One assignment makes it. Another resets or filters it, unless it is `items = items + [new]`.
        return sum(not isinstance(value, ast.BinOp) for value in values) > 1

    def _adder(self, series: _Series) -> tuple[Place, int, str] | None:
        """Return the line that has added most, a frame in which it did, and words on its caller."""
        if series.adders:
            place = max(series.adders, key=series.adders.__getitem__)
            return place, *series.adders[place][1:]
        # A list that is built anew in each frame may be added to before a census can see it.
        ran = [self._hooks.sites[index] for index in sorted(self._hooks.have_run)]
        sites = [site for site in ran if site.action in ("add", "insert") and variable_name(site.chain) == series.name]
        if len(sites) != 1:
            return None
        return self.observer.place_at(sites[0].file, sites[0].line), series.samples[-1][0], ""


def _is_same_leak(series: _Series, other: _Series) -> bool:
    if not series.name:
        return bool(other.name) or series.samples[-1][1] == other.samples[-1][1]
    return any(member is other.newest for _, member in items_of(series.value, 0, count_of(series.value)))
