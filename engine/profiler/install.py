"""Adds the profiler to an engine."""

from pathlib import Path

from ..core.engine import Engine
from ..debugger.queries import Questions
from ..history.history import History
from ..render.graphics import Graphics
from .commands import ProfileCommands
from .profiler import Profiler


def install(engine: Engine, history: History, graphics: Graphics, questions: Questions, start_folder: Path) -> None:
    profiler = Profiler(engine, graphics)
    history.on_parting = profiler.cut
    commands = ProfileCommands(engine, profiler, history, start_folder)
    commands.add_to(questions)
    engine.features.add(commands=[commands], services=[profiler])
