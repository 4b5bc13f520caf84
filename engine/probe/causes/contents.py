"""Notes what a value contains, with quick tests that tell when it may have changed.

A value contains its items, and a game's object its fields, all the way down through plain data such as lists, rects and
arrays. Another of the game's objects, or an image, counts only by which one it is. Otherwise every value that refers to
the world would contain all of it.
"""

from __future__ import annotations

import array
import enum
import zlib
from collections import deque
from collections.abc import Callable, Iterable
from functools import reduce
from operator import is_
from typing import Any, NamedTuple

from ..cause_report import Shown
from ..objects.c_state import c_state_of
from ..objects.paths import spelt
from ..objects.summary import MAX_FINGERPRINTED, TooLarge, short_text
from ..objects.type_adapters import (
    ATOMIC_SHAPES,
    PathStep,
    adapter_of,
    bases_of,
    count_of,
    fields_of,
    is_code,
    is_json_number_or_none,
    is_scalar,
    items_of,
    members_of,
    name_of,
    stored_in,
    unboxed,
)
from ..questions import Json

Guard = Callable[[], bool]  # It returns True while what it guards has surely not changed.

MISSING: Any = object()  # stands for a value that does not exist
NOT_SET: Shown = {"text": "not set", "plain": None}
_MAX_BYTES = 16 << 20
_MAX_PLAIN_ITEMS = 200
_MAX_PLAIN_TEXT = 10_000
_CONTAINERS = ("[]", "()", "{}", "{:}", "group", "array")


class Unreadable(Exception):
    """A value keeps its state where it cannot be read."""


class _Part(NamedTuple):
    """One of the things that a value contains."""

    route: tuple[PathStep, ...]
    state: Any  # plain data that refers to none of the game's objects
    identity: int = 0  # for an object that counts by which one it is


class Contents:
    """What a value contained at one moment."""

    def __init__(self, value: Any) -> None:
        """Raise `TooLarge` or `Unreadable` if VALUE cannot be followed."""
        self.guards: list[Guard] = []
        self.parts: list[_Part] = []
        self._visited: dict[int, Any] = {}  # It holds the objects, so that their ids are not reused.
        self._bytes = 0
        if value is MISSING:
            self.shown = NOT_SET
            return
        self.shown = shown(value)
        pending: deque[tuple[tuple[PathStep, ...], Any]] = deque([((), value)])
        while pending:
            route, value = pending.popleft()
            pending += (((*route, step), child) for step, child in self._read(route, value))
            if len(self.parts) + len(pending) > MAX_FINGERPRINTED:
                raise TooLarge(f"it holds over {MAX_FINGERPRINTED:,} values; name a part of it")

    def checksum(self) -> int:
        """Return a number that is the same for the same contents, in another process too."""
        return zlib.crc32(ascii([_canonical(part.state) for part in self.parts]).encode())

    def difference_from(self, old: Contents) -> str:
        """Describe the first part that differs from OLD's, or return "" if the value has no such part."""
        for before, after in zip(old.parts, self.parts, strict=False):
            if before != after:
                if before.route != after.route or not after.route:
                    return ""
                place = reduce(spelt, after.route, "")
                is_plain = is_scalar(before.state) and is_scalar(after.state) and type(after.state) is not bytes
                return f"{place} from {text_of(before.state)} to {text_of(after.state)}" if is_plain else place
        return ""

    def _read(self, route: tuple[PathStep, ...], value: Any) -> list[tuple[PathStep, Any]]:
        """Add the part and the guards for VALUE itself, and return its children."""
        value = unboxed(value)
        view = adapter_of(value)
        if is_scalar(value):
            self.parts.append(_Part(route, ("nan",) if value != value else value))
            return []
        if view.shape in ATOMIC_SHAPES or is_code(value) or issubclass(type(value), (enum.Enum, int, float, str)):
            text = short_text(value)
            self.parts.append(_Part(route, (text,)))
            if view.shape == "setting":
                self.guards.append(lambda: short_text(value) == text)
            return []
        is_data = view.shape in _CONTAINERS or view.numbers is not None or _compares_by_value(value)
        was_visited = id(value) in self._visited
        self._visited[id(value)] = value
        if route and (was_visited or not is_data):
            self.parts.append(_Part(route, (name_of(type(value)),), 0 if is_data else id(value)))
            return []
        self.parts.append(_Part(route, (name_of(type(value)), count_of(value)), 0 if is_data else id(value)))
        if view.numbers is not None:
            self._guard_by(view.numbers, value, route)
        elif view.contents is not None and (view.shape != "array" or view.contents(value).nbytes):
            self._guard_bytes(view.contents, value, route)
            return []
        elif issubclass(type(value), (bytearray, array.array)):
            self._guard_bytes(lambda buffer: buffer, value, route)
            return []
        elif view.length is not None:
            return self._items(value, route)
        elif not view.shape and (state := c_state_of(value)) != []:
            if state is not None:
                self._guard_by(_c_state_text, value, route)
            elif not route:
                raise Unreadable(f"the state of a {name_of(type(value))} cannot be read")
        return self._fields(value, only_stored=view.numbers is not None)

    def _items(self, value: Any, route: tuple[PathStep, ...]) -> list[tuple[PathStep, Any]]:
        items = items_of(value, 0, MAX_FINGERPRINTED + 1)
        kind = type(value)
        if issubclass(kind, dict):
            self.parts.append(_Part(route, tuple(map(short_text, dict.keys(value)))))
            self._guard_dict(value)
        elif base := next((base for base in (list, deque, set) if issubclass(kind, base)), None):
            self.guards.append(_same_objects(base.__len__, base.__iter__, value))
        elif not issubclass(kind, (tuple, frozenset)):
            self.guards.append(_same_objects(count_of, _all_items, value))
        return items

    def _fields(self, value: Any, only_stored: bool) -> list[tuple[PathStep, Any]]:
        stored = stored_in(value)
        fields = dict(stored) if only_stored else fields_of(value)
        if stored is stored_in(value):  # Otherwise it has no `__dict__`.
            self._guard_dict(stored)
        if not only_stored and any(members_of(base).get("__slots__") for base in bases_of(type(value))):
            self.guards.append(_same_objects(lambda owner: len(fields_of(owner)), _field_values, value))
        return [(("attr", name), child) for name, child in fields.items()]

    def _guard_dict(self, value: dict[Any, Any]) -> None:
        self.guards += [_same_objects(dict.__len__, part, value) for part in (dict.keys, dict.values)]

    def _guard_by(self, read: Callable[[Any], list[Any]], value: Any, route: tuple[PathStep, ...]) -> None:
        state = read(value)
        self.parts.append(_Part(route, tuple("nan" if each != each else each for each in state)))
        self.guards.append(lambda: read(value) == state)

    def _guard_bytes(self, read: Callable[[Any], Any], value: Any, route: tuple[PathStep, ...]) -> None:
        state = memoryview(read(value)).tobytes()
        self._bytes += len(state)
        if self._bytes > _MAX_BYTES:
            raise TooLarge(f"it holds over {_MAX_BYTES >> 20} MB; name a part of it")
        self.parts.append(_Part(route, state))
        self.guards.append(lambda: memoryview(read(value)).tobytes() == state)


