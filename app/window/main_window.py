"""The inspector's window: the viewport in the centre, with the transport bar and the panels round it."""

import time

from PySide6.QtCore import QByteArray, QSize, QTimer, Signal
from PySide6.QtGui import QCloseEvent, QIcon
from PySide6.QtWidgets import QMainWindow, QWidget

from framescope.engine.target.protocol import Bitmap, Failure, Reply, Source, Status, Target, Tool
from framescope.widgets.common.controls import ask_where_to_save, label, recolor_icons, stack
from framescope.widgets.common.notice_bar import NoticeBar
from framescope.widgets.common.theme import DARK, LIGHT, THEMES, Theme, apply_theme, icon
from framescope.widgets.timeline.timeline import Timeline
from framescope.widgets.timeline.transport import SPEEDS, TransportBar
from framescope.widgets.viewport.placement import SCALINGS
from framescope.widgets.viewport.pointer import as_pixmap
from framescope.widgets.viewport.viewport import Viewport

from .actions import ACTIONS, build_actions
from .docks import Docks
from .history_actions import HistoryActions
from .layouts import LAYOUTS
from .open_game import Opener
from .preferences import Preferences

_DEFAULT_SIZE = QSize(1366, 768)
_MIN_REPAINT_INTERVAL_SECONDS = 0.010  # A game that runs faster than this is not shown at every frame.
_MESSAGE_MS = 8000


