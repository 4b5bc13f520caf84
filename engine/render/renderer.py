"""Rasterises a draw list: one upload of its quads, and one draw for each batch."""

import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np

from .batches import Batch, batches_of
from .draw import QUAD, DrawList
from .framebuffer import Framebuffer
from .gl import address_of, delete, generate, gl, integer, is_llvmpipe, new_texture
from .gpu_timer import GpuTimer
from .image import Sheet
from .shaders import link_program
from .text import ATLAS

_VERTICES = 6  # of a quad


@dataclass
class _Texture:
    name: int
    version: int = -1


class Renderer:
    def __init__(self) -> None:
        self.batches = 0  # of the last list
        self.gpu_ms: float | None = None  # of the last list; None if the driver has no timer
        self._timer = GpuTimer()
        self._textures: weakref.WeakKeyDictionary[Sheet, _Texture] = weakref.WeakKeyDictionary()
        self._texture_names: set[int] = set()
        self._blank = Sheet(np.zeros((1, 1, 4), np.uint8))
        self._vertex_array = generate(gl.glGenVertexArrays)  # It is empty, but a draw needs one.
        self._buffer = generate(gl.glGenBuffers)
        self._buffer_texture = generate(gl.glGenTextures)
        self._most_quads = min(integer(gl.GL_MAX_TEXTURE_BUFFER_SIZE), 1 << 27) * 4 // QUAD.itemsize
        gl.glBindVertexArray(self._vertex_array)
        self._program = link_program("quad")
        self._screen_uniform = gl.glGetUniformLocation(self._program, b"screen")
        self._quads_uniform = gl.glGetUniformLocation(self._program, b"quads")
        gl.glBindVertexArray(0)
        if is_llvmpipe():
            _keep_freed_memory()

    @property
    def texture_count(self) -> int:
        return len(self._textures)

    def rasterise(self, drawn: DrawList, target: Framebuffer, clear: bool) -> None:
        batches = batches_of(drawn)
        target.bind()
        gl.glUseProgram(self._program)
        gl.glUniform2f(self._screen_uniform, *target.size)
        gl.glBindVertexArray(self._vertex_array)
        gl.glEnable(gl.GL_BLEND)
        gl.glBlendFunc(gl.GL_SRC_ALPHA, gl.GL_ONE_MINUS_SRC_ALPHA)
        self._timer.begin()
        if clear:
            gl.glClearColor(*(channel / 255 for channel in drawn.background))
            gl.glClear(gl.GL_COLOR_BUFFER_BIT)
        with self._buffer_bound():
            self._draw(batches)
        self._timer.end()
        self._free_unused_textures()
        target.finish()
        self.batches, self.gpu_ms = len(batches), self._timer.milliseconds()

    def delete(self) -> None:
        ATLAS.forget()
        self._textures.clear()
        self._free_unused_textures()
        self._timer.delete()
        gl.glDeleteProgram(self._program)
        delete(gl.glDeleteTextures, self._buffer_texture)
        delete(gl.glDeleteBuffers, self._buffer)
        delete(gl.glDeleteVertexArrays, self._vertex_array)

    @contextmanager
    def _buffer_bound(self) -> Iterator[None]:
        """The shader reads the quads through texture unit 1, which `default_state` does not give back to a game."""
        gl.glBindBuffer(gl.GL_ARRAY_BUFFER, self._buffer)
        gl.glUniform1i(self._quads_uniform, 1)
        gl.glActiveTexture(gl.GL_TEXTURE1)
        before = integer(gl.GL_TEXTURE_BINDING_BUFFER)
        gl.glBindTexture(gl.GL_TEXTURE_BUFFER, self._buffer_texture)
        try:
            yield
        finally:
            gl.glActiveTexture(gl.GL_TEXTURE1)
            gl.glBindTexture(gl.GL_TEXTURE_BUFFER, before)
            gl.glActiveTexture(gl.GL_TEXTURE0)

    def _draw(self, batches: list[Batch]) -> None:
        data = bytearray().join(part.tobytes() for batch in batches for part in batch.parts)
        done = 0
        for batch in batches:
            end = done + sum(map(len, batch.parts))
            while done < end:  # Once, unless the list is longer than a buffer texture can be.
                first = done % self._most_quads
                count = min(end - done, self._most_quads - first)
                if first == 0:
                    self._upload(memoryview(data)[done * QUAD.itemsize :][: self._most_quads * QUAD.itemsize])
                self._bind(batch.texture or self._blank)
                gl.glDrawArrays(gl.GL_TRIANGLES, first * _VERTICES, count * _VERTICES)
                done += count

    def _upload(self, quads: memoryview) -> None:
        gl.glBufferData(gl.GL_ARRAY_BUFFER, len(quads), address_of(quads), gl.GL_STREAM_DRAW)
        gl.glActiveTexture(gl.GL_TEXTURE1)
        gl.glTexBuffer(gl.GL_TEXTURE_BUFFER, gl.GL_R32UI, self._buffer)  # Again, since its storage is new.
        gl.glActiveTexture(gl.GL_TEXTURE0)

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


def _keep_freed_memory() -> None:
    """llvmpipe frees megabytes after each frame, which glibc gives to the kernel and then faults in again page by page.

    glibc keeps up to twice the largest block that has been freed, so this frees one. Its pages are never touched.
    """
    np.empty(20 << 20, np.uint8)
