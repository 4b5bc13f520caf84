"""Applies the game's pointer requests to the real pointer, while the game runs and has the keyboard."""

import sys
from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QPoint, QPointF, Qt, Signal
from PySide6.QtGui import QCursor, QImage, QPixmap

from framescope.engine.target.protocol import Bitmap, Target, WindowRequests

if TYPE_CHECKING:
    from .game_view import GameView

_Shape = Qt.CursorShape
# In the order of SDL's system cursors.
_SHAPES = (
    _Shape.ArrowCursor, _Shape.IBeamCursor, _Shape.WaitCursor, _Shape.CrossCursor, _Shape.BusyCursor,
    _Shape.SizeFDiagCursor, _Shape.SizeBDiagCursor, _Shape.SizeHorCursor, _Shape.SizeVerCursor, _Shape.SizeAllCursor,
    _Shape.ForbiddenCursor, _Shape.PointingHandCursor,
)  # fmt: skip
_NO_REQUESTS = WindowRequests()


def as_pixmap(bitmap: Bitmap) -> QPixmap:
    """Convert an RGBA bitmap."""
    if len(bitmap.rgba) != bitmap.width * bitmap.height * 4:  # It may have come over a socket.
        return QPixmap()
    return QPixmap.fromImage(QImage(bitmap.rgba, bitmap.width, bitmap.height, QImage.Format.Format_RGBA8888).copy())


class Pointer(QObject):
    """Sets the cursor's shape, and grabs or moves the pointer, for the game."""

    hold_changed = Signal()

    def __init__(self, view: "GameView", target: Target, send: Callable[..., None]) -> None:
        super().__init__(view)
        self.is_held = False
        self.is_refused = False  # The game wants to hold the pointer, and the desktop does not let it.
        self._view = view
        self._target = target
        self._send = send
        self._window_requests = _NO_REQUESTS  # those that are being granted
        self._appearance: object = (True, 0)
        self._warp_count = 0
        self._last_position: QPointF | None = None  # where the last relative movement ended
        self._warped_to: QPoint | None = None

    def apply_requests(self) -> None:
        """Apply the game's current requests."""
        view = self._view
        window_requests = self._view.display.window_requests
        if window_requests == self._window_requests == _NO_REQUESTS:
            return
        is_playing = view.hasFocus() and view.display.console is None and self._target.status().state == "running"
        granted = window_requests if is_playing else _NO_REQUESTS
        self._window_requests = granted
        is_visible = granted.shows_pointer and not granted.is_relative
        if (is_visible, granted.cursor) != self._appearance:
            self._appearance = (is_visible, granted.cursor)
            view.setCursor(_cursor(granted.cursor) if is_visible else _Shape.BlankCursor)
        self._hold(granted.grabs_pointer or granted.is_relative)
        warp_count, warp_x, warp_y = granted.warp
        is_new_warp = warp_count > self._warp_count
        self._warp_count = window_requests.warp[0]
        is_over = self.is_held or view.rect().contains(view.mapFromGlobal(QCursor.pos()))
        if is_new_warp and is_over and not granted.is_relative:
            point = view.point_of(warp_x, warp_y)
            if point:
                self._warp(point)

    def left_view(self) -> None:
        """Note that the pointer has left the view, so that its return does not count as a movement."""
        if not self.is_held:
            self._last_position = None

    def consumes(self, position: QPointF, has_moved: bool) -> bool:
        """Handle a mouse event at POSITION. Return True if the game must not be sent that position."""
        is_our_warp = self._warped_to is not None and (position.toPoint() - self._warped_to).manhattanLength() <= 1
        if is_our_warp:
            self._last_position = position
            self._warped_to = None
        elif self._window_requests.is_relative and has_moved:
            self._move_by(position)
        elif self.is_held:
            self._keep_on_picture(position)
        return is_our_warp or self._window_requests.is_relative

    def _keep_on_picture(self, position: QPointF) -> None:
        found = self._view.pixel_at(position)
        if found is None:
            return
        nearest_pixel, is_on_picture = found
        if not is_on_picture:
            self._warp(self._view.point_of(*nearest_pixel) or self._view.rect().center())

    def _hold(self, should_hold: bool) -> None:
        if should_hold == (self.is_held or self.is_refused):
            return
        if self.is_held:
            self._view.releaseMouse()
        self.is_held = should_hold and self._grab()
        self.is_refused = should_hold and not self.is_held
        self._last_position = None
        self._warped_to = None
        self.hold_changed.emit()

    def _grab(self) -> bool:
        """Grab the pointer.

        The window is asked first, because `grabMouse` does not report a refusal, as under Wayland.
        """
        native = self._view if self._view.windowHandle() else self._view.nativeParentWidget()
        if native is None or not native.windowHandle().setMouseGrabEnabled(True):
            return False
        self._view.grabMouse()
        return True

    def _move_by(self, position: QPointF) -> None:
        if self._warped_to is not None and self._last_position is not None:
            # Windows merges our warp with the movement after it. Such an event ends where the pointer now is, or, if
            # that has moved on, most likely nearer the warp's end than its start.
            target = QPointF(self._warped_to)
            is_newest = sys.platform == "win32" and self._view.mapFromGlobal(QCursor.pos()) == position.toPoint()
            is_nearer = (position - target).manhattanLength() < (position - self._last_position).manhattanLength()
            if is_newest or is_nearer:
                self._last_position = target
                self._warped_to = None
        step = QPoint() if self._last_position is None else (position - self._last_position).toPoint()
        self._last_position = position
        if not step.isNull():
            self._send("mouseBy", str(step.x()), str(step.y()))
        # Recentre the pointer well before it reaches an edge. Events that are still queued count from the last one.
        middle = self._view.rect().center()
        is_far_out = (position.toPoint() - middle).manhattanLength() > min(self._view.size().toTuple()) / 4
        if self.is_held and self._warped_to is None and is_far_out:
            self._warp(middle)

    def _warp(self, point: QPoint) -> None:
        self._warped_to = point
        QCursor.setPos(self._view.mapToGlobal(point))


def _cursor(cursor: Bitmap | int) -> QCursor:
    if isinstance(cursor, Bitmap):
        return QCursor(as_pixmap(cursor), *cursor.hotspot)
    return QCursor(_SHAPES[cursor] if 0 <= cursor < len(_SHAPES) else _SHAPES[0])
