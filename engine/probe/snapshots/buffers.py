"""Copies blocks of memory, such as pixels. What has not changed since the last snapshot is shared with that one."""

from __future__ import annotations

from typing import Any

from .cpython.memory import has_same_items, hide_from_collector

_CHUNK_BYTES = 128 << 10  # So that a small change to a large picture costs little.
# What a changed reference costs: itself, and its share of the numbers and dead objects that it keeps alive.
_BYTES_PER_REFERENCE = 24
_SMALLEST_SHARED = 32  # items

Chunks = tuple[bytes, ...]


class TooLarge(Exception):
    """Raised when a state is too large to be kept or hashed. The text says how."""


class Buffers:
    """The large pieces of one snapshot, by the object that each was read from."""

    def __init__(self, earlier: Buffers | None, max_bytes: int) -> None:
        self.sizes: dict[int, int] = {}  # in bytes, by the piece's id
        self._earlier = {} if earlier is None else earlier._pieces
        self._pieces: dict[object, Any] = {}
        self._bytes_left = max_bytes

    def copy(self, key: object, memory: memoryview | bytes) -> Chunks:
        """Return a copy of MEMORY, sharing each chunk that the last copy under KEY has too."""
        self._use(len(memory))
        earlier = self._pieces.get(key) or self._earlier.get(key, ())
        chunks = []
        for number, start in enumerate(range(0, len(memory), _CHUNK_BYTES)):
            part = memory[start : start + _CHUNK_BYTES]
            chunk = earlier[number] if number < len(earlier) else b""
            if len(chunk) != len(part) or not chunk.startswith(part):  # `==` would compare a byte at a time.
                chunk = bytes(part)
            self.sizes[id(chunk)] = len(chunk)
            chunks.append(chunk)
        self._pieces[key] = copy = tuple(chunks)
        return copy

    def share(self, key: object, items: tuple[Any, ...]) -> tuple[Any, ...]:
        """Return ITEMS, or the last tuple under KEY if that has the same objects."""
        if len(items) < _SMALLEST_SHARED:
            return items
        self._use(len(items) * _BYTES_PER_REFERENCE)
        earlier = self._earlier.get(key)
        if earlier is not None and has_same_items(earlier, items):
            items = earlier
        else:
            hide_from_collector(items)  # Or each of the game's full collections would go through every snapshot.
        self._pieces[key] = items
        self.sizes[id(items)] = len(items) * _BYTES_PER_REFERENCE
        return items

    def share_all(self, key: tuple[object, ...], contents: Any) -> Any:
        """Return the named tuple CONTENTS, with each of its large fields shared if it can be."""
        if max(map(len, contents)) < _SMALLEST_SHARED:
            return contents
        return contents._make(
            self.share((*key, index), field) if type(field) is tuple else self._share_bytes((*key, index), field)
            for index, field in enumerate(contents)
        )

    def _use(self, count: int) -> None:
        self._bytes_left -= count
        if self._bytes_left < 0:
            raise TooLarge("its state is larger than com_historyMB")

    def _share_bytes(self, key: object, data: bytes) -> bytes:
        earlier = self._earlier.get(key)
        self._pieces[key] = data = earlier if type(earlier) is bytes and earlier == data else data
        self.sizes[id(data)] = len(data)
        return data

    def finish(self) -> None:
        """Let go of the earlier snapshot's pieces."""
        self._earlier = {}


def holds(memory: memoryview | bytes, chunks: Chunks) -> bool:
    """Return whether MEMORY has exactly the bytes of CHUNKS."""
    starts = range(0, len(memory), _CHUNK_BYTES)
    return len(memory) == sum(map(len, chunks)) and all(
        chunk.startswith(memory[start : start + _CHUNK_BYTES]) for start, chunk in zip(starts, chunks, strict=True)
    )


def write(memory: memoryview, chunks: Chunks) -> None:
    """Fill MEMORY, which has the right length, with CHUNKS."""
    for number, chunk in enumerate(chunks):
        start = number * _CHUNK_BYTES
        memory[start : start + len(chunk)] = chunk
