"""Adds the console, its completion and its log file to an engine."""

from pathlib import Path
from typing import NamedTuple

from ...core.engine import Engine
from ..content.search_path import SearchPath
from .commands import ConsoleCommands
from .completion import Completer
from .drop_down import DropDown
from .log_file import EarlyConsole


class Console(NamedTuple):
    """The parts that other features use."""

    drop_down: DropDown
    early: EarlyConsole
    completer: Completer


def install(engine: Engine, files: SearchPath, start_folder: Path) -> Console:
    """Register the console's commands and cvars with ENGINE."""
    early = EarlyConsole(engine.log, files)
    completer = Completer(engine)
    drop_down = DropDown(engine, completer.complete)
    engine.features.add(
        commands=[ConsoleCommands(engine, early, start_folder), drop_down],
        cvars=[drop_down.cvars, early.cvars],
        services=[drop_down],
    )
    return Console(drop_down, early, completer)