def text_of(value: Any) -> str:
    """Return a short text for VALUE. A float has as many digits as a watch shows."""
    return short_text(float(f"{value:.7g}") if type(value) is float else value)


def shown(value: Any) -> Shown:
    """Describe VALUE. Its plain form is JSON if that is short, a rect's or a vector's numbers, or else its text."""
    text = text_of(value)
    try:
        return {"text": text, "plain": _plain(value, [_MAX_PLAIN_ITEMS])}
    except TooLarge:
        return {"text": text, "plain": text}


def _plain(value: Any, budget: list[int]) -> Json:
    budget[0] -= 1
    if budget[0] < 0:
        raise TooLarge
    value = unboxed(value)
    view = adapter_of(value)
    kind = type(value)
    if is_json_number_or_none(value):
        scalar: Json = value
        return scalar
    if kind is str:
        return str(value[:_MAX_PLAIN_TEXT])
    if view.numbers is not None:
        return [_plain(number, budget) for number in view.numbers(value)]
    if view.shape in ("[]", "()", "array"):
        return [_plain(item, budget) for _, item in items_of(value, 0, _MAX_PLAIN_ITEMS + 1)]
    if view.shape == "{:}" and all(type(key) is str for key in dict.keys(value)):
        return {key: _plain(item, budget) for key, item in dict.items(value)}
    return short_text(value)


def _canonical(state: Any) -> Any:
    """Return STATE in a short form that is spelt alike for equal numbers, such as 0, -0.0 and False."""
    if type(state) is tuple:
        return tuple(map(_canonical, state))
    if type(state) is bool or (type(state) is float and state.is_integer()):
        return int(state)
    if type(state) is int and state.bit_length() > 1024:  # Python refuses to print a very long one.
        return hash(state)
    return zlib.crc32(state) if type(state) is bytes else state


def _compares_by_value(value: Any) -> bool:
    """Return whether VALUE's class defines equality, as a dataclass or a game's own vector does."""
    return any("__eq__" in members_of(base) for base in bases_of(type(value))[:-1])


def _same_objects(length: Callable[[Any], int], contents: Callable[[Any], Iterable[Any]], value: Any) -> Guard:
    """Return a guard that VALUE has the very same objects. Comparing them with `==` would run the game's code."""
    held = list(contents(value))
    count = len(held)
    return lambda: length(value) == count and all(map(is_, contents(value), held))


def _all_items(value: Any) -> list[Any]:
    return [item for _, item in items_of(value, 0, count_of(value))]


def _field_values(value: Any) -> Iterable[Any]:
    return fields_of(value).values()


def _c_state_text(value: Any) -> list[Any]:
    return [part if is_scalar(part) else short_text(part) for part in c_state_of(value) or ()]
