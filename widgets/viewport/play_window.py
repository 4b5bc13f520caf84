"""A standalone game's window: nothing but its picture."""

from PySide6.QtCore import QEvent, QPoint, QRect, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QCloseEvent, QGuiApplication, QIcon, QKeyEvent, QMoveEvent, QResizeEvent
from PySide6.QtWidgets import QWidget

from framescope.engine.target.protocol import Bitmap, Source, Status, Target

from ..common.controls import stack
from ..common.theme import icon
from .game_input import GameInput
from .game_view import GameView
from .pointer import as_pixmap

_SETTLE_MS = 300
_SHARE_OF_SCREEN = 0.75


def onto_a_screen(window: QRect, screens: list[QRect]) -> QPoint:
    """Return the nearest position that puts all of WINDOW, or else its top left corner, on one of SCREENS."""

    def corner_on(screen: QRect) -> QPoint:
        left = max(screen.left(), min(window.left(), screen.right() + 1 - window.width()))
        return QPoint(left, max(screen.top(), min(window.top(), screen.bottom() + 1 - window.height())))

    return min(map(corner_on, screens), key=lambda corner: (corner - window.topLeft()).manhattanLength())


class PlayWindow(QWidget):
    """The window of `framescope play`."""

    moved = Signal(int, int)  # The user has moved the window.
    close_requested = Signal()

    def __init__(self, target: Target) -> None:
        super().__init__()
        self._target = target
        self._is_finished = False
        self.last_resize_sent = (0, 0)  # the window size that the game was last sent
        self._requested_size: QSize | None = None
        self._windowed = QRect()  # its frame's corner, and its size inside the frame
        self._icon: Bitmap | None = None
        self._settle_timer = QTimer(self, singleShot=True, interval=_SETTLE_MS)
        self._settle_timer.timeout.connect(self._settle)
        self.view = GameView(target)
        self.input = GameInput(self.view, self, target, self._is_for_window)
        self.setWindowIcon(icon("framescope", ""))
        self.setMinimumSize(64, 48)
        stack(self, self.view, grows=self.view)

    def size_for(self, picture: tuple[int, int], scale: int) -> tuple[int, int]:
        """Return the window's size for a PICTURE at SCALE. At 0 it is scaled to fill most of the screen."""
        width, height = picture
        room = self.screen().size()
        scale = scale or max(1, int(min(room.width() / width, room.height() / height) * _SHARE_OF_SCREEN))
        return width * scale, height * scale

    def apply(self, size: tuple[int, int], position: tuple[int, int] | None, fullscreen: bool, vsync: bool) -> None:
        """Set the window's mode. With no POSITION it is centred. If the size is as before, the user's own stays."""
        self.view.surface.set_vsync(vsync)
        is_first = self._requested_size is None
        requested_size = QSize(*size).boundedTo(self.screen().virtualSize())
        frame = QRect(self._windowed)
        if is_first or requested_size != self._requested_size:
            frame.setSize(requested_size)
        self._requested_size = requested_size
        if position is not None:
            frame.moveTopLeft(QPoint(*position))
        elif frame.size() != self._windowed.size():
            frame.moveCenter(self.screen().availableGeometry().center())
        if frame != self._windowed:
            frame.moveTopLeft(
                onto_a_screen(frame, [screen.availableGeometry() for screen in QGuiApplication.screens()])
            )
            self._windowed = frame
            if not self.isFullScreen():
                self._place()
        if is_first or fullscreen != self.isFullScreen():
            if fullscreen or not is_first:
                self._settle_timer.start()
            if fullscreen:
                self.showFullScreen()
            else:
                self.showNormal()
        if is_first:
            self.activateWindow()  # With no window manager, nothing else would.
            self.view.setFocus()

    def present(self, status: Status) -> None:
        """Update the title and the picture."""
        title = status.title.replace("[*]", "[*][*]")
        if status.state == "paused":
            title += " (paused)"
        if title != self.windowTitle():
            self.setWindowTitle(title)
        self.view.show_newest()
        game_icon = self.view.display.window_requests.icon
        if game_icon is not None and game_icon != self._icon:
            self._icon = game_icon
            self.setWindowIcon(QIcon(as_pixmap(game_icon)))

    def finish(self) -> None:
        """Close the window for good."""
        self._is_finished = True
        self.view.surface.release_gl()
        self.close()

    def changeEvent(self, event: QEvent) -> None:
        # A window that has never been active, as with no window manager, must not report a lost focus.
        was_minimised = event.type() == QEvent.Type.WindowStateChange and self.isMinimized()
        if self.isVisible() and (event.type() == QEvent.Type.ActivationChange or was_minimised):
            self._target.send("focus", str(self.isActiveWindow() and not self.isMinimized()), source=Source.VIEWPORT)

    def moveEvent(self, event: QMoveEvent) -> None:
        if event.spontaneous() and self._is_user_change() and self.pos() != self._windowed.topLeft():
            self._windowed.moveTopLeft(self.pos())
            self.moved.emit(self.x(), self.y())

    def resizeEvent(self, event: QResizeEvent) -> None:
        if event.spontaneous() and self._is_user_change():
            self._windowed.setSize(self.size())
        if self.view.display.window_requests.is_resizable and self.size().toTuple() != self.view.game_size:
            self.last_resize_sent = (self.width(), self.height())
            self._target.send("resize", *map(str, self.last_resize_sent), source=Source.VIEWPORT)

    def closeEvent(self, event: QCloseEvent) -> None:
        event.setAccepted(self._is_finished)
        if not self._is_finished:
            self.close_requested.emit()

    def _is_user_change(self) -> bool:
        return (
            self.windowState() == Qt.WindowState.WindowNoState
            and self.isVisible()
            and not self._settle_timer.isActive()
        )

    def _place(self) -> None:
        self.resize(self._windowed.size())
        self.move(self._windowed.topLeft())

    def _settle(self) -> None:
        """Finish placing the window, once any window manager has moved it and its frame's width is known."""
        if self.isFullScreen():
            self.windowHandle().setGeometry(self.screen().geometry())
        elif self.windowState() == Qt.WindowState.WindowNoState and QRect(self.pos(), self.size()) != self._windowed:
            self._place()

    def _is_for_window(self, event: QKeyEvent) -> bool:
        """Handle Alt+Enter, which switches fullscreen. Return whether the event was that."""
        is_enter = event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)
        if not (is_enter and event.modifiers() & Qt.KeyboardModifier.AltModifier):
            return False
        if event.type() == QEvent.Type.KeyPress and not event.isAutoRepeat():
            self._target.send("set", "framescope.r_fullscreen", str(not self.isFullScreen()))
            self._target.send("vid_restart", "partial")
        return True
