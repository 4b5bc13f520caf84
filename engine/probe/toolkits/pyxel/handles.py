"""Tells pyxel's objects apart, and reaches their memory.

A `pyxel.Image`, `Sound` and so on is only a handle: a counted pointer to an object in Rust. `pyxel.images[0]` makes a
new handle each time, and two handles of one object are not even equal.
"""

from __future__ import annotations

import ctypes
import sys
from collections import Counter
from typing import Any, ClassVar, Generic, TypeVar

import pyxel

T = TypeVar("T")

# A game may store its own value under one of these names, as in `pyxel.font = ...`, and pyxel takes no note of that.
BANKS = {
    name: getattr(pyxel, name) for name in ("colors", "images", "tilemaps", "channels", "tones", "sounds", "musics")
}
SCREEN, CURSOR, FONT_IMAGE = pyxel.screen, pyxel.cursor, pyxel.font

_POINTER_OFFSET = object.__basicsize__
_FIRST_PRUNING = 256  # entries
_word_at = ctypes.c_size_t.from_address
_MEMORY_OF = {kind: kind.data_ptr for kind in (pyxel.Image, pyxel.Tilemap)}


def address_of(handle: Any) -> int:
    """Return a number that is the same for all the handles of one object."""
    return _word_at(id(handle) + _POINTER_OFFSET).value


def are_handles_understood() -> bool:
    """Return whether this build of pyxel lays out its handles as this module expects."""
    for bank in (pyxel.images, pyxel.sounds):
        first, other = bank[0], bank[1]
        if not address_of(first) == address_of(bank[0]) != address_of(other):
            return False
        before = _count_of(first)
        second = bank[0]
        if _count_of(second) != before + 1:
            return False
    return True


def memory_of(canvas: Any) -> memoryview:
    """Return the writable bytes of an image (one for each pixel) or a tilemap (four for each tile).

    They are valid only while CANVAS lives, and the screen's only until it is resized.
    """
    if not canvas.width or not canvas.height:
        return memoryview(bytearray())
    return memoryview(_MEMORY_OF[type(canvas)](canvas)).cast("B")


def _count_of(handle: Any) -> int:
    """Return how many pointers there are to the object. Rust keeps that at the start of it."""
    return _word_at(address_of(handle)).value


class ByObject(Generic[T]):
    """Maps pyxel's objects to values. Now and then, it drops those that only such maps hold."""

    _all: ClassVar[list[ByObject[Any]]] = []

    def __init__(self) -> None:
        self._entries: dict[int, tuple[Any, T]] = {}  # The handle keeps the address from being used again.
        self._prunes_at = _FIRST_PRUNING
        self._all.append(self)

    def get(self, handle: Any) -> T | None:
        entry = self._entries.get(address_of(handle))
        return None if entry is None else entry[1]

    def set(self, handle: Any, value: T) -> T:
        if len(self._entries) >= self._prunes_at:
            self._prune()
        self._entries[address_of(handle)] = handle, value
        return value

    def items(self) -> list[tuple[Any, T]]:
        return list(self._entries.values())

    def clear(self) -> None:
        self._entries = {}

    def _prune(self) -> None:
        for address in list(self._entries):
            tables = [table._entries for table in self._all if address in table._entries]
            if not _is_in_use([table[address] for table in tables]):
                for table in tables:
                    del table[address]
        self._prunes_at = max(_FIRST_PRUNING, 2 * len(self._entries))


def _is_in_use(entries: list[tuple[Any, object]]) -> bool:
    """Return whether anything but ENTRIES, which are all of one object, holds that."""
    uses = Counter(id(entry[0]) for entry in entries)
    has_other_handles = _count_of(entries[0][0]) > len(uses)
    # `getrefcount` counts its own argument too.
    return has_other_handles or any(sys.getrefcount(entry[0]) > uses[id(entry[0])] + 1 for entry in entries)
