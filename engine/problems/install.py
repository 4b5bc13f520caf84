"""Adds `diagnose` to an engine."""

from pathlib import Path

from ..core.engine import Engine
from ..core.spec import GameSpec
from ..history.history import History
from ..systems.storage.run_store import RunStore
from .commands import ProblemCommands
from .problems import Problems


def install(
    engine: Engine, history: History, spec: GameSpec, store: RunStore, start_folder: Path, home: Path | None
) -> Problems:
    """Register the commands, the cvar and the query for problems."""
    problems = Problems(engine, history, spec, store, start_folder, home)
    engine.features.add(
        commands=[ProblemCommands(engine, problems)], cvars=[problems.cvars], queries=[problems], services=[problems]
    )
    return problems
