"""Suggests the arguments of a sweep, so that the window can start one with no typing."""

from contextlib import suppress

from ..core.cvars.value_types import Number
from ..core.cvars.variable import Variable
from ..core.engine import Engine
from ..core.errors import CommandError
from ..core.jobs import Job
from ..debugger.answers import until_arrived
from ..debugger.debugger import Debugger
from ..probe.objects.bounds import paired_name
from ..systems.config.undo import Change, UndoStack
from .queries import SweepArguments
from .values import takes_fractions, why_not_sweepable

# Where an object keeps its y. A `rect` comes late, because it is often a rounded copy.
_Y_FIELDS = (".y", ".pos[1]", ".pos.y", ".position[1]", ".position.y", ".pos_y", ".rect.y", "._rect.y", "._y", "[1]")


class Suggestions:
    """Follows what the user last changed, selected and swept."""

    def __init__(self, engine: Engine, debugger: Debugger, undo: UndoStack) -> None:
        self._engine = engine
        self._debugger = debugger
        self._undo = undo
        self._last_sweep = SweepArguments()
        self._change_before_sweep: object = None
        self._selected_at_sweep = ""

    def note_sweep(self, arguments: SweepArguments) -> None:
        self._last_sweep = arguments
        self._change_before_sweep = self._undo.last
        self._selected_at_sweep = self._debugger.selection.paths.chosen

    def suggest(self, name: str) -> Job[SweepArguments]:
        """Return a sweep of the cvar NAME, or with no name, of the likeliest one."""
        yield from until_arrived(self._engine)
        variable = self._sweepable(name) if name else self._likeliest_cvar()
        if variable is None:
            arguments = SweepArguments()
        elif variable.name == self._last_sweep.name:
            arguments = self._last_sweep
        else:
            arguments = _around_its_value(variable)
        expression = yield from self._likeliest_expression()
        return arguments._replace(expression=expression)

    def _likeliest_cvar(self) -> Variable | None:
        changes = list(reversed(self._undo.undoable))
        names = [change.name if isinstance(change, Change) else "" for change in changes]
        since_sweep = next((at for at, change in enumerate(changes) if change is self._change_before_sweep), len(names))
        names.insert(since_sweep, self._last_sweep.name)
        names += reversed(self._engine.cvars.overrides.in_force)
        return next(filter(None, map(self._sweepable, filter(None, names))), None)

    def _sweepable(self, name: str) -> Variable | None:
        with suppress(CommandError):
            variable = self._engine.cvars.find(name)
            if variable is not None and not why_not_sweepable(variable):
                return variable
        return None

    def _likeliest_expression(self) -> Job[str]:
        selection = self._debugger.selection
        if self._last_sweep.expression and selection.paths.chosen == self._selected_at_sweep:
            return self._last_sweep.expression
        if selection.path and (found := (yield from self._y_of(selection.path))):
            return found
        watched = (watch.expression for watch in self._debugger.watches if watch.parts == 1)
        return next(watched, self._last_sweep.expression)

    def _y_of(self, path: str) -> Job[str]:
        """Return an expression for the y of the object at PATH, or "" if it has none under a usual name."""
        owner, dot, last_name = path.rpartition(".")
        paths = [path + field for field in _Y_FIELDS]
        if paired_name(last_name):
            paths.append(owner + dot + paired_name(last_name))
        with suppress(CommandError):
            game = self._engine.require_game()
            answer = yield from game.answer_to({"kind": "rows", "nodes": [], "paths": [*paths, path]}, holds=False)
            return next((row["path"] for row in answer["rows"] if row["type"].startswith(("int", "float"))), "")
        return ""


def _around_its_value(variable: Variable) -> SweepArguments:
    """Return a sweep from half of VARIABLE's value to one and a half times it."""
    value = variable.value
    spread = value / 2 or 1
    start, end = (variable.clamp(float(f"{value + offset:.6g}")) for offset in (-spread, spread))
    arguments = SweepArguments(variable.name)
    if not takes_fractions(variable):
        start, end = round(start), round(end)
        arguments = arguments._replace(runs=min(arguments.runs, abs(end - start) + 1))
    return arguments._replace(start=Number().format(start), end=Number().format(end))
