"""Adds the cvar commands, config scripts and presets to an engine."""

from pathlib import Path
from typing import NamedTuple

from ...core.engine import Engine
from ..content.search_path import SearchPath
from ..input.binds import Binds
from .commands import ConfigCommands
from .configs import Configs
from .cvar_commands import CvarCommands
from .cvar_listing import CvarListing
from .preset_commands import PresetCommands
from .presets import Presets
from .scripts import Scripts
from .undo import UndoStack


class Config(NamedTuple):
    """The parts that other features use."""

    configs: Configs
    undo: UndoStack
    presets: Presets


def install(
    engine: Engine, files: SearchPath, binds: Binds, start_folder: Path, save_folder: Path, standalone: bool
) -> Config:
    """Register the config commands and service with ENGINE."""
    scripts = Scripts(engine, files, start_folder)
    configs = Configs(engine, files, scripts, binds, standalone)
    undo = UndoStack()
    presets = Presets(save_folder)
    cvar_commands = CvarCommands(engine, configs, undo)
    preset_commands = PresetCommands(engine, presets, configs, start_folder)
    engine.features.add(
        commands=[
            cvar_commands,
            CvarListing(engine),
            ConfigCommands(engine, scripts, binds, start_folder),
            preset_commands,
        ],
        services=[configs],
        completions={"preset": preset_commands.names},
    )
    return Config(configs, undo, presets)
