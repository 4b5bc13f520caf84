"""Adds the commands that inspect an engine and open its tools."""

from pathlib import Path

from ..core.engine import Engine
from .commands import InspectCommands
from .tool_mode import ToolMode


def install(engine: Engine, start_folder: Path) -> ToolMode:
    tools = ToolMode(engine)
    engine.features.add(commands=[InspectCommands(engine, start_folder), tools])
    return tools
