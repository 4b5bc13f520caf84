"""Where a draw call was made, and which object it was made for."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property
from operator import is_
from types import CodeType, FrameType, ModuleType
from typing import Any, NamedTuple

from ..ownership import is_installed, is_plumbing
from .bounds import Box, box_of, image_in
from .bytecode import Chain, chains_at, loop_variables, sources_of
from .camera import Lens, Screen, box_at
from .children import walk
from .paths import PathError, parse_path, resolve
from .picking import MAX_WALKED, Picker
from .scope import Names, Scope, variables_of
from .type_adapters import bases_of, fields_of, is_code, is_scalar, items_of, stored_in, view_of

_MAX_FRAMES = 4
_LONGEST_RECORD = 20
_NEAR = 1.5  # pixels
_NEARBY = 32  # pixels; a sprite is often drawn this far from the point that stands for it

Name = tuple[int, Any]  # of a number: the id of its object, its module's globals or its function's code, and its name


class Held(NamedTuple):
    """What the calling code had in hand, the nearest first."""

    near: list[Any]  # named in the calling line, or a `self` or a loop's variable
    far: list[Any]  # named in the lines that led to it
    sources: list[Any]  # what earlier lines worked those out from
    names: set[Name]  # of the numbers in the calling line
    passed_names: set[Name]  # of the numbers that reached it as arguments
    source_names: set[Name]  # of all other numbers that may have gone into it
    unpacked: list[list[Any]]  # as by `for kind, x, y in things`


class Clue(NamedTuple):
    held: Held
    rect: Sequence[float]
    images: Sequence[Any] = ()  # the one that was drawn, and those that it was made from
    place: Any = None  # the very object that said where


def site_of(frame: FrameType, own_files: set[str]) -> tuple[str, int]:
    """The innermost line in the game's own files."""
    each: FrameType | None = frame
    while each is not None:
        file = each.f_code.co_filename
        if file in own_files or not (is_plumbing(file) or is_installed(file)):
            return file, each.f_lineno or 0
        each = each.f_back
    return frame.f_code.co_filename, frame.f_lineno or 0


def held_by(frame: FrameType, generator: FrameType | None = None) -> Held:
    """GENERATOR is the one that gave `blits` this item."""
    held, depth = Held([], [], [], set(), set(), set(), []), 0
    if generator is not None:
        held.near.extend(each for each in generator.f_locals.values() if not is_scalar(each))
    arguments: list[Any] = []  # the numbers that the call was given by way of its function's parameters
    each: FrameType | None = frame
    while each is not None and depth < _MAX_FRAMES and not is_plumbing(each.f_code.co_filename):
        code, variables = each.f_code, each.f_locals
        if (key := (id(code), each.f_lasti)) not in _event_log:
            chains = chains_at(code, each.f_lineno)
            _event_log[key] = code, chains, sources_of(code, each.f_lineno, chains), loop_variables(each)
        _, chains, sources, loops = _event_log[key]
        parameters = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
        passed_on = []
        for chain in chains:
            objects, number, name = _follow(chain, each, variables)
            (held.far if depth else held.near).extend(objects)
            is_passed = number is not None and any(number is argument for argument in arguments)
            (held.passed_names if is_passed else held.source_names if depth else held.names).add(name)
            if (is_passed or not depth) and not objects and chain[0] in parameters:
                passed_on.append(number)
        for chain in sources:
            objects, _, name = _follow(chain, each, variables)
            held.sources.extend(objects)
            held.source_names.add(name)
        for names in (*loops, ["self"]):
            held.near.extend(values := [variables[name] for name in names if name in variables])
            held.unpacked.extend([values] * (len(values) > 1))
        each, depth, arguments = each.f_back, depth + 1, passed_on
    return held


_event_log: dict[tuple[int, int], tuple[CodeType, list[Chain], list[Chain], list[list[str]]]] = {}


def _follow(chain: Chain, frame: FrameType, variables: Any) -> tuple[list[Any], Any, Name]:
    """The objects along CHAIN, and the number that it ends in, if it does, with that number's name."""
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


