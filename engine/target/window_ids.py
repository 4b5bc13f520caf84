"""The ids of the window's panels and layouts. They are here so that the commands can check and complete them."""

from typing import Literal

PanelId = Literal[
    "cvars",
    "objects",
    "source",
    "compare",
    "draws",
    "fps",
    "console",
    "watches",
    "why",
    "logs",
    "problems",
    "profiler",
    "hotspots",
    "events",
    "subsystems",
    "files",
    "decls",
    "traceback",
]
LayoutId = Literal["tune", "debug", "profile", "draws", "crash", "content", "engine"]
