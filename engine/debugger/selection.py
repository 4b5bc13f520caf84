"""The selected object, and what is drawn over the game: outlines, velocities and trails."""

from collections.abc import Callable, Sequence
from typing import Any

from ..core.cvars.variable import CvarGroup
from ..core.jobs import Job
from ..probe.frame_request import FrameRequest
from ..probe.observations import OutlineReport, Rectangle
from ..probe.transform import Transform
from .path_history import PathHistory
from .views import Outlines
from .watches import Watch

TRAIL_FRAMES = 180


def _as_tuple(numbers: Rectangle) -> Rectangle:
    """Return four numbers as a plain tuple. They may have come as a list, or as a named tuple."""
    return numbers[0], numbers[1], numbers[2], numbers[3]


class Selection:
    """Stores the selected object, the overlay cvars, and the latest outlines from the probe."""

    def __init__(self, watches: Sequence[Watch], on_change: Callable[[], None]) -> None:
        self.path = ""  # at the cursor
        self.why_lost = ""  # if something is selected, but has no path at the cursor
        self.paths = PathHistory()
        self.pixel: tuple[int, int] | None = None  # of the last `pick`
        self.wants_transform: list[Callable[[], bool]] = []  # Each says whether a feature draws in world space.
        self._watches = watches
        self._on_change = on_change
        self._report: OutlineReport | None = None
        self._cache: tuple[int, Outlines] | None = None
        self.cvars = cvars = CvarGroup("Debugger")
        options: dict[str, Any] = {"on_change": lambda _: on_change()}
        self._rects = cvars.add("com_showRects", False, "Outline every object that has a place.", **options)
        self._velocities = cvars.add(
            "com_showVelocities",
            False,
            "Show where each object would be after ten more frames like the last.",
            **options,
        )
        self.camera = cvars.add(
            "com_camera",
            "",
            "An expression for the world's x, y and perhaps zoom at the screen's top left. Empty finds it by itself.",
            **options,
        )

    @property
    def overlays(self) -> tuple[bool, bool]:
        return self._rects.value, self._velocities.value

    @property
    def transform(self) -> Transform:
        """The map from the world to the picture that is shown. It is up to date while `has_outlines`."""
        return Transform(*self._report["transform"]) if self._report else Transform()

    def locate_request(self, path: str) -> FrameRequest:
        """Return the request for a frame's transform, and for the place in the world of the object at PATH."""
        return {"locate": {"path": path, "camera": self.camera.value}}

    def measure(self) -> Job[None]:
        """Learn from the cursor's frame how the world maps to the screen, unless that is known."""
        yield from ()

    def select(self, paths: PathHistory) -> None:
        """Select the object whose PATHS these are."""
        self.paths = paths
        self.path = paths.chosen
        self.why_lost = ""
        self._report = None
        self._on_change()

    def has_outlines(self) -> bool:
        """Return whether anything is to be drawn over the game."""
        if self.paths.chosen or any(self.overlays) or (self._watches and self._trailed()):
            return True
        return bool(self.wants_transform) and any(wants() for wants in self.wants_transform)

    def take(self, report: OutlineReport) -> None:
        """Receive new outlines from the probe."""
        self._report = report
        self._cache = None

    def outlines(self, frame: int) -> Outlines | None:
        """Return what to draw over the picture of FRAME, or None if there is nothing."""
        if not self._report or not self.has_outlines():
            return None
        if self._cache is None or self._cache[0] != frame:
            report = self._report
            transform = self.transform
            trails = (watch.places(max(0, frame - TRAIL_FRAMES), frame) for watch in self._trailed())
            outlines = Outlines(
                None if report["selected"] is None else _as_tuple(report["selected"]),
                tuple(map(_as_tuple, report["rects"])),
                tuple(map(_as_tuple, report["velocities"])),
                tuple(tuple(transform.to_screen(x, y) for x, y in trail) for trail in trails),
                transform,
            )
            self._cache = frame, outlines
        return self._cache[1]

    def _trailed(self) -> list[Watch]:
        return [watch for watch in self._watches if watch.style == "trail"]
