"""The pick tool. While it is on, a click selects an object, the wheel zooms and a drag pans."""

from PySide6.QtCore import QEvent, QObject, QPointF, Qt, Signal
from PySide6.QtGui import QMouseEvent, QWheelEvent

from framescope.engine.target.protocol import Reply, Target
from framescope.engine.target.queries import PixelQuery

from ..common.query_client import QueryClient
from .game_view import GameView

_DRAG_PIXELS = 4
_ZOOM_PER_NOTCH = 2**0.5


class PickTool(QObject):
    """Takes the mouse from the game while it is on, and reports the colour under the pointer."""

    picked = Signal(Reply)
    readout_changed = Signal(str)  # the position and the colour of the pixel under the pointer

    def __init__(self, view: GameView, target: Target) -> None:
        """Create this after `GameInput`, so that its event filter runs first."""
        super().__init__(view)
        self.is_on = False
        self._view = view
        self._target = target
        self._queries = QueryClient(self, target, self._color_arrived)
        self._pressed_at: QPointF | None = None
        self._is_dragging = False
        self._pixel: tuple[int, int] | None = None
        view.installEventFilter(self)

    def set_on(self, is_on: bool) -> None:
        """Turn the tool on or off."""
        self.is_on = is_on
        self._pixel = None
        if is_on:
            self._view.setCursor(Qt.CursorShape.CrossCursor)
        else:
            self._view.unsetCursor()
        self.readout_changed.emit("")

    def refresh(self, revision: int) -> None:
        """Read the colour under the pointer again, if the picture may have changed."""
        if self._pixel is not None:
            self._queries.ask(PixelQuery(*self._pixel), revision)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not self.is_on:
            return False
        if isinstance(event, QWheelEvent):
            self._view.zoom_by(_ZOOM_PER_NOTCH ** (event.angleDelta().y() / 120), event.position())
        elif isinstance(event, QMouseEvent):
            self._mouse(event)
        elif event.type() == QEvent.Type.Leave:
            self._pixel = None
            self.readout_changed.emit("")
        return isinstance(event, QWheelEvent | QMouseEvent)

    def _mouse(self, event: QMouseEvent) -> None:
        position = event.position()
        found = self._view.pixel_at(position)
        pixel, is_on_picture = found or (None, False)
        self._pixel = pixel if is_on_picture else None
        if event.type() == QEvent.Type.MouseButtonRelease:
            is_click = self._pressed_at is not None and not self._is_dragging
            if is_click and self._pixel is not None and event.button() == Qt.MouseButton.LeftButton:
                self._target.send("pick", *map(str, self._pixel), on_reply=self.picked.emit)
            self._pressed_at = None
            self._is_dragging = False
        elif event.type() != QEvent.Type.MouseMove:
            self._pressed_at = position
        elif self._pressed_at is not None:
            self._is_dragging |= (position - self._pressed_at).manhattanLength() > _DRAG_PIXELS
            if self._is_dragging:
                self._view.pan_by(position - self._pressed_at)
                self._pressed_at = position
        self.refresh(self._target.status().revision)
        if self._pixel is None:
            self.readout_changed.emit("")

    def _color_arrived(self, rgb: bytes | None) -> None:
        if self._pixel is not None and rgb:
            self.readout_changed.emit("{}, {}  #{}".format(*self._pixel, rgb.hex()))