class MainWindow(QMainWindow):
    """Shows any `Target`, local or attached. The runner calls `engine_ticked` when something may have changed."""

    closed = Signal()

    def __init__(self, target: Target, preferences: Preferences, has_gl: bool = True) -> None:
        super().__init__()
        self.target: Target = target
        self._preferences = preferences
        self._remembered = remembered = preferences.values
        self._failure: Failure | None = None
        self._shown_at = 0.0
        self._tool_serial = 0
        self._was_stopped = False
        self._was_waiting_for_line = False
        self.theme = THEMES.get(remembered.theme, DARK)
        apply_theme(self.theme)
        self.setWindowIcon(icon("framescope", ""))
        self.docks: Docks = Docks(self, target, remembered.history, self.theme)
        self.docks.also_refresh = self._present
        self.docks.source_wanted.connect(self._show_source)
        self.action, menus = build_actions(self, self.menuBar())
        self.opener: Opener = Opener(self, remembered.recent)
        menus["File"].insertMenu(self.action["screenshot"], self.opener.recent_menu)
        menus["File"].insertSeparator(self.action["screenshot"])
        self._game_icon: Bitmap | None = None
        menus["Panels"].addSeparator()
        for dock in self.docks.by_name.values():
            menus["Panels"].addAction(dock.toggleViewAction())
        self.viewport: Viewport = Viewport(target, has_gl, self.action)
        if self.viewport.pick_tool is not None:
            self.viewport.pick_tool.picked.connect(self._show_picked)
        self.timeline: Timeline = Timeline(target, self.action, self.transport_command)
        self.history = HistoryActions(self, target, self.timeline.track, self.command, self.transport_command)
        self.timeline.track.replied.connect(self._show_reply)
        stack(centre := QWidget(), self.viewport, self.timeline, grows=self.viewport)
        self.setCentralWidget(centre)
        self.transport = TransportBar(target, self.action, [self.action[f"layout_{name}"] for name in LAYOUTS])
        self.transport.count_entered.connect(self.viewport.take_keyboard)
        self.addToolBar(self.transport)
        self._about_run = label(tone="dim")
        self.notice = NoticeBar(self.transport_command)
        self.statusBar().addPermanentWidget(self.notice)
        self.statusBar().addPermanentWidget(self._about_run)
        self.statusBar().setSizeGripEnabled(False)
        self._late_picture = QTimer(self, singleShot=True, interval=round(_MIN_REPAINT_INTERVAL_SECONDS * 2000))
        self._late_picture.timeout.connect(self._show_picture)
        self._recolor(self.theme)
        self.set_scaling(remembered.scaling if remembered.scaling in SCALINGS else "fit")

    def open(self) -> None:
        """Show the window with its stored size and layout."""
        if not self.restoreGeometry(_from_text(self._remembered.geometry)):
            self.resize(self.screen().availableSize().boundedTo(_DEFAULT_SIZE))
        self.docks.arrange()
        self.show()
        self.docks.restore(_from_text(self._remembered.docks))  # Only now, or floating panels would come up behind.
        self.docks.put_traceback_away()
        self.docks.refresh_all()
        self.viewport.take_keyboard()
        self.activateWindow()  # With no window manager, nothing else would.

    def engine_ticked(self, frame_ran: bool) -> None:
        """Show the newest picture, and schedule the panels' refreshes."""
        now = time.monotonic()
        if now - self._shown_at < _MIN_REPAINT_INTERVAL_SECONDS:
            # In case this frame is the last. That showing does not count, or it would put off the next one in turn.
            self._late_picture.start()
        elif self._show_picture():
            self._shown_at = now
        if frame_ran:
            self.docks.frame_ran()
        else:
            self.docks.changed()

    def command(self, *words: str) -> None:
        """Send a command, and show its reply in the status bar."""
        self.target.send(*words, on_reply=self._show_reply)

    def transport_command(self, *words: str) -> None:
        """Do what `command` does, in the transport's queue, so that it does not wait behind a panel's command."""
        self.target.send(*words, source=Source.TRANSPORT, on_reply=self._show_reply)

    def toggle_pause(self) -> None:
        """Pause the game if it is advancing, and otherwise resume it."""
        self.transport_command("pause" if self.target.status().advancing else "resume")

    def go_many(self, command: str) -> None:
        """Send `step` or `back` with the transport bar's count."""
        self.transport.count.interpretText()
        self.transport_command(command, str(self.transport.count.value()))

    def shift_speed(self, direction: int) -> None:
        """Go to the next faster (1) or slower (-1) speed."""
        speed = self.target.status().speed
        beyond = [option for option in SPEEDS[::direction] if (option - speed) * direction > 0]
        self.command("set", "timescale", str(beyond[0] if beyond else speed))

    def apply_latching(self) -> None:
        """Turn key latching on or off, as its action is checked."""
        if self.viewport.input is not None:
            self.viewport.input.set_latching(self.action["latch"].isChecked())
            self.viewport.take_keyboard()

    def apply_picking(self) -> None:
        """Turn the pick tool on or off, as its action is checked."""
        if self.viewport.pick_tool is not None:
            self.viewport.pick_tool.set_on(self.action["pick"].isChecked())

    def open_palette(self) -> None:
        """Open the command palette."""
        from .palette_entries import open_palette

        open_palette(self, self, self.theme)

    def go_to_next_spike(self) -> None:
        """Show the profiler, and go to the next slow frame."""
        if (profiler := self.docks.by_name["profiler"]).isHidden():
            self.docks.arrange("profile")
        profiler.bring_forward()
        self.transport_command("nextSpike")

    def apply_focus(self) -> None:
        """Tell the game that it has lost or gained the focus, as its action is checked."""
        self.command("focus", str(not self.action["focus"].isChecked()))

    def resize_game(self) -> None:
        """Ask the game to take the viewport's size."""
        if self.viewport.view is not None:
            self.command("resize", *map(str, self.viewport.view.picture_window.device_size()))

    def set_scaling(self, scaling: str) -> None:
        """Choose one of `SCALINGS`, and remember it."""
        self._remembered.scaling = scaling
        for name in SCALINGS:
            self.action[name].setChecked(name == scaling)
        if self.viewport.view is not None:
            self.viewport.view.set_scaling(scaling)

    def switch_theme(self) -> None:
        """Switch between the dark and the light theme."""
        self.theme = LIGHT if self.theme is DARK else DARK
        self._remembered.theme = self.theme.name
        apply_theme(self.theme)
        self._recolor(self.theme)
        self.docks.refresh_all()

    def go_to(self, name: str) -> None:
        """Bring the panel NAME forward, and give it the keyboard."""
        dock = self.docks.by_name[name]
        if name == "source":
            self.docks.show_source()
        else:
            dock.bring_forward()
        dock.activateWindow()
        dock.panel.setFocus()

    def ask_for_screenshot(self) -> None:
        """Pause, so that the frame saved is the one on screen, and then ask where to save it."""
        self.target.send("pause", source=Source.TRANSPORT, on_reply=self._choose_screenshot_file)

    def _choose_screenshot_file(self, paused: Reply) -> None:
        ask_where_to_save(
            self, "Save Screenshot", "PNG pictures (*.png)", f"frame-{paused.frame}.png", self._save_screenshot
        )

    def closeEvent(self, event: QCloseEvent) -> None:
        self._remembered.geometry = _as_text(self.saveGeometry())
        self._remembered.docks = _as_text(self.saveState())
        self._preferences.save()
        self.docks.stop()
        self._late_picture.stop()
        if self.viewport.view is not None:
            self.viewport.view.picture_window.release_gl()
        self.closed.emit()

    def _recolor(self, theme: Theme) -> None:
        recolor_icons(self, theme)
        self.viewport.set_theme(theme)
        self.timeline.set_theme(theme)
        for dock in self.docks.by_name.values():
            dock.set_theme(theme)

    def _show_picture(self) -> bool:
        self._late_picture.stop()
        return self.viewport.view is not None and self.viewport.view.show_newest()

    def _present(self, status: Status) -> None:
        # "[*]" is Qt's mark for a modified document, unless it is doubled.
        self.setWindowTitle(f"{status.title.replace('[*]', '[*][*]')} - Framescope")
        self._about_run.setText(" · ".join(filter(None, (status.note, f"{status.kind} game", f"seed {status.seed} "))))
        self.transport.present(status)
        self.notice.present(status)
        self.viewport.refresh(status)
        self.timeline.refresh(status)
        self.action["loop"].setChecked(status.loop is not None)
        for spec in ACTIONS:
            if spec.enabled is not None:
                self.action[spec.id].setEnabled(spec.enabled(status))
        window_requests = self.target.display().window_requests
        self.action["resize"].setEnabled(window_requests.is_resizable)
        if window_requests.icon is not None and window_requests.icon != self._game_icon:
            self._game_icon = window_requests.icon
            self.setWindowIcon(QIcon(as_pixmap(window_requests.icon)))
        for name, is_on in zip(("rects", "velocities"), status.overlays, strict=True):
            self.action[name].setChecked(is_on)
        if status.stop is not None and not self._was_stopped and self.docks.started:
            self.go_to("source")
        self._was_stopped = status.stop is not None and self.docks.started
        self._follow_input_prompt(status)
        self.action["focus"].setChecked(not status.focused)
        title, icon_name = ("Pause", "pause") if status.advancing else ("Resume", "play")
        if self.action["pause"].text() != title:
            self.action["pause"].setText(title)
            self.action["pause"].setProperty("iconName", icon_name)
            self.action["pause"].setIcon(icon(icon_name, self.theme.text))
        if status.tool.serial != self._tool_serial and self.docks.started:
            self._tool_serial = status.tool.serial
            self._open_tool(status.tool)
        if status.failure != self._failure:
            self._failure = status.failure
            self.statusBar().clearMessage()
            if status.failure is not None:
                self.docks.by_name["traceback"].bring_forward()
            else:
                self.docks.put_traceback_away()

    def _follow_input_prompt(self, status: Status) -> None:
        """Give the console the keyboard for as long as the game waits in `input()`."""
        if status.wants_line == self._was_waiting_for_line:
            return
        self._was_waiting_for_line = status.wants_line
        if status.wants_line:
            self.docks.start()  # A game may ask before it has shown a picture.
            self.go_to("console")
        else:
            self.viewport.take_keyboard()

    def _open_tool(self, tool: Tool) -> None:
        if tool.panel in self.docks.by_name:
            self.go_to(tool.panel)
            if (search := getattr(self.docks.by_name[tool.panel].panel, "search", None)) is not None:
                search.setText(tool.search)

    def _show_source(self, file: str, line: int) -> None:
        self.docks.show_source()
        self.docks.by_name["source"].panel.show_line(file, line)  # type: ignore[attr-defined]

    def _show_picked(self, reply: Reply) -> None:
        self._show_reply(reply)
        if reply.result and not self.docks.by_name["draws"].on_screen:
            self.docks.by_name["objects"].bring_forward()

    def _save_screenshot(self, path: str) -> None:
        self.command("screenshot", path)

    def _show_reply(self, reply: Reply) -> None:
        if message := reply.error or reply.text:
            self.statusBar().showMessage(" ".join(message.split()), _MESSAGE_MS)


def _as_text(data: QByteArray) -> str:
    return bytes(data.toBase64().data()).decode()


def _from_text(text: str) -> QByteArray:
    return QByteArray.fromBase64(text.encode(errors="replace"))
