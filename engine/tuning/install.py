"""Adds the commands and the queries for a game's numbers to an engine."""

from pathlib import Path

from ..core.engine import Engine
from ..history.seek import Seeker
from ..systems.config.configs import Configs
from .answers import TuningAnswers
from .commands import NumberCommands
from .source_commands import SourceCommands


def install(engine: Engine, seeker: Seeker, configs: Configs, start_folder: Path) -> None:
    engine.features.add(
        commands=[NumberCommands(engine, seeker, start_folder), SourceCommands(engine, configs)],
        queries=[TuningAnswers(engine)],
    )
