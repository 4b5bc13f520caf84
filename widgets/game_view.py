"""The embedded GL child widget. It shows the game's finished picture, and never runs game code."""

from PySide6.QtCore import QPointF, Qt, QTimer, Signal
from PySide6.QtGui import QColor
from PySide6.QtOpenGLWidgets import QOpenGLWidget

from framescope.engine.debug.target import Picture, Target
from framescope.engine.render.gl import address_of, delete, generate, gl, new_texture

from .placement import Placement, game_pixel, place


class GameView(QOpenGLWidget):
    placed = Signal()  # The picture's size on screen may have changed.

    def __init__(self, target: Target) -> None:
        super().__init__()
        self.backdrop = QColor("black")
        self.scaling = "fit"
        self.game_size: tuple[int, int] | None = None
        self._target = target
        self._shown_serial = 0
        self._top_row_first = False
        self._source = self._upload = 0  # A framebuffer to copy from, and a texture for pictures that come as bytes.
        self._upload_size = (0, 0)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMouseTracking(True)
        self.setAccessibleName("Game")

    def show_newest(self) -> bool:
        """Say whether there was a new picture."""
        if not self._source:
            return False
        picture = self._target.picture()
        if (picture.serial if picture else 0) == self._shown_serial:
            return False
        self._shown_serial = picture.serial if picture else 0
        size = (picture.width, picture.height) if picture else None
        if picture is not None:
            self.makeCurrent()
            self._attach(picture)
        if size != self.game_size:
            self.game_size = size
            self.set_scaling(self.scaling)
        self.update()
        return True

    def set_scaling(self, scaling: str) -> None:
        self.scaling = scaling
        width, height = self.game_size if self.game_size and scaling == "actual" else (0, 0)
        ratio = self.devicePixelRatioF()
        self.setMinimumSize(int(-(-width // ratio)), int(-(-height // ratio)))  # The scroll area reaches the rest.
        self.placed.emit()
        self.update()

    def placement(self) -> Placement | None:
        return self.game_size and place(self.game_size, self._device_size(), self.scaling)

    def pixel_at(self, position: QPointF) -> tuple[tuple[int, int], bool] | None:
        """The game's nearest pixel, and whether POSITION is on the picture. None if there is no picture."""
        placed, ratio = self.placement(), self.devicePixelRatioF()
        if placed is None or self.game_size is None:
            return None
        x, y = position.x() * ratio, position.y() * ratio
        slack = ratio - 1  # An edge may fall inside a logical pixel.
        inside = -slack <= x - placed.left < placed.width + slack and -slack <= y - placed.top < placed.height + slack
        return game_pixel(x, y, self.game_size, placed), inside

    def initializeGL(self) -> None:
        """Also called again whenever Qt has replaced the context."""
        self._source, self._upload = generate(gl.glGenFramebuffers), new_texture()
        self._shown_serial, self._upload_size, self.game_size = 0, (0, 0), None
        self.context().aboutToBeDestroyed.connect(self.release_gl)
        QTimer.singleShot(0, self, self.show_newest)

    def release_gl(self) -> None:
        if self._source:
            self.makeCurrent()
            delete(gl.glDeleteFramebuffers, self._source)
            delete(gl.glDeleteTextures, self._upload)
            self._source = self._upload = 0
            self.context().aboutToBeDestroyed.disconnect(self.release_gl)
            self.doneCurrent()

    def resizeGL(self, width: int, height: int) -> None:
        self.placed.emit()

    def paintGL(self) -> None:
        gl.glClearColor(self.backdrop.redF(), self.backdrop.greenF(), self.backdrop.blueF(), 1)
        gl.glClear(gl.GL_COLOR_BUFFER_BIT)
        placed = self.placement()
        if placed is None or self.game_size is None or not self._source:
            return
        width, height = self.game_size
        top = self._device_size()[1] - placed.top
        rows = (top, top - placed.height) if self._top_row_first else (top - placed.height, top)
        smoothing = gl.GL_LINEAR if placed.width % width else gl.GL_NEAREST
        gl.glBindFramebuffer(gl.GL_READ_FRAMEBUFFER, self._source)
        gl.glBlitFramebuffer(
            0, 0, width, height, placed.left, rows[0], placed.left + placed.width, rows[1],
            gl.GL_COLOR_BUFFER_BIT, smoothing,
        )  # fmt: skip
        gl.glBindFramebuffer(gl.GL_FRAMEBUFFER, self.defaultFramebufferObject())

    def focusNextPrevChild(self, next: bool) -> bool:
        return False  # Tab is the game's.

    def _device_size(self) -> tuple[int, int]:
        size = self.size() * self.devicePixelRatioF()  # Rounded as Qt rounds its framebuffer.
        return size.width(), size.height()

    def _attach(self, picture: Picture) -> None:
        self._top_row_first = picture.pixels is not None
        if picture.pixels is not None:
            size, layout = (picture.width, picture.height), (gl.GL_BGRA, gl.GL_UNSIGNED_BYTE)
            gl.glBindTexture(gl.GL_TEXTURE_2D, self._upload)
            if size != self._upload_size:
                self._upload_size = size
                gl.glTexImage2D(gl.GL_TEXTURE_2D, 0, gl.GL_RGB8, *size, 0, *layout, None)
            gl.glTexSubImage2D(gl.GL_TEXTURE_2D, 0, 0, 0, *size, *layout, address_of(picture.pixels))
        gl.glBindFramebuffer(gl.GL_READ_FRAMEBUFFER, self._source)
        for texture in (0, picture.texture or self._upload):  # Attaching afresh shows the other context's drawing.
            gl.glFramebufferTexture2D(gl.GL_READ_FRAMEBUFFER, gl.GL_COLOR_ATTACHMENT0, gl.GL_TEXTURE_2D, texture, 0)
