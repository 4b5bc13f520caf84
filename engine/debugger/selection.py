"""The selected object, and what is drawn over the game: outlines, velocities and trails."""

from collections.abc import Callable, Sequence
from typing import Any

from ..core.cvars.variable import CvarGroup
from ..probe.observations import OutlineReport, Rectangle
from .track import Track
from .views import Outlines
from .watches import Watch

TRAIL_FRAMES = 180


def _as_tuple(numbers: Rectangle) -> Rectangle:
    """Return four numbers as a plain tuple. They may have come as a list, or as a named tuple."""
    return numbers[0], numbers[1], numbers[2], numbers[3]


class Selection:
    def __init__(self, watches: Sequence[Watch], on_change: Callable[[], None]) -> None:
        self.path = ""  # at the cursor
        self.why_lost = ""  # if something is selected, but has no path at the cursor
        self.track = Track()
        self.pixel: tuple[int, int] | None = None  # of the last `pick`
        self._watches = watches
        self._on_change = on_change
        self._seen: OutlineReport | None = None
        self._made: tuple[int, Outlines] | None = None
        self.cvars = cvars = CvarGroup("Debugger")
        options: dict[str, Any] = {"on_change": lambda _: on_change()}
        self._rects = cvars.add("com_showRects", False, "Outline every object that has a place.", **options)
        self._velocities = cvars.add(
            "com_showVelocities", False, "Show where each object would be after ten more frames like the last.",
            **options,
        )  # fmt: skip
        self.camera = cvars.add(
            "com_camera", "",
            "An expression for the world's x, y and perhaps zoom at the screen's top left. Empty finds it by itself.",
            **options,
        )  # fmt: skip

    @property
    def overlays(self) -> tuple[bool, bool]:
        return self._rects.value, self._velocities.value

    def select(self, track: Track) -> None:
        self.track = track
        self.path = track.chosen
        self.why_lost = ""
        self._seen = None
        self._on_change()

    def has_outlines(self) -> bool:
        """Return whether anything is to be drawn over the game."""
        return bool(self.track.chosen or any(self.overlays) or (self._watches and self._trailed()))

    def take(self, seen: OutlineReport) -> None:
        self._seen, self._made = seen, None

    def outlines(self, frame: int) -> Outlines | None:
        if not self._seen or not self.has_outlines():
            return None
        if self._made is None or self._made[0] != frame:
            seen, (left, top, zoom) = self._seen, self._seen["camera"]
            trails = (watch.places(max(0, frame - TRAIL_FRAMES), frame) for watch in self._trailed())
            outlines = Outlines(
                None if seen["selected"] is None else _as_tuple(seen["selected"]),
                tuple(map(_as_tuple, seen["rects"])),
                tuple(map(_as_tuple, seen["velocities"])),
                tuple(tuple(((x - left) * zoom, (y - top) * zoom) for x, y in trail) for trail in trails),
            )
            self._made = frame, outlines
        return self._made[1]

    def _trailed(self) -> list[Watch]:
        return [watch for watch in self._watches if watch.style == "trail"]
