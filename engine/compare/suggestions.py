"""Suggests the arguments of a sweep, so that the window can start one with no typing."""

from collections import Counter
from contextlib import suppress
from itertools import chain, islice

from ..core.cvars.value_types import Number
from ..core.cvars.variable import Variable
from ..core.engine import Engine
from ..core.errors import CommandError
from ..core.jobs import Job
from ..debugger.answers import until_arrived
from ..debugger.debugger import Debugger
from ..probe.objects.bounds import paired_name
from ..systems.config.undo import Change, UndoStack
from ..tuning.listing import drivers_of
from .queries import SweepArguments, SweepSuggestion
from .values import takes_fractions, why_not_sweepable

_MAX_NAMES = 300
_STEPS_EACH_WAY = 3
# Where an object keeps its x and its y. A `rect` comes late, because it is often a rounded copy.
_COORDINATES = (
    (".x", ".y"),
    (".pos.x", ".pos.y"),
    (".pos[0]", ".pos[1]"),
    (".position.x", ".position.y"),
    (".position[0]", ".position[1]"),
    (".pos_x", ".pos_y"),
    (".rect.x", ".rect.y"),
    ("._rect.x", "._rect.y"),
    ("._x", "._y"),
    ("[0]", "[1]"),
)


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

    def suggest(self, name: str) -> Job[SweepSuggestion]:
        """Return a sweep of the cvar NAME, or with no name of the likeliest one, and the other choices."""
        yield from until_arrived(self._engine)
        yield from self._engine.sync_cvars()
        expressions = yield from self._likely_expressions()
        drivers = yield from self._drivers()
        changed = filter(None, map(self._sweepable, self._changed_names()))
        likely = [variable for variable in chain(changed, drivers) if not why_not_sweepable(variable)]
        variable = self._sweepable(name) if name else next(iter(likely), None)
        if variable is None:
            arguments = SweepArguments()
        elif variable.name == self._last_sweep.name:
            arguments = self._last_sweep
        else:
            arguments = _around_its_value(variable)
        choices = self._choices([*likely, variable] if variable else likely)
        return SweepSuggestion(arguments._replace(expression=next(iter(expressions), "")), choices, expressions)

    def _drivers(self) -> Job[list[Variable]]:
        """Return the cvars that are likely to drive the selected object."""
        if path := self._debugger.selection.path:
            with suppress(CommandError):
                return (yield from drivers_of(self._engine, path)).likely
        return []

    def _choices(self, likely: list[Variable]) -> tuple[tuple[str, str], ...]:
        """Return a title and the name of each of LIKELY, and then of some of the game's other numbers."""
        cvars = self._engine.cvars
        declared = (variable for variable in cvars if not why_not_sweepable(variable))
        others = islice(chain(declared, filter(None, map(cvars.get, cvars.numbers.listed()))), _MAX_NAMES)
        titles = {variable.name: variable.label or variable.name for variable in chain(likely, others)}
        uses = Counter(titles.values())
        return tuple((title if uses[title] == 1 else f"{title}  ({name})", name) for name, title in titles.items())

    def _changed_names(self) -> list[str]:
        """Return the cvars that the user has changed or swept, the latest first."""
        changes = list(reversed(self._undo.undoable))
        names = [change.name if isinstance(change, Change) else "" for change in changes]
        since_sweep = next((at for at, change in enumerate(changes) if change is self._change_before_sweep), len(names))
        names.insert(since_sweep, self._last_sweep.name)
        names += reversed(self._engine.cvars.overrides.in_force)
        return list(dict.fromkeys(filter(None, names)))[:_MAX_NAMES]

    def _sweepable(self, name: str) -> Variable | None:
        with suppress(CommandError):
            variable = self._engine.cvars.find(name)
            if variable is not None and not why_not_sweepable(variable):
                return variable
        return None

    def _likely_expressions(self) -> Job[tuple[str, ...]]:
        """Return the last sweep's expression, the selected object's y and x, and the watches, likeliest first."""
        selection = self._debugger.selection
        expressions = yield from self._coordinates_of(selection.path)
        is_same_object = selection.paths.chosen == self._selected_at_sweep
        expressions.insert(0 if is_same_object else len(expressions), self._last_sweep.expression)
        expressions += [watch.expression for watch in self._debugger.watches if watch.parts == 1]
        return tuple(dict.fromkeys(filter(None, expressions)))

    def _coordinates_of(self, path: str) -> Job[list[str]]:
        """Return expressions for the y and the x of the object at PATH, if it has them under usual names."""
        if not path:
            return []
        pairs = {path + y_field: path + x_field for x_field, y_field in _COORDINATES}
        owner, dot, last_name = path.rpartition(".")
        if paired_name(last_name):
            pairs[owner + dot + paired_name(last_name)] = path
        with suppress(CommandError):
            game = self._engine.require_game()
            answer = yield from game.answer_to({"kind": "rows", "nodes": [], "paths": list(pairs)}, holds=False)
            for row in answer["rows"]:
                if row["path"] in pairs and row["type"].startswith(("int", "float")):
                    return [row["path"], pairs[row["path"]]]
        return []


def _around_its_value(variable: Variable) -> SweepArguments:
    """Return a sweep in round steps either side of VARIABLE's value, by up to half of that value and within limits."""
    value = variable.value
    step = _round_down(abs(value) / (2 * _STEPS_EACH_WAY) or 1)
    if not takes_fractions(variable):
        step = max(1, step)
    points = (float(f"{value + index * step:.12g}") for index in range(-_STEPS_EACH_WAY, _STEPS_EACH_WAY + 1))
    allowed = [point for point in points if variable.clamp(point) == point] or [value]
    return SweepArguments(variable.name, Number().format(allowed[0]), Number().format(allowed[-1]), len(allowed))


def _round_down(number: float) -> float:
    """Return the greatest of 1, 2 or 5 times a power of ten that is not above NUMBER."""
    mantissa, exponent = f"{number:e}".split("e")
    return float(f"{max(digit for digit in (1, 2, 5) if digit <= float(mantissa))}e{exponent}")
