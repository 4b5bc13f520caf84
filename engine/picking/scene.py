"""One captured frame, seen as the objects that it drew."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from ..draws.model import DrawCall, FrameCapture
from ..probe.area import Area
from ..probe.draw_report import DrawOwners, Owner
from ..probe.view_rules import Four, Tracking, ViewRule
from .canvases import Canvases
from .fitting import Fit, Fitter, Sighting, known_fit

_MAX_PICKED = 10
_MAX_CALLS_FITTED = 4  # of one object, the largest first
_MAX_KINDS_FITTED = 8
_MAX_WITNESSES = 24
_KNOWN = -100  # the cost of a rule that a library has told, which no fitted one comes near


class _Hit(NamedTuple):
    """One of an object's calls at a pixel."""

    owner: Owner
    depth: tuple[int, ...]  # The topmost has the least.
    is_coloured: bool  # False if the call is transparent there
    is_backdrop: bool


class Scene:
    """Says which objects are at a pixel, and how to find one of them in other frames."""

    def __init__(self, frame: FrameCapture, report: DrawOwners) -> None:
        self._frame = frame
        self._owners = report["owners"]
        self._by_path = {path: owner for owner in self._owners for path in (owner["path"], *owner["aliases"])}
        self._canvases = Canvases(frame, report)
        self._fitter = Fitter(report["variables"])
        self._fits: dict[str, Fit | None] = {}
        screen = frame.surfaces[frame.screen].area
        self._screen = screen
        self._backdrop_area = screen.width * screen.height / 4

    def has_drawn(self, path: str) -> bool:
        return path in self._by_path

    def has_depth(self, path: str) -> bool:
        """Return whether the object at PATH was drawn in a 3D scene."""
        return path in self._by_path and any(self._frame.calls[n].has_depth for n in self._by_path[path]["calls"])

    def usual_path(self, path: str) -> str:
        """Return the path that `paths_at` gives for the object at PATH."""
        return self._by_path[path]["path"] if path in self._by_path else path

    def paths_at(self, x: int, y: int, by_bounds: list[str]) -> list[str]:
        """Return the objects at a pixel, the likeliest first. BY_BOUNDS are those whose own rects hold it.

        Those that coloured the pixel come first, from the top down. Then come those that are transparent there, those
        that were not drawn, and last of all backdrops.
        """
        hits = sorted(self._hits(x, y), key=lambda hit: hit.depth)
        first: list[str] = []
        second: list[str] = []
        backdrops: list[str] = []
        is_under_an_object = False
        for hit in hits:
            # A click in a gap of a sprite is not meant for the plain numbers of the tile behind it.
            is_first = hit.is_coloured and not (hit.owner["is_plain"] and is_under_an_object)
            group = backdrops if hit.is_backdrop else first if is_first else second
            group.append(hit.owner["path"])
            is_under_an_object |= not (hit.owner["is_plain"] or hit.is_backdrop)
        undrawn = [path for path in by_bounds if not self.has_drawn(path) or self._is_lost(self._by_path[path])]
        return list(dict.fromkeys([*first, *second, *undrawn, *backdrops]))[:_MAX_PICKED]

    def calls_at(self, x: int, y: int) -> list[tuple[DrawCall, Area]]:
        """Return the calls that coloured a pixel, last first, with their bounds on the screen.

        Backdrops and copies of canvases are left out.
        """
        calls = reversed(self._frame.touching(x, y) if Area(x, y, 1, 1) & self._screen else [])
        shown = [(call, route[1]) for call in calls if call.link is None and (route := self._canvases.route(call))]
        return [each for each in shown if not self._is_backdrop(each)]

    def tracking(self, path: str) -> Tracking | None:
        """Return how to find the object at PATH in any frame, or None if its fields do not say where it is drawn."""
        fit = self._fit(self._by_path[path]) if path in self._by_path else None
        return None if fit is None else fit.tracking

    def drawn_rect(self, path: str) -> Four | None:
        """Return where the object at PATH is on the screen in this frame, if it was drawn."""
        owner = self._by_path.get(path)
        if owner is None or not (calls := self._largest_calls(owner)):
            return None
        fit = self._fit(owner)
        x, y, width, height = calls[0][1] if fit is None else fit.sighting.on_screen
        return x, y, width, height

    def common_rule(self) -> ViewRule | None:
        """Return the rule of the world as a whole: that of the objects which follow a camera, if any do."""
        kinds = {owner["kind"]: owner for owner in self._owners if owner["positions"]}
        owners = sorted(kinds.values(), key=lambda owner: owner["is_plain"])[:_MAX_KINDS_FITTED]
        fits = [(owner, fit) for owner in owners if (fit := self._fit(owner)) is not None]
        best = min(fits, key=lambda entry: (entry[0]["is_plain"], entry[1].cost), default=None)
        return None if best is None else best[1].tracking["rule"]

    def _is_lost(self, owner: Owner) -> bool:
        """Return whether OWNER was drawn only on surfaces that go on in a way that the capture could not follow."""
        unfollowed = {access.surface for access in self._frame.accesses} - {self._frame.screen}
        is_there = all(self._frame.calls[index].surface in unfollowed for index in owner["calls"])
        return is_there and not self._shown_calls(owner)

    def _hits(self, x: int, y: int) -> Iterator[_Hit]:
        """Yield the calls whose bounds hold a pixel. Of a call's two owners, the likelier comes first."""
        pixel = Area(x, y, 1, 1)
        if not pixel & self._screen:
            return
        touching = {call.number for call in self._frame.touching(x, y)}
        for owner in self._owners:
            calls = self._shown_calls(owner)
            # An object with no position that fills much of the screen is a map or a renderer.
            is_scenery = not owner["positions"] and sum(map(self._visible_area, calls)) > self._backdrop_area
            for call, area in calls:
                if call.number in touching or area & pixel:
                    is_backdrop = is_scenery or self._is_backdrop((call, area))
                    yield _Hit(owner, self._depth(call), call.number in touching, is_backdrop)

    def _depth(self, call: DrawCall) -> tuple[int, ...]:
        """Return a key that sorts calls from the top down, also when they reach the screen by different canvases."""
        copies, _ = self._canvases.route(call) or ([], None)
        return (*(-step.number for step in reversed([call, *copies])), 0)

    def _visible_area(self, shown: tuple[DrawCall, Area]) -> int:
        visible = shown[1] & self._screen
        return visible.width * visible.height

    def _is_backdrop(self, shown: tuple[DrawCall, Area]) -> bool:
        return self._visible_area(shown) > self._backdrop_area

    def _shown_calls(self, owner: Owner) -> list[tuple[DrawCall, Area]]:
        """Return OWNER's calls that reach the screen, each with its bounds there."""
        calls = (self._frame.calls[index] for index in owner["calls"] if index < self._frame.shown)
        return [(call, route[1]) for call in calls if (route := self._canvases.route(call)) is not None]

    def _largest_calls(self, owner: Owner) -> list[tuple[DrawCall, Area]]:
        calls = self._shown_calls(owner)
        calls.sort(key=lambda entry: (self._is_backdrop(entry), -entry[1].width * entry[1].height, -entry[0].number))
        return calls[:_MAX_CALLS_FITTED]

    def _sightings(self, owner: Owner) -> list[Sighting]:
        sightings = []
        for call, area in self._largest_calls(owner):
            if (canvas := self._canvases.rule(call)) is not None:
                size = self._frame.surfaces[call.surface].area[2:]
                sightings.append(Sighting(owner, call.surface, size, call.rect, area, canvas))
        return sightings

    @cached_property
    def _witnesses(self) -> list[Sighting]:
        """A sample of the objects, against which to check a camera."""
        owners = [owner for owner in self._owners if owner["positions"]]
        owners = [owner for owner in owners if not owner["is_plain"]] or owners
        by_kind: dict[str, list[Owner]] = {}
        for owner in owners:
            by_kind.setdefault(owner["kind"], []).append(owner)
        sample = [owner for alike in by_kind.values() for owner in alike[:3]][:_MAX_WITNESSES]
        return [sighting for owner in sample for sighting in self._sightings(owner)[:1]]

    def _fit(self, owner: Owner) -> Fit | None:
        if owner["path"] not in self._fits:
            self._fits[owner["path"]] = self._best_fit(owner)
        return self._fits[owner["path"]]

    def _best_fit(self, owner: Owner) -> Fit | None:
        sightings = self._sightings(owner)
        if not sightings or self.has_depth(owner["path"]):  # A flat formula could fit that only by chance.
            return None
        if (rule := owner["rule"]) is not None and owner["positions"]:
            # The camera that most objects are drawn with is the world's.
            return known_fit(sightings[0], rule, _KNOWN - sum(other["rule"] == rule for other in self._owners))
        fits = (
            self._fitter.fit(*([each.in_space(space) for each in group] for group in (sightings, self._witnesses)))
            for space in self._frame.surfaces[sightings[0].surface].spaces
        )
        return min(filter(None, fits), key=lambda fit: fit.cost, default=None)
