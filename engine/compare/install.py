"""Adds sweeps and pinned attempts to an engine."""

from ..core.engine import Engine
from ..debugger.debugger import Debugger
from ..history.history import History
from ..systems.config.undo import UndoStack
from .answers import CompareAnswers
from .attempts import Attempts
from .commands import CompareCommands
from .player import AttemptPlayer
from .suggestions import Suggestions


def install(engine: Engine, history: History, debugger: Debugger, undo: UndoStack) -> Attempts:
    """Register the commands, queries and services for comparing, and return the list of attempts."""
    attempts = Attempts(engine, undo.is_sliding)
    player = AttemptPlayer(engine, history.background, debugger)
    suggestions = Suggestions(engine, debugger, undo)
    engine.features.add(
        commands=[CompareCommands(engine, attempts, player, suggestions)],
        queries=[CompareAnswers(attempts, suggestions)],
        services=[attempts, player],
    )
    return attempts
