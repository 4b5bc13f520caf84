"""Defines a layout of the panels for each job, and applies one."""

from dataclasses import dataclass

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDockWidget, QMainWindow

from framescope.widgets.panels import PANELS, Area

_QT_AREAS = {
    Area.LEFT: Qt.DockWidgetArea.LeftDockWidgetArea,
    Area.RIGHT: Qt.DockWidgetArea.RightDockWidgetArea,
    Area.BOTTOM_LEFT: Qt.DockWidgetArea.BottomDockWidgetArea,
    Area.BOTTOM: Qt.DockWidgetArea.BottomDockWidgetArea,
}
LEFT_SHARE = 0.36  # of the window's width
_BOTTOM_LEFT_SHARE = 0.31
_MIN_RIGHT_WIDTH = 340
DEFAULT_LAYOUT = "tune"


@dataclass(frozen=True)
class Layout:
    """Says which panels are shown for one job, and how much room they get."""

    title: str
    tip: str
    shown: str  # Panel ids, with spaces between. Of those that share an area, the first is in front.
    right: float = 0.26  # of the window's width
    bottom: float = 0.225  # of its height


LAYOUTS = {
    "tune": Layout(
        "Tune", "Play, and change cvars", "cvars objects compare fps console watches events subsystems traceback"
    ),
    "debug": Layout("Debug", "Find a bug", "source objects cvars watches console events traceback", bottom=0.2),
    "profile": Layout("Profile", "Find a hitch", "fps profiler console", bottom=0.42),
    "sprites": Layout("Draw Calls", "Find a hidden sprite", "draws objects console", right=0.38, bottom=0.18),
    "crash": Layout("Crash", "Look into a crash", "objects traceback console events watches", bottom=0.36),
    "content": Layout("Content", "Work on files and decls", "cvars decls files subsystems console", bottom=0.36),
}


def first_in_area(area: Area) -> str:
    """Return the id of the first panel that belongs in AREA."""
    return next(spec.id for spec in PANELS if spec.area is area)


def arrange(window: QMainWindow, docks: dict[str, QDockWidget], layout: Layout) -> None:
    """Arrange DOCKS in LAYOUT. A hidden panel is given its place too, for when it is shown."""
    for dock in docks.values():
        dock.setFloating(False)
        window.removeDockWidget(dock)
    for area, qt_area in _QT_AREAS.items():
        first, *others = (docks[spec.id] for spec in PANELS if spec.area is area)
        window.addDockWidget(qt_area, first)
        for dock in others:
            window.tabifyDockWidget(first, dock)

    shown = layout.shown.split()
    for name, dock in docks.items():
        dock.setVisible(name in shown)
    areas = {spec.id: spec.area for spec in PANELS}
    in_front: dict[Area, QDockWidget] = {}
    for name in shown:
        in_front.setdefault(areas[name], docks[name])
    for dock in in_front.values():
        dock.raise_()
    _resize(window, in_front, layout)


def _resize(window: QMainWindow, in_front: dict[Area, QDockWidget], layout: Layout) -> None:
    width = window.width()
    right_width = max(_MIN_RIGHT_WIDTH, int(width * layout.right)) if Area.RIGHT in in_front else 0
    bottom_left_width = int(width * _BOTTOM_LEFT_SHARE) if Area.BOTTOM_LEFT in in_front else 0
    side_widths = {Area.LEFT: int(width * LEFT_SHARE), Area.RIGHT: right_width}
    bottom_widths = {Area.BOTTOM_LEFT: bottom_left_width, Area.BOTTOM: width - right_width - bottom_left_width}
    for widths in (side_widths, bottom_widths):
        areas = [area for area in widths if area in in_front]
        window.resizeDocks(
            [in_front[area] for area in areas], [widths[area] for area in areas], Qt.Orientation.Horizontal
        )
    bottom_dock = in_front.get(Area.BOTTOM_LEFT) or in_front.get(Area.BOTTOM)
    if bottom_dock is not None:
        window.resizeDocks([bottom_dock], [int(window.height() * layout.bottom)], Qt.Orientation.Vertical)
