"""Follows an object through one frame, in which the list that holds it may shift.

It goes by identity and hashes nothing, so the game's serial numbers and the order of its sets stay as they are.
"""

from __future__ import annotations

import weakref
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import reduce
from itertools import islice
from typing import Any, NamedTuple

from .paths import PathError, as_between_frames, follow, parse_path, spelt
from .scope import Scope
from .type_adapters import Step, count_of, is_scalar, items_of

_MAX_PLACES = 50_000

Indices = tuple[int, ...]  # one for each step of a path that is an index


class _Place(NamedTuple):
    """One item of a list. A number or a tuple has no identity, so it is known by its slot in its owner."""

    indices: Indices = ()
    owner: Any = None  # the item, or else the last one on the way to it that has an identity
    slots: tuple[tuple[int, int], ...] = ()  # from the owner on: each list's length, and the index in it


def _index_positions(steps: list[Step]) -> list[int]:
    return [
        position
        for position, (how, what) in enumerate(steps)
        if how in ("item", "member", "value")
        and type(what) is int
        and what >= 0
        and steps[:position] != [("name", "_stack")]
    ]


def indices_in(path: str) -> Indices:
    steps = parse_path(path)
    return tuple(steps[position][1] for position in _index_positions(steps))


def with_indices(path: str, indices: Indices) -> str:
    if indices == indices_in(path):
        return path
    steps = parse_path(path)
    for position, index in zip(_index_positions(steps), indices, strict=True):
        steps[position] = steps[position][0], index
    return reduce(spelt, steps, "")


class Follower:
    def __init__(self) -> None:
        self._wanted: dict[str, Any] | None = None
        self._held: list[tuple[Callable[[], Any], _Place]] = []

    def is_following(self, serial: int | None = None) -> bool:
        return self._wanted is not None and serial in (None, self._wanted["serial"])

    def begin(self, wanted: dict[str, Any], scope: Scope) -> None:
        """Note the object at WANTED's `path`, or with `all` every object in the same lists."""
        places = _places(wanted["path"], scope, wanted["all"])
        self._held = [(_reference(place.owner), place._replace(owner=None)) for place in places]
        self._wanted = wanted

    def forget(self) -> None:
        self._wanted, self._held = None, []

    def report(self, scope: Scope) -> dict[str, Any]:
        """The `path` that the object has now, or "" if it has left. With `all`, also the `moves` of those that stay."""
        assert self._wanted is not None
        path = self._wanted["path"]
        moves = self._moves(_places(path, scope, is_all=False)) if not self._wanted["all"] else {}
        moves = moves or self._moves(_places(path, scope, is_all=True))
        now = moves.get(indices_in(path))
        return {
            "serial": self._wanted["serial"],
            "path": "" if now is None else with_indices(path, now),
            "moves": [[list(old), list(new)] for old, new in moves.items()] if self._wanted["all"] else None,
        }

    def _moves(self, places: list[_Place]) -> dict[Indices, Indices]:
        found: dict[Any, list[Indices]] = {}
        for place in places:
            found.setdefault((id(place.owner), place.slots), []).append(place.indices)
        moves = {}
        for reference, old in self._held:
            owner = reference()
            has_died = owner is None and type(reference) is weakref.ref
            if not has_died and (now := found.get((id(owner), old.slots))):
                moves[old.indices] = old.indices if old.indices in now else now[0]
        return moves


def _reference(value: Any) -> Callable[[], Any]:
    """Weak if it can be, so that the object dies when the game drops it."""
    try:
        return weakref.ref(value)
    except TypeError:
        return lambda: value


def _places(path: str, scope: Scope, is_all: bool) -> list[_Place]:
    """The item at PATH's last index. With IS_ALL, every item that other indices in PATH would give."""
    steps = parse_path(as_between_frames(path, scope))
    positions = _index_positions(steps)
    reached: list[tuple[Any, _Place]] = [(None, _Place())]
    for position, step in enumerate(steps[: positions[-1] + 1]):
        is_index = position in positions
        further = (each for value, place in reached for each in _take_step(value, place, step, is_index, is_all, scope))
        reached = list(islice(further, _MAX_PLACES))
    return [place for _, place in reached]


def _take_step(
    value: Any, place: _Place, step: Step, is_index: bool, is_all: bool, scope: Scope
) -> Iterator[tuple[Any, _Place]]:
    how, what = step
    with suppress(PathError):
        if not is_index:
            yield follow(value, step, scope), place
        elif how == "item" and not issubclass(type(value), (list, tuple, deque)):  # A key does not shift.
            yield follow(value, step, scope), place._replace(indices=(*place.indices, what))
        else:
            length = count_of(value)
            for index, item in enumerate(_items(value, how)) if is_all else [(what, follow(value, step, scope))]:
                indices = (*place.indices, index)
                if is_scalar(item) or issubclass(type(item), tuple):
                    yield item, _Place(indices, place.owner, (*place.slots, (length, index)))
                else:
                    yield item, _Place(indices, item)


def _items(container: Any, how: str) -> list[Any]:
    if how == "member" and issubclass(type(container), dict):
        return list(islice(dict.keys(container), _MAX_PLACES))
    return [item for _, item in items_of(container, 0, min(count_of(container), _MAX_PLACES))]
