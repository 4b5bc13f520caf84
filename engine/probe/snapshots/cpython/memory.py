"""Views of this process's whole memory, which are far quicker than a ctypes call for each access."""

from __future__ import annotations

import ctypes
import operator
import sys
from collections.abc import Callable, Iterable
from typing import Any

WORD = 8
HEADER = 2 * WORD  # of every object: its reference count and its type

# A build without the GIL has a longer header.
IS_SUPPORTED = (
    sys.implementation.name == "cpython"
    and sys.version_info < (3, 15)
    and ctypes.sizeof(ctypes.c_void_p) == WORD
    and object.__basicsize__ == HEADER
)

# A buffer cannot begin at address 0, so an index into these is one word short of its address.
_LENGTH = sys.maxsize // WORD * WORD - WORD
_BYTES = memoryview((ctypes.c_char * _LENGTH).from_address(WORD)).cast("B")
_TUPLE_ITEMS = tuple.__basicsize__
_WORDS = _BYTES.cast("Q")
_OBJECTS = (ctypes.py_object * (_LENGTH // WORD)).from_address(WORD)


def _function(name: str, result: Any, argument: Any) -> Callable[[Any], Any]:
    return ctypes.PYFUNCTYPE(result, argument)((name, ctypes.pythonapi))


_add_reference = _function("Py_IncRef", None, ctypes.c_void_p)
_drop_reference = _function("Py_DecRef", None, ctypes.c_void_p)
allocate = _function("PyMem_Malloc", ctypes.c_void_p, ctypes.c_size_t)
hide_from_collector = _function("PyObject_GC_UnTrack", None, ctypes.py_object)


# These two pass an address, since ctypes would ask a game's object for its `__class__`.
def add_reference(value: object) -> None:
    _add_reference(id(value))


def drop_reference(value: object) -> None:
    _drop_reference(id(value))


def view(address: int, length: int) -> memoryview:
    """Return a writable view of LENGTH bytes at ADDRESS."""
    return _BYTES[address - WORD : address - WORD + length]


def word_at(address: int) -> int:
    return _WORDS[address // WORD - 1]


def set_word(address: int, value: int) -> None:
    _WORDS[address // WORD - 1] = value


def ids_of(objects: Iterable[object]) -> list[int]:
    """Return the id of each of OBJECTS. `id` itself is slow once the sandbox has installed its audit hook."""
    held = tuple(objects)
    start = (id(held) + _TUPLE_ITEMS) // WORD - 1
    return _WORDS[start : start + len(held)].tolist()


def type_ids_of(objects: Iterable[object]) -> list[int]:
    """Return the id of the type of each of OBJECTS. To hash a type instead might call its metaclass."""
    return ids_of(map(type, objects))


def words_at(objects: Iterable[object], offset: int) -> list[int]:
    """Return the word that lies OFFSET bytes from the start of each of OBJECTS."""
    words, shift = _WORDS, offset // WORD - 1
    return [words[(address >> 3) + shift] for address in ids_of(objects)]


def have_same_bytes(addresses: list[int], offset: int, length: int) -> bool:
    """Return whether the LENGTH bytes at OFFSET are the same for all ADDRESSES. It stops at a word that differs."""
    words = _WORDS
    for shift in range((offset + length - 1) // WORD, offset // WORD - 1, -1):
        is_inside = (offset <= shift * WORD + index < offset + length for index in range(WORD))
        mask = int.from_bytes(bytes(255 * each for each in is_inside), sys.byteorder)
        if len({words[(address >> 3) + shift - 1] & mask for address in addresses}) > 1:
            return False
    return True


def object_at(address: int) -> Any:
    """Return the object that the pointer stored at ADDRESS points to."""
    return _OBJECTS[address // WORD - 1]


def object_with_id(address: int) -> Any:
    return ctypes.cast(address, ctypes.py_object).value


def offset_of(value: object, start: int, length: int) -> int:
    """Return how far from START the first pointer to VALUE is. Raise `ValueError` if LENGTH bytes have none."""
    return view(start, length).cast("Q").tolist().index(id(value)) * WORD


def has_same_items(one: tuple[Any, ...], other: tuple[Any, ...]) -> bool:
    """Return whether two tuples hold the very same objects."""
    if len(one) != len(other):
        return False
    if len(one) < 32:
        return all(map(operator.is_, one, other))
    length = len(one) * WORD
    return view(id(one) + _TUPLE_ITEMS, length).tobytes().startswith(view(id(other) + _TUPLE_ITEMS, length))
