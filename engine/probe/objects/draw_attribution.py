"""Works out which object a draw call was made for."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property
from operator import is_
from types import CodeType, FrameType, ModuleType
from typing import Any, NamedTuple

from ..draw_report import Attribution, AttributionFailure
from ..frame_request import DrawRequest, OutlineRequest
from ..ownership import is_plumbing
from ..transform import Transform
from ..view_rules import ViewRule
from .bounds import Box, box_of, image_in
from .bytecode import Chain, chains_at, loop_variables, sources_of
from .camera import Screen, box_at, on_screen
from .children import walk
from .paths import PathError, parse_path, resolve
from .picking import MAX_WALKED, Picker
from .scope import Scope, Variables, variables_of
from .type_adapters import adapter_of, bases_of, fields_of, is_code, is_scalar, items_of, stored_in

_MAX_FRAMES = 4
_MAX_RECORD_LENGTH = 20
_NEAR = 1.5  # pixels
_NEARBY = 32  # pixels; a sprite is often drawn this far from the point that stands for it

# Identifies a numeric variable: the id of its owner (an object, a module's globals or a function's code), and its name.
Name = tuple[int, Any]

# How strongly a draw call is linked to an object.
_NO_MATCH = 0
_SAME_IMAGE = 1
_SAME_POSITION = 2
_NAMED = 3  # The calling code refers to it. For a number, `_SAME_POSITION` is added if that holds too.
_OWN_RECT = 4  # The call was given its rect, but drew another image.
_IMAGE_AND_POSITION = 5
_CERTAIN = 6


class CallContext(NamedTuple):
    """The values that the code which made a draw call was using, innermost function first."""

    near: list[Any]  # named in the calling line, or a `self` or a loop's variable
    far: list[Any]  # named in the lines that led to it
    sources: list[Any]  # what earlier lines computed those from
    names: set[Name]  # of the numbers in the calling line
    passed_names: set[Name]  # of the numbers that reached it as arguments
    source_names: set[Name]  # of all other numbers that may have gone into it
    unpacked: list[list[Any]]  # as by `for kind, x, y in things`
    loop_values: list[Any]  # of the loops that it was made in
    subjects: list[Any]  # those, and each function's `self`
    loop_names: set[Name]  # of those loops' variables


class CameraRule(NamedTuple):
    """Says how a library's camera maps the world to the surface that is drawn on."""

    camera: Any  # The paths in `rule` go on from this object's. None if it has none.
    rule: ViewRule


class DrawEvidence(NamedTuple):
    """The evidence about one draw call that can link it to an object."""

    held: CallContext
    rect: Sequence[float]
    images: Sequence[Any] = ()  # the one that was drawn, and those that it was made from
    place: Any = None  # the object that was passed as the position
    sprite: Callable[[], Any] | None = None  # a weak reference to the object that it drew, if the library tells that
    rule: Callable[[], CameraRule | None] = lambda: None
    rect_from_bottom: Sequence[float] | None = None  # `rect` with y pointing up, if the game may count that way


def no_context() -> CallContext:
    return CallContext([], [], [], set(), set(), set(), [], [], [], set())


