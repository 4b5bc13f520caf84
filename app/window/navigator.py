"""Brings a panel forward when the user asks for it, or when something happens that it shows."""

from typing import TYPE_CHECKING, cast

from PySide6.QtCore import QObject, Qt
from PySide6.QtWidgets import QMainWindow

from framescope.engine.target.protocol import Failure, Reply, Status
from framescope.widgets.viewport.viewport import Viewport

from .docks import Docks
from .layouts import LEFT_SHARE

if TYPE_CHECKING:
    from framescope.widgets.panels.console.panel import ConsolePanel
    from framescope.widgets.panels.source import SourcePanel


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
        self._was_at_line = False
        self._was_waiting_for_input = False
        docks.source_requested.connect(self._show_source_line)
        docks.panel_requested.connect(self.search_in)
        if viewport.pick_tool is not None:
            viewport.pick_tool.picked.connect(self._show_picked_object)

    def go_to(self, panel_id: str) -> None:
        """Bring a panel forward, and give it the keyboard."""
        dock = self._docks.by_name[panel_id]
        if panel_id == "source":
            self._show_source()
        else:
            dock.bring_forward()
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
        """Put the console in front of the Traceback panel, if they share tabs."""
        console = self._docks.by_name["console"]
        traceback = self._docks.by_name["traceback"]
        if traceback.on_screen and console in self._window.tabifiedDockWidgets(traceback):
            console.raise_()

    def follow(self, status: Status) -> None:
        """Show the panel for a line stop, an `input()` prompt, a tool command, a sweep or a new crash."""
        self._follow_line_stop(status)
        self._follow_input_prompt(status)
        self._follow_tool_command(status)
        self._follow_sweep(status)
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
        tool = status.tool
        if tool.serial == self._tool_serial or not self._docks.started:
            return
        self._tool_serial = tool.serial
        if tool.panel in self._docks.by_name:
            self.search_in(tool.panel, tool.search)

    def _follow_sweep(self, status: Status) -> None:
        if status.sweeps_done != self._sweeps_done and self._docks.started:
            self._sweeps_done = status.sweeps_done
            self._docks.by_name["compare"].bring_forward()

    def _follow_failure(self, status: Status) -> None:
        if status.failure == self._failure:
            return
        self._failure = status.failure
        self._window.statusBar().clearMessage()
        if status.failure is None:
            self.put_traceback_away()
        else:
            self._docks.by_name["traceback"].bring_forward()

    def _show_source(self) -> None:
        """Bring the Source panel forward. If it was hidden, take room for it from the viewport."""
        dock = self._docks.by_name["source"]
        was_hidden = dock.isHidden()
        dock.bring_forward()
        if was_hidden and not dock.isFloating():
            self._window.resizeDocks([dock], [int(self._window.width() * LEFT_SHARE)], Qt.Orientation.Horizontal)

    def _show_source_line(self, file: str, line: int) -> None:
        self._show_source()
        source = cast("SourcePanel", self._docks.by_name["source"].panel)
        source.show_line(file, line)

    def _show_picked_object(self, reply: Reply) -> None:
        if reply.result and not self._docks.by_name["draws"].on_screen:
            self._docks.by_name["objects"].bring_forward()
