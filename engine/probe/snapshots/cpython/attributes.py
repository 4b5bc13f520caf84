"""Reads the attributes of instances without giving them a `__dict__`.

Since Python 3.11 an instance keeps its values in an array, and its class keeps the names. Asking for its `__dict__`
changes that for good, and a game's methods then take up to three times as long.
"""

from __future__ import annotations

import ctypes
import gc
import sys
from collections.abc import Sequence
from typing import Any

from .memory import HEADER, IS_SUPPORTED, WORD, have_same_bytes, ids_of, object_at, offset_of, view, word_at, words_at

_MANAGED_DICT = 1 << 4  # bits of `type.__flags__`
_INLINE_VALUES = 1 << 2
_MANY = 16  # From so many objects on, it pays to see first whether all have the same order.
_DICT_OFFSET = -3 * WORD  # from the instance


def _shared_keys_offset() -> int:
    """Return where a class has its `ht_cached_keys`, which follows its qualified name."""

    class Sample:
        pass

    return offset_of(Sample.__qualname__, id(Sample), type.__basicsize__) + WORD


_SHARED_KEYS_OFFSET = _shared_keys_offset() if IS_SUPPORTED else 0


class _AnyDict:
    """Reads and writes the `__dict__` of an object whose class has no descriptor for it, or hides that."""

    _get = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.py_object, ctypes.c_void_p)(
        ("PyObject_GenericGetDict", ctypes.pythonapi)
    )
    _set = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.py_object, ctypes.py_object, ctypes.c_void_p)(
        ("PyObject_GenericSetDict", ctypes.pythonapi)
    )

    def __get__(self, instance: object) -> Any:
        return _AnyDict._get(ctypes.py_object(instance), None)

    def __set__(self, instance: object, value: dict[str, Any]) -> None:
        _AnyDict._set(ctypes.py_object(instance), value, None)


ANY_DICT = _AnyDict()


def may_be_inline(flags: int) -> bool:
    """Return whether a class with these FLAGS, no slots and no base written in C can have such instances."""
    return bool(IS_SUPPORTED and flags & (_INLINE_VALUES if sys.version_info >= (3, 13) else _MANAGED_DICT))


def insertion_orders(objects: Sequence[object]) -> list[bytes | None]:
    """Return each object's attributes as indexes into its class's names, or None if it has a `__dict__`."""
    if sys.version_info >= (3, 13):
        dicts = words_at(objects, _DICT_OFFSET)
        return [None if has else _embedded_order(each) for each, has in zip(ids_of(objects), dicts, strict=True)]
    if sys.version_info >= (3, 12):  # One word is either the dict or, with its low bit set, the array.
        arrays = [word + 1 if word & 1 else 0 for word in words_at(objects, _DICT_OFFSET)]
    else:
        arrays = words_at(objects, _DICT_OFFSET - WORD)
    first = _order_below(arrays[0])
    if (
        first is not None
        and len(arrays) >= _MANY
        and all(arrays)
        and have_same_bytes(arrays, -2 - len(first), len(first) + 1)
    ):
        return [first] * len(arrays)
    return list(map(_order_below, arrays))


def _order_below(array: int) -> bytes | None:
    """The second byte below the array of values is their number, and their indexes go down from there."""
    if not array:
        return None
    count = view(array - 2, 1)[0]
    return view(array - 2 - count, count).tobytes()[::-1]


def _embedded_order(address: int) -> bytes | None:
    capacity, size, _, is_valid = view(address + HEADER, 4)
    return view(address + HEADER + WORD + capacity * WORD, size).tobytes() if is_valid else None


def names_in(kind: type, order: bytes) -> tuple[str, ...]:
    """Return the names that ORDER stands for in the class KIND."""
    keys = word_at(id(kind) + _SHARED_KEYS_OFFSET)
    entries = keys + 4 * WORD + (1 << view(keys + WORD + 1, 1)[0])  # after the header and the hash table
    return tuple(object_at(entries + index * 2 * WORD) for index in order)


def values_in(objects: Sequence[object], order: bytes) -> list[Any]:
    """Return the values of OBJECTS, which all have ORDER, one object after another."""
    count = len(order)
    found = gc.get_referents(*objects)  # each one's values by index, and then its class
    del found[count :: count + 1]
    by_index = sorted(order)
    if bytes(by_index) == order:
        return found
    values = found.copy()
    for position, index in enumerate(order):
        values[position::count] = found[by_index.index(index) :: count]
    return values
