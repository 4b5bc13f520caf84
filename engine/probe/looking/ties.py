"""Where a draw call was made, and which object it was made for."""

from __future__ import annotations

import dis
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import lru_cache
from operator import is_
from types import CodeType, FrameType
from typing import Any, NamedTuple

from ..call_sites import loops_round
from ..ownership import is_installed, is_plumbing
from .boxes import Box, image_in
from .camera import Lens, Screen, box_at
from .children import walk
from .paths import PathError, parse_path
from .picking import MOST_WALKED, Picker
from .scope import Scope
from .views import bases_of, fields_of, is_code, is_scalar, items_of, stored_in, view_of

_MOST_FRAMES = 4
_LONGEST_RECORD = 20
_NEAR = 1.5  # pixels


class Held(NamedTuple):
    """What the calling code had in hand, the nearest first."""

    near: list[Any]  # named in the calling line, or a `self` or a loop's variable
    far: list[Any]  # named in the lines that led to it
    names: set[str]  # of the numbers in the calling line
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
    held, depth = Held([], [], set(), []), 0
    if generator is not None:
        held.near.extend(each for each in generator.f_locals.values() if not is_scalar(each))
    each: FrameType | None = frame
    while each is not None and depth < _MOST_FRAMES and not is_plumbing(each.f_code.co_filename):
        key, variables = (id(each.f_code), each.f_lasti), each.f_locals
        if key not in _readings:
            _readings[key] = each.f_code, _chains(each.f_code, each.f_lineno), _loop_variables(each)
        _, chains, loops = _readings[key]
        for chain in chains:
            value = variables.get(chain[0], each.f_globals.get(chain[0]))
            for name in (*chain[1:], ""):
                if is_scalar(value):
                    held.names.update(chain[-1:] * (not depth))
                    break
                (held.far if depth else held.near).append(value)
                value = stored_in(value).get(name)
        for names in (*loops, ["self"]):
            held.near.extend(values := [variables[name] for name in names if name in variables])
            held.unpacked.extend([values] * (len(values) > 1))
        each, depth = each.f_back, depth + 1
    return held


_readings: dict[tuple[int, int], tuple[CodeType, list[list[str]], list[list[str]]]] = {}


@lru_cache(maxsize=256)
def _instructions(code: CodeType) -> list[tuple[int | None, dis.Instruction]]:
    starts, line, found = dict(dis.findlinestarts(code)), None, []
    for instruction in dis.get_instructions(code):
        line = starts.get(instruction.offset, line)
        found.append((line, instruction))
    return found


def _chains(code: CodeType, line: int | None) -> list[list[str]]:
    """Such as `self.player.image`, in the call at LINE. Its arguments may go on over later lines."""
    instructions = _instructions(code)
    at = [index for index, (its_line, _) in enumerate(instructions) if its_line == line]
    chains: list[list[str]] = []
    is_open = False
    for its_line, instruction in instructions[at[0] : at[-1] + 1] if at else ():
        name, value = instruction.opname, instruction.argval
        if not 0 <= (its_line or 0) - (line or 0) < 10:
            continue
        if name.startswith(("LOAD_FAST", "LOAD_NAME", "LOAD_GLOBAL", "LOAD_DEREF")):
            chains += [[each] for each in (value if type(value) is tuple else [value])]
            is_open = True
        elif name == "LOAD_ATTR" and is_open:
            chains[-1].append(value)
        elif name == "FOR_ITER":  # In a loop on one line, what it goes through is not what this call is for.
            chains, is_open = [], False
        else:
            is_open &= name == "EXTENDED_ARG"
    return chains


def _loop_variables(frame: FrameType) -> list[list[str]]:
    """Of each `for` loop round the call, innermost first."""
    loops: list[list[str]] = []
    for _, start, _ in sorted(loop for loop in loops_round(frame) if loop[2]):
        loops.append([])
        for _, instruction in _instructions(frame.f_code):
            name, value = instruction.opname, instruction.argval
            if instruction.offset < start or name.startswith(("FOR_ITER", "UNPACK", "EXTENDED")):
                continue
            if not name.startswith("STORE"):
                break
            loops[-1] += value[: name.count("STORE")] if type(value) is tuple else [value]
    return loops


class Subject:
    """The object that is asked about, as it is once the frame has run."""

    def __init__(self, wanted: dict[str, Any], scope: Scope, screen: Screen) -> None:
        self.value, self.box = box_at(wanted["path"], scope)
        self._name, self._scope = parse_path(wanted["path"])[-1][1], scope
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
        self.places = [] if self.box is None else [lens.on_screen(self.box), self.box]
        self._lingers = bool(self.places) and screen.shows(self.value, self.places[0])

    def report(self, clues: Sequence[Clue]) -> dict[str, Any]:
        """The indexes of its calls, by the strongest kind of sign that any call has."""
        ranks = [self._rank(clue) for clue in clues]
        best = max(ranks, default=0)
        if best == 1 and self._shares_its_image():
            best = 0
        calls = [index for index, rank in enumerate(ranks) if best and rank == best]
        place, sign = list(self.places[0]) if self.places else None, {1: "image", 2: "place"}.get(best, "")
        return {"calls": calls, "place": place, "lingers": self._lingers, "only_by": sign}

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
            return 2 * is_placed + 3 * (self._name in clue.held.names)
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
        is_caption = bool(self.places) and not is_placed and any(type(each).__name__ == "Font" for each in near)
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

    def _shares_its_image(self) -> bool:
        found = (each.value for each in walk(self._scope, MOST_WALKED, lambda _: False))
        others = (each for each in found if each is not self.value and self._is_alike(each))
        return any(_is_in(field, self._images) for each in others for field in _all_fields(each).values())


def tie(
    wanted: dict[str, Any], scope: Scope, screen: Screen, clues: Callable[[Subject], Sequence[Clue]]
) -> dict[str, Any]:
    try:
        subject = Subject(wanted, scope, screen)
    except PathError as error:
        return {"error": str(error)}
    return subject.report(clues(subject))


def _all_fields(value: Any) -> dict[str, Any]:
    """With those of its classes, where games often keep an image."""
    if is_scalar(value) or is_code(value):
        return {}
    inherited = {name: each for base in bases_of(type(value))[::-1] for name, each in fields_of(base).items()}
    return inherited | fields_of(value)


def _is_in(value: Any, values: Sequence[Any]) -> bool:
    return value is not None and any(each is value for each in values)


def _is_at(rect: Sequence[float], place: Box) -> bool:
    x, y, width, height = rect
    if (place.width or place.height) and max(abs(width - place.width), abs(height - place.height)) > max(place[2:]):
        return False
    across, down = x - place.x, y - place.y
    centres = across + (width - place.width) / 2, down + (height - place.height) / 2
    return min(max(abs(across), abs(down)), max(map(abs, centres))) <= _NEAR