class Subject:
    """The object that is asked about, as it is once the frame has run."""

    def __init__(self, wanted: dict[str, Any], scope: Scope, screen: Screen) -> None:
        self.value, self.box = box_at(wanted["path"], scope)
        self._scope = scope
        steps = parse_path(wanted["path"])
        self._owner = scope.home_of(steps[0][1]) if len(steps) == 1 else resolve(steps[:-1], scope)
        self._name = _owner_id(self._owner, scope), steps[-1][1]
        fields = _all_fields(self.value)
        self._images = [each for each in (self.value, *fields.values()) if view_of(each).shape == "image"]
        self._has_image = image_in(fields) is not None or view_of(self.value).shape == "image"
        self._rects = [each for each in (self.value, *fields.values()) if view_of(each).shape in ("rect", "vector")]
        is_record = view_of(self.value).shape in ("[]", "()") or issubclass(type(self.value), tuple)
        self._items = [item for _, item in items_of(self.value, 0, _LONGEST_RECORD)] if is_record else []
        lens, self._backdrop = Lens(), screen.size[0] * screen.size[1] / 4
        with suppress(Exception):  # Such as a dict that one of the game's threads is changing.
            asked = {"selected": "", "rects": False, "velocities": False, "is_playing": False}
            lens = Picker(lambda: screen).outlines(0, asked | {"camera": wanted["camera"]}, scope)["lens"]
        self._lens = lens
        self.places = [] if self.box is None else [lens.on_screen(self.box), self.box]
        self._lingers = bool(self.places) and screen.shows(self.value, self.places[0])

    def report(self, clues: Sequence[Clue]) -> dict[str, Any]:
        """The indexes of its `calls`, by the strongest kind of sign that any call has.

        Its `lesser` calls have a weaker one, as its health bar does. If it has none, the `suspects` may be its own.
        """
        ranks = [self._rank(clue) for clue in clues]
        best = max(ranks, default=0)
        if best == 1 and self._shares_its_image():
            best = 0
        calls = [index for index, rank in enumerate(ranks) if best and rank == best]
        place, sign = list(self.places[0]) if self.places else None, {1: "image", 2: "place"}.get(best, "")
        return {
            "calls": calls, "place": place, "lingers": self._lingers, "only_by": sign, "has_image": self._has_image,
            "lesser": [index for index, rank in enumerate(ranks) if 3 <= rank < best],
            "suspects": [] if calls else self._suspects(clues),
        }  # fmt: skip

    def _suspects(self, clues: Sequence[Clue]) -> list[int]:
        """The calls that nothing ties to it, though nothing rules it out either."""
        anothers = [self._is_anothers(clue) for clue in clues]
        # Where the calls for others of its kind can be told, one for it would have been too.
        goes_by_place = not any(anothers)
        return [
            index
            for index, clue in enumerate(clues)
            if not anothers[index] and self._may_be_its_own(clue, goes_by_place)
        ]

    def _may_be_its_own(self, clue: Clue, goes_by_place: bool) -> bool:
        held, value = clue.held, self.value
        if view_of(value).shape == "image":
            return False  # It would have been seen among the call's images.
        if any(drawn is own for drawn in clue.images for own in self._images):
            return not any(_is_at(clue.rect, place) for place in self._places_of_others)
        if self._has_image and not clue.images:
            return _is_in(clue.place, self._rects)
        if self._has_image and _is_text(clue):
            return False
        if is_scalar(value):
            has_flowed = self._name in held.passed_names | held.source_names
            has_flowed |= view_of(self._owner).shape in ("[]", "()", "{:}") and _is_in(self._owner, held.near)
        else:
            has_flowed = _is_in(value, held.far) or _is_in(value, held.sources)
            has_flowed = has_flowed or any(_is_in(each, held.sources) for each in self._rects)
        if goes_by_place and not self.places and not self._has_image:
            return True  # Such as a group, or an object whose place only a property gives.
        if has_flowed or self._has_image or not goes_by_place or clue.rect[2] * clue.rect[3] >= self._backdrop:
            return has_flowed
        is_taken = any(_is_at(clue.rect, box) for each in held.near if (box := box_of(each)) and each is not clue.place)
        return self._is_nearby(clue) and not is_taken

    def _is_nearby(self, clue: Clue) -> bool:
        x, y, width, height = clue.rect
        return any(
            place.x - width - _NEARBY <= x <= place.x + place.width + _NEARBY
            and place.y - height - _NEARBY <= y <= place.y + place.height + _NEARBY
            for place in self.places
        )

    def _is_anothers(self, clue: Clue) -> bool:
        """Whether it was made for another object of the same kind."""
        if any([*map(type, values)] == [*map(type, self._items)] for values in clue.held.unpacked):
            return True
        is_collection = not self.places and view_of(self.value).length is not None  # Two may share their members.
        if is_scalar(self.value) or is_collection:
            return False
        first = next((each for each in (*clue.held.near, *clue.held.far) if self._is_alike(each)), None)
        return first is not None and first is not self.value

    def _rank(self, clue: Clue) -> int:
        value, near = self.value, clue.held.near
        uses_image = any(drawn is own for drawn in clue.images for own in self._images)
        if self._has_image and not clue.images:
            return 0  # Such as its health bar.
        is_small = clue.rect[2] * clue.rect[3] < self._backdrop
        is_placed = any(_is_at(clue.rect, place) for place in self.places if is_small or place.width)
        for values in clue.held.unpacked:
            if [*map(type, values)] == [*map(type, self._items)]:
                return 6 * all(map(is_, values, self._items))
        if is_scalar(value):
            is_passed = self._name in clue.held.passed_names and (self._is_nearby(clue) or not self.places)
            return 2 * is_placed + 3 * (is_passed or self._name in clue.held.names)
        if view_of(value).shape == "image":
            return 6 * uses_image
        first = next((each for each in (*near, *clue.held.far) if self._is_alike(each)), None)
        is_anothers = first is not None and first is not value and not (is_placed and _is_in(value, near))
        if _is_in(clue.place, self._rects) or (uses_image and first is not None and not is_anothers):
            return 6 if uses_image or not self._has_image else 4
        if is_anothers or (not uses_image and self._has_image and self._is_image_of_another(clue)):
            return 0
        if uses_image and is_placed:
            return 5
        is_caption = bool(self.places) and not is_placed and _is_text(clue)
        if _is_in(value, near) and not is_caption:  # Such as its score.
            return 3
        return 2 if is_placed and not self._has_image else int(uses_image)

    def _is_alike(self, other: Any) -> bool:
        """Whether a call for it could be taken for one of ours."""
        if type(other) is type(self.value):
            return type(other) is not tuple  # More likely a colour or a size.
        return view_of(self.value).shape == "sprite" == view_of(other).shape

    def _is_image_of_another(self, clue: Clue) -> bool:
        others = (each for each in clue.held.near if each is not self.value and not is_code(each))
        return any(_is_in(image_in(fields_of(each)), clue.images) for each in others)

    @cached_property
    def _others(self) -> list[Any]:
        found = (each.value for each in walk(self._scope, MAX_WALKED, lambda _: False))
        return [each for each in found if each is not self.value and self._is_alike(each)]

    @cached_property
    def _places_of_others(self) -> list[Box]:
        return [place for box in map(box_of, self._others) if box for place in (self._lens.on_screen(box), box)]

    def _shares_its_image(self) -> bool:
        return any(_is_in(field, self._images) for each in self._others for field in _all_fields(each).values())


