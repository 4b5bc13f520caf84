"""The inspector's window: the viewport in the centre, with the transport bar and the panels round it."""

from PySide6.QtCore import QByteArray, QSize, Signal
from PySide6.QtGui import QCloseEvent, QIcon
from PySide6.QtWidgets import QMainWindow, QMenu

from framescope.engine.target.protocol import Bitmap, Status, Target
from framescope.widgets.common.controls import recolor_icons
from framescope.widgets.common.theme import DARK, LIGHT, THEMES, apply_theme, icon
from framescope.widgets.timeline.timeline import Timeline
from framescope.widgets.timeline.transport import TransportBar
from framescope.widgets.viewport.placement import SCALINGS
from framescope.widgets.viewport.pointer import as_pixmap
from framescope.widgets.viewport.viewport import Viewport

from .actions import build_actions, update_actions
from .docks import Docks
from .game_actions import GameActions
from .history_actions import HistoryActions
from .layouts import LAYOUTS
from .navigator import Navigator
from .open_game import Opener
from .preferences import Preferences
from .stage import Stage
from .status_bar import StatusBar

_DEFAULT_SIZE = QSize(1366, 768)


class MainWindow(QMainWindow):
    """Puts the window's parts together, and restores and stores their appearance.

    It shows any `Target`, local or attached. The runner calls `engine_ticked` when something may have changed.
    """

    closed = Signal()

    def __init__(self, target: Target, preferences: Preferences, has_gl: bool = True) -> None:
        super().__init__()
        self.target: Target = target
        self._preferences = preferences
        self._game_icon: Bitmap | None = None
        stored = preferences.values
        self.theme = THEMES.get(stored.theme, DARK)
        apply_theme(self.theme)
        self.setWindowIcon(icon("framescope", ""))

        self.status_bar: StatusBar = StatusBar(target)
        self.docks: Docks = Docks(self, target, stored, self.theme, self._refresh_window)
        self.action, menus = build_actions(self, self.menuBar())
        self.viewport: Viewport = Viewport(target, has_gl, self.action)
        self.timeline: Timeline = Timeline(target, self.status_bar.transport_command)
        self.stage = Stage(self.viewport, self.timeline, self.action)
        self.transport = TransportBar(target, self.action, [self.action[f"layout_{name}"] for name in LAYOUTS])

        self.navigator: Navigator = Navigator(self, self.docks, self.viewport)
        self.opener: Opener = Opener(self, stored.recent)
        self.game: GameActions = GameActions(self, target, self.status_bar, self.transport, self.viewport)
        self.history: HistoryActions = HistoryActions(self, target, self.status_bar, self.timeline.track)

        self.timeline.track.replied.connect(self.status_bar.show_reply)
        self.status_bar.panel_requested.connect(self.docks.show)
        self.transport.count_entered.connect(self.viewport.take_keyboard)
        if self.viewport.pick_tool is not None:
            self.viewport.pick_tool.picked.connect(self.status_bar.show_reply)
        self._lay_out(menus)
        self._recolor()
        self.set_scaling(stored.scaling if stored.scaling in SCALINGS else "auto")

    def open(self) -> None:
        """Show the window with its stored size and layout."""
        stored = self._preferences.values
        if not self.restoreGeometry(_from_base64(stored.geometry)):
            self._take_default_size()
        self.docks.arrange()
        self.show()
        self.docks.restore(_from_base64(stored.docks))  # After `show`, or floating panels would open behind it.
        self.navigator.put_traceback_away()
        self.docks.refresh_all()
        self.viewport.take_keyboard()
        self.activateWindow()  # With no window manager, nothing else would.

    def engine_ticked(self, frame_ran: bool) -> None:
        """Show the newest picture, and schedule the panels' refreshes."""
        self.viewport.show_newest_picture()
        if frame_ran:
            self.docks.frame_ran()
        else:
            self.docks.schedule_refresh()

    def open_palette(self) -> None:
        """Open the command palette."""
        from .palette_entries import open_palette

        open_palette(self, self, self.theme)

    def set_scaling(self, scaling: str) -> None:
        """Choose one of `SCALINGS`, and remember it."""
        self._preferences.values.scaling = scaling
        for name in SCALINGS:
            self.action[name].setChecked(name == scaling)
        if self.viewport.view is not None:
            self.viewport.view.set_scaling(scaling)

    def switch_theme(self) -> None:
        """Switch between the dark and the light theme, and remember the choice."""
        self.theme = LIGHT if self.theme is DARK else DARK
        self._preferences.values.theme = self.theme.name
        apply_theme(self.theme)
        self._recolor()
        self.docks.refresh_all()

    def closeEvent(self, event: QCloseEvent) -> None:
        self.navigator.close_opened_traceback()
        self._preferences.values.geometry = _to_base64(self.saveGeometry())
        self._preferences.values.docks = _to_base64(self.saveState())
        self._preferences.save()
        self.docks.stop()
        self.viewport.shut_down()
        self.closed.emit()

    def _take_default_size(self) -> None:
        """Go to the middle of the screen, with as much of the default size as fits along with the frame."""
        self.create()  # Until then the frame's size is not known.
        room = self.screen().availableGeometry()
        margins = self.windowHandle().frameMargins()
        size = room.size().shrunkBy(margins).boundedTo(_DEFAULT_SIZE)
        self.resize(size)
        # On Windows, `create` has placed it for a smaller size, and it would now hang over the screen's edge.
        spare = room.size() - size.grownBy(margins)
        self.move(room.left() + spare.width() // 2, room.top() + spare.height() // 2)

    def _lay_out(self, menus: dict[str, QMenu]) -> None:
        menus["File"].insertMenu(self.action["screenshot"], self.opener.recent_menu)
        menus["File"].insertSeparator(self.action["screenshot"])
        menus["Panels"].addSeparator()
        for dock in self.docks.by_name.values():
            menus["Panels"].addAction(dock.toggleViewAction())
        self.setCentralWidget(self.stage)
        self.addToolBar(self.transport)
        self.setStatusBar(self.status_bar)

    def _recolor(self) -> None:
        recolor_icons(self, self.theme)
        self.viewport.set_theme(self.theme)
        self.timeline.set_theme(self.theme)
        for dock in self.docks.by_name.values():
            dock.set_theme(self.theme)

    def _refresh_window(self, status: Status) -> None:
        """Update everything that is not in a dock."""
        title = status.title.replace("[*]", "[*][*]")  # "[*]" is Qt's mark for a modified document, unless doubled.
        self.setWindowTitle(f"{title} - Framescope")
        window_requests = self.target.display().window_requests
        if window_requests.icon is not None and window_requests.icon != self._game_icon:
            self._game_icon = window_requests.icon
            self.setWindowIcon(QIcon(as_pixmap(window_requests.icon)))
        self.transport.present(status)
        self.status_bar.present(status)
        self.viewport.refresh(status)
        self.timeline.refresh(status)
        update_actions(self.action, status, window_requests, self.theme)
        self.navigator.follow(status)


def _to_base64(data: QByteArray) -> str:
    return bytes(data.toBase64().data()).decode()


def _from_base64(text: str) -> QByteArray:
    return QByteArray.fromBase64(text.encode(errors="replace"))
