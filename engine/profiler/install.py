"""Adds the profiler to an engine."""

from pathlib import Path

from ..core.engine import Engine
from ..history.history import History
from ..render.graphics import Graphics
from .answers import ProfilerAnswers
from .commands import ProfileCommands
from .hotspot_answers import HotspotAnswers
from .hotspot_commands import HotspotCommands
from .hotspots import Hotspots
from .profiler import Profiler


def install(engine: Engine, history: History, graphics: Graphics, start_folder: Path) -> None:
    """Register the profiler's commands, queries and services."""
    profiler = Profiler(engine, graphics)
    history.on_parting = profiler.cut
    commands = ProfileCommands(engine, profiler, history, start_folder)
    engine.features.add(commands=[commands], queries=[ProfilerAnswers(engine, profiler)], services=[profiler])
    hotspots = Hotspots(engine, history.background)
    answers = HotspotAnswers(engine, hotspots, history.background)
    engine.features.add(commands=[HotspotCommands(hotspots)], queries=[answers], services=[hotspots])
