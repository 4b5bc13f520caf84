"""The two GL surfaces that the game's picture can be shown on. Both leave the mouse and the keyboard to their parent.

A `QOpenGLWidget` works on every system, but makes Qt compose the other widgets in GL at every frame. That triples the
cost of showing a frame on a software driver, which is common on Linux, so there a child window is used. On Windows a
child window must be a layered one to let clicks through, and under Wine it stays black.
"""

import sys

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QExposeEvent, QOpenGLContext, QResizeEvent, QShowEvent, QSurface, QWindow
from PySide6.QtOpenGLWidgets import QOpenGLWidget
from PySide6.QtWidgets import QWidget

from framescope.engine.render.gl import gl

from .picture_painter import PicturePainter


class WidgetSurface(QOpenGLWidget):
    """Shows the picture in a widget. It is drawn when a frame is ready, and Qt's repaints only copy it."""

    needs_drawing = Signal()

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.widget: QWidget = self
        self._painter: PicturePainter | None = None
        self.setUpdateBehavior(QOpenGLWidget.UpdateBehavior.PartialUpdate)  # Or else a repaint would clear it.
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)

    def is_on_screen(self) -> bool:
        return self.isVisible() and self.isValid() and not self.window().isMinimized()

    def begin(self) -> PicturePainter | None:
        """Make the surface current, and return its painter. Return None if GL fails."""
        self.makeCurrent()
        if QOpenGLContext.currentContext() is not self.context():
            return None
        self._painter = self._painter or PicturePainter()
        return self._painter

    def present(self) -> None:
        """Show what has been drawn since `begin`."""
        self.update()

    def set_vsync(self, vsync: bool) -> None:
        """Turn vsync on or off. It is the top-level window that swaps buffers."""
        window = self.window().windowHandle()
        surface_format = self.format() if window is None else window.requestedFormat()
        surface_format.setSwapInterval(int(vsync))
        if window is None:
            self.setFormat(surface_format)  # Qt passes it on to the window.
        else:
            window.setFormat(surface_format)

    def release_gl(self) -> None:
        """Delete the GL objects. The next `begin` makes others."""
        if self._painter is not None and (painter := self.begin()) is not None:
            painter.delete()
            self.doneCurrent()
        self._painter = None

    def initializeGL(self) -> None:
        self._painter = None  # Its objects went with the last context.

    def resizeGL(self, width: int, height: int) -> None:
        self.needs_drawing.emit()
        self.makeCurrent()  # Qt expects that, and fetching the picture may have changed it.

    def paintGL(self) -> None:
        pass  # Qt's own would clear the picture.

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.needs_drawing.emit()


class WindowSurface(QWindow):
    """Shows the picture in a native child window, which swaps its own buffers."""

    needs_drawing = Signal()

    def __init__(self, parent: QWidget) -> None:
        super().__init__()
        self._context: QOpenGLContext | None = None
        self._painter: PicturePainter | None = None
        self.setSurfaceType(QSurface.SurfaceType.OpenGLSurface)
        self.setFlags(Qt.WindowType.WindowTransparentForInput | Qt.WindowType.WindowDoesNotAcceptFocus)
        self.widget = QWidget.createWindowContainer(self, parent)
        self.widget.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)

    def is_on_screen(self) -> bool:
        return self.isExposed()

    def begin(self) -> PicturePainter | None:
        """Make the surface current, and return its painter. Return None if GL fails."""
        if self._context is None or not self._context.makeCurrent(self):  # There is none yet, or it has been lost.
            context = QOpenGLContext()
            context.setShareContext(QOpenGLContext.globalShareContext())
            self._context = context if context.create() and context.makeCurrent(self) else None
            if self._context is None:
                return None
            self._painter = PicturePainter()
        gl.glBindFramebuffer(gl.GL_FRAMEBUFFER, self._context.defaultFramebufferObject())
        return self._painter

    def present(self) -> None:
        """Show what has been drawn since `begin`."""
        if self._context is not None:
            self._context.swapBuffers(self)

    def set_vsync(self, vsync: bool) -> None:
        """Turn vsync on or off. This recreates the window, because Qt reads the swap interval only then."""
        surface_format = self.requestedFormat()
        was_visible = self.isVisible()
        if surface_format.swapInterval() != vsync:
            self.release_gl()
            self.destroy()
            surface_format.setSwapInterval(int(vsync))
            self.setFormat(surface_format)
            self.setVisible(was_visible)

    def release_gl(self) -> None:
        """Drop the context. The next `begin` makes another."""
        if self._context is not None and self._painter is not None and self._context.makeCurrent(self):
            self._painter.delete()
            self._context.doneCurrent()
        self._context = None
        self._painter = None

    def exposeEvent(self, event: QExposeEvent) -> None:
        self.needs_drawing.emit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.needs_drawing.emit()


def new_surface(parent: QWidget) -> WidgetSurface | WindowSurface:
    """Make the surface that suits this system. Its `widget` is for PARENT's layout."""
    return WindowSurface(parent) if sys.platform == "linux" else WidgetSurface(parent)
