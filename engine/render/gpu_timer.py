"""Measures how long the driver takes over some drawing, by the driver's own clock.

It takes two timestamps. A GL_TIME_ELAPSED query could not run inside a game's own, and llvmpipe's covers one tile.
"""

import ctypes

from .gl import delete, generate, gl, integer, is_llvmpipe, string

_QUERY_BUFFER_BINDING = 0x9193  # OpenGL 4.4


class GpuTimer:
    """Times the GL calls between `begin` and `end`."""

    def __init__(self) -> None:
        bits = ctypes.c_int()
        gl.glGetQueryiv(gl.GL_TIMESTAMP, gl.GL_QUERY_COUNTER_BITS, ctypes.byref(bits))
        self._bits = bits.value
        self._began, self._ended = generate(gl.glGenQueries), generate(gl.glGenQueries)
        self._is_tiled = is_llvmpipe()
        self._began_at = ctypes.c_int64()
        names = (string(gl.glGetStringi(gl.GL_EXTENSIONS, index)) for index in range(integer(gl.GL_NUM_EXTENSIONS)))
        self._has_query_buffers = "GL_ARB_query_buffer_object" in names

    def begin(self) -> None:
        if self._is_tiled:  # A query would be answered as the last tile begins.
            gl.glGetInteger64v(gl.GL_TIMESTAMP, ctypes.byref(self._began_at))
        elif self._bits:
            gl.glQueryCounter(self._began, gl.GL_TIMESTAMP)

    def end(self) -> None:
        if self._bits:
            gl.glQueryCounter(self._ended, gl.GL_TIMESTAMP)

    def milliseconds(self) -> float | None:
        """Wait for the drawing to end, and return its time. Return None if it cannot be measured."""
        if not self._bits or (self._has_query_buffers and integer(_QUERY_BUFFER_BINDING)):
            return None  # A game that has bound a query buffer would get the result written into it.
        began = self._began_at.value if self._is_tiled else _result(self._began)
        return (_result(self._ended) - began) % (1 << self._bits) / 1e6

    def delete(self) -> None:
        delete(gl.glDeleteQueries, self._began)
        delete(gl.glDeleteQueries, self._ended)


def _result(query: int) -> int:
    nanoseconds = ctypes.c_uint64()
    gl.glGetQueryObjectui64v(query, gl.GL_QUERY_RESULT, ctypes.byref(nanoseconds))
    return nanoseconds.value
