"""The GL child window that the game's finished picture is copied to. It never runs game code.

It is a window, not a `QOpenGLWidget`, because one of those makes Qt compose the other widgets in GL at every frame,
which triples the cost of showing a frame on a software driver.
"""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QColor, QExposeEvent, QOpenGLContext, QResizeEvent, QSurface, QWindow

from framescope.engine.debug.target import Picture
from framescope.engine.render.gl import address_of, delete, generate, gl, new_texture

from .placement import Placement


class PictureWindow(QWindow):
    needs_drawing = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._context: QOpenGLContext | None = None
        self._source = self._upload = 0  # A framebuffer to copy from, and a texture for pictures that come as bytes.
        self._attached_serial = 0
        self._upload_size = (0, 0)
        self.setSurfaceType(QSurface.SurfaceType.OpenGLSurface)
        # The widget beneath takes the mouse and the keyboard, so focus works as it does for any other.
        self.setFlags(Qt.WindowType.WindowTransparentForInput | Qt.WindowType.WindowDoesNotAcceptFocus)

    def device_size(self) -> tuple[int, int]:
        size = self.size() * self.devicePixelRatio()
        return size.width(), size.height()

    def draw(self, picture: Picture | None, placed: Placement | None, backdrop: QColor) -> bool:
        """Say whether it reached the screen."""
        if not self.isExposed() or (context := self._current_context()) is None:
            return False
        gl.glBindFramebuffer(gl.GL_FRAMEBUFFER, context.defaultFramebufferObject())
        gl.glClearColor(backdrop.redF(), backdrop.greenF(), backdrop.blueF(), 1)
        gl.glClear(gl.GL_COLOR_BUFFER_BIT)
        if picture is not None and placed is not None:
            gl.glBindFramebuffer(gl.GL_READ_FRAMEBUFFER, self._source)
            if picture.serial != self._attached_serial:
                self._attach(picture)
            top = self.device_size()[1] - placed.top
            rows = (top - placed.height, top) if picture.pixels is None else (top, top - placed.height)
            gl.glBlitFramebuffer(
                0, 0, picture.width, picture.height, placed.left, rows[0], placed.left + placed.width, rows[1],
                gl.GL_COLOR_BUFFER_BIT, gl.GL_LINEAR if placed.width % picture.width else gl.GL_NEAREST,
            )  # fmt: skip
        context.swapBuffers(self)
        return True

    def release_gl(self) -> None:
        """Drop the context. The next `draw` makes another."""
        if self._context is not None and self._context.makeCurrent(self):
            delete(gl.glDeleteFramebuffers, self._source)
            delete(gl.glDeleteTextures, self._upload)
            self._context.doneCurrent()
        self._context = None

    def exposeEvent(self, event: QExposeEvent) -> None:
        self.needs_drawing.emit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.needs_drawing.emit()

    def _current_context(self) -> QOpenGLContext | None:
        if self._context is not None and self._context.makeCurrent(self):
            return self._context
        context = QOpenGLContext()  # There is none yet, or the driver has lost it.
        context.setShareContext(QOpenGLContext.globalShareContext())
        self._context = context if context.create() and context.makeCurrent(self) else None
        if self._context is not None:
            self._source, self._upload = generate(gl.glGenFramebuffers), new_texture()
            self._attached_serial, self._upload_size = 0, (0, 0)
        return self._context

    def _attach(self, picture: Picture) -> None:
        self._attached_serial = picture.serial
        if picture.pixels is not None:
            size, layout = (picture.width, picture.height), (gl.GL_BGRA, gl.GL_UNSIGNED_BYTE)
            gl.glBindTexture(gl.GL_TEXTURE_2D, self._upload)
            if size != self._upload_size:
                self._upload_size = size
                gl.glTexImage2D(gl.GL_TEXTURE_2D, 0, gl.GL_RGB8, *size, 0, *layout, None)
            gl.glTexSubImage2D(gl.GL_TEXTURE_2D, 0, 0, 0, *size, *layout, address_of(picture.pixels))
        for texture in (0, picture.texture or self._upload):  # Attaching afresh shows the other context's drawing.
            gl.glFramebufferTexture2D(gl.GL_READ_FRAMEBUFFER, gl.GL_COLOR_ATTACHMENT0, gl.GL_TEXTURE_2D, texture, 0)
