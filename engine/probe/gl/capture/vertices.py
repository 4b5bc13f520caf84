"""Reads back the vertices that OpenGL is about to draw, which may differ from those that a library means it to."""

from __future__ import annotations

import array
import ctypes
from collections.abc import Iterator

from ..functions import gl
from .batches import Elements
from .targets import COPY_READ_BUFFER, bound, queried

_CURRENT_PROGRAM, _ELEMENT_ARRAY_BUFFER_BINDING, _BUFFER_SIZE = 0x8B8D, 0x8895, 0x8764
_BUFFER_BINDING, _SIZE, _TYPE = 0x889F, 0x8623, 0x8625  # of an attribute
_TYPE_CODES = {0x1401: "B", 0x1403: "H", 0x1405: "I", 0x1406: "f"}


def read_indexes(elements: Elements) -> Iterator[tuple[int, int]]:
    """Yield the position of each of ELEMENTS in the draw, and its vertex."""
    indexes = None
    if elements.index_type:
        indexes = _contents(gl.integer(_ELEMENT_ARRAY_BUFFER_BINDING), elements.index_type)
    for first, count in elements.spans:
        yield from ((each, each if indexes is None else indexes[each]) for each in range(first, first + count))


def read_attribute(name: str) -> list[array.array[float]]:
    """Return each vertex's attribute NAME, which has a buffer to itself. It is empty if the shader lacks it."""
    location = gl.glGetAttribLocation(gl.integer(_CURRENT_PROGRAM), name.encode())
    if location < 0:
        return []
    buffer, size, kind = (queried(gl.glGetVertexAttribiv, location, each) for each in (_BUFFER_BINDING, _SIZE, _TYPE))
    numbers = _contents(buffer, kind)
    return [numbers[start : start + size] for start in range(0, len(numbers), size)]


def _contents(buffer: int, kind: int) -> array.array:  # type: ignore[type-arg]
    with bound(COPY_READ_BUFFER, buffer):
        data = ctypes.create_string_buffer(queried(gl.glGetBufferParameteriv, COPY_READ_BUFFER, _BUFFER_SIZE))
        gl.glGetBufferSubData(COPY_READ_BUFFER, ctypes.c_ssize_t(0), ctypes.c_ssize_t(len(data)), data)
    return array.array(_TYPE_CODES[kind], data.raw)
