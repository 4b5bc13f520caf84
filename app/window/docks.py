"""The window's panels: which there are, how each is built, and when each is refreshed."""

import time
from collections.abc import Callable
from functools import partial
from importlib import import_module

from PySide6.QtCore import QByteArray, QObject, Qt, QTimer, Signal
from PySide6.QtWidgets import QMainWindow

from framescope.engine.target.protocol import Status, Target
from framescope.widgets.common.controls import Panel
from framescope.widgets.common.dock import PanelDock
from framescope.widgets.common.theme import Theme

from .layouts import LAYOUTS, SOURCE_SHARE, arrange, usual_neighbour

# By dock id: the title, the module in `widgets.panels`, and the class.
PANELS = {
    "cvars": ("Cvars", "cvars.panel", "CvarsPanel"),
    "objects": ("Objects", "objects.panel", "ObjectsPanel"),
    "source": ("Source", "source", "SourcePanel"),
    "draws": ("Draws", "draws.panel", "DrawsPanel"),
    "fps": ("Frame times", "fps", "FpsPanel"),
    "console": ("Console", "console.panel", "ConsolePanel"),
    "watches": ("Watches", "watches", "WatchesPanel"),
    "profiler": ("Profiler", "profiler.panel", "ProfilerPanel"),
    "events": ("Events", "events", "EventsPanel"),
    "subsystems": ("Subsystems", "subsystems", "SubsystemsPanel"),
    "files": ("Files", "files", "FilesPanel"),
    "decls": ("Decls", "decls", "DeclsPanel"),
    "traceback": ("Traceback", "traceback", "TracebackPanel"),
}
_REFRESH_SECONDS = 0.08
_SETTLE_MS = 45


class Docks(QObject):
    """Owns the panels' docks, and spreads their refreshes over the frames."""

    source_wanted = Signal(str, int)
    built = Signal()  # Building a panel took time that the game should not be charged for.

    def __init__(self, window: QMainWindow, target: Target, history: list[str], theme: Theme) -> None:
        super().__init__(window)
        self.started = False  # Nothing is built before the game's first picture is on screen.
        self.by_name = {
            name: PanelDock(name, title, partial(self._build, name, history), theme)
            for name, (title, *_) in PANELS.items()
        }
        self.also_refresh: Callable[[Status], None] = lambda status: None
        self._window = window
        self._target = target
        self._refreshed_at = dict.fromkeys(["", *PANELS], 0.0)  # "" is the window's own bars.
        self._stale: set[str] = set()
        self._settle = QTimer(self, singleShot=True, interval=_SETTLE_MS)
        self._settle.timeout.connect(self._refresh_stale)
        option = QMainWindow.DockOption  # Not GroupedDragging: Qt can crash when a floating group is rearranged.
        window.setDockOptions(option.AllowNestedDocks | option.AllowTabbedDocks)
        window.setCorner(Qt.Corner.BottomRightCorner, Qt.DockWidgetArea.RightDockWidgetArea)
        for dock in self.by_name.values():
            dock.visibilityChanged.connect(self.changed)

    def arrange(self, layout: str = "tune") -> None:
        """Arrange the docks in one of `LAYOUTS`."""
        arrange(self._window, dict(self.by_name), LAYOUTS[layout])

    def restore(self, state: QByteArray) -> None:
        """Restore a stored layout. A panel that it does not mention joins its usual neighbour."""
        if not self._window.restoreState(state):
            return
        for name, dock in self.by_name.items():
            other = self.by_name[usual_neighbour(name)]
            if other is not dock and not state.contains(name.encode("utf-16-be")):
                if other.isFloating() or other.isHidden():
                    dock.hide()
                else:
                    self._window.tabifyDockWidget(other, dock)
                    other.raise_()

    def show_source(self) -> None:
        """Bring the Source panel forward. If it was hidden, take room for it from the viewport."""
        dock = self.by_name["source"]
        was_hidden = self.by_name["source"].isHidden()
        dock.bring_forward()
        if was_hidden and not dock.isFloating():
            self._window.resizeDocks([dock], [int(self._window.width() * SOURCE_SHARE)], Qt.Orientation.Horizontal)

    def put_traceback_away(self) -> None:
        """Put the console in front of the Traceback panel, if they share tabs."""
        console = self.by_name["console"]
        traceback = self.by_name["traceback"]
        if traceback.on_screen and console in self._window.tabifiedDockWidgets(traceback):
            console.raise_()

    def start(self) -> None:
        """Begin to build and refresh the visible panels."""
        self.started = True
        self.refresh_all()

    def stop(self) -> None:
        """Stop refreshing the panels."""
        self.started = False
        self._settle.stop()

    def changed(self) -> None:
        """Schedule a refresh of everything."""
        self._stale = set(self._refreshed_at)
        if not self._settle.isActive():
            self._settle.start()

    def frame_ran(self) -> None:
        """Refresh the one part that has waited longest, so that no frame pays for them all."""
        self._stale = set(self._refreshed_at)
        name = min(self._on_screen(), key=self._refreshed_at.__getitem__)
        if time.monotonic() - self._refreshed_at[name] >= _REFRESH_SECONDS:
            self._refresh(name, self._target.status())
        self._settle.start()

    def refresh_all(self) -> None:
        """Refresh everything that is visible now."""
        self._stale = set(self._refreshed_at)
        self._refresh_stale()

    def _refresh_stale(self) -> None:
        status = self._target.status()
        for name in self._on_screen():
            if name in self._stale:
                self._refresh(name, status)

    def _on_screen(self) -> list[str]:
        return ["", *(name for name, dock in self.by_name.items() if dock.on_screen and self.started)]

    def _refresh(self, name: str, status: Status) -> None:
        self._stale.discard(name)
        self._refreshed_at[name] = time.monotonic()
        if not name:
            self.also_refresh(status)
            return
        dock = self.by_name[name]
        was_built = dock.is_built
        if dock.panel.refresh(status):
            self._stale.add(name)
            self._settle.start()
        if not was_built:
            self.built.emit()

    def _build(self, name: str, history: list[str]) -> Panel:
        # Imported late: pyqtgraph alone takes as long to load as an empty window takes to open.
        _, module, class_name = PANELS[name]
        panel_type = getattr(import_module(f"framescope.widgets.panels.{module}"), class_name)
        panel: Panel = panel_type(self._target, history) if name == "console" else panel_type(self._target)
        if (source_wanted := getattr(panel, "source_wanted", None)) is not None:
            source_wanted.connect(self.source_wanted)
        return panel
