"""The model of a captured frame: its draw calls, and the surfaces that they drew on.

A *stamp* is a `PlacedFragment` that a call leaves, and its *ink* is the `Fragment` of pixels in it.
"""

import math
import os
from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
import numpy.typing as npt

from ..probe.area import Area
from ..probe.draw_report import Attribution, AttributionFailure, DrawOwners, StackLine, UnlistedPixels, WorkRecord
from ..probe.transform import Transform

MAX_CALLS = 50_000

_MAX_COPIES = 8  # of the calls that copy from one surface
_MAX_REVISITS = 32
_NUMBER = attrgetter("number")

Pixels = npt.NDArray[np.uint8]
Mask = npt.NDArray[np.bool_]


class Fragment(NamedTuple):
    """Pixels to blend over a surface. Each goes from what it was towards `color`, as far as `cover` says."""

    color: Pixels  # rows of RGBA
    cover: Pixels
    hides: bool | Mask = True  # whether full cover leaves no trace of what was there, as it may when colours are added

    @classmethod
    def solid(cls, rgba: Iterable[int], width: int, height: int, cover: int = 255) -> "Fragment":
        color = np.broadcast_to(np.array(list(rgba), np.uint8), (height, width, 4))
        return cls(color, np.broadcast_to(np.uint8(cover), (height, width)))


class PlacedFragment(NamedTuple):
    """A fragment at its place on a surface."""

    area: Area
    ink: Fragment

    def cut(self, area: Area) -> "PlacedFragment | None":
        """Return the part that lies in AREA, if any does."""
        if (both := self.area & area) == self.area:
            return self
        part = both.within(self.area)
        color, cover, hides = self.ink
        ink = Fragment(color[part], cover[part], hides if isinstance(hides, bool) else hides[part])
        return PlacedFragment(both, ink) if both else None


class SurfaceLink(NamedTuple):
    """How a call's pixels come from a surface that this frame drew on: an affine map from its target back to that."""

    surface: int
    back: tuple[float, ...]

    def source_of(self, x: Any, y: Any) -> tuple[Any, Any]:
        """Return the pixels of the source that the target's X and Y come from."""
        a, b, c, d, e, f = self.back
        return np.floor(a * (x + 0.5) + b * (y + 0.5) + c), np.floor(d * (x + 0.5) + e * (y + 0.5) + f)

    def image_of(self, area: Area) -> Area:
        """Return the bounds on the target of the source's AREA."""
        a, b, c, d, e, f = self.back
        corners = [(x - c, y - f) for x in (area.x, area.x + area.width) for y in (area.y, area.y + area.height)]
        across = [round((e * x - b * y) / (a * e - b * d), 3) for x, y in corners]
        down = [round((a * y - d * x) / (a * e - b * d), 3) for x, y in corners]
        left, top = math.floor(min(across)), math.floor(min(down))
        return Area(left, top, math.ceil(max(across)) - left, math.ceil(max(down)) - top)


@dataclass(eq=False)
class DrawCall:
    """One draw call. Its pixels are computed only when they are asked for."""

    number: int  # from 1
    kind: str
    rect: Sequence[float]  # as it was asked for
    stack: list[StackLine]  # outermost first; calls from the same place share one list
    surface: int
    clip: Area
    reach: Area  # No stamp lies outside it.
    stamp: Callable[[Area], Iterable[PlacedFragment]]  # at least those that overlap an area
    fault: Callable[[], tuple[str, str] | None]  # a verdict and its detail, if it could leave no mark anywhere
    preview: Callable[[], Fragment | None]
    texture: int | None = None
    link: SurfaceLink | None = None
    notes: dict[str, Any] = field(default_factory=dict)  # more fields for its row
    may_hide: bool = False  # It is blended, and how much shows through it is not known.
    has_depth: bool = False  # It is in a 3D scene.

    @property
    def file(self) -> str:
        return self.stack[-1]["file"]

    @property
    def line(self) -> int:
        return self.stack[-1]["line"]

    def stamps(self, area: Area | None = None) -> Iterable[PlacedFragment]:
        """Yield the pixels that it drew, cut to AREA."""
        if area := self.reach if area is None else self.reach & area:
            yield from filter(None, (stamp.cut(area) for stamp in self.stamp(area)))

    def __str__(self) -> str:
        return f"call {self.number} ({self.notes.get('via', self.kind)} at {os.path.basename(self.file)}:{self.line})"


class Surface(NamedTuple):
    """A surface that the frame drew on."""

    area: Area
    base: Callable[[], Pixels | None] = lambda: None  # as it was before the frame first drew on it
    is_known: bool = True  # False if that is taken to be black only for want of knowing
    is_read_first: bool = False  # The frame copied from it before drawing on it.
    name: str = ""
    spaces: Sequence[Transform] = (Transform(),)  # the maps to its pixels from the units that a game may count in


class Access(NamedTuple):
    """The game reached a surface's pixels in a way that the capture cannot follow."""

    what: str
    surface: int
    after: int  # how many calls came before the last time
    may_write: bool


