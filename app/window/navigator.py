"""Brings a panel forward when the user asks for it, or when something happens that it shows."""

from typing import TYPE_CHECKING, cast

from PySide6.QtCore import QObject, Qt, QTimer
from PySide6.QtWidgets import QApplication, QMainWindow

from framescope.engine.target.protocol import Failure, Reply, Status
from framescope.widgets.viewport.viewport import Viewport

from .docks import Docks

if TYPE_CHECKING:
    from framescope.widgets.panels.console.panel import ConsolePanel
    from framescope.widgets.panels.source.panel import SourcePanel


class Navigator(QObject):
    """Chooses which panel is in front and has the keyboard."""

    def __init__(self, window: QMainWindow, docks: Docks, viewport: Viewport) -> None:
        super().__init__(window)
        self._window = window
        self._docks = docks
        self._viewport = viewport
        self._failure: Failure | None = None
        self._tool_serial = 0
        self._sweeps_done = 0
        self._has_opened_traceback = False  # for a failure, in a layout that hides it
        self._was_at_line = False
        self._had_logs = False
        self._was_waiting_for_input = False
        docks.source_requested.connect(self._show_source_line)
        docks.panel_requested.connect(self.search_in)
        self._status_in_drag: Status | None = None
        self._after_drag = QTimer(self._window, singleShot=True, interval=100)
        self._after_drag.timeout.connect(self._follow_failure_again)
        docks.arranged.connect(self._forget_opened_traceback)
        if viewport.pick_tool is not None:
            viewport.pick_tool.picked.connect(self._show_picked_object)

    def go_to(self, panel_id: str) -> None:
        """Bring a panel forward, and give it the keyboard."""
        dock = self._docks.by_name[panel_id]
        self._docks.show(panel_id)
        dock.activateWindow()
        dock.panel.setFocus()

    def search_in(self, panel_id: str, text: str) -> None:
        """Go to a panel, and filter it by TEXT."""
        self.go_to(panel_id)
        self._docks.by_name[panel_id].panel.search_for(text)

    def type_in_console(self, text: str) -> None:
        """Go to the console, and put TEXT in its command field for the user to finish."""
        self.go_to("console")
        console = cast("ConsolePanel", self._docks.by_name["console"].panel)
        console.field.setText(text)

    def find_in_source(self) -> None:
        """Go to the Source panel, and open its find bar."""
        self.go_to("source")
        cast("SourcePanel", self._docks.by_name["source"].panel).find_bar.open()

    def show_profiler(self) -> None:
        """Bring the Profiler forward. If it was hidden, switch to the layout that has room for it."""
        profiler = self._docks.by_name["profiler"]
        if profiler.isHidden():
            self._docks.arrange("profile")
        profiler.bring_forward()

    def put_traceback_away(self) -> None:
        """Close the Traceback panel if a failure opened it. Otherwise put the console in front, if they share tabs."""
        console = self._docks.by_name["console"]
        traceback = self._docks.by_name["traceback"]
        if traceback.on_screen and console in self._window.tabifiedDockWidgets(traceback):
            console.raise_()
        self.close_opened_traceback()

    def close_opened_traceback(self) -> None:
        """Close the Traceback panel if a failure opened it, which gives its room back to the game."""
        if self._has_opened_traceback:
            self._has_opened_traceback = False
            self._docks.by_name["traceback"].hide()

    def skip_tool_requests(self, serial: int) -> None:
        """Ignore the tool requests up to SERIAL, which were meant for an earlier window."""
        self._tool_serial = serial

    def follow(self, status: Status) -> None:
        """Show the panel for a line stop, an `input()` prompt, a tool command, a sweep, a log or a new crash."""
        self._follow_line_stop(status)
        self._follow_input_prompt(status)
        self._follow_tool_command(status)
        self._follow_sweep(status)
        self._follow_first_log(status)
        self._follow_failure(status)

    def _follow_line_stop(self, status: Status) -> None:
        is_at_line = status.stop is not None and self._docks.started
        if is_at_line and not self._was_at_line:
            self.go_to("source")
        self._was_at_line = is_at_line

    def _follow_input_prompt(self, status: Status) -> None:
        """Give the console the keyboard for as long as the game waits in `input()`."""
        if status.wants_line == self._was_waiting_for_input:
            return
        self._was_waiting_for_input = status.wants_line
        if status.wants_line:
            self._docks.start()  # A game may ask before it has shown a picture.
            self.go_to("console")
        else:
            self._viewport.take_keyboard()

    def _follow_tool_command(self, status: Status) -> None:
        if not self._docks.started:
            return
        requests = [request for request in status.tool_requests if request.serial > self._tool_serial]
        self._tool_serial = status.tool_serial
        for request in requests:
            if request.layout is not None:
                self._docks.arrange(request.layout)
            elif request.panel is not None and request.search is not None:
                self.search_in(request.panel, request.search)
            elif request.panel is not None:
                self._docks.show(request.panel)

    def _follow_sweep(self, status: Status) -> None:
        if status.sweeps_done != self._sweeps_done and self._docks.started:
            self._sweeps_done = status.sweeps_done
            self._docks.show("compare")

    def _follow_first_log(self, status: Status) -> None:
        has_logs = status.has_logs and self._docks.started
        if has_logs and not self._had_logs:
            self._docks.show("logs")
        self._had_logs = has_logs

    def _follow_failure(self, status: Status) -> None:
        self._after_drag.stop()
        if status.failure == self._failure:
            return
        if status.failure is None and QApplication.mouseButtons() != Qt.MouseButton.NoButton:
            # Closing a panel would move the timeline in the middle of a drag, whose end may bring no new status.
            self._status_in_drag = status
            self._after_drag.start()
            return
        self._failure = status.failure
        self._window.statusBar().clearMessage()
        if status.failure is None:
            self.put_traceback_away()
        else:
            self._has_opened_traceback |= self._docks.by_name["traceback"].isHidden()
            self._docks.show("traceback")

    def _follow_failure_again(self) -> None:
        if self._status_in_drag is not None:
            self._follow_failure(self._status_in_drag)

    def _forget_opened_traceback(self) -> None:
        self._has_opened_traceback = False

    def _show_source_line(self, file: str, line: int) -> None:
        self._docks.show("source")
        source = cast("SourcePanel", self._docks.by_name["source"].panel)
        source.show_line(file, line)

    def _show_picked_object(self, reply: Reply) -> None:
        """Bring Objects forward, unless a panel that follows the selection is already in view."""
        if reply.result and not any(self._docks.by_name[name].on_screen for name in ("cvars", "draws")):
            self._docks.show("objects")
