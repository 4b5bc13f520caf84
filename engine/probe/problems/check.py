"""The base class of the checks, and a counter of things that happen frame after frame."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from typing import ClassVar, NamedTuple

from .observer import Observer, Place

_MAX_STREAKS = 5000


class Sighting(NamedTuple):
    """What a check has seen at one line, and in which frames."""

    place: Place
    seen: str
    first: int
    last: int


class Check:
    """Looks for one kind of mistake. A subclass declares its three texts, and calls `report` when it sees one."""

    kind: ClassVar[str]  # Dismissals are stored by it, so it must never change.
    why: ClassVar[str]
    fix: ClassVar[str]

    def __init__(self, observer: Observer) -> None:
        self.observer = observer
        self.found: dict[Place, Sighting] = {}

    def frame_ended(self) -> None:
        """Called after each frame."""

    def sightings(self) -> Iterable[Sighting]:
        """Return what has been seen so far."""
        return self.found.values()

    def report(self, place: Place, seen: str, since: int | None = None) -> None:
        """Note a mistake at PLACE that began in frame SINCE, or now. The first one at each place is kept."""
        now = self.observer.frame
        first = self.found.get(place) or Sighting(place, seen, now if since is None else since, now)
        self.found[place] = first._replace(last=now)


class Streaks:
    """Tells when something has happened in enough frames in a row."""

    def __init__(self, observer: Observer, frames: int, max_gap: int = 1) -> None:
        """FRAMES are enough. A streak lasts while each comes at most MAX_GAP frames after the one before."""
        self._observer = observer
        self._frames = frames
        self._max_gap = max_gap
        self._streaks: dict[Hashable, tuple[int, int, int]] = {}  # the first frame, the last, and how many

    def note(self, key: Hashable) -> int:
        """Note that KEY has happened in this frame. Return its streak's first frame if it is long enough, or else 0."""
        now = self._observer.frame
        if not now:  # Loading is no frame.
            return 0
        first, last, count = self._streaks.get(key) or (now, now, 1)
        if now - last > self._max_gap:
            first, count = now, 1
        elif now > last:
            count += 1
        if len(self._streaks) > _MAX_STREAKS:
            self._streaks = {other: each for other, each in self._streaks.items() if now - each[1] <= self._max_gap}
            if len(self._streaks) > _MAX_STREAKS // 2:
                self._streaks = dict(list(self._streaks.items())[: _MAX_STREAKS // 2])
        self._streaks[key] = first, now, count
        return first if count >= self._observer.enough(self._frames) else 0

    def end(self, key: Hashable) -> None:
        self._streaks.pop(key, None)