def call_context(frame: FrameType, generator: FrameType | None = None) -> CallContext:
    """Collect the values that FRAME and its callers are using. GENERATOR is the one that gave `blits` this item."""
    held = no_context()
    depth = 0
    if generator is not None:
        held.near.extend(value for value in generator.f_locals.values() if not is_scalar(value))
        items = [generator.f_locals.get(name) for name in generator.f_code.co_varnames if name != "self"]
        held.loop_values.extend(items)
        held.subjects.extend(items)
    arguments: list[Any] = []  # the numbers that the call was given by way of its function's parameters
    current: FrameType | None = frame
    while current is not None and depth < _MAX_FRAMES and not is_plumbing(current.f_code.co_filename):
        code = current.f_code
        variables = current.f_locals
        key = id(code), current.f_lasti
        if key not in _call_sites:
            chains = chains_at(code, current.f_lineno)
            _call_sites[key] = code, chains, sources_of(code, current.f_lineno, chains), loop_variables(current)
        _, chains, sources, loops = _call_sites[key]
        parameters = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
        passed_on = []
        for chain in chains:
            objects, number, name = _follow(chain, current, variables)
            nearby = held.far if depth else held.near
            nearby.extend(objects)
            is_passed = number is not None and any(number is argument for argument in arguments)
            if is_passed:
                held.passed_names.add(name)
            elif depth:
                held.source_names.add(name)
            else:
                held.names.add(name)
            if (is_passed or not depth) and not objects and chain[0] in parameters:
                passed_on.append(number)
        for chain in sources:
            objects, _, name = _follow(chain, current, variables)
            held.sources.extend(objects)
            held.source_names.add(name)
        for names in (*loops, ["self"]):
            values = [variables[name] for name in names if name in variables]
            held.near.extend(values)
            held.subjects.extend(values)
            if names != ["self"]:
                held.loop_values.extend(values)
                held.loop_names.update((id(variables if variables is current.f_globals else code), n) for n in names)
            if len(values) > 1:
                held.unpacked.append(values)
        current = current.f_back
        depth += 1
        arguments = passed_on
    return held


# What the bytecode says about each call site. The code is stored so that its id is not reused.
_call_sites: dict[tuple[int, int], tuple[CodeType, list[Chain], list[Chain], list[list[str]]]] = {}


def _follow(chain: Chain, frame: FrameType, variables: Any) -> tuple[list[Any], Any, Name]:
    """Return the objects along CHAIN, the scalar that it ends in (or None), and that scalar's `Name`."""
    is_local = chain[0] in variables and variables is not frame.f_globals
    value = variables[chain[0]] if is_local else frame.f_globals.get(chain[0])
    objects: list[Any] = []
    name = id(frame.f_code if is_local else frame.f_globals), chain[0]
    for attribute in (*chain[1:], ""):
        if is_scalar(value):
            return objects, value, name
        objects.append(value)
        name = id(stored_in(value) if type(value) is ModuleType else value), attribute
        value = stored_in(value).get(attribute)
    return objects, None, (0, "")


