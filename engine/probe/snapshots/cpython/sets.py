"""Copies a set's hash table. A set's order depends on all that it has ever held, so its members are not enough."""

from __future__ import annotations

import struct
from collections.abc import Iterable
from typing import Any

from .memory import HEADER, WORD, add_reference, allocate, view

# The fields of `PySetObject`: fill, used, mask, table, hash and finger. Its own small table follows them.
_FIELDS = struct.Struct("qqqQqq")
_ENTRY = 2 * WORD
_SMALL_MASK = 7


def table_at(address: int) -> bytes:
    """Return a copy of the table of the set at ADDRESS, which is valid for as long as its members live."""
    fill, used, mask, table, _, finger = _FIELDS.unpack(view(address + HEADER, _FIELDS.size))
    return _FIELDS.pack(fill, used, mask, 0, -1, finger) + view(table, (mask + 1) * _ENTRY)


def put_table(some_set: set[Any], copy: bytes, members: Iterable[object]) -> None:
    """Give the set the table COPY, which points to MEMBERS."""
    fill, used, mask, _, no_hash, finger = _FIELDS.unpack_from(copy)
    entries = copy[_FIELDS.size :]
    former = list(set.__iter__(some_set))  # No finalizer may run until the set is whole again.
    set.clear(some_set)
    table = id(some_set) + HEADER + _FIELDS.size if mask == _SMALL_MASK else allocate(len(entries))
    if not table:
        raise MemoryError
    for member in members:
        add_reference(member)
    view(table, len(entries))[:] = entries
    _FIELDS.pack_into(view(id(some_set) + HEADER, _FIELDS.size), 0, fill, used, mask, table, no_hash, finger)
    del former
