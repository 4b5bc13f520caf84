"""Finds the formula that takes an object from the position in its fields to where a frame drew it.

Each axis is tried as `position * zoom - camera`, with each of the game's variables as the camera. The formula with
the lowest *cost* wins. A cost adds up how far the formula misses, and how unlikely it is.
"""

import math
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..probe.draw_report import Owner, Position, ViewVariable
from ..probe.transform import Transform
from ..probe.view_rules import AxisRule, Four, Term, Tracking, ViewRule

_ZOOM_NAME = re.compile(r"zoom|scale", re.IGNORECASE)
_AXIS_NAMES = (
    re.compile(r"(^|_)d?x($|_)|[a-z]X|(cam|camera|scroll|offset|shift)x$|left|_X$"),
    re.compile(r"(^|_)d?y($|_)|[a-z]Y|(cam|camera|scroll|offset|shift)y$|top|_Y$"),
)
_EXACT_PIXELS = 1.5
_NEARBY_PIXELS = 32
_PROOF_PIXELS = 8  # A camera that is nearer to 0 fits with either sign, and on either axis.
_MAX_ZOOMS = 6
_MAX_POSITIONS = 5
_MAX_CHECKED = 24  # of the cheapest formulas, against the other objects

# The cost of a miss
_EXACT = 0.0  # They share an edge or their centre.
_INSIDE = 1.0
_NEARBY = 2.5
# The cost of a camera, by whether it is named like one, and whether it went into the object's calls
_NAMED_AND_GIVEN = -0.8
_NAMED_AND_USED = -0.3
_ONLY_NAMED = 0.8
_ONLY_GIVEN = 1.2
_ONLY_USED = 3.5  # So many numbers lead up to a call that one of them may fit by chance.
_UNRELATED = 3.6  # It counts only if other objects agree.
# Other costs
_ADDED = 0.1  # Most cameras are subtracted.
_CENTRED = 0.4
_VERTICAL = 1.0  # for a single number whose name has no axis
_ZOOMED = 1.5
_CONSTANT = 5.0  # a shift that no variable explains
_NOT_READ = 0.6
_SMALLER_CALL = 0.5
_ALL_AGREE = -0.6


class Sighting(NamedTuple):
    """One draw call of an object."""

    owner: Owner
    surface: int
    surface_size: tuple[int, ...]
    rect: Sequence[float]  # on that surface
    on_screen: Four
    canvas: tuple[AxisRule, AxisRule]  # from that surface to the screen
    unit: float = 1  # of the world, in pixels of the surface, where that is not left to a zoom

    def in_space(self, space: Transform) -> "Sighting":
        """Return it as seen by a game whose units SPACE maps to the surface's pixels. Its y may point up."""
        if space == Transform():
            return self
        unit = abs(space.scale_y)
        scaled = space._replace(scale_x=space.scale_x / unit, scale_y=space.scale_y / unit)
        x, y = (
            AxisRule(scale=rule["scale"] * scale, shift=rule["shift"] + rule["scale"] * shift, terms=rule["terms"])
            for rule, scale, shift in zip(self.canvas, scaled[:2], scaled[2:], strict=True)
        )
        return self._replace(rect=scaled.rect_to_world(self.rect), canvas=(x, y), unit=unit)


class Fit(NamedTuple):
    """The best formula for an object, and the call that it explains."""

    cost: float
    tracking: Tracking
    sighting: Sighting


class _Zoom(NamedTuple):
    factor: float = 1
    path: str = ""  # of its variable, if it is not a constant
    cost: float = 0


class _Camera(NamedTuple):
    """One axis of a formula: `position * zoom + value * sign + centre`."""

    cost: float
    variable: ViewVariable | None = None
    part: int = 0
    sign: int = 0
    is_zoomed: bool = False
    centre: float = 0
    needs_witness: bool = False

    def offset(self, zoom: float) -> float:
        value = 0 if self.variable is None else self.variable["values"][self.part]
        return value * self.sign * (zoom if self.is_zoomed else 1) + self.centre


