"""The selected object, and what is drawn over the game: outlines, velocities and trails."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ..core.cvars.variable import CvarGroup
from ..core.jobs import Job
from ..probe.frame_request import FrameRequest
from ..probe.observations import OutlineReport, Rectangle
from ..probe.transform import Transform
from ..probe.view_rules import Tracking, View, ViewRule
from .path_history import PathHistory
from .views import Four, Outlines
from .watches import Watch

TRAIL_FRAMES = 180

_INDEX = re.compile(r"\[\d+\]")


def _as_tuple(numbers: Rectangle) -> Rectangle:
    """Return four numbers as a plain tuple. They may have come as a list, or as a named tuple."""
    return numbers[0], numbers[1], numbers[2], numbers[3]


def _measure_nothing(path: str = "") -> Job[None]:
    yield from ()


@dataclass(frozen=True)
class Measurement:
    """What one frame's draw calls have shown of how the game draws its world."""

    frame: int
    rule: ViewRule | None
    trackings: dict[str, Tracking]  # by path at that frame
    selected: Tracking | None = None
    drawn_rect: Four | None = None  # of the selected object, for as long as the game stays at that frame
    is_untracked: bool = False  # The selected object was drawn, but its fields do not say where.
    in_3d: frozenset[str] = frozenset()  # the paths of those that no transform can place, so they have no trail


class Selection:
    """Stores the selected object, the overlay cvars, and the latest outlines from the probe."""

    def __init__(self, watches: Sequence[Watch], on_change: Callable[[], None]) -> None:
        self.path = ""  # at the cursor
        self.why_lost = ""  # if something is selected, but has no path at the cursor
        self.paths = PathHistory()
        self.pixel: tuple[int, int] | None = None  # of the last `pick`
        self.wants_transform: list[Callable[[], bool]] = []  # Each says whether a feature draws in world space.
        self.measurement: Measurement | None = None
        # Learns from the cursor's frame how the world maps to the screen, and where the object at a path is drawn.
        self.measure: Callable[..., Job[None]] = _measure_nothing
        self.is_shown = False  # whether a client has asked for the outlines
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
        return {"locate": {"path": path, "view": self.view_of(path)}}

    @property
    def label(self) -> str:
        """The selected object's class and a telling field, or "" if it is a plain value."""
        return self._report["label"] if self._report and self.path else ""

    @property
    def is_in_doubt(self) -> bool:
        """Whether the game has done something that the measurement did not cover."""
        return self._report is not None and self._report["is_in_doubt"]

    def view_of(self, path: str) -> View:
        """Return what is known of how the world is drawn, and the object at PATH in it."""
        measurement = self.measurement
        if measurement is None:
            return {"camera": self.camera.value, "rule": None, "tracking": None}
        is_selected = bool(path) and _INDEX.sub("", path) == _INDEX.sub("", self.paths.chosen)  # Its index may shift.
        tracking = (is_selected and measurement.selected) or measurement.trackings.get(path)
        return {"camera": self.camera.value, "rule": measurement.rule, "tracking": tracking}

    def trailed_expressions(self) -> list[str]:
        return [watch.expression for watch in self._trailed()]

    def anchors(self) -> dict[str, str]:
        """Return which field gives the position of each trail's object, where that was measured."""
        trackings = self.measurement.trackings if self.measurement else {}
        return {path: trackings[path]["anchor"] for path in self.trailed_expressions() if path in trackings}

    def set_measurement(self, measurement: Measurement) -> None:
        self.measurement = measurement
        self._cache = None
        self._on_change()

    def drop_drawn_rect(self) -> None:
        """Stop showing the measured frame's rectangle, because the game has moved on."""
        if self.measurement is not None and self.measurement.drawn_rect is not None:
            self.measurement = replace(self.measurement, drawn_rect=None)
            self._cache = None

    def select(self, paths: PathHistory) -> None:
        """Select the object whose PATHS these are."""
        self.paths = paths
        self.path = paths.chosen
        self.why_lost = ""
        self._report = None
        if self.measurement is not None:
            self.measurement = replace(self.measurement, selected=None, drawn_rect=None, is_untracked=False)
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
        self.is_shown = True
        if self._cache is None or self._cache[0] != frame:
            report = self._report
            transform = self.transform
            in_3d = self.measurement.in_3d if self.measurement and not self.camera.value else frozenset()
            first = max(0, frame - TRAIL_FRAMES)
            trails = ([] if watch.expression in in_3d else watch.places(first, frame) for watch in self._trailed())
            outlines = Outlines(
                self._selected_rect(report),
                tuple(map(_as_tuple, report["rects"])),
                tuple(map(_as_tuple, report["velocities"])),
                tuple(tuple(transform.to_screen(x, y) for x, y in trail) for trail in trails),
                transform,
            )
            self._cache = frame, outlines
        return self._cache[1]

    def _selected_rect(self, report: OutlineReport) -> Four | None:
        measurement = self.measurement
        if measurement is not None and not self.camera.value and (measurement.drawn_rect or measurement.is_untracked):
            return measurement.drawn_rect
        return None if report["selected"] is None else _as_tuple(report["selected"])

    def _trailed(self) -> list[Watch]:
        return [watch for watch in self._watches if watch.style == "trail"]