class _DrawTarget:
    """Finds the draw calls of one object, using its state at the end of the frame."""

    def __init__(self, request: DrawRequest, scope: Scope, screen: Screen) -> None:
        self.value, self.box = box_at(request["path"], scope)
        self._scope = scope
        steps = parse_path(request["path"])
        self._owner = scope.namespace_of(steps[0][1]) if len(steps) == 1 else resolve(steps[:-1], scope)
        self._name = owner_id(self._owner, scope), steps[-1][1]
        fields = _all_fields(self.value)
        self._images = [part for part in (self.value, *fields.values()) if adapter_of(part).shape == "image"]
        self._has_image = image_in(fields) is not None or adapter_of(self.value).shape == "image"
        self._rects = [part for part in (self.value, *fields.values()) if adapter_of(part).shape in ("rect", "vector")]
        is_record = adapter_of(self.value).shape in ("[]", "()") or issubclass(type(self.value), tuple)
        self._items = [item for _, item in items_of(self.value, 0, _MAX_RECORD_LENGTH)] if is_record else []
        self._backdrop_area = screen.size[0] * screen.size[1] / 4
        transform = Transform()
        with suppress(Exception):  # Such as a dict that one of the game's threads is changing.
            outline_request = OutlineRequest(
                selected="", rects=False, velocities=False, view=request["view"], is_playing=False
            )
            transform = Transform(*Picker(lambda: screen).outlines(0, outline_request, scope)["transform"])
        self._transform = transform
        self.places = [] if self.box is None else [on_screen(self.box, transform), self.box]
        self._is_on_screen = bool(self.places) and screen.shows(self.value, self.places[0])

    def report(self, evidence_list: Sequence[DrawEvidence]) -> Attribution:
        """Return which of the calls, each given by its evidence, were made for the object."""
        ranks = [self._rank(evidence) for evidence in evidence_list]
        best = max(ranks, default=_NO_MATCH)
        if best == _SAME_IMAGE and self._shares_its_image():
            best = _NO_MATCH
        calls = [index for index, rank in enumerate(ranks) if best and rank == best]
        return {
            "calls": calls,
            "place": list(self.places[0]) if self.places else None,
            "lingers": self._is_on_screen,
            "only_by": {_SAME_IMAGE: "image", _SAME_POSITION: "place"}.get(best, ""),
            "has_image": self._has_image,
            "lesser": [index for index, rank in enumerate(ranks) if _NAMED <= rank < best],
            "suspects": [] if calls else self._suspects(evidence_list),
        }

    def _suspects(self, evidence_list: Sequence[DrawEvidence]) -> list[int]:
        """Return the calls that are not linked to the object but cannot be ruled out."""
        is_for_another = [self._is_for_another(evidence) for evidence in evidence_list]
        # If the calls for others of its kind were recognised, a call for this one would have been too.
        uses_position = not any(is_for_another)
        return [
            index
            for index, evidence in enumerate(evidence_list)
            if not is_for_another[index] and self._may_be_its_own(evidence, uses_position)
        ]

    def _may_be_its_own(self, evidence: DrawEvidence, uses_position: bool) -> bool:
        held = evidence.held
        value = self.value
        if adapter_of(value).shape == "image":
            return False  # It would have been seen among the call's images.
        if any(drawn is own for drawn in evidence.images for own in self._images):
            return not any(_is_at(evidence.rect, place) for place in self._places_of_others)
        if self._has_image and not evidence.images:
            return _is_in(evidence.place, self._rects)
        if self._has_image and _is_text(evidence):
            return False
        if is_scalar(value):
            is_input = self._name in held.passed_names | held.source_names
            is_input |= adapter_of(self._owner).shape in ("[]", "()", "{:}") and _is_in(self._owner, held.near)
        else:
            is_input = _is_in(value, held.far) or _is_in(value, held.sources)
            is_input = is_input or any(_is_in(other, held.sources) for other in self._rects)
        if uses_position and not self.places and not self._has_image:
            return True  # Such as a group, or an object whose place only a property gives.
        if (
            is_input
            or self._has_image
            or not uses_position
            or evidence.rect[2] * evidence.rect[3] >= self._backdrop_area
        ):
            return is_input
        is_taken = any(
            _is_at(evidence.rect, box) for other in held.near if (box := box_of(other)) and other is not evidence.place
        )
        return self._is_nearby(evidence) and not is_taken

    def _is_nearby(self, evidence: DrawEvidence) -> bool:
        x, y, width, height = evidence.rect
        return any(
            place.x - width - _NEARBY <= x <= place.x + place.width + _NEARBY
            and place.y - height - _NEARBY <= y <= place.y + place.height + _NEARBY
            for place in self.places
        )

    def _is_for_another(self, evidence: DrawEvidence) -> bool:
        """Return whether the call was made for another object of the same kind."""
        if any([*map(type, values)] == [*map(type, self._items)] for values in evidence.held.unpacked):
            return True
        is_collection = not self.places and adapter_of(self.value).length is not None  # Two may share their members.
        if is_scalar(self.value) or is_collection:
            return False
        first = next((other for other in (*evidence.held.near, *evidence.held.far) if self._is_alike(other)), None)
        return first is not None and first is not self.value

    def _rank(self, evidence: DrawEvidence) -> int:
        """Return how strongly the call is linked to the object, from `_NO_MATCH` to `_CERTAIN`."""
        value = self.value
        near = evidence.held.near
        uses_image = any(drawn is own for drawn in evidence.images for own in self._images)
        if self._has_image and not evidence.images:
            return _NO_MATCH  # Such as its health bar.
        is_small = evidence.rect[2] * evidence.rect[3] < self._backdrop_area
        is_placed = any(_is_at(evidence.rect, place) for place in self.places if is_small or place.width)
        for values in evidence.held.unpacked:
            if [*map(type, values)] == [*map(type, self._items)]:
                return _CERTAIN if all(map(is_, values, self._items)) else _NO_MATCH
        if is_scalar(value):
            is_passed = self._name in evidence.held.passed_names and (self._is_nearby(evidence) or not self.places)
            rank = _SAME_POSITION if is_placed else _NO_MATCH
            if is_passed or self._name in evidence.held.names:
                rank += _NAMED
            return rank
        if adapter_of(value).shape == "image":
            return _CERTAIN if uses_image else _NO_MATCH
        first = next((other for other in (*near, *evidence.held.far) if self._is_alike(other)), None)
        is_for_another = first is not None and first is not value and not (is_placed and _is_in(value, near))
        if _is_in(evidence.place, self._rects) or (uses_image and first is not None and not is_for_another):
            return _CERTAIN if uses_image or not self._has_image else _OWN_RECT
        if is_for_another or (not uses_image and self._has_image and self._is_image_of_another(evidence)):
            return _NO_MATCH
        if uses_image and is_placed:
            return _IMAGE_AND_POSITION
        is_caption = bool(self.places) and not is_placed and _is_text(evidence)
        if _is_in(value, near) and not is_caption:  # Such as its score.
            return _NAMED
        if is_placed and not self._has_image:
            return _SAME_POSITION
        return _SAME_IMAGE if uses_image else _NO_MATCH

    def _is_alike(self, other: Any) -> bool:
        """Return whether a call for OTHER could be mistaken for a call for this object."""
        if type(other) is type(self.value):
            return type(other) is not tuple  # More likely a colour or a size.
        return adapter_of(self.value).shape == "sprite" == adapter_of(other).shape

    def _is_image_of_another(self, evidence: DrawEvidence) -> bool:
        others = (other for other in evidence.held.near if other is not self.value and not is_code(other))
        return any(_is_in(image_in(fields_of(other)), evidence.images) for other in others)

    @cached_property
    def _others(self) -> list[Any]:
        found = (other.value for other in walk(self._scope, MAX_WALKED, lambda _: False))
        return [other for other in found if other is not self.value and self._is_alike(other)]

    @cached_property
    def _places_of_others(self) -> list[Box]:
        return [place for box in map(box_of, self._others) if box for place in (on_screen(box, self._transform), box)]

    def _shares_its_image(self) -> bool:
        return any(_is_in(field, self._images) for other in self._others for field in _all_fields(other).values())


