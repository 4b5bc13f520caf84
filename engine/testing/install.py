"""Adds the commands for a game's own tests to an engine."""

from pathlib import Path

from ..core.engine import Engine
from ..core.spec import GameSpec
from ..debugger.debugger import Debugger
from ..history.history import History
from .commands import TestingCommands


def install(engine: Engine, history: History, debugger: Debugger, spec: GameSpec, start_folder: Path) -> None:
    engine.features.add(commands=[TestingCommands(engine, history, debugger, spec, start_folder)])