class Fitter:
    """Fits formulas over the variables of one captured frame."""

    def __init__(self, variables: list[ViewVariable]) -> None:
        self._variables = variables

    def fit(self, sightings: list[Sighting], witnesses: list[Sighting]) -> Fit | None:
        """Return the best formula for the object of SIGHTINGS, or None. WITNESSES are sightings of other objects."""
        best: Fit | None = None
        for rank, sighting in enumerate(sightings):
            others = [w for w in witnesses if w.surface == sighting.surface and w.owner is not sighting.owner]
            for zoom in self._zooms(sighting):
                for order, position in enumerate(sighting.owner["positions"][:_MAX_POSITIONS]):
                    cost = rank * _SMALLER_CALL + zoom.cost + order / 100 + (0 if position["is_read"] else _NOT_READ)
                    if best is not None and cost + 2 * (_NAMED_AND_GIVEN + _ALL_AGREE) >= best.cost:
                        continue
                    x = self._fit_axis(sighting, position, zoom.factor, 0, others)
                    y = x and self._fit_axis(sighting, position, zoom.factor, 1, others)
                    is_unexplained = x and y and not others and min(x.cost, y.cost) >= _CONSTANT
                    if x and y and not is_unexplained and (best is None or cost + x.cost + y.cost < best.cost):
                        best = Fit(cost + x.cost + y.cost, _tracking(sighting, position, zoom, (x, y)), sighting)
        return best

    def _zooms(self, sighting: Sighting) -> list[_Zoom]:
        """Return the factors that the position may have been multiplied by, such as the size of a grid's cell."""
        if sighting.unit != 1:
            return [_Zoom(sighting.unit, "", _ZOOMED)]
        zooms = []
        for index, _ in sighting.owner["uses"]:
            variable = self._variables[index]
            if len(variable["values"]) == 1 and (factor := variable["values"][0]) > 0:
                if _ZOOM_NAME.search(variable["name"]) and not variable["name"].isupper():
                    zooms.append(_Zoom(factor, variable["path"], -0.1 if factor == 1 else _ZOOMED / 3))
                elif factor != 1 and not variable["suggests_camera"]:
                    zooms.append(_Zoom(factor, variable["path"], _ZOOMED))
        zooms = [_Zoom(), *sorted(zooms, key=lambda zoom: zoom.cost)[:_MAX_ZOOMS]]
        if sighting.rect[2] == sighting.rect[3] > 1:  # A cell whose size is a bare number in the source
            zooms.append(_Zoom(sighting.rect[2], "", _ZOOMED + 0.5))
        return zooms

    def _fit_axis(
        self, sighting: Sighting, position: Position, zoom: float, axis: int, others: list[Sighting]
    ) -> _Camera | None:
        fitting = []
        for camera in self._cameras(sighting, zoom, axis):
            miss = _miss(position["box"], zoom, camera.offset(zoom), sighting.rect, axis)
            is_far_fetched = zoom != 1 or camera.cost >= _ONLY_GIVEN
            if miss < (_NEARBY if is_far_fetched and not camera.centre else math.inf):
                fitting.append(camera._replace(cost=camera.cost + miss))
        if all(camera.needs_witness for camera in fitting) and zoom == 1 and not sighting.owner["has_unseen_camera"]:
            shift = sighting.rect[axis] - position["box"][axis]
            fitting.append(_Camera(_CONSTANT, centre=shift, needs_witness=bool(others)))
        checked = []
        for camera in sorted(fitting, key=lambda camera: (camera.needs_witness, camera.cost))[:_MAX_CHECKED]:
            agreeing = sum(_explains(other, zoom, camera.offset(zoom), axis) for other in others)
            share = agreeing / max(1, len(others))
            if share > 0.5 or not camera.needs_witness:
                checked.append(camera._replace(cost=camera.cost + share * _ALL_AGREE))
        return min(checked, key=lambda camera: camera.cost, default=None)

    def _cameras(self, sighting: Sighting, zoom: float, axis: int) -> Iterator[_Camera]:
        """Yield each way in which one variable, or none, may move an object along AXIS."""
        yield _Camera(0)
        uses = dict(sighting.owner["uses"])
        for index, variable in enumerate(self._variables):
            cost = _cost_of(variable, uses.get(index))
            needs_witness = index not in uses and not variable["suggests_camera"]
            is_single = len(variable["values"]) == 1
            if is_single and not _AXIS_NAMES[axis].search(variable["name"]):
                if _AXIS_NAMES[1 - axis].search(variable["name"]):
                    continue
                cost += axis * _VERTICAL
            for sign in (-1, 1):
                for is_zoomed in (True,) if zoom == 1 else (True, False):
                    base = cost + _ADDED * (sign > 0)
                    camera = _Camera(base, variable, 0 if is_single else axis, sign, is_zoomed, 0, needs_witness)
                    yield camera
                    if sign < 0 and not variable["name"].isupper():  # It may be what the screen is centred on.
                        centre = sighting.surface_size[axis] / 2
                        centred_cost = min(base, _ONLY_GIVEN) + _CENTRED
                        yield camera._replace(cost=centred_cost, centre=centre, needs_witness=index not in uses)


