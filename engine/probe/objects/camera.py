"""Finds how a scrolling game's world maps to its screen, by testing each variable that is named like a camera."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple, Protocol, runtime_checkable

from ..transform import Transform
from .bounds import Box, box_of, pair_in, paired_name
from .children import Found
from .paths import PathError, parse_path, resolve
from .scope import Scope
from .type_adapters import as_number, bases_of, module_of, name_of

_CAMERA_NAME = re.compile(r"cam(era)?(?![a-z]{2})|scroll|offset|view(port)?(?![a-z]{2})|shift", re.IGNORECASE)
_MAX_CANDIDATES = 12
_MAX_TEST_OBJECTS = 40  # objects that each guess is tested against


class Screen(Protocol):
    """The picture that the game has drawn."""

    size: tuple[int, int]

    def shows(self, value: Any, box: Box) -> bool:
        """Return whether VALUE appears to have been drawn at BOX."""

    def fit(self, point: Box) -> Box | None:
        """Return the bounds of what was drawn at POINT, for an object that has no size."""


@runtime_checkable
class ProjectedScreen(Protocol):
    """A `Screen` whose library has cameras of its own, and a world in which y points up."""

    def transform(self) -> Transform:
        """Return how the world maps to the screen, as far as can be told without capturing a frame."""


def on_screen(box: Box, transform: Transform) -> Box:
    """Convert BOX from world units to screen pixels."""
    return Box(*transform.rect_to_screen(box))


class _Guess(NamedTuple):
    """A variable that may be the camera's position."""

    path: str
    weights: tuple[int, int]  # multiply its x and y; a single number serves as both


def box_at(path: str, scope: Scope, anchor: str = "") -> tuple[Any, Box | None]:
    """Return the value at PATH and its bounds. A number has bounds if it is the x of a pair."""
    steps = parse_path(path)
    value = resolve(steps, scope)
    step_kind, name = steps[-1]
    if as_number(value) is None:
        return value, box_of(value, anchor)
    return value, pair_in(scope.namespace_of(name) if step_kind == "name" else resolve(steps[:-1], scope), name)


def is_camera_name(found: Found) -> bool:
    """Return whether FOUND is stored under a name that suggests a camera."""
    if found.step[0] != "attr" or not suggests_camera(found.step[1]):
        return False
    # What arcade calls a view, as in `window.current_view`, is a whole screen of the game.
    return not any(
        name_of(base) == "View" and module_of(base).startswith("arcade.") for base in bases_of(type(found.value))
    )


@lru_cache(maxsize=4096)
def suggests_camera(name: str) -> bool:
    """Return whether NAME suggests a camera, as `scroll_x` does."""
    return bool(_CAMERA_NAME.search(name))


class Camera:
    """Stores the best guess at which of the game's variables is its camera."""

    def __init__(self) -> None:
        self._chosen: _Guess | None = None
        self._tied: dict[_Guess, Transform] = {}  # the guesses that tied for best, with their transforms at the time

    def transform(self, scope: Scope) -> Transform:
        """Return the current transform, by the best guess."""
        return _transform(self._chosen, scope)

    def is_in_doubt(self, scope: Scope) -> bool:
        """Return whether a guess that tied has moved since. Until the game scrolls, all guesses do equally well."""
        return any(math.dist(now[2:], then[2:]) > 20 for now, then in self._tied_transforms(scope))

    def choose(
        self, candidates: Sequence[Found], objects: Sequence[tuple[Any, Box]], screen: Screen, scope: Scope
    ) -> None:
        """Choose, among CANDIDATES, the camera that puts the most OBJECTS where the screen shows them."""
        guesses: list[_Guess | None] = []
        for found in candidates[:_MAX_CANDIDATES]:
            is_single = as_number(found.value) is not None
            is_pair = (
                found.parent is not None and paired_name(found.step[1]) and pair_in(found.parent.value, found.step[1])
            )
            if is_pair or (not is_single and box_of(found.value)):
                guesses += [_Guess(found.path(scope), weights) for weights in ((1, 1), (-1, -1))]
            elif is_single:
                guesses += [_Guess(found.path(scope), weights) for weights in ((1, 0), (0, 1), (-1, 0), (0, -1))]
        transforms = {guess: _transform(guess, scope) for guess in [None, *guesses]}
        test_objects = objects[:: len(objects) // _MAX_TEST_OBJECTS + 1] if guesses else ()
        scores = {
            transform: sum(screen.shows(value, on_screen(box, transform)) for value, box in test_objects)
            for transform in set(transforms.values())
        }
        best = [guess for guess, transform in transforms.items() if scores[transform] == max(scores.values())]
        self._chosen = self._chosen if self._chosen in best else best[0]
        self._tied = {guess: transforms[guess] for guess in best if guess is not None} if len(best) > 1 else {}

    def _tied_transforms(self, scope: Scope) -> list[tuple[Transform, Transform]]:
        return [(_transform(guess, scope), then) for guess, then in self._tied.items()]


def _transform(guess: _Guess | None, scope: Scope) -> Transform:
    if guess is None:
        return Transform()
    try:
        value, box = box_at(guess.path, scope)
    except PathError:
        return Transform()
    if box is None:
        x = y = as_number(value) or 0
    else:
        x, y = box.x, box.y
    return Transform.of_camera(x * guess.weights[0], y * guess.weights[1])