def attribute_draws(
    request: DrawRequest, scope: Scope, screen: Screen, evidence_list: Callable[[_DrawTarget], Sequence[DrawEvidence]]
) -> Attribution | AttributionFailure:
    """Return the report on the draw calls of the object at the request's `path`, or an `error`."""
    try:
        target = _DrawTarget(request, scope, screen)
    except PathError as error:
        return {"error": str(error)}
    return target.report(evidence_list(target))


def owner_id(owner: Any, scope: Scope) -> int:
    """Return the id that `_follow` uses in the `Name` of a number that OWNER holds."""
    if type(owner) is ModuleType:
        return id(stored_in(owner))
    if type(owner) is not Variables:
        return id(owner)
    codes = (frame.f_code for frame, names in zip(scope.frames, scope.stack, strict=True) if names is owner)
    return id(next(codes, variables_of(owner)))


def _all_fields(value: Any) -> dict[str, Any]:
    """Return the fields of VALUE and of its classes, where games often store an image."""
    if is_scalar(value) or is_code(value):
        return {}
    inherited = {name: field for base in bases_of(type(value))[::-1] for name, field in fields_of(base).items()}
    return inherited | fields_of(value)


def _is_text(evidence: DrawEvidence) -> bool:
    return any(type(other).__name__ == "Font" for other in evidence.held.near)


def _is_in(value: Any, values: Sequence[Any]) -> bool:
    return value is not None and any(other is value for other in values)


def _is_at(rect: Sequence[float], place: Box) -> bool:
    """Return whether RECT is about the size of PLACE and shares its corner or its centre."""
    x, y, width, height = rect
    if (place.width or place.height) and max(abs(width - place.width), abs(height - place.height)) > max(place[2:]):
        return False
    across = x - place.x
    down = y - place.y
    centres = across + (width - place.width) / 2, down + (height - place.height) / 2
    return min(max(abs(across), abs(down)), max(map(abs, centres))) <= _NEAR
