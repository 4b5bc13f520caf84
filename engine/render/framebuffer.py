"""The game's own framebuffer, so that a repaint or a resize of the window never runs game code."""

import ctypes

import numpy as np

from ..core.errors import FatalError
from .gl import address_of, delete, generate, gl, integer, new_texture


class Framebuffer:
    """An off-screen target whose picture ends up in `texture`. It may be multisampled, and have depth."""

    def __init__(self, width: int, height: int, samples: int, with_depth: bool) -> None:
        largest = min(integer(gl.GL_MAX_TEXTURE_SIZE), integer(gl.GL_MAX_RENDERBUFFER_SIZE))
        if max(width, height) > largest:
            raise FatalError(f"the driver allows at most {largest} pixels a side, not {width}x{height}")
        max_samples = integer(gl.GL_MAX_SAMPLES)
        if samples > max_samples:
            raise FatalError(f"the driver allows at most {max_samples} samples, not {samples}")
        self.size = (width, height)
        self._renderbuffers: list[int] = []
        self.texture = new_texture()
        gl.glTexImage2D(gl.GL_TEXTURE_2D, 0, gl.GL_RGB8, width, height, 0, gl.GL_RGB, gl.GL_UNSIGNED_BYTE, None)
        self.name = self._resolved = self._bind_new()
        gl.glFramebufferTexture2D(gl.GL_FRAMEBUFFER, gl.GL_COLOR_ATTACHMENT0, gl.GL_TEXTURE_2D, self.texture, 0)
        if samples:
            self.name = self._bind_new()
            self._attach(gl.GL_COLOR_ATTACHMENT0, gl.GL_RGB8, samples)
        if with_depth:
            self._attach(gl.GL_DEPTH_STENCIL_ATTACHMENT, gl.GL_DEPTH24_STENCIL8, samples)
        if (status := gl.glCheckFramebufferStatus(gl.GL_FRAMEBUFFER)) != gl.GL_FRAMEBUFFER_COMPLETE:
            self.delete()
            raise FatalError(f"the driver refused a {width}x{height} framebuffer with {samples} samples ({status:#x})")

    def bind(self) -> None:
        gl.glBindFramebuffer(gl.GL_FRAMEBUFFER, self.name)
        gl.glViewport(0, 0, *self.size)

    def finish(self) -> None:
        """Leave the finished picture in `texture`, where another context can read it."""
        if self.name != self._resolved:
            gl.glBindFramebuffer(gl.GL_READ_FRAMEBUFFER, self.name)
            gl.glBindFramebuffer(gl.GL_DRAW_FRAMEBUFFER, self._resolved)
            gl.glBlitFramebuffer(0, 0, *self.size, 0, 0, *self.size, gl.GL_COLOR_BUFFER_BIT, gl.GL_NEAREST)
            self.bind()
        gl.glFinish()

    def read(self) -> bytes:
        """Return the picture as RGB rows, top first."""
        width, height = self.size
        rows = np.empty((height, width, 4), np.uint8)
        gl.glBindFramebuffer(gl.GL_READ_FRAMEBUFFER, self._resolved)
        gl.glReadPixels(0, 0, width, height, gl.GL_RGBA, gl.GL_UNSIGNED_BYTE, address_of(rows))
        self.bind()
        return rows[::-1, :, :3].tobytes()

    def bits(self) -> dict[str, int]:
        """Return the bit depths that the driver gave. The framebuffer must be bound, and have depth."""

        def size(attachment: int, part: str) -> int:
            value = ctypes.c_int()
            parameter = getattr(gl, f"GL_FRAMEBUFFER_ATTACHMENT_{part}_SIZE")
            gl.glGetFramebufferAttachmentParameteriv(gl.GL_FRAMEBUFFER, attachment, parameter, ctypes.byref(value))
            return value.value

        return {
            "colorBits": sum(size(gl.GL_COLOR_ATTACHMENT0, part) for part in ("RED", "GREEN", "BLUE")),
            "depthBits": size(gl.GL_DEPTH_ATTACHMENT, "DEPTH"),
            "stencilBits": size(gl.GL_STENCIL_ATTACHMENT, "STENCIL"),
        }

    def delete(self) -> None:
        for name in {self.name, self._resolved}:
            delete(gl.glDeleteFramebuffers, name)
        for name in self._renderbuffers:
            delete(gl.glDeleteRenderbuffers, name)
        delete(gl.glDeleteTextures, self.texture)

    def _bind_new(self) -> int:
        name = generate(gl.glGenFramebuffers)
        gl.glBindFramebuffer(gl.GL_FRAMEBUFFER, name)
        return name

    def _attach(self, attachment: int, storage: int, samples: int) -> None:
        self._renderbuffers.append(generate(gl.glGenRenderbuffers))
        gl.glBindRenderbuffer(gl.GL_RENDERBUFFER, self._renderbuffers[-1])
        gl.glRenderbufferStorageMultisample(gl.GL_RENDERBUFFER, samples, storage, *self.size)
        gl.glFramebufferRenderbuffer(gl.GL_FRAMEBUFFER, attachment, gl.GL_RENDERBUFFER, self._renderbuffers[-1])
