"""An arrangement of the panels for each job."""

from dataclasses import dataclass

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDockWidget, QMainWindow

_Area = Qt.DockWidgetArea

# Where each panel goes: the left, the right, and two groups of tabs along the bottom.
_GROUPS = (
    (_Area.LeftDockWidgetArea, ("source",)),
    (_Area.RightDockWidgetArea, ("cvars", "objects", "draws")),
    (_Area.BottomDockWidgetArea, ("fps",)),
    (
        _Area.BottomDockWidgetArea,
        ("console", "watches", "profiler", "events", "subsystems", "files", "decls", "traceback"),
    ),
)
SOURCE_SHARE = 0.36
_NARROWEST_RIGHT = 340
_FPS_SHARE = 0.31


@dataclass(frozen=True)
class Layout:
    """Says which panels are shown for one job, and how much room they get."""

    title: str
    tip: str
    shown: str  # Of those that share tabs, the first is in front.
    right: float = 0.26  # of the window's width
    bottom: float = 0.225  # of its height


LAYOUTS = {
    "tune": Layout("Tune", "Play, and change cvars", "cvars objects fps console watches events subsystems traceback"),
    "debug": Layout("Debug", "Find a bug", "source objects cvars watches console events traceback", bottom=0.2),
    "profile": Layout("Profile", "Find a hitch", "fps profiler console", bottom=0.42),
    "sprites": Layout("Draw Calls", "Find a hidden sprite", "draws objects console", right=0.38, bottom=0.18),
    "crash": Layout("Crash", "Look into a crash", "objects traceback console events watches", bottom=0.36),
    "content": Layout("Content", "Work on files and decls", "cvars decls files subsystems console", bottom=0.36),
}


def usual_neighbour(name: str) -> str:
    """Return the first panel of the group that NAME belongs to."""
    return next(names[0] for _, names in _GROUPS if name in names)


def arrange(window: QMainWindow, docks: dict[str, QDockWidget], layout: Layout) -> None:
    """Arrange DOCKS in LAYOUT. A hidden panel is given its place too, for when it is shown."""
    shown = layout.shown.split()
    width = window.width()
    for dock in docks.values():
        dock.setFloating(False)
        window.removeDockWidget(dock)
    for area, (first, *others) in _GROUPS:
        window.addDockWidget(area, docks[first])
        for name in others:
            window.tabifyDockWidget(docks[first], docks[name])
    for name, dock in docks.items():
        dock.setVisible(name in shown)
    left, right, fps, tabs = (next((docks[name] for name in shown if name in names), None) for _, names in _GROUPS)
    right_width = max(_NARROWEST_RIGHT, int(width * layout.right)) if right else 0
    fps_width = int(width * _FPS_SHARE) if fps else 0
    widths = {
        left: int(width * SOURCE_SHARE),
        right: right_width,
        fps: fps_width,
        tabs: width - right_width - fps_width,
    }
    for front in filter(None, widths):
        front.raise_()
    for pair in ((left, right), (fps, tabs)):
        present = list(filter(None, pair))
        window.resizeDocks(present, [widths[each] for each in present], Qt.Orientation.Horizontal)
    window.resizeDocks([fps or tabs or docks["fps"]], [int(window.height() * layout.bottom)], Qt.Orientation.Vertical)
