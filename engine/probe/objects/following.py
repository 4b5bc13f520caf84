"""Tracks an object through one frame, during which its index in a list may change.

Objects are compared by identity and never hashed, so the game's serial numbers and set orders are not disturbed.
"""

from __future__ import annotations

import weakref
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import reduce
from itertools import islice
from typing import Any, NamedTuple

from ..frame_request import FollowRequest
from ..observations import FollowReport
from .paths import PathError, as_between_frames, follow, parse_path, spelt
from .scope import Scope
from .type_adapters import PathStep, count_of, is_scalar, items_of

_MAX_LOCATIONS = 50_000

Indices = tuple[int, ...]  # one for each step of a path that is an index


class _Location(NamedTuple):
    """The location of one item of a list.

    A number or a tuple has no identity, so its slot in its owner identifies it.
    """

    indices: Indices = ()
    owner: Any = None  # the item, or else the last one on the way to it that has an identity
    slots: tuple[tuple[int, int], ...] = ()  # from the owner on: each list's length, and the index in it


def _index_positions(steps: list[PathStep]) -> list[int]:
    return [
        position
        for position, (step_kind, key) in enumerate(steps)
        if step_kind in ("item", "member", "value")
        and type(key) is int
        and key >= 0
        and steps[:position] != [("name", "_stack")]
    ]


def indices_in(path: str) -> Indices:
    """Return the list indices in PATH."""
    steps = parse_path(path)
    return tuple(steps[position][1] for position in _index_positions(steps))


def with_indices(path: str, indices: Indices) -> str:
    """Return PATH with its list indices replaced by INDICES."""
    if indices == indices_in(path):
        return path
    steps = parse_path(path)
    for position, index in zip(_index_positions(steps), indices, strict=True):
        steps[position] = steps[position][0], index
    return reduce(spelt, steps, "")


class Follower:
    """Finds the selected object again after a frame, and reports its new path."""

    def __init__(self) -> None:
        self._request: FollowRequest | None = None
        self._tracked: list[tuple[Callable[[], Any], _Location]] = []

    def is_following(self, serial: int | None = None) -> bool:
        """Return whether a request is being tracked, and with SERIAL, whether it is that one."""
        return self._request is not None and serial in (None, self._request["serial"])

    def begin(self, request: FollowRequest, scope: Scope) -> None:
        """Record the object at the request's `path`, or with `all`, every object in the same lists."""
        locations = _locations(request["path"], scope, request["all"])
        self._tracked = [(_reference(location.owner), location._replace(owner=None)) for location in locations]
        self._request = request

    def forget(self) -> None:
        self._request = None
        self._tracked = []

    def report(self, scope: Scope) -> FollowReport:
        """Return the object's current `path`, or "" if it is gone. With `all`, add the `moves` of those that remain."""
        assert self._request is not None
        path = self._request["path"]
        moves = self._moves(_locations(path, scope, is_all=False)) if not self._request["all"] else {}
        moves = moves or self._moves(_locations(path, scope, is_all=True))
        current = moves.get(indices_in(path))
        return {
            "serial": self._request["serial"],
            "path": "" if current is None else with_indices(path, current),
            "moves": [(list(old), list(new)) for old, new in moves.items()] if self._request["all"] else None,
        }

    def _moves(self, locations: list[_Location]) -> dict[Indices, Indices]:
        """Map the old indices of each recorded object that is among LOCATIONS to its new ones."""
        by_identity: dict[Any, list[Indices]] = {}
        for location in locations:
            by_identity.setdefault((id(location.owner), location.slots), []).append(location.indices)
        moves = {}
        for reference, old in self._tracked:
            owner = reference()
            has_died = owner is None and type(reference) is weakref.ref
            current = by_identity.get((id(owner), old.slots))
            if current and not has_died:
                moves[old.indices] = old.indices if old.indices in current else current[0]
        return moves


def _reference(value: Any) -> Callable[[], Any]:
    """Return a reference to VALUE. It is weak if possible, so that the object is freed when the game drops it."""
    try:
        return weakref.ref(value)
    except TypeError:
        return lambda: value


def _locations(path: str, scope: Scope, is_all: bool) -> list[_Location]:
    """Locate the item at the last index in PATH. With IS_ALL, locate every item that other indices would give."""
    steps = parse_path(as_between_frames(path, scope))
    positions = _index_positions(steps)
    reached: list[tuple[Any, _Location]] = [(None, _Location())]
    for position, step in enumerate(steps[: positions[-1] + 1]):
        is_index = position in positions
        further = (
            result
            for value, location in reached
            for result in _take_step(value, location, step, is_index, is_all, scope)
        )
        reached = list(islice(further, _MAX_LOCATIONS))
    return [location for _, location in reached]


def _take_step(
    value: Any, location: _Location, step: PathStep, is_index: bool, is_all: bool, scope: Scope
) -> Iterator[tuple[Any, _Location]]:
    step_kind, key = step
    with suppress(PathError):
        if not is_index:
            yield follow(value, step, scope), location
        elif step_kind == "item" and not issubclass(type(value), (list, tuple, deque)):  # A key does not shift.
            yield follow(value, step, scope), location._replace(indices=(*location.indices, key))
        else:
            length = count_of(value)
            items = enumerate(_items(value, step_kind)) if is_all else [(key, follow(value, step, scope))]
            for index, item in items:
                indices = (*location.indices, index)
                if is_scalar(item) or issubclass(type(item), tuple):
                    yield item, _Location(indices, location.owner, (*location.slots, (length, index)))
                else:
                    yield item, _Location(indices, item)


def _items(container: Any, step_kind: str) -> list[Any]:
    if step_kind == "member" and issubclass(type(container), dict):
        return list(islice(dict.keys(container), _MAX_LOCATIONS))
    return [item for _, item in items_of(container, 0, min(count_of(container), _MAX_LOCATIONS))]
