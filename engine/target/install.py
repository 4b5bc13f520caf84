"""Adds the commands and queries that inspect an engine, and the commands that open its tools."""

from pathlib import Path

from ..core.engine import Engine
from ..debugger.selection import Selection
from ..history.history import History
from ..native.services import GameServices
from ..systems.console.completion import Completer
from .answers import SystemAnswers
from .commands import InspectCommands
from .cvar_answers import CvarAnswers
from .tool_mode import ToolMode


def install(
    engine: Engine,
    history: History,
    selection: Selection,
    services: GameServices,
    completer: Completer,
    start_folder: Path,
) -> ToolMode:
    """Add the feature to ENGINE, and return its tool mode."""
    tools = ToolMode(engine)
    engine.features.add(
        commands=[InspectCommands(engine, start_folder), tools],
        queries=[SystemAnswers(engine, history, services, completer), CvarAnswers(engine, selection)],
        services=[engine.features.queries],
    )
    return tools
