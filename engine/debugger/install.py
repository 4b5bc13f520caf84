"""Adds breakpoints, watches, the object tree and hot reload to an engine."""

from pathlib import Path

from ..core.cvars.variable import Variable
from ..core.engine import Engine
from ..core.spec import GameSpec
from ..history.history import History
from ..systems.config.undo import UndoStack
from ..systems.console.completion import Completer
from .answers import DebuggerAnswers
from .backward_commands import BackwardCommands
from .break_commands import BreakCommands
from .debugger import Debugger
from .eval_commands import EvalCommands
from .line_counts import LineCounts
from .line_pokes import LinePokes
from .line_search import LineSearch
from .log_commands import LogCommands
from .object_commands import ObjectCommands
from .poke_commands import PokeCommands
from .poke_offers import PokeOffers
from .pokes import Pokes
from .selection_follower import SelectionFollower
from .watch_commands import WatchCommands


def install(
    engine: Engine,
    history: History,
    spec: GameSpec,
    hang_seconds: Variable,
    start_folder: Path,
    undo: UndoStack,
    completer: Completer,
) -> Debugger:
    """Register the debugger's commands, cvars, queries and services."""
    debugger = Debugger(engine, history, spec, hang_seconds)
    line_seeker = debugger.line_seeker
    places = debugger.places
    line_search = LineSearch(engine, history)
    line_counts = LineCounts(engine, history, places, line_seeker, line_search)
    debugger.on_forget.append(line_counts.forget)
    log_commands = LogCommands(engine, history, places, debugger.logs, line_seeker)
    pokes = Pokes(engine, history.seeker)
    poke_offers = PokeOffers(engine, pokes, debugger.notices, undo)
    poke_commands = PokeCommands(engine, pokes, debugger.selection, undo, poke_offers, line_seeker)
    eval_commands = EvalCommands(engine)
    completer.implied_levels["eval"] = eval_commands.chosen_level
    engine.features.add(
        commands=[
            ObjectCommands(engine, debugger),
            poke_commands,
            poke_offers,
            WatchCommands(engine, debugger, history.seeker, start_folder),
            BreakCommands(engine, debugger, places, history.transport),
            BackwardCommands(engine, debugger, history.transport, line_search),
            line_counts,
            log_commands,
            eval_commands,
            debugger.hot_reload,
        ],
        cvars=[debugger.selection.cvars, debugger.hot_reload.cvars],
        queries=[DebuggerAnswers(engine, debugger, history.background), poke_commands, line_counts, log_commands],
        services=[
            debugger,
            debugger.sampler,
            debugger.hot_reload,
            SelectionFollower(engine, history.seeker, debugger),
            line_seeker,
            line_search,
            debugger.logs,
            LinePokes(engine),
        ],
    )
    return debugger
