"""The engine's GL context in the inspector.

It shares textures with the viewport but is not the viewport's own. So showing a picture never disturbs a game's GL
state, and GL can start, or fail, before there is a window.
"""

from PySide6.QtCore import QCoreApplication, Qt, qInstallMessageHandler
from PySide6.QtGui import QOffscreenSurface, QOpenGLContext, QSurfaceFormat

from framescope.engine.target.protocol import FatalError


def prepare_for_gl() -> None:
    """Set Qt's GL defaults. Call this before creating the `QApplication`."""
    surface_format = QSurfaceFormat()
    surface_format.setRenderableType(QSurfaceFormat.RenderableType.OpenGL)
    surface_format.setVersion(3, 3)
    surface_format.setProfile(QSurfaceFormat.OpenGLContextProfile.CoreProfile)
    surface_format.setSwapInterval(0)  # Waiting for the display would hold up the engine, which shares the thread.
    QSurfaceFormat.setDefaultFormat(surface_format)
    QCoreApplication.setAttribute(Qt.ApplicationAttribute.AA_ShareOpenGLContexts)
    # On Windows, Qt would fall back to a software driver of its own, which PyOpenGL's calls do not reach.
    QCoreApplication.setAttribute(Qt.ApplicationAttribute.AA_UseDesktopOpenGL)


class QtContext:
    """Implements the engine's `GLContext` with Qt."""

    def __init__(self, api: str = "Qt, shared with the viewport") -> None:
        self.api = api
        messages: list[str] = []  # Qt's warnings go into the one error message, and not to the terminal.
        handler = qInstallMessageHandler(lambda _kind, _context, message: messages.append(message.strip()))
        try:
            self._surface = QOffscreenSurface()
            self._surface.create()
            self._context = QOpenGLContext()
            self._context.setShareContext(QOpenGLContext.globalShareContext())
            is_created = self._context.create() and self._context.makeCurrent(self._surface)
        finally:
            qInstallMessageHandler(handler)
        if not is_created:
            raise FatalError(
                "Qt could not make an OpenGL 3.3 core context" + (f" ({messages[-1][:200]})" if messages else "")
            )

    def make_current(self) -> None:
        if QOpenGLContext.currentContext() is not self._context:
            self._context.makeCurrent(self._surface)

    def destroy(self) -> None:
        self._context.doneCurrent()
        del self._context
        self._surface.destroy()
