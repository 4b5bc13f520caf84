"""Checks for an object that is drawn far from the rect that its collisions use."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator
from types import FrameType
from typing import Any, NamedTuple

import pygame
from pygame import Rect

from ....objects.bounds import positions_of
from ....objects.type_adapters import adapter_of, as_number, bases_of, fields_of, is_scalar, name_of, numbers_in
from ....patching.built_in_types import replace_member
from ....problems.check import Check
from ....problems.observer import Observer, Place
from ....problems.statements import RECT_POSITIONS, Statement, chains_in, values_along
from .drawing import Draw, Drawing

_RECT_NAMES = ("rect", "hitbox", "hit_box", "hit_rect", "collider")
_TESTS = ("colliderect", "collidepoint", "collidelist", "collidelistall", "contains", "clipline")
_MIN_SAMPLES = 3
_EARLY_FRAMES = 5  # These are all looked at, and then one in so many.
_MAX_CALLS_OF_A_LINE = 8  # in one frame
_MAX_TESTS = 5000  # in one frame
_MIN_GAP = 4  # pixels

Point = tuple[float, float]


class _Drawn(NamedTuple):
    """A rect, and the position that the draw call took in its place."""

    rect: Any
    name: str
    position: Point
    owner: Any  # None if both are plain variables


class _Suspect:
    """A rect that has been apart from its picture at every look since `first`."""

    def __init__(self, drawn: _Drawn, frame: int) -> None:
        self.drawn = drawn
        self.corner = tuple(drawn.rect)[:2]
        self.first = self.last = frame
        self.samples = 0
        self.is_tested = False


class StaleRect(Check):
    """Compares the position that a draw call was computed from with the rect of the same object.

    A camera moves the picture away from the rect too, but not the object's own position, and that is what is compared.
    """

    kind = "drawn far from its rect"
    why = "Collisions go by the rect, so they happen where nothing is to be seen, and not where the object is."
    fix = (
        "Move the rect whenever the position changes, as in `self.rect.topleft = self.x, self.y`, or draw at the rect."
    )

    def __init__(self, observer: Observer, drawing: Drawing) -> None:
        super().__init__(observer)
        self._suspects: dict[int, _Suspect] = {}  # by the rect's id
        self._together_at: dict[int, tuple[Any, Point]] = {}  # likewise: the position when it last was at its rect
        self._calls: Counter[Place] = Counter()
        self._tested: list[Any] = []  # in the latest frame in which tests were watched
        self._is_looking = True
        kinds = {Rect, getattr(pygame, "FRect", Rect)}
        self._real_tests = [(kind, name, vars(kind)[name]) for kind in kinds for name in _TESTS]
        self._is_watching_tests = False
        drawing.on_draw.append(self._drew)
        for name in ("collide_mask", "collide_circle"):
            observer.watch(pygame.sprite, name, self._test_made)

    def frame_ended(self) -> None:
        now = self.observer.frame
        if self._is_looking:
            self._suspects = {key: each for key, each in self._suspects.items() if each.last == now}
            self._calls.clear()
            if len(self._together_at) > _MAX_TESTS:
                self._together_at.clear()
        self._is_looking = now < _EARLY_FRAMES or (now + 1) % _EARLY_FRAMES == 0
        self._watch_tests(any(not suspect.is_tested for suspect in self._suspects.values()))
        if self._is_watching_tests:
            self._tested = []

    def _watch_tests(self, is_wanted: bool) -> None:
        """A game may make a million tests in a frame, so they are watched only while that can settle something."""
        if is_wanted != self._is_watching_tests:
            self._is_watching_tests = is_wanted
            for kind, name, real in self._real_tests:
                replace_member(kind, name, self.observer.wrapper(real, self._test_made) if is_wanted else real)

    def _test_made(self, caller: FrameType, _: Any, /, *arguments: Any, **named: Any) -> None:
        if not self._is_watching_tests or self.observer.games_frame(caller) is None:
            return
        items = [item for each in arguments for item in (each[:50] if type(each) is list else [each])]
        for item in items:
            rect = item if adapter_of(item).shape == "rect" or is_scalar(item) else fields_of(item).get("rect")
            if adapter_of(rect).shape == "rect":
                self._tested.append(rect)
                if (suspect := self._suspects.get(id(rect))) is not None:
                    suspect.is_tested = True
        if len(self._tested) > _MAX_TESTS:
            self._watch_tests(False)

    def _drew(self, caller: FrameType, draw: Draw) -> None:
        area = draw.area
        if not self._is_looking or not area or not self.observer.frame or not self.observer.is_games(caller):
            return
        # The call may be in a helper that is given the position.
        for frame in (caller, caller.f_back):
            if frame is None or not self.observer.is_games(frame):
                return
            place = self.observer.line_of(frame)
            self._calls[place] += 1
            statement = self.observer.statements_of(place.file).at(place.line)
            if statement is None or self._calls[place] > _MAX_CALLS_OF_A_LINE:
                return
            reads = [(chain, values_along(chain, frame)) for chain in statement.reads]
            if any(_reads_where_rect_is(chain, values) for chain, values in reads):
                return
            for drawn in [*_owners_in(reads), *self._variables_in(reads, frame, place, draw)]:
                self._compare(frame, drawn, area)
                return

    def _variables_in(self, reads: list[Any], frame: FrameType, place: Place, draw: Draw) -> Iterator[_Drawn]:
        """Yield each rect variable that was made for the image or the position variables that a call has drawn at."""
        area = draw.area
        assert area is not None
        plain = {chain[0]: values[0] for chain, values in reads if values}
        numbers = [
            (name, number) for name, value in plain.items() for number in numbers_in(value) or [as_number(value)]
        ]
        for point in (area.topleft, area.center):
            axes = [[name for name, number in numbers if number is not None and abs(number - at) <= 1] for at in point]
            if not all(axes):
                continue
            images = {name for name, value in plain.items() if value is draw.source}
            for statement in self.observer.statements_of(place.file).all:
                for target, value in statement.assignments:
                    rect = values_along(target, frame)[:1] if len(target) == 1 else []
                    if not rect or adapter_of(rect[0]).shape != "rect":
                        continue
                    names = {chain[0] for chain in chains_in(value)}
                    is_alike = abs(rect[0].w - area.w) + abs(rect[0].h - area.h) <= (area.w + area.h) / 4
                    if is_alike and (names & images or all(names.intersection(axis) for axis in axes)):
                        yield _Drawn(rect[0], target[0], point, None)
            return

    def _compare(self, frame: FrameType, drawn: _Drawn, area: Rect) -> None:
        rect, name, position, owner = drawn
        now = self.observer.frame
        key = id(rect)
        box = tuple(rect)
        axes = [
            axis
            for axis in (0, 1)
            if _gap(box, axis, position[axis], 0) > max(_MIN_GAP, box[axis + 2] / 2)
            and _gap(box, axis, area[axis], area[axis + 2]) > _MIN_GAP
        ]
        if not axes:
            self._together_at[key] = rect, position
            self._suspects.pop(key, None)
            return
        suspect = self._suspects.get(key)
        is_direct = all(_gap(tuple(area), axis, position[axis], 0) <= 1 for axis in (0, 1))
        was_together = self._together_at.get(key, (None, None))[1]
        has_left_picture = is_direct and was_together == position
        if suspect is None or not (has_left_picture or any(box[axis] == suspect.corner[axis] for axis in axes)):
            suspect = self._suspects[key] = _Suspect(drawn, now)
        suspect.samples += suspect.last < now or not suspect.samples
        suspect.last = now
        # With a camera the position could be in other units, such as tiles, unless the two were once together.
        is_comparable = is_direct or was_together is not None or box[:2] == (0, 0)
        if suspect.samples < _MIN_SAMPLES or not is_comparable:
            return
        if owner is None and any(math.dist(tuple(other), tuple(area)) <= _MIN_GAP for other in self._tested):
            return  # Another rect stands for it.
        if suspect.is_tested or has_left_picture or (is_direct and self._is_never_moved(drawn, frame)):
            subject = "This line draws" if owner is None else f"This line draws a {name_of(type(owner))}"
            seen = f"{subject} at {position[0]:.0f}, {position[1]:.0f}, but "
            seen += f"{'the rect ' if owner is None else 'its '}`{name}` is at {box[0]:.0f}, {box[1]:.0f}"
            seen += ", and is tested for collisions there." if suspect.is_tested else "."
            self.report(self.observer.line_of(frame), seen, suspect.first)

    def _is_never_moved(self, drawn: _Drawn, frame: FrameType) -> bool:
        """Whether the game has code that tests such a rect, which has yet to run, and none that moves it."""
        classes = set(map(name_of, bases_of(type(drawn.owner))))
        statements = [each for module in self.observer.all_statements() for each in module.all]

        def is_about_it(statement: Statement, chain: tuple[str, ...]) -> bool:
            return drawn.name in chain and (chain[0] != "self" or statement.owner in classes)

        stores = [each for each in statements for target, _ in each.assignments if is_about_it(each, target)]
        if len([each for each in stores if each.function != "__init__"]) > (drawn.owner is None):
            return False
        for statement in statements:
            chains = [chain for expression in statement.expressions for chain in chains_in(expression)]
            for chain in chains if any("collide" in chain[-1] for chain in chains) else ():
                is_same = any(value is drawn.rect for value in values_along(chain, frame))
                if is_about_it(statement, chain) and (chain[0] == "self" or is_same):
                    return True
        return False


def _gap(box: tuple[float, ...], axis: int, start: float, length: float) -> float:
    """Return how far the stretch from START is from BOX along AXIS. It is negative if they overlap."""
    return max(box[axis] - start - length, start - box[axis] - box[axis + 2])


def _reads_where_rect_is(chain: tuple[str, ...], values: list[Any]) -> bool:
    """Whether CHAIN reads a rect, or its position, and not only its size."""
    for index, value in enumerate(values):
        if adapter_of(value).shape == "rect":
            return chain[index + 1 : index + 2] not in (("w",), ("h",), ("width",), ("height",), ("size",))
    return False


def _owners_in(reads: list[Any]) -> Iterator[_Drawn]:
    """Yield each object that has a rect, and whose own position READS include."""
    for chain, values in reads:
        for owner, field in zip(values, chain[1:], strict=False):
            fields = {} if is_scalar(owner) else fields_of(owner)
            name = next((name for name in _RECT_NAMES if adapter_of(fields.get(name)).shape == "rect"), "")
            if not name or field in _RECT_NAMES or (field in RECT_POSITIONS and field not in fields):
                continue
            if field in dict(positions_of(owner)):
                numbers = numbers_in(fields[field]) or [fields[field], fields.get(field.replace("x", "y"))]
                if (x := as_number(numbers[0])) is not None and (y := as_number(numbers[1])) is not None:
                    yield _Drawn(fields[name], name, (x, y), owner)