def tie(
    wanted: dict[str, Any], scope: Scope, screen: Screen, clues: Callable[[Subject], Sequence[Clue]]
) -> dict[str, Any]:
    try:
        subject = Subject(wanted, scope, screen)
    except PathError as error:
        return {"error": str(error)}
    return subject.report(clues(subject))


def _owner_id(owner: Any, scope: Scope) -> int:
    """As `_follow` gives it for a number that OWNER holds."""
    if type(owner) is ModuleType:
        return id(stored_in(owner))
    if type(owner) is not Names:
        return id(owner)
    codes = (frame.f_code for frame, names in zip(scope.frames, scope.stack, strict=True) if names is owner)
    return id(next(codes, variables_of(owner)))


def _all_fields(value: Any) -> dict[str, Any]:
    """With those of its classes, where games often keep an image."""
    if is_scalar(value) or is_code(value):
        return {}
    inherited = {name: each for base in bases_of(type(value))[::-1] for name, each in fields_of(base).items()}
    return inherited | fields_of(value)


def _is_text(clue: Clue) -> bool:
    return any(type(each).__name__ == "Font" for each in clue.held.near)


def _is_in(value: Any, values: Sequence[Any]) -> bool:
    return value is not None and any(each is value for each in values)


def _is_at(rect: Sequence[float], place: Box) -> bool:
    x, y, width, height = rect
    if (place.width or place.height) and max(abs(width - place.width), abs(height - place.height)) > max(place[2:]):
        return False
    across, down = x - place.x, y - place.y
    centres = across + (width - place.width) / 2, down + (height - place.height) / 2
    return min(max(abs(across), abs(down)), max(map(abs, centres))) <= _NEAR