def known_fit(sighting: Sighting, rule: ViewRule, cost: float) -> Fit:
    """Return the fit of an object whose library has told the RULE from the world to its surface."""
    axes = []
    for own, canvas in zip((rule["x"], rule["y"]), sighting.canvas, strict=True):
        scale = canvas["scale"]
        terms: list[Term] = [{**term, "weight": term["weight"] * scale} for term in own["terms"]]
        shift = own["shift"] * scale + canvas["shift"]
        axes.append(AxisRule(scale=own["scale"] * scale, shift=shift, terms=[*terms, *canvas["terms"]]))
    whole = ViewRule(x=axes[0], y=axes[1], zoom=rule["zoom"])
    return Fit(
        cost, {"anchor": sighting.owner["positions"][0]["anchor"], "margins": (0, 0, 0, 0), "rule": whole}, sighting
    )


def _cost_of(variable: ViewVariable, is_direct: bool | None) -> float:
    """Return the cost of VARIABLE as the camera. IS_DIRECT is None if it did not go into the object's calls."""
    if is_direct is None:
        return _ONLY_NAMED if variable["suggests_camera"] else _UNRELATED
    if variable["suggests_camera"]:
        return _NAMED_AND_GIVEN if is_direct else _NAMED_AND_USED
    return _ONLY_GIVEN if is_direct and not variable["name"].isupper() else _ONLY_USED


def _miss(box: Four, zoom: float, offset: float, rect: Sequence[float], axis: int) -> float:
    """Return the cost of the gap along AXIS between where a formula puts BOX, and the RECT that was drawn."""
    start = box[axis] * zoom + offset
    end = start + box[axis + 2] * zoom
    drawn_start = rect[axis]
    drawn_end = drawn_start + rect[axis + 2]
    gap = min(abs(start - drawn_start), abs(end - drawn_end), abs(start + end - drawn_start - drawn_end) / 2)
    if end - start > 2 * rect[axis + 2] + _NEARBY_PIXELS:  # Its size says nothing of this picture.
        gap = abs(start - drawn_start)
    if gap <= _EXACT_PIXELS:
        return _EXACT + gap / 100
    if drawn_start <= (start + end) / 2 <= drawn_end:
        return _INSIDE + min(gap, 50) / 100
    return _NEARBY + gap / 100 if gap <= _NEARBY_PIXELS else math.inf


def _explains(other: Sighting, zoom: float, offset: float, axis: int) -> bool:
    return any(
        _miss(position["box"], zoom, offset, other.rect, axis) < _NEARBY for position in other.owner["positions"]
    )


def _tracking(sighting: Sighting, position: Position, zoom: _Zoom, cameras: tuple[_Camera, _Camera]) -> Tracking:
    """Join the formula for the object's own surface to that surface's way to the screen."""
    rules = []
    before = []
    after = []
    constant_zoom = 1 if zoom.path else zoom.factor
    for axis, (camera, canvas) in enumerate(zip(cameras, sighting.canvas, strict=True)):
        terms = list(canvas["terms"])
        if (variable := camera.variable) is not None:
            weight = camera.sign * canvas["scale"] * (constant_zoom if camera.is_zoomed else 1)
            alike = (other for other in cameras if other.variable is variable and other.sign == camera.sign)
            is_guess = all(abs(variable["values"][other.part]) < _PROOF_PIXELS for other in alike)
            terms = [term for term in terms if not (term["is_guess"] and term["path"] == variable["path"])]
            terms.append(
                Term(
                    path=variable["path"],
                    part=camera.part,
                    weight=weight,
                    is_zoomed=camera.is_zoomed,
                    is_guess=is_guess,
                )
            )
        shift = canvas["shift"] + camera.centre * canvas["scale"]
        rules.append(AxisRule(scale=canvas["scale"] * constant_zoom, shift=shift, terms=terms))
        start = position["box"][axis] * zoom.factor + camera.offset(zoom.factor)
        if isinstance(sighting.rect[axis], int):  # The fraction of the position was dropped.
            start = math.floor(start)
        margin = (start - sighting.rect[axis]) / zoom.factor
        before.append(margin)
        after.append(sighting.rect[axis + 2] / zoom.factor - position["box"][axis + 2] - margin)
    rule = ViewRule(x=rules[0], y=rules[1], zoom=zoom.path)
    return {"anchor": position["anchor"], "margins": (before[0], before[1], after[0], after[1]), "rule": rule}
