"""Defines a layout of the panels for each job, and applies one."""

from collections.abc import Mapping
from dataclasses import dataclass

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDockWidget, QMainWindow, QToolBar

from framescope.engine.target.protocol import LayoutId
from framescope.widgets.panels import PANELS, Area

_QT_AREAS = {
    Area.LEFT: Qt.DockWidgetArea.LeftDockWidgetArea,
    Area.RIGHT: Qt.DockWidgetArea.RightDockWidgetArea,
    Area.LOWER_RIGHT: Qt.DockWidgetArea.RightDockWidgetArea,
    Area.BOTTOM_LEFT: Qt.DockWidgetArea.BottomDockWidgetArea,
    Area.BOTTOM: Qt.DockWidgetArea.BottomDockWidgetArea,
}
_LEFT_SHARE = 0.36  # of the window's width
_NARROW_LEFT_SHARES = {"compare": 0.24}  # These leave a 640x480 game at full size in the default layout.
_BOTTOM_LEFT_SHARE = 0.31
_MIN_RIGHT_WIDTH = 340
_OPENED_BOTTOM_SHARE = 0.33  # of the window's height, for a panel that opens where there was none
_LEAST_BOTTOM_SHARES = {"why": 0.33}
DEFAULT_LAYOUT: LayoutId = "tune"


@dataclass(frozen=True)
class Layout:
    """Says which panels are shown for one job, and how much room they get."""

    title: str
    tip: str
    shown: str  # Panel ids, with spaces between. Those that share an area are tabs, in this order.
    lower_right: str = ""  # the ids of the panels that go there, instead of to their usual areas
    right: float = 0.26  # of the window's width
    bottom: float = 0.225  # of its height
    upper_right: float = 0.74  # of the right column's height, if panels are in its lower part

    def areas(self) -> dict[str, Area]:
        """Return each panel's area."""
        moved = self.lower_right.split()
        return {spec.id: Area.LOWER_RIGHT if spec.id in moved else spec.area for spec in PANELS}


LAYOUTS: dict[LayoutId, Layout] = {
    # Nothing is below the timeline, so that a 640x480 game is at full size on a 1366x768 screen.
    "tune": Layout(
        "Tune",
        "Play, and change cvars",
        "cvars objects console watches fps",
        lower_right="console watches fps",
        right=0.28,
    ),
    "debug": Layout(
        "Debug", "Find a bug", "source objects cvars watches why problems console events traceback", bottom=0.2
    ),
    "profile": Layout("Profile", "Find what is slow", "fps profiler hotspots console", bottom=0.42),
    "draws": Layout("Draw Calls", "Find a hidden sprite", "draws objects console", right=0.38, bottom=0.18),
    "crash": Layout("Crash", "Look into a crash", "objects traceback console events watches", bottom=0.36),
    "content": Layout("Content", "Work on files and decls", "cvars decls files subsystems console", bottom=0.36),
    "engine": Layout(
        "Engine",
        "See frame times, cvars, subsystems and events at once",
        "cvars fps subsystems events console",
        lower_right="events",
        right=0.3,
        bottom=0.35,
        upper_right=0.58,
    ),
}


def first_in_area(area: Area) -> str:
    """Return the id of the first panel that belongs in AREA."""
    return next(spec.id for spec in PANELS if spec.area is area)


def arrange(window: QMainWindow, docks: Mapping[str, QDockWidget], layout: Layout) -> None:
    """Arrange DOCKS in LAYOUT. A hidden panel is given its place too, for when it is shown."""
    for dock in docks.values():
        dock.setFloating(False)
        window.removeDockWidget(dock)
    areas = layout.areas()
    shown = layout.shown.split()
    tab_order = [*shown, *(name for name in areas if name not in shown)]
    first_docks: dict[Area, QDockWidget] = {}
    for area, qt_area in _QT_AREAS.items():
        for dock in (docks[name] for name in tab_order if areas[name] is area):
            if area in first_docks:
                window.tabifyDockWidget(first_docks[area], dock)
            else:
                first_docks[area] = dock
                window.addDockWidget(qt_area, dock)

    for name, dock in docks.items():
        dock.setVisible(name in shown)
    in_front: dict[Area, QDockWidget] = {}
    for name in shown:
        in_front.setdefault(areas[name], docks[name])
    for dock in in_front.values():
        dock.raise_()
    _resize(window, in_front, layout)


def make_room(window: QMainWindow, dock: QDockWidget) -> None:
    """Give DOCK, which has just been opened, a useful size if it is the only one on its side of the window."""
    side = window.dockWidgetArea(dock)
    docked = [other for other in window.findChildren(QDockWidget) if not other.isHidden() and not other.isFloating()]
    if [other for other in docked if window.dockWidgetArea(other) == side] != [dock]:
        return
    if side == Qt.DockWidgetArea.LeftDockWidgetArea:
        share = _NARROW_LEFT_SHARES.get(dock.objectName(), _LEFT_SHARE)
        window.resizeDocks([dock], [int(window.width() * share)], Qt.Orientation.Horizontal)
    elif side == Qt.DockWidgetArea.BottomDockWidgetArea:
        window.resizeDocks([dock], [int(window.height() * _OPENED_BOTTOM_SHARE)], Qt.Orientation.Vertical)


def give_least_height(window: QMainWindow, dock: QDockWidget) -> None:
    """Make the bottom of the window taller if DOCK, which has been asked for, is of little use with a few rows."""
    height = int(window.height() * _LEAST_BOTTOM_SHARES.get(dock.objectName(), 0))
    is_at_bottom = window.dockWidgetArea(dock) == Qt.DockWidgetArea.BottomDockWidgetArea and not dock.isFloating()
    if is_at_bottom and dock.height() < height:
        window.resizeDocks([dock], [height], Qt.Orientation.Vertical)


def _resize(window: QMainWindow, in_front: dict[Area, QDockWidget], layout: Layout) -> None:
    def resize(sizes: dict[Area, int], orientation: Qt.Orientation) -> None:
        areas = [area for area in sizes if area in in_front]
        window.resizeDocks([in_front[area] for area in areas], [sizes[area] for area in areas], orientation)

    width = window.width()
    right_width = max(_MIN_RIGHT_WIDTH, int(width * layout.right)) if Area.RIGHT in in_front else 0
    bottom_left_width = int(width * _BOTTOM_LEFT_SHARE) if Area.BOTTOM_LEFT in in_front else 0
    side_widths = {Area.LEFT: int(width * _LEFT_SHARE), Area.RIGHT: right_width, Area.LOWER_RIGHT: right_width}
    bottom_widths = {Area.BOTTOM_LEFT: bottom_left_width, Area.BOTTOM: width - right_width - bottom_left_width}
    resize(side_widths, Qt.Orientation.Horizontal)
    resize(bottom_widths, Qt.Orientation.Horizontal)

    bottom_height = int(window.height() * layout.bottom)
    resize({Area.BOTTOM_LEFT: bottom_height, Area.BOTTOM: bottom_height}, Qt.Orientation.Vertical)
    if Area.LOWER_RIGHT in in_front:
        column_height = window.height() - _bars_height(window)
        upper_height = int(column_height * layout.upper_right)
        resize({Area.RIGHT: upper_height, Area.LOWER_RIGHT: column_height - upper_height}, Qt.Orientation.Vertical)


def _bars_height(window: QMainWindow) -> int:
    """Return the height of the bars above and below the docks. They may not have been laid out yet."""
    bars = [window.menuBar(), window.statusBar(), *window.findChildren(QToolBar)]
    return sum(bar.sizeHint().height() for bar in bars)
