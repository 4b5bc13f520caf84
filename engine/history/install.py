"""Adds stepping, going back, loops and recordings to an engine."""

from pathlib import Path

from ..core.cvars.variable import Variable
from ..core.engine import Engine
from ..core.spec import GameSpec
from ..systems.storage.run_store import RunStore
from .commands import HistoryCommands
from .export_commands import ExportCommands
from .history import History
from .transport_commands import TransportCommands
from .worker_answers import WorkerAnswers


def install(
    engine: Engine, spec: GameSpec, store: RunStore, hang_seconds: Variable, start_folder: Path, save_folder: Path
) -> History:
    history = History(engine, spec, save_folder, store, hang_seconds)
    seeker = history.seeker
    engine.features.add(
        commands=[
            TransportCommands(engine, spec.kind, seeker, history.transport),
            HistoryCommands(engine, history),
            ExportCommands(engine, history, start_folder),
        ],
        cvars=[seeker.scheduler.cvars, history.state_checks.cvars],
        # The background replay follows the seeker, so that no command slips in between two of its seeks.
        services=[
            history.loop,
            seeker,
            history.batches,
            history.state_checks,
            seeker.scheduler,
            history.previews,
            history.previews.kept,
            history.background,
            WorkerAnswers(engine),
        ],
    )
    return history
