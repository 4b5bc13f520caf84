"""A standalone game's window: nothing but its picture."""

from PySide6.QtCore import QEvent, QPoint, QRect, QSize, Qt, Signal
from PySide6.QtGui import QCloseEvent, QGuiApplication, QKeyEvent, QMoveEvent
from PySide6.QtWidgets import QWidget

from framescope.engine.debug.target import Source, Status, Target

from .game_input import GameInput
from .game_view import GameView
from .parts import stack
from .theme import icon


def onto_a_screen(window: QRect, screens: list[QRect]) -> QPoint:
    """The nearest top left corner for WINDOW at which all of it, or else that corner, is on one of SCREENS."""

    def corner_on(screen: QRect) -> QPoint:
        left = max(screen.left(), min(window.left(), screen.right() + 1 - window.width()))
        return QPoint(left, max(screen.top(), min(window.top(), screen.bottom() + 1 - window.height())))

    return min(map(corner_on, screens), key=lambda corner: (corner - window.topLeft()).manhattanLength())


class PlayWindow(QWidget):
    moved = Signal(int, int)  # by the user, while it is a window
    close_requested = Signal()

    def __init__(self, target: Target) -> None:
        super().__init__()
        self._target = target
        self._is_finished = False
        self._placed_at: QPoint | None = None
        self._size = QSize()
        self.view = GameView(target)
        self.input = GameInput(self.view, self, target, self._is_for_window)
        self.setWindowIcon(icon("framescope", ""))
        self.setMinimumSize(64, 48)
        stack(self, self.view, grows=self.view)

    def apply(self, size: tuple[int, int], position: tuple[int, int] | None, fullscreen: bool, vsync: bool) -> None:
        """With no POSITION, it is centred."""
        self.view.picture_window.set_vsync(vsync)
        wanted = QSize(*size).boundedTo(self.screen().virtualSize())
        if self._placed_at is None or (not fullscreen and (wanted != self._size or self.isFullScreen())):
            frame = QRect(QPoint(*position or (0, 0)), wanted)
            if position is None:
                frame.moveCenter(self.screen().availableGeometry().center())
            self._size = wanted
            self._placed_at = onto_a_screen(frame, [screen.availableGeometry() for screen in QGuiApplication.screens()])
            self.setWindowState(Qt.WindowState.WindowNoState)
            self.resize(wanted)
            self.move(self._placed_at)
        if fullscreen:
            if not self.isFullScreen():
                self.setGeometry(self.screen().geometry())  # With no window manager, nothing else would.
            self.showFullScreen()
        else:
            self.show()
        self.activateWindow()  # With no window manager, nothing else would.
        self.view.setFocus()

    def present(self, status: Status) -> None:
        title = status.title.replace("[*]", "[*][*]") + " (paused)" * (status.state == "paused")
        if title != self.windowTitle():
            self.setWindowTitle(title)
        self.view.show_newest()

    def finish(self) -> None:
        self._is_finished = True
        self.view.picture_window.release_gl()
        self.close()

    def changeEvent(self, event: QEvent) -> None:
        # A window that has never been active, as with no window manager, has lost nothing.
        was_minimised = event.type() == QEvent.Type.WindowStateChange and self.isMinimized()
        if self.isVisible() and (event.type() == QEvent.Type.ActivationChange or was_minimised):
            self._target.send("focus", str(self.isActiveWindow() and not self.isMinimized()), source=Source.VIEWPORT)

    def moveEvent(self, event: QMoveEvent) -> None:
        is_a_window = self.windowState() == Qt.WindowState.WindowNoState and self.size() != self.screen().size()
        if event.spontaneous() and is_a_window and self.isVisible() and self.pos() != self._placed_at:
            self._placed_at = self.pos()
            self.moved.emit(self.x(), self.y())

    def closeEvent(self, event: QCloseEvent) -> None:
        event.setAccepted(self._is_finished)
        if not self._is_finished:
            self.close_requested.emit()

    def _is_for_window(self, event: QKeyEvent) -> bool:
        if (
            event.key() not in (Qt.Key.Key_Return, Qt.Key.Key_Enter)
            or not event.modifiers() & Qt.KeyboardModifier.AltModifier
        ):
            return False
        if event.type() == QEvent.Type.KeyPress and not event.isAutoRepeat():
            self._target.send("set", "r_fullscreen", str(not self.isFullScreen()))
            self._target.send("vid_restart", "partial")
        return True
