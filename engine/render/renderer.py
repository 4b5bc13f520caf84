"""Rasterises a draw list: one instanced draw for each run of quads that share a texture."""

import ctypes
import weakref
from dataclasses import dataclass

import numpy as np

from .batches import batches_of
from .draw import QUAD, DrawList
from .framebuffer import Framebuffer
from .gl import address_of, delete, generate, gl, new_texture
from .image import Sheet
from .shaders import link_program
from .text import ATLAS

# For each shader input in order: the field that it starts at, its components and their type.
_ATTRIBUTES = (("centre", 4, "FLOAT"), ("uv", 4, "FLOAT"), ("angle", 2, "FLOAT"), ("color", 4, "UNSIGNED_BYTE"))


@dataclass
class _Texture:
    name: int
    version: int = -1


class Renderer:
    def __init__(self) -> None:
        self.batches = 0  # of the last list
        self.gpu_ms: float | None = None
        self._textures: weakref.WeakKeyDictionary[Sheet, _Texture] = weakref.WeakKeyDictionary()
        self._texture_names: set[int] = set()
        self._blank = Sheet(np.zeros((1, 1, 4), np.uint8))
        self._vertex_array = generate(gl.glGenVertexArrays)
        self._buffer = generate(gl.glGenBuffers)
        gl.glBindVertexArray(self._vertex_array)
        self._program = link_program("quad")
        self._screen_uniform = gl.glGetUniformLocation(self._program, b"screen")
        gl.glBindBuffer(gl.GL_ARRAY_BUFFER, self._buffer)
        assert QUAD.fields is not None
        for index, (field, components, kind) in enumerate(_ATTRIBUTES):
            offset = ctypes.c_void_p(QUAD.fields[field][1])
            gl.glEnableVertexAttribArray(index)
            gl.glVertexAttribPointer(index, components, getattr(gl, "GL_" + kind), True, QUAD.itemsize, offset)
            gl.glVertexAttribDivisor(index, 1)
        gl.glBindVertexArray(0)

    @property
    def texture_count(self) -> int:
        return len(self._textures)

    def rasterise(self, drawn: DrawList, target: Framebuffer, clear: bool) -> None:
        target.bind()
        if clear:
            gl.glClearColor(*(channel / 255 for channel in drawn.background))
            gl.glClear(gl.GL_COLOR_BUFFER_BIT)
        gl.glUseProgram(self._program)
        gl.glUniform2f(self._screen_uniform, *target.size)
        gl.glBindVertexArray(self._vertex_array)
        gl.glBindBuffer(gl.GL_ARRAY_BUFFER, self._buffer)
        gl.glEnable(gl.GL_BLEND)
        gl.glBlendFunc(gl.GL_SRC_ALPHA, gl.GL_ONE_MINUS_SRC_ALPHA)
        batches = batches_of(drawn)
        for batch in batches:
            data = bytearray().join(part.tobytes() for part in batch.parts)
            self._bind(batch.texture or self._blank)
            gl.glBufferData(gl.GL_ARRAY_BUFFER, len(data), address_of(data), gl.GL_STREAM_DRAW)
            gl.glDrawArraysInstanced(gl.GL_TRIANGLE_STRIP, 0, 4, len(data) // QUAD.itemsize)
        self.batches = len(batches)
        self._free_unused_textures()
        target.finish()

    def delete(self) -> None:
        ATLAS.forget()
        self._textures.clear()
        self._free_unused_textures()
        gl.glDeleteProgram(self._program)
        delete(gl.glDeleteBuffers, self._buffer)
        delete(gl.glDeleteVertexArrays, self._vertex_array)

    def _bind(self, sheet: Sheet) -> None:
        if sheet not in self._textures:
            self._textures[sheet] = _Texture(new_texture())
            self._texture_names.add(self._textures[sheet].name)
        texture = self._textures[sheet]
        gl.glBindTexture(gl.GL_TEXTURE_2D, texture.name)
        if texture.version != sheet.version:
            height, width = sheet.pixels.shape[:2]
            pixels = address_of(sheet.pixels)
            gl.glTexImage2D(gl.GL_TEXTURE_2D, 0, gl.GL_RGBA8, width, height, 0, gl.GL_RGBA, gl.GL_UNSIGNED_BYTE, pixels)
            texture.version = sheet.version

    def _free_unused_textures(self) -> None:
        # Here rather than in a finalizer, which could run with another context current.
        if len(self._textures) < len(self._texture_names):
            used = {texture.name for texture in self._textures.values()}
            for name in self._texture_names - used:
                delete(gl.glDeleteTextures, name)
            self._texture_names = used
