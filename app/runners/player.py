"""Joins an engine to a standalone window, and to the inspector if a tool is opened beside it."""

from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from framescope.engine.session.session import Session
from framescope.widgets.viewport.play_window import PlayWindow

from .script_runner import ScriptRunner
from .ticker import Ticker

if TYPE_CHECKING:
    from ..window.main_window import MainWindow


class Player(QObject):
    """Ticks a standalone game from Qt's event loop, and keeps its window in the mode that it asks for."""

    finished = Signal()

    def __init__(self, session: Session, runner: ScriptRunner | None, home: Path) -> None:
        super().__init__()
        self.session = session
        self.tool: MainWindow | None = None
        self._runner = runner
        self._home = home
        self._applied: tuple[int, tuple[int, int]] | None = None  # the renderer's restart count, and the size
        self._tool_serial = 0
        self._finished = False
        self.window = PlayWindow(session.target)
        self.window.moved.connect(self._remember_position)
        self.window.close_requested.connect(self._ask_to_close)
        self.ticker = Ticker(session.engine, self)
        self.ticker.ticked.connect(self._ticked)
        session.target.wake = self.ticker.wake
        session.target.nudge = self.ticker.nudge

    def open(self) -> None:
        """Start ticking. The window appears once the game's size is known."""
        self.ticker.wake()

    def close(self) -> None:
        """Close the windows and end the session."""
        if self._finished:
            return
        self._finished = True
        self.ticker.stop()
        if self.tool is not None:
            self.tool.close()
        self.window.finish()
        self.session.close()
        self.finished.emit()

    def _ticked(self, frame_ran: bool) -> None:
        session = self.session
        engine = session.engine
        if self._runner is not None and not engine.quit_requested and self._runner.advance(engine):
            self.ticker.wake()
        elif engine.quit_requested or (session.is_over and not engine.buffer.busy):
            self.close()
            return
        status = session.target.status()
        if not status.loading and min(status.size) > 0:
            self._follow_mode(status.size)
            self.window.present(status)
        if status.tool_serial != self._tool_serial:
            self._open_tool()
            self._tool_serial = status.tool_serial
        if self.tool is not None:
            self.tool.engine_ticked(frame_ran)

    def _follow_mode(self, game_size: tuple[int, int]) -> None:
        graphics = self.session.graphics
        game = self.session.engine.game
        if self._applied == (graphics.restarts, game_size):
            return
        if (
            self._applied is not None
            and self._applied[0] == graphics.restarts
            and game_size == self.window.last_resize_sent
        ):
            self._applied = graphics.restarts, game_size  # The game has only followed its window.
            return
        self._applied = graphics.restarts, game_size
        position = graphics.cvars.left, graphics.cvars.top
        is_placed = any(cvar.name in self.session.engine.cvars.overrides for cvar in position)
        self.window.apply(
            graphics.mode.size or self.window.size_for(game_size, game.window_requests.scale if game else 1),
            (position[0].value, position[1].value) if is_placed else None,
            graphics.mode.fullscreen,
            graphics.mode.vsync or (game is not None and game.wants_vsync),
        )

    def _remember_position(self, left: int, top: int) -> None:
        cvars = self.session.graphics.cvars
        self.session.engine.cvars.set_by_engine(cvars.left, left)
        self.session.engine.cvars.set_by_engine(cvars.top, top)

    def _ask_to_close(self) -> None:
        target = self.session.target
        status = target.status()
        if status.state == "paused" and status.capabilities.reads_own_events:  # It reads events only in a frame.
            target.send("resume")
        target.send("close" if status.state in ("running", "paused") else "quit")

    def _open_tool(self) -> None:
        if self.tool is not None or not self.session.parts.tools.is_wanted_here:
            return
        from ..window.main_window import MainWindow
        from ..window.preferences import Preferences

        self.tool = MainWindow(self.session.target, Preferences(self._home))
        self.tool.navigator.skip_tool_requests(self._tool_serial)
        self.tool.closed.connect(self._tool_closed)
        self.tool.docks.built.connect(self.session.engine.ignore_elapsed_time)
        self.session.target.send("loadBreakpoints")
        self.tool.open()
        self.tool.docks.start()
        self.session.parts.tools.is_open = True

    def _tool_closed(self) -> None:
        if self.tool is not None:
            self.tool.deleteLater()
        self.tool = None
        self.session.parts.tools.is_open = False
        self.ticker.wake()
