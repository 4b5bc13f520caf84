"""The GL child window that the game's finished picture is copied to. It never runs game code.

It is a window, not a `QOpenGLWidget`, because one of those makes Qt compose the other widgets in GL at every frame,
which triples the cost of showing a frame on a software driver.
"""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QColor, QExposeEvent, QOpenGLContext, QResizeEvent, QSurface, QWindow

from framescope.engine.debug.target import Picture
from framescope.engine.render.gl import address_of, delete, generate, gl, new_texture
from framescope.engine.render.shaders import link_program

from .placement import Placement


class PictureWindow(QWindow):
    needs_drawing = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._context: QOpenGLContext | None = None
        self._program = self._flip_uniform = 0
        self._upload = self._uploaded_serial = 0  # A texture for pictures that come as bytes.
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
            self._bind(picture)
            smoothing = gl.GL_LINEAR if placed.width % picture.width else gl.GL_NEAREST
            for parameter in (gl.GL_TEXTURE_MIN_FILTER, gl.GL_TEXTURE_MAG_FILTER):
                gl.glTexParameteri(gl.GL_TEXTURE_2D, parameter, smoothing)
            gl.glUniform1i(self._flip_uniform, picture.pixels is not None)
            gl.glViewport(placed.left, self.device_size()[1] - placed.top - placed.height, placed.width, placed.height)
            gl.glDrawArrays(gl.GL_TRIANGLE_STRIP, 0, 4)
        context.swapBuffers(self)
        return True

    def release_gl(self) -> None:
        """Drop the context. The next `draw` makes another."""
        if self._context is not None and self._context.makeCurrent(self):
            gl.glDeleteProgram(self._program)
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
            gl.glBindVertexArray(generate(gl.glGenVertexArrays))
            self._program = link_program("picture")
            self._flip_uniform = gl.glGetUniformLocation(self._program, b"top_row_first")
            gl.glUseProgram(self._program)
            self._upload, self._uploaded_serial, self._upload_size = new_texture(), 0, (0, 0)
        return self._context

    def _bind(self, picture: Picture) -> None:
        for texture in (0, picture.texture or self._upload):  # Binding afresh shows the other context's drawing.
            gl.glBindTexture(gl.GL_TEXTURE_2D, texture)
        if picture.pixels is not None and picture.serial != self._uploaded_serial:
            size, layout = (picture.width, picture.height), (gl.GL_BGRA, gl.GL_UNSIGNED_BYTE)
            if size != self._upload_size:
                gl.glTexImage2D(gl.GL_TEXTURE_2D, 0, gl.GL_RGB8, *size, 0, *layout, None)
            gl.glTexSubImage2D(gl.GL_TEXTURE_2D, 0, 0, 0, *size, *layout, address_of(picture.pixels))
            self._uploaded_serial, self._upload_size = picture.serial, size
