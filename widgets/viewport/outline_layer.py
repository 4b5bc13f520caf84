"""Draws the debugger's outlines in the current GL context."""

import ctypes

from framescope.engine.render.gl import address_of, delete, generate, gl, integer
from framescope.engine.render.shaders import link_program

from .strokes import VERTEX


class OutlineLayer:
    """Owns the GL objects that draw the outlines."""

    def __init__(self) -> None:
        self._program = link_program("outline")
        self._array = generate(gl.glGenVertexArrays)
        self._buffer = generate(gl.glGenBuffers)
        self._previous_array = integer(gl.GL_VERTEX_ARRAY_BINDING)
        self._area_uniform = gl.glGetUniformLocation(self._program, b"area")
        gl.glBindVertexArray(self._array)
        gl.glBindBuffer(gl.GL_ARRAY_BUFFER, self._buffer)
        for index, (count, kind, offset) in enumerate(((2, gl.GL_FLOAT, 0), (4, gl.GL_UNSIGNED_BYTE, 8))):
            gl.glEnableVertexAttribArray(index)
            gl.glVertexAttribPointer(index, count, kind, True, VERTEX.itemsize, ctypes.c_void_p(offset))
        gl.glBindVertexArray(self._previous_array)

    def draw(self, vertices: bytes, area: tuple[int, int]) -> None:
        """Draw triangles over the picture."""
        data = bytearray(vertices)
        if not data:
            return
        gl.glViewport(0, 0, *area)
        gl.glUseProgram(self._program)
        gl.glUniform2f(self._area_uniform, *area)
        gl.glBindVertexArray(self._array)
        gl.glBindBuffer(gl.GL_ARRAY_BUFFER, self._buffer)
        gl.glBufferData(gl.GL_ARRAY_BUFFER, len(data), address_of(data), gl.GL_STREAM_DRAW)
        gl.glDrawArrays(gl.GL_TRIANGLES, 0, len(data) // VERTEX.itemsize)
        gl.glBindVertexArray(self._previous_array)

    def delete(self) -> None:
        """Delete the GL objects."""
        gl.glDeleteProgram(self._program)
        delete(gl.glDeleteBuffers, self._buffer)
        delete(gl.glDeleteVertexArrays, self._array)