@dataclass(eq=False)
class FrameCapture:
    """All the draw calls of one frame, in the same form for every kind of game."""

    calls: list[DrawCall]
    surfaces: list[Surface]
    screen: int
    shown: int  # how many of the calls came before the last present
    textures: list[dict[str, Any]]
    presents: list[tuple[int, Area | None]]  # how many calls came before each, and its part of the screen if not all
    batches: list[dict[str, Any]] = field(default_factory=list)
    work: list[WorkRecord] = field(default_factory=list)  # loading, scaling and making text
    attribution: Attribution | None = None  # the calls of the object that was asked about
    attribution_error: str = ""  # why that object was not found
    owners: DrawOwners | None = None  # the object of each call, if that was asked for
    dots: UnlistedPixels | None = None
    # By the index of a call that drew many sprites: that object's, and those after it.
    parts: dict[int, tuple[DrawCall, ...]] = field(default_factory=dict)
    accesses: list[Access] = field(default_factory=list)
    hidden_by: str = ""  # what else makes the picture, and cannot be checked for

    def set_attribution(self, result: Attribution | AttributionFailure) -> None:
        """Store the probe's report on the object that was asked about."""
        if "error" in result:
            self.attribution_error = result["error"]
        else:
            self.attribution = result

    def writer_of(self, surface: int, after: int) -> str:
        """Return what may have changed SURFACE outside the capture after call number AFTER, or ""."""
        accesses = (access for access in self.accesses if access.surface == surface and access.may_write)
        return next((access.what for access in accesses if access.after >= after), "")

    @cached_property
    def carriers(self) -> dict[int, list[DrawCall]]:
        """For each surface, the calls before the present that copy from it."""
        found: dict[int, list[DrawCall]] = {}
        for call in self.calls[: self.shown]:
            if call.link is not None and call.link.surface != call.surface:
                found.setdefault(call.link.surface, []).append(call)
        return found

    @cached_property
    def _drawn_on(self) -> dict[int, list[int]]:
        """For each surface, the numbers of its calls."""
        found: dict[int, list[int]] = {}
        for call in self.calls:
            found.setdefault(call.surface, []).append(call.number)
        return found

    def _next_copies(self, surface: int, area: Area, after: int) -> list[tuple[DrawCall, Area]]:
        """Return where the next copies from SURFACE put AREA. Those that really include it come first."""
        carriers = self.carriers.get(surface, [])
        drawn = self._drawn_on.get(surface, [])
        first = bisect_right(carriers, after, key=_NUMBER)
        copies = [(call, call.link.image_of(area)) for call in carriers[first : first + _MAX_COPIES] if call.link]
        if len(copies) > 1:
            index = bisect_right(drawn, copies[0][0].number)
            redrawn = drawn[index] if index < len(drawn) else math.inf
            copies.sort(key=lambda copy: not (copy[0].number < redrawn and copy[1] & copy[0].reach))
        return copies

    def route(self, surface: int, area: Area, after: int) -> tuple[list[DrawCall], Area] | None:
        """Return the copies by which AREA of SURFACE first reaches the screen after call number AFTER, and where."""
        pending: list[tuple[int, Area, list[DrawCall]]] = [(surface, area, [])]
        visited = set()
        while pending:
            surface, area, copies = pending.pop()
            if surface == self.screen:
                return copies, area
            if surface not in visited:
                visited.add(surface)
                onward = self._next_copies(surface, area, copies[-1].number if copies else after)
                pending += [(call.surface, there, [*copies, call]) for call, there in reversed(onward)]
        return None

    def on_screen(self, surface: int, area: Area, after: int) -> Area | None:
        """Return where AREA of SURFACE first reaches the screen after call number AFTER, if it does."""
        route = self.route(surface, area, after)
        return None if route is None else route[1]

    def row(self, call: DrawCall) -> dict[str, Any]:
        """Return CALL as the commands list it."""
        row = {"number": call.number, "kind": call.kind, "rect": call.rect, "file": call.file, "line": call.line}
        row["target"] = self.name_of(call.surface)
        row["stack"] = call.stack
        if call.surface != self.screen:
            shown = self.on_screen(call.surface, Area(*map(int, call.rect)), call.number)
            row["screen_rect"] = None if shown is None else list(shown)
        if call.texture is not None:
            row["texture"] = call.texture + 1
        if call.number > self.shown:
            row["after_present"] = True
        return row | call.notes

    def name_of(self, surface: int) -> str:
        if surface == self.screen:
            return "screen"
        return self.surfaces[surface].name or "a {2}x{3} surface".format(*self.surfaces[surface].area)

    def touching(self, x: int, y: int, count: int | None = None) -> list[DrawCall]:
        """Return those of the first COUNT calls that made a pixel of the screen, from the bottom up.

        A call that copies a surface comes after the calls that drew on that surface.
        """
        found: dict[DrawCall, None] = {}  # from the top down; one that lies there twice is at its lower place
        pending = [(self.screen, x, y, self.shown if count is None else count)]
        revisits = 0
        while pending:
            surface, x, y, end = pending.pop()
            if end == 0:
                continue
            pixel = Area(x, y, 1, 1)
            for call in reversed(self.calls[:end]):
                if call.surface == surface and any(stamp.ink.cover[0, 0] for stamp in call.stamps(pixel)):
                    if call in found and call.link is not None:
                        revisits += 1
                        if revisits > _MAX_REVISITS:
                            continue
                    found.pop(call, None)
                    found[call] = None
                    if call.link is not None:
                        across, down = call.link.source_of(x, y)
                        before = call.number - 1
                        pending += [(surface, x, y, before), (call.link.surface, int(across), int(down), before)]
                        break
        return [*reversed(found)]
