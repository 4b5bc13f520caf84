"""Finds how a scrolling game's world lies on its screen, by trying each variable that is named like a camera."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple, Protocol

from .bounds import Box, box_of, pair_in, paired_name
from .children import Found
from .paths import PathError, parse_path, resolve
from .scope import Scope
from .type_adapters import as_number

_CAMERA_NAME = re.compile(r"cam(era)?(?![a-z]{2})|scroll|offset|view(port)?(?![a-z]{2})|shift", re.IGNORECASE)
_MAX_CANDIDATES, _MAX_WITNESSES = 12, 40


class Screen(Protocol):
    """What the game has drawn."""

    size: tuple[int, int]

    def shows(self, value: Any, box: Box) -> bool:
        """Whether there is a sign of VALUE having been drawn at BOX."""

    def fit(self, point: Box) -> Box | None:
        """What was drawn at an object that has no size."""


class Lens(NamedTuple):
    """The screen's top left corner in the world, and how many pixels one of its units takes."""

    x: float = 0
    y: float = 0
    zoom: float = 1

    def on_screen(self, box: Box) -> Box:
        zoom = self.zoom
        return Box((box.x - self.x) * zoom, (box.y - self.y) * zoom, box.width * zoom, box.height * zoom)


class _Guess(NamedTuple):
    path: str
    weights: tuple[int, int]  # for its two numbers; a single one stands for both


def box_at(path: str, scope: Scope) -> tuple[Any, Box | None]:
    steps = parse_path(path)
    value, (how, name) = resolve(steps, scope), steps[-1]
    if as_number(value) is None:
        return value, box_of(value)
    return value, pair_in(scope.home_of(name) if how == "name" else resolve(steps[:-1], scope), name)


def is_camera_name(found: Found) -> bool:
    return found.step[0] == "attr" and sounds_like_a_camera(found.step[1])


@lru_cache(maxsize=4096)
def sounds_like_a_camera(name: str) -> bool:
    return bool(_CAMERA_NAME.search(name))


class Camera:
    def __init__(self) -> None:
        self._chosen: _Guess | None = None
        self._rivals: dict[_Guess, Lens] = {}  # those that did as well, as they were then

    def lens(self, scope: Scope) -> Lens:
        return _lens(self._chosen, scope)

    def is_in_doubt(self, scope: Scope) -> bool:
        """Before the game has scrolled, all guesses do equally well."""
        return any(max(abs(now.x - then.x), abs(now.y - then.y)) > 20 for now, then in self._moves(scope))

    def choose(self, named: Sequence[Found], placed: Sequence[tuple[Any, Box]], screen: Screen, scope: Scope) -> None:
        guesses: list[_Guess | None] = []
        for found in named[:_MAX_CANDIDATES]:
            is_single = as_number(found.value) is not None
            is_pair = (
                found.parent is not None and paired_name(found.step[1]) and pair_in(found.parent.value, found.step[1])
            )
            if is_pair or (not is_single and box_of(found.value)):
                guesses += [_Guess(found.path(scope), weights) for weights in ((1, 1), (-1, -1))]
            elif is_single:
                guesses += [_Guess(found.path(scope), weights) for weights in ((1, 0), (0, 1), (-1, 0), (0, -1))]
        lenses = {guess: _lens(guess, scope) for guess in [None, *guesses]}
        witnesses = placed[:: len(placed) // _MAX_WITNESSES + 1] if guesses else ()
        scores = {
            lens: sum(screen.shows(value, lens.on_screen(box)) for value, box in witnesses)
            for lens in set(lenses.values())
        }
        best = [guess for guess, lens in lenses.items() if scores[lens] == max(scores.values())]
        self._chosen = self._chosen if self._chosen in best else best[0]
        self._rivals = {guess: lenses[guess] for guess in best if guess is not None} if len(best) > 1 else {}

    def _moves(self, scope: Scope) -> list[tuple[Lens, Lens]]:
        return [(_lens(guess, scope), then) for guess, then in self._rivals.items()]


def _lens(guess: _Guess | None, scope: Scope) -> Lens:
    try:
        value, box = box_at(guess.path, scope) if guess else (0, None)
    except PathError:
        return Lens()
    x, y = (box.x, box.y) if box else [as_number(value) or 0] * 2
    return Lens(x * guess.weights[0], y * guess.weights[1]) if guess else Lens()
