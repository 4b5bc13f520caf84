"""Joins an engine to a window."""

import sys

from PySide6.QtCore import QObject, QTimer, Signal

from framescope.engine.session.session import Session

from ..window.main_window import MainWindow
from ..window.preferences import Preferences
from .script_runner import ScriptRunner
from .ticker import Ticker

_PICTURE_TIMEOUT_MS = 400


class Inspector(QObject):
    """Ticks a session's engine from Qt's event loop, and refreshes the main window."""

    finished = Signal()

    def __init__(self, session: Session, preferences: Preferences, runner: ScriptRunner | None = None) -> None:
        super().__init__()
        self.session = session
        self._runner = runner
        self._closed = False
        if preferences.file.problem:
            session.engine.log.warning(preferences.file.problem)
        window = MainWindow(session.target, preferences, _has_gl(session))
        self.window = window
        self.ticker = Ticker(session.engine, self)
        session.target.wake = self.ticker.wake
        session.target.nudge = self.ticker.nudge
        self.ticker.ticked.connect(self._ticked)
        window.docks.built.connect(self._skip_build_time)
        self._first_paint = QTimer(self, singleShot=True, interval=1)  # A new panel's first paint is slow too.
        self._first_paint.timeout.connect(self._skip_paint_time)
        window.closed.connect(self._shut_down)
        # The game's picture comes first and the panels straight after, unless the game is slow to load.
        self._panels_timer = QTimer(self, singleShot=True)
        self._panels_timer.timeout.connect(window.docks.start)
        if window.viewport.view is not None:
            window.viewport.view.picture_shown.connect(self._picture_shown)

    def open(self) -> None:
        """Show the window and start ticking."""
        self.window.open()
        self._panels_timer.start(_PICTURE_TIMEOUT_MS)
        self.ticker.wake()

    def _picture_shown(self) -> None:
        assert self.window.viewport.view is not None
        self.window.viewport.view.picture_shown.disconnect(self._picture_shown)
        self._panels_timer.start(0)

    def _skip_build_time(self) -> None:
        self.session.engine.ignore_elapsed_time()
        self._first_paint.start()

    def _skip_paint_time(self) -> None:
        self.session.engine.ignore_elapsed_time()

    def _ticked(self, frame_ran: bool) -> None:
        if self.session.engine.quit_requested:
            self.window.close()
            return
        if self._runner is not None and self._runner.advance(self.session.engine):
            self.ticker.wake()
        self.window.engine_ticked(frame_ran)

    def _shut_down(self) -> None:
        if not self._closed:
            self._closed = True
            self._panels_timer.stop()
            self.ticker.stop()
            self.session.close()
            self.finished.emit()


def _has_gl(session: Session) -> bool:
    state = session.engine.boot.steps["gl"].state
    if state == "pending":  # An earlier step failed. Once that is fixed, a restart needs the viewport.
        return "framescope.engine.render.renderer" in sys.modules
    return state in ("ok", "degraded")
