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
from .text import ATLAS, Quads

_VERTICES = 6  # of a quad
_MANY_QUADS = 256  # Fewer do not repay a change of program.


@dataclass
class _Texture:
    name: int
    version: int = -1


class _Program:
    def __init__(self, fragment_name: str) -> None:
        self.name = link_program("quad", fragment_name)
        self._screen = gl.glGetUniformLocation(self.name, b"screen")
        self._quads = gl.glGetUniformLocation(self.name, b"quads")

    def use(self, screen: tuple[int, int]) -> None:
        gl.glUseProgram(self.name)
        gl.glUniform2f(self._screen, *screen)
        gl.glUniform1i(self._quads, 1)


class Renderer:
    """Owns the GL programs, buffers and textures that draw lists are rasterised with."""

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
        self._programs = {"quad": _Program("quad")}  # The others are linked when they are first needed.
        self._is_llvmpipe = is_llvmpipe()
        gl.glBindVertexArray(0)
        if self._is_llvmpipe:
            _keep_freed_memory()

    @property
    def texture_count(self) -> int:
        return len(self._textures)

    def rasterise(self, drawn: DrawList, target: Framebuffer, clear: bool) -> None:
        """Draw the list into TARGET, first filling that with the list's background if CLEAR."""
        batches = batches_of(drawn)
        target.bind()
        gl.glBindVertexArray(self._vertex_array)
        gl.glEnable(gl.GL_BLEND)
        gl.glBlendFunc(gl.GL_SRC_ALPHA, gl.GL_ONE_MINUS_SRC_ALPHA)
        self._timer.begin()
        if clear:
            gl.glClearColor(*(channel / 255 for channel in drawn.background))
            gl.glClear(gl.GL_COLOR_BUFFER_BIT)
        with self._buffer_bound():
            self._draw(batches, target.size)
        self._timer.end()
        self._free_unused_textures()
        target.finish()
        self.batches = len(batches)
        self.gpu_ms = self._timer.milliseconds()

    def delete(self) -> None:
        """Free all the GL objects. Their context must be current."""
        ATLAS.forget()
        self._textures.clear()
        self._free_unused_textures()
        self._timer.delete()
        for program in self._programs.values():
            gl.glDeleteProgram(program.name)
        delete(gl.glDeleteTextures, self._buffer_texture)
        delete(gl.glDeleteBuffers, self._buffer)
        delete(gl.glDeleteVertexArrays, self._vertex_array)

    @contextmanager
    def _buffer_bound(self) -> Iterator[None]:
        """Bind the quads to texture unit 1, and restore the game's binding after. `default_state` does not."""
        gl.glBindBuffer(gl.GL_ARRAY_BUFFER, self._buffer)
        gl.glActiveTexture(gl.GL_TEXTURE1)
        before = integer(gl.GL_TEXTURE_BINDING_BUFFER)
        gl.glBindTexture(gl.GL_TEXTURE_BUFFER, self._buffer_texture)
        gl.glActiveTexture(gl.GL_TEXTURE0)
        try:
            yield
        finally:
            gl.glActiveTexture(gl.GL_TEXTURE1)
            gl.glBindTexture(gl.GL_TEXTURE_BUFFER, before)
            gl.glActiveTexture(gl.GL_TEXTURE0)

    def _draw(self, batches: list[Batch], screen: tuple[int, int]) -> None:
        data = bytearray().join(part.tobytes() for batch in batches for part in batch.parts)
        quads = np.frombuffer(data, QUAD)
        done = 0
        in_use = None
        for batch in batches:
            end = done + sum(map(len, batch.parts))
            program = self._program_for(quads[done:end])
            if program is not in_use:
                program.use(screen)
                in_use = program
            self._bind(batch.texture or self._blank)
            while done < end:  # Once, unless the list is longer than a buffer texture can be.
                first = done % self._most_quads
                count = min(end - done, self._most_quads - first)
                if first == 0:
                    self._upload(quads[done : done + self._most_quads])
                gl.glDrawArrays(gl.GL_TRIANGLES, first * _VERTICES, count * _VERTICES)
                done += count

    def _program_for(self, quads: Quads) -> _Program:
        name = _simplest_shader(quads) if self._is_llvmpipe and len(quads) >= _MANY_QUADS else "quad"
        if name not in self._programs:
            self._programs[name] = _Program(name)
        return self._programs[name]

    def _upload(self, quads: Quads) -> None:
        gl.glBufferData(gl.GL_ARRAY_BUFFER, quads.nbytes, address_of(quads), gl.GL_STREAM_DRAW)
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


def _simplest_shader(quads: Quads) -> str:
    """Return the name of the cheapest fragment shader that can draw all of QUADS."""
    # Only a sprite that uses all of its texture has these bounds.
    if not all((edges == whole).all() for edges, whole in zip(quads["uv"].T, (0, 0, 1, 1), strict=True)):
        return "quad"
    return "plain_image" if (quads["color"].view(np.uint32) == 0xFFFFFFFF).all() else "whole_image"


def _keep_freed_memory() -> None:
    """llvmpipe frees megabytes after each frame, which glibc gives to the kernel and then faults in again page by page.

    glibc keeps up to twice the largest block that has been freed, so this frees one. Its pages are never touched.
    """
    np.empty(20 << 20, np.uint8)
