"""The dockable panels, and the table that lists them.

To add a panel:

1. Write a subclass of `Panel` in a new file in this folder, such as `counter.py`:

       from framescope.engine.target.protocol import Status, Target

       from ..common.controls import label, row, stack
       from ..common.panel import Panel

       class CounterPanel(Panel):
           def __init__(self, target: Target) -> None:
               super().__init__(target)
               self.text = label()
               stack(self, row(self.text), grows=self.text)  # A row has margins.

           def refresh(self, status: Status) -> None:
               self.text.setText(f"Frame {status.frame}")

2. Add its id to `PanelId` in `engine/target/window_ids.py`, and a row to `PANELS` below:

       PanelSpec("counter", "Counter", "counter", "CounterPanel", Area.BOTTOM),

The panel then has a dock, an item in the Panels menu and an entry in the command palette. `showPanel` opens it, and
its place is stored between runs. It starts hidden, unless a layout in `app/window/layouts.py` lists its id.

A panel reads with a `QueryClient`, and changes the game with `target.send`. `files.py` is a short example, and `Panel`
lists the optional hooks. A panel that needs several files gets a folder, which must be listed in `pyproject.toml`.
"""

from enum import Enum, auto
from typing import NamedTuple

from framescope.engine.target.protocol import PanelId


class Area(Enum):
    """A place in the window. The panels in one area share it as tabs."""

    LEFT = auto()
    RIGHT = auto()
    LOWER_RIGHT = auto()
    BOTTOM_LEFT = auto()
    BOTTOM = auto()


class PanelSpec(NamedTuple):
    """Describes one panel. Its class is given by name, so that it is imported only when it is first shown."""

    id: PanelId  # Stored layouts use it, so it must never change.
    title: str
    module: str  # relative to this package
    class_name: str
    area: Area  # unless a layout moves it


# In the order of the Panels menu.
PANELS = (
    PanelSpec("cvars", "Cvars", "cvars.panel", "CvarsPanel", Area.RIGHT),
    PanelSpec("objects", "Objects", "objects.panel", "ObjectsPanel", Area.RIGHT),
    PanelSpec("source", "Source", "source.panel", "SourcePanel", Area.LEFT),
    PanelSpec("compare", "Compare", "compare.panel", "ComparePanel", Area.LEFT),
    PanelSpec("draws", "Draws", "draws.panel", "DrawsPanel", Area.RIGHT),
    PanelSpec("fps", "Frame times", "fps", "FpsPanel", Area.BOTTOM_LEFT),
    PanelSpec("console", "Console", "console.panel", "ConsolePanel", Area.BOTTOM),
    PanelSpec("watches", "Watches", "watches", "WatchesPanel", Area.BOTTOM),
    PanelSpec("why", "Why", "why", "WhyPanel", Area.BOTTOM),
    PanelSpec("logs", "Logs", "logs", "LogsPanel", Area.BOTTOM),
    PanelSpec("problems", "Problems", "problems", "ProblemsPanel", Area.BOTTOM),
    PanelSpec("profiler", "Profiler", "profiler.panel", "ProfilerPanel", Area.BOTTOM),
    PanelSpec("hotspots", "Hotspots", "profiler.hotspots_panel", "HotspotsPanel", Area.BOTTOM),
    PanelSpec("events", "Events", "events", "EventsPanel", Area.BOTTOM),
    PanelSpec("subsystems", "Subsystems", "subsystems", "SubsystemsPanel", Area.BOTTOM),
    PanelSpec("files", "Files", "files", "FilesPanel", Area.BOTTOM),
    PanelSpec("decls", "Decls", "decls", "DeclsPanel", Area.BOTTOM),
    PanelSpec("traceback", "Traceback", "traceback", "TracebackPanel", Area.BOTTOM),
)
