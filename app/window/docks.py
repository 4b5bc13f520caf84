"""Builds the panels that `widgets.panels.PANELS` lists, and decides when each is refreshed."""

import time
from collections.abc import Callable
from functools import partial
from importlib import import_module

from PySide6.QtCore import QByteArray, QObject, Qt, QTimer, Signal
from PySide6.QtWidgets import QMainWindow, QTabBar

from framescope.engine.target.protocol import LayoutId, Status, Target
from framescope.widgets.common.dock import PanelDock
from framescope.widgets.common.panel import Panel, StoredState
from framescope.widgets.common.theme import Theme
from framescope.widgets.panels import PANELS, PanelSpec

from .layouts import DEFAULT_LAYOUT, LAYOUTS, arrange, first_in_area, give_least_height, make_room

_WINDOW = ""  # This stands beside the dock ids for everything outside the docks, which takes its turn with them.
_MIN_REFRESH_INTERVAL_SECONDS = 0.08
_IDLE_REFRESH_MS = 45  # Once no frame has run for this long, everything that is stale is refreshed.


class Docks(QObject):
    """Owns the panels' docks, and spreads their refreshes over the frames."""

    source_requested = Signal(str, int)
    panel_requested = Signal(str, str)
    arranged = Signal()
    built = Signal()  # Building a panel took time that the game should not be charged for.

    def __init__(
        self,
        window: QMainWindow,
        target: Target,
        stored_state: StoredState,
        theme: Theme,
        refresh_window: Callable[[Status], None],
    ) -> None:
        super().__init__(window)
        self.started = False  # Nothing is built before the game's first picture is on screen.
        self.by_name: dict[str, PanelDock] = {
            spec.id: PanelDock(spec.id, spec.title, partial(self._build, spec), theme) for spec in PANELS
        }
        self._window = window
        self._target = target
        self._stored_state = stored_state
        self._refresh_window = refresh_window
        self._refreshed_at = dict.fromkeys([_WINDOW, *self.by_name], 0.0)
        self._stale: set[str] = set()
        self._idle_timer = QTimer(self, singleShot=True, interval=_IDLE_REFRESH_MS)
        self._idle_timer.timeout.connect(self._refresh_stale)
        option = QMainWindow.DockOption  # Not GroupedDragging: Qt can crash when a floating group is rearranged.
        window.setDockOptions(option.AllowNestedDocks | option.AllowTabbedDocks)
        window.setCorner(Qt.Corner.BottomRightCorner, Qt.DockWidgetArea.RightDockWidgetArea)
        for dock in self.by_name.values():
            dock.visibilityChanged.connect(self.schedule_refresh)
            dock.visibilityChanged.connect(self._show_whole_tab_titles)
            dock.toggleViewAction().triggered.connect(partial(self._toggled_in_menu, dock))

    def arrange(self, layout: LayoutId = DEFAULT_LAYOUT) -> None:
        """Arrange the docks in one of `LAYOUTS`."""
        focused = self._window.focusWidget()
        arrange(self._window, self.by_name, LAYOUTS[layout])
        # Arranging hides every dock for a moment. A user who typed `layout` must not go on typing into the game.
        if focused is not None and any(dock.on_screen and dock.isAncestorOf(focused) for dock in self.by_name.values()):
            focused.setFocus()
        self.arranged.emit()

    def show(self, panel_id: str) -> None:
        """Bring a panel forward. If it was hidden, take room for it from the viewport."""
        dock = self.by_name[panel_id]
        was_hidden = dock.isHidden()
        dock.bring_forward()
        if was_hidden:
            make_room(self._window, dock)
        give_least_height(self._window, dock)

    def restore(self, state: QByteArray) -> None:
        """Restore a stored layout. A panel that it does not mention becomes a tab beside the first of its area."""
        if not self._window.restoreState(state):
            return
        for spec in PANELS:
            dock = self.by_name[spec.id]
            neighbour = self.by_name[first_in_area(spec.area)]
            is_stored = state.contains(spec.id.encode("utf-16-be"))  # Qt has no way to ask, but stores names like this.
            if is_stored or neighbour is dock:
                continue
            if neighbour.isFloating() or neighbour.isHidden():
                dock.hide()
            else:
                self._window.tabifyDockWidget(neighbour, dock)
                neighbour.raise_()

    def start(self) -> None:
        """Begin to build and refresh the visible panels."""
        self.started = True
        self.refresh_all()

    def stop(self) -> None:
        """Stop refreshing the panels."""
        self.started = False
        self._idle_timer.stop()

    def schedule_refresh(self) -> None:
        """Schedule a refresh of everything."""
        self._stale = set(self._refreshed_at)
        if not self._idle_timer.isActive():
            self._idle_timer.start()

    def frame_ran(self) -> None:
        """Refresh the one part that has waited longest, so that no frame pays for them all."""
        self._stale = set(self._refreshed_at)
        name = min(self._on_screen(), key=self._refreshed_at.__getitem__)
        if time.perf_counter() - self._refreshed_at[name] >= _MIN_REFRESH_INTERVAL_SECONDS:
            self._refresh(name, self._target.status())
        self._idle_timer.start()

    def refresh_all(self) -> None:
        """Refresh everything that is visible now."""
        self._stale = set(self._refreshed_at)
        self._refresh_stale()

    def _toggled_in_menu(self, dock: PanelDock, is_shown: bool) -> None:
        if is_shown:
            make_room(self._window, dock)

    def _show_whole_tab_titles(self) -> None:
        """Make crowded tabs scroll. Qt creates the tab bars as it needs them, and would cut "Console" to "C..."."""
        for bar in self._window.findChildren(QTabBar, options=Qt.FindChildOption.FindDirectChildrenOnly):
            if bar.elideMode() != Qt.TextElideMode.ElideNone:
                bar.setElideMode(Qt.TextElideMode.ElideNone)
                bar.setStyleSheet("QToolButton { background: palette(window); border-radius: 0; }")  # its arrows

    def _refresh_stale(self) -> None:
        status = self._target.status()
        for name in self._on_screen():
            if name in self._stale:
                self._refresh(name, status)

    def _on_screen(self) -> list[str]:
        return [_WINDOW, *(name for name, dock in self.by_name.items() if dock.on_screen and self.started)]

    def _refresh(self, name: str, status: Status) -> None:
        self._stale.discard(name)
        self._refreshed_at[name] = time.perf_counter()
        if name == _WINDOW:
            self._refresh_window(status)
            return
        dock = self.by_name[name]
        was_built = dock.is_built
        has_more_to_show = dock.panel.refresh(status)
        if has_more_to_show:
            self._stale.add(name)
            self._idle_timer.start()
        if not was_built:
            self.built.emit()

    def _build(self, spec: PanelSpec) -> Panel:
        # It is imported late, because pyqtgraph alone takes as long to load as an empty window takes to open.
        module = import_module(f"framescope.widgets.panels.{spec.module}")
        panel: Panel = getattr(module, spec.class_name)(self._target)
        panel.use_stored_state(self._stored_state)
        panel.source_requested.connect(self.source_requested)
        panel.panel_requested.connect(self.panel_requested)
        return panel
