"""Remembers where each of a game's objects came from, without keeping any alive."""

from __future__ import annotations

import weakref
from typing import Any, Generic, TypeVar

T = TypeVar("T")


class Origins(Generic[T]):
    """Maps objects to their origins by identity, since a game's subclass may define equality or have no hash."""

    def __init__(self) -> None:
        self.by_id: dict[int, tuple[weakref.ref[Any], T]] = {}

    def add(self, value: Any, origin: T) -> None:
        by_id = self.by_id
        key = id(value)
        by_id[key] = weakref.ref(value, lambda _: by_id.pop(key, None)), origin

    def of(self, value: Any) -> T | None:
        entry = self.by_id.get(id(value))
        return None if entry is None else entry[1]

    def items(self) -> list[tuple[Any, T]]:
        """Return the objects that are still alive, each with its origin."""
        entries = [(reference(), origin) for reference, origin in list(self.by_id.values())]
        return [(value, origin) for value, origin in entries if value is not None]
