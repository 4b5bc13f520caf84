"""Joins a game in another process to a window."""

from PySide6.QtCore import QObject, QSocketNotifier, QTimer, Signal

from framescope.engine.remote.client import RemoteTarget

from ..window.main_window import MainWindow
from ..window.preferences import Preferences
from .script_runner import ScriptRunner

_IDLE_MS = 250  # Python handles a signal only while it is running, so it must wake now and then.


class AttachedInspector(QObject):
    """Polls a `RemoteTarget` from Qt's event loop, and refreshes the window when data arrives."""

    finished = Signal()

    def __init__(self, target: RemoteTarget, preferences: Preferences, runner: ScriptRunner | None = None) -> None:
        super().__init__()
        self._target = target
        self._runner = runner
        self._frame = -1
        self._is_close_requested = False
        self._closed = False
        has_gl = target.pictures is not None and not target.pictures.failure
        self.window = MainWindow(target, preferences, has_gl)
        self.window.navigator.skip_tool_requests(target.status().tool_serial)
        self.window.closed.connect(self._shut_down)
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._poll)
        self._notifier = QSocketNotifier(target.fileno(), QSocketNotifier.Type.Read, self)
        self._notifier.activated.connect(self._poll)
        target.wake = self._wake

    def open(self) -> None:
        """Show the window and start polling."""
        self._target.send("loadBreakpoints")
        self.window.open()
        self.window.docks.start()
        self._wake()

    def request_close(self) -> None:
        """Close the window at the next poll. This is safe to call from a signal handler."""
        self._is_close_requested = True

    def _wake(self) -> None:
        if not self._closed:
            self._timer.start(0)

    def _poll(self) -> None:
        target = self._target
        has_received = target.poll()
        if target.has_quit or self._is_close_requested:
            self.window.close()
            return
        self._notifier.setEnabled(target.is_open)
        self._timer.start(2 if target.has_unsent else _IDLE_MS)
        if self._runner is not None:
            self._runner.advance_remotely(target)
        if has_received or target.is_silent:
            frame = target.status().frame
            previous_frame = self._frame
            self._frame = frame
            self.window.engine_ticked(frame != previous_frame)

    def _shut_down(self) -> None:
        if not self._closed:
            self._closed = True
            self._timer.stop()
            self._notifier.setEnabled(False)
            self._target.close()
            self.finished.emit()
