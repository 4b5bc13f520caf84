"""Adds sweeps, pinned attempts and the ghost to an engine."""

from typing import NamedTuple

from ..core.engine import Engine
from ..debugger.debugger import Debugger
from ..history.history import History
from ..systems.config.undo import UndoStack
from .answers import CompareAnswers
from .attempts import Attempts
from .commands import CompareCommands
from .ghost import Ghost
from .player import AttemptPlayer
from .suggestions import Suggestions
from .trails import Trails


class Comparing(NamedTuple):
    """The parts that the status and the display read."""

    attempts: Attempts
    trails: Trails


def install(engine: Engine, history: History, debugger: Debugger, undo: UndoStack) -> Comparing:
    """Register the commands, cvars, queries and services for comparing."""
    attempts = Attempts(engine, undo.is_sliding)
    trails = Trails(attempts)
    ghost = Ghost(engine, history.loop, history.previews, debugger.selection)
    player = AttemptPlayer(engine, history, debugger)
    suggestions = Suggestions(engine, debugger, undo)
    history.previews.with_ghost = ghost.picture
    debugger.selection.wants_transform.append(lambda: ghost.is_on() or bool(trails.read()))
    attempts.on_change = lambda: debugger.sampler.game_changed(is_ready=False)  # Trails need the transform.
    engine.features.add(
        commands=[CompareCommands(engine, attempts, player, suggestions)],
        cvars=[ghost.cvars],
        queries=[CompareAnswers(engine.cvars, attempts, trails, suggestions)],
        services=[attempts, player],
    )
    return Comparing(attempts, trails)
