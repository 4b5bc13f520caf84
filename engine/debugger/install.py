"""Adds breakpoints, watches, the object tree and hot reload to an engine."""

from pathlib import Path

from ..core.cvars.variable import Variable
from ..core.engine import Engine
from ..history.history import History
from ..systems.config.undo import UndoStack
from .answers import DebuggerAnswers
from .backward_commands import BackwardCommands
from .break_commands import BreakCommands
from .debugger import Debugger
from .object_commands import ObjectCommands
from .poke_commands import PokeCommands
from .poke_offers import PokeOffers
from .pokes import Pokes
from .selection_follower import SelectionFollower
from .watch_commands import WatchCommands


def install(engine: Engine, history: History, hang_seconds: Variable, start_folder: Path, undo: UndoStack) -> Debugger:
    """Register the debugger's commands, cvars, queries and services."""
    debugger = Debugger(engine, history, hang_seconds)
    line_seeker = debugger.line_seeker
    pokes = Pokes(engine, history.seeker)
    poke_offers = PokeOffers(engine, pokes, debugger.notices, undo)
    poke_commands = PokeCommands(engine, pokes, debugger.selection, undo, poke_offers)
    engine.features.add(
        commands=[
            ObjectCommands(engine, debugger),
            poke_commands,
            poke_offers,
            WatchCommands(engine, debugger, history.seeker, start_folder),
            BreakCommands(engine, debugger, history.transport),
            BackwardCommands(engine, line_seeker),
            debugger.hot_reload,
        ],
        cvars=[debugger.selection.cvars, debugger.hot_reload.cvars],
        queries=[DebuggerAnswers(engine, debugger, history.background), poke_commands],
        services=[
            debugger,
            debugger.sampler,
            debugger.hot_reload,
            SelectionFollower(engine, history.seeker, debugger),
            line_seeker,
        ],
    )
    return debugger
