"""Orders the numbers and constants that drive an object, likeliest first.

Each starts with the weight that its own line suggests. It gains by how closely it belongs to the object, and loses if
it is only a starting value, or is in code that does not run.
"""

from __future__ import annotations

import ast
import bisect
from collections import Counter
from collections.abc import Iterator
from typing import Any

from ..dataflow.places import LiveGame
from ..dataflow.program import CONSTRUCTORS, ModuleIndex, Variable
from ..numbers.catalog import Entry
from ..numbers.sites import last_name, literal_value
from ..numbers.slots import Written
from ..numbers.weights import DATA, weight_of_name
from ..objects.paths import follow, parse_path, resolve
from ..objects.scope import Scope
from ..objects.type_adapters import as_number, fields_of, is_code, is_scalar, items_of, numbers_in
from ..questions import Ranking
from ..reload.changes import ancestors, class_name, is_class, members
from ..reload.modules import OwnModule
from ..source.instrument import FUNCTIONS
from .tuner import Tuner

# How closely a number belongs to the object.
_OWN = 5.0
_BASE = 4.5
_READ = 4.5  # by its methods, as a constant or as an attribute of another object
_GIVEN = 3.5  # to it by other code
_OTHERS = -9.0  # for a call of its constructor that seems to have made another object
_PART = 0.5
_NOISE = 2.5  # A number that scores less than this is folded away.

_TUNED = 2.0  # The user has shown that it matters.
_IDLE = -0.75  # in a function that has not run yet
_DEAD = -7.0  # in a function that nothing mentions
_STARTING_VALUE = -5.0
_UNREAD = -2.0  # by the game's own code, though a library may read it
_REPLACED = -3.5  # by another value in this object, as the settings of another mode are
_REPEATED = -1.5  # for each better number with the same topic
_MAX_NAMES = 400
_MAX_ITEMS = 200


def rank(path: str, scope: Scope, game: LiveGame, tuner: Tuner) -> Ranking:
    """Return the numbers and constants that drive the object at PATH."""
    steps = parse_path(path)
    value = resolve(steps, scope)
    ranker = _Ranker(game, tuner)
    kind = value if is_class(value) else type(value)
    ranker.add_object(value, kind)
    names = [key for step, key in steps[-1:] if step in ("name", "attr")]
    if len(steps) > 1 and not ranker.scores:  # It is a library's object or a plain value, so its owner drives it.
        owner = resolve(steps[:-1], scope)
        ranker.add_object(owner, type(owner))
        names += [key for step, key in steps[-2:-1] if step in ("name", "attr") and follow(owner, steps[-1], scope)]
    for name in {*names, *ranker.names_for(kind)} - {"self"}:
        ranker.add_statements_with(name)
    scores = ranker.ordered()[:_MAX_NAMES]
    likely = sum(score >= _NOISE for _, score in scores)
    return {"title": class_name(kind), "names": [name for name, _ in scores], "likely": likely}


class _Ranker:
    """Collects the best score of each number."""

    def __init__(self, game: LiveGame, tuner: Tuner) -> None:
        self.scores: dict[str, float] = {}
        self._game = game
        self._program = game.program
        self._tuner = tuner
        self._topics: dict[str, object] = {}
        self._lines: dict[OwnModule, list[tuple[int, int]]] = {}

    def ordered(self) -> list[tuple[str, float]]:
        seen: Counter[object] = Counter()
        scores = []
        for name, score in sorted(self.scores.items(), key=lambda pair: -pair[1]):
            topic = self._topics.get(name, name)
            scores.append((name, score + _REPEATED * seen[topic]))
            seen[topic] += 1
        return sorted(scores, key=lambda pair: -pair[1])

    def add_object(self, value: Any, kind: type) -> None:
        definitions = self._definitions_of(kind)
        parts = {name: part for name, part in fields_of(value).items() if not (is_scalar(part) or is_code(part))}
        for position, definition in enumerate(definitions):
            self._add_lines(definition, _BASE if position else _OWN, value)
            self._add_reads(definition, _READ, value)
        calls = self._program.calls_of(definitions[0].name) if definitions else []
        for call in calls:
            closeness = _GIVEN + (0 if len(calls) == 1 else _OTHERS * (1 - _share_held(call, value)))
            self._add_lines(call, closeness)
            self._add_reads(call, closeness, None)
        for entry, is_held in self._tuner.data.drivers_of(value, self._game):
            self._note(entry.name, (_OWN if is_held else _READ) + entry.weight)
        for part in parts.values():
            is_owner = any(field is value for field in _contents(part))  # such as the game that it belongs to
            for definition in () if is_owner else self._definitions_of(type(part)):
                self._add_lines(definition, _PART, part)

    def names_for(self, kind: type) -> Iterator[str]:
        """Yield the names that the game assigns new objects of KIND to."""
        for definition in self._definitions_of(kind)[:1]:
            yield from self._program.names_for(definition)

    def add_statements_with(self, name: str) -> None:
        """Add what other code does to the object called NAME, as in `player.move(SPEED)` or `player.x += vx`."""
        program = self._program
        for node in program.mentions(name):
            target: Any = node
            while isinstance(parent := program.parent(target), (ast.Attribute, ast.Subscript)):
                target = parent
            is_called = isinstance(parent, ast.Call) and parent.func is target and target is not node
            if is_called or isinstance(getattr(target, "ctx", None), ast.Store):
                verb = weight_of_name(last_name(target)) / 2
                self._add_lines(parent, _GIVEN + verb)
                self._add_reads(parent, _GIVEN + verb, None, follows_variables=True)
                guard = next((outer for outer in program.ancestors(parent) if isinstance(outer, ast.If)), None)
                if guard is not None and isinstance(parent, ast.AugAssign):  # Such as the time between two steps.
                    self._add_reads(guard.test, _GIVEN + verb, None, follows_variables=True)

    def _definitions_of(self, kind: type) -> list[ast.ClassDef]:
        """Return those of KIND and its bases that are the game's own, nearest first."""
        return [
            definition
            for base in ancestors(kind)
            for index in self._program.mentioning(class_name(base))
            for definition in index.definitions.get(class_name(base), ())
            if isinstance(definition, ast.ClassDef) and self._game.distance(base, definition) == 0
        ]

    def _entries_on(self, index: ModuleIndex, node: Any) -> Iterator[tuple[Entry, Written]]:
        """Yield the numbers on the lines of NODE."""
        numbers = index.module.numbers
        entries = numbers.catalog["entries"]
        if index.module not in self._lines:
            starts = ((span[0], position) for position, entry in enumerate(entries) for span in entry.spans)
            self._lines[index.module] = sorted(starts)
        lines = self._lines[index.module]
        first = bisect.bisect_left(lines, (node.lineno, 0))
        for _, position in lines[first : bisect.bisect_left(lines, (node.end_lineno + 1, 0))]:
            if entries[position].weight != DATA:
                yield entries[position], numbers.written[position]

    def _add_lines(self, node: Any, closeness: float, instance: Any = None) -> None:
        """Add the numbers on the lines of NODE. If it is a class, INSTANCE is an object of it."""
        if not hasattr(node, "lineno"):
            return
        index = self._program.index_of(node)
        for entry, written in self._entries_on(index, node):
            literal = index.literal_at(entry.spans[0])
            function = self._program.scope_of(literal)
            score = closeness + entry.weight + self._activity(function, written)
            score += self._standing(entry, written, literal, instance)
            if written.setting in self._game.codebase.numbers.tuned:
                score += _TUNED
            self._topics[entry.name] = entry.topic
            self._note(entry.name, score)

    def _add_reads(self, node: Any, closeness: float, instance: Any, follows_variables: bool = False) -> None:
        """Add the constants that NODE reads, and the numbers that it reads from the parts of INSTANCE."""
        for read in ast.walk(node):
            if not isinstance(read, (ast.Name, ast.Attribute)) or not isinstance(read.ctx, ast.Load):
                continue
            function = self._program.scope_of(read)
            use = min(0, weight_of_name(getattr(function, "name", ""))) + (_DEAD if self._is_dead(function) else 0)
            use += -2 if isinstance(self._program.parent(read), ast.Compare) else 0
            for variable, holder in self._variables_read(read, instance):
                self._add_variable(variable, closeness + use, holder, follows_variables)

    def _variables_read(self, read: ast.Name | ast.Attribute, instance: Any) -> Iterator[tuple[Variable, Any]]:
        """Yield each variable that READ may be of, with the object that has it if it is an attribute."""
        program = self._program
        if isinstance(read, ast.Name):
            variable = program.variable_of(read)
            index = program.index_of(read)
            if variable.kind != "global" or read.id in program.assigned_in(index.tree):
                yield variable, None
            elif read.id in index.imports or "*" in index.imports:
                name = index.imports.get(read.id, ("", read.id))[1]
                homes = (other for other in program.mentioning(name) if name in program.assigned_in(other.tree))
                yield from ((Variable("global", home.tree, name), None) for home in homes)
            return
        yield from ((Variable("global", home.tree, read.attr), None) for home in program.modules_named(read.value))
        yield from ((Variable("class", owner, read.attr), None) for owner in program.classes_named(read.value))
        part = self._live_value(read.value, instance)
        if part is not None and part is not instance:
            for definition in self._definitions_of(type(part)):
                yield Variable("instance", definition, read.attr), part

    def _live_value(self, node: ast.AST, instance: Any) -> Any:
        """Return the object that NODE leads to from INSTANCE or from a global, or None."""
        if isinstance(node, ast.Attribute):
            owner = self._live_value(node.value, instance)
            return None if owner is None or is_code(owner) else fields_of(owner).get(node.attr)
        if not isinstance(node, ast.Name):
            return None
        if self._program.class_of_self(node):
            return instance
        is_global = self._program.variable_of(node).kind == "global"
        return self._program.index_of(node).module.namespace.get(node.id) if is_global else None

    def _add_variable(self, variable: Variable, closeness: float, holder: Any, follows_variables: bool) -> None:
        """Add the numbers that are assigned to VARIABLE, and with FOLLOWS_VARIABLES the constants that they read."""
        program = self._program
        index = program.index_of(variable.owner)
        for node in index.mentions.get(variable.name, ()):
            if not isinstance(node.ctx, ast.Store):
                continue
            if isinstance(node, ast.Name):
                stored = program.variable_of(node)
                is_match = stored.owner is variable.owner and (stored.kind != "local" or follows_variables)
            else:
                is_match = program.class_of_self(node.value) is variable.owner
            statement = next(outer for outer in program.ancestors(node) if isinstance(outer, ast.stmt))
            is_setting = isinstance(statement, (ast.Assign, ast.AnnAssign)) and program.loop_around(node) is None
            if not is_match or not (is_setting or (follows_variables and not isinstance(statement, ast.For))):
                continue
            self._add_lines(statement, closeness, holder)
            if follows_variables:
                self._add_reads(statement, closeness, None)
            if is_setting and variable.kind in ("global", "class") and not self._has_number(statement):
                self._add_other_constant(variable, closeness)

    def _has_number(self, statement: ast.stmt) -> bool:
        entries = self._entries_on(self._program.index_of(statement), statement)
        return any(entry.form in ("constant", "own") for entry, _ in entries)

    def _add_other_constant(self, variable: Variable, closeness: float) -> None:
        """Add a constant that is no plain number. A text, such as a path, is noise."""
        module = self._program.index_of(variable.owner).module
        scope = [] if variable.kind == "global" else [self._program.qualified_name(variable.owner)]
        holder: Any = module.namespace.get(scope[0]) if scope else module.namespace
        value = members(holder).get(variable.name) if not scope or is_class(holder) else None
        weight = -10 if type(value) is str else weight_of_name(variable.name)
        self._note(".".join((module.name, *scope, variable.name)), closeness + weight)

    def _note(self, name: str, score: float) -> None:
        self.scores[name] = max(score, self.scores.get(name, score))

    def _standing(self, entry: Entry, written: Written, literal: ast.AST, instance: Any) -> float:
        """Judge a number that sets something up by what becomes of it. `self.x = 100` is only a starting value."""
        program = self._program
        if entry.form == "bare" or not isinstance(statement := program.parent(literal), (ast.Assign, ast.AnnAssign)):
            return 0
        target = statement.targets[0] if isinstance(statement, ast.Assign) else statement.target
        scope = program.scope_of(literal)
        if isinstance(scope, FUNCTIONS) and not program.is_set_up(scope) and "reset" not in scope.name:
            return 0
        name = last_name(target)
        stores = (node for node in program.index_of(literal).mentions.get(name, ()) if isinstance(node.ctx, ast.Store))
        # Scaling, as in `speed *= 1.1`, leaves it a setting.
        is_counted = any(isinstance(getattr(program.parent(node), "op", None), (ast.Add, ast.Sub)) for node in stores)
        if is_counted or entry.default == 0:
            return _STARTING_VALUE
        if not any(isinstance(node.ctx, ast.Load) for node in program.mentions(name)):
            return _UNREAD
        held = fields_of(instance).get(name) if isinstance(target, ast.Attribute) else None
        is_replaced = type(held) in (int, float) and held != self._game.codebase.numbers.value_of(written)
        return _REPLACED if is_replaced else 0

    def _activity(self, function: Any, written: Written) -> float:
        if self._is_dead(function):
            return _DEAD
        if not isinstance(function, FUNCTIONS) or self._program.is_set_up(function):
            return 0
        codes = [slot.code for slot in written.setting.slots]
        return _IDLE if codes and all(map(_is_cold, codes)) else 0

    def _is_dead(self, function: Any) -> bool:
        """Return whether nothing in the game mentions FUNCTION. A library may still call the usual callbacks."""
        if not isinstance(function, FUNCTIONS) or function.decorator_list:
            return False
        is_callback = function.name.startswith(("__", "on_")) or function.name in (*CONSTRUCTORS, *_CALLBACKS)
        return not is_callback and not self._program.mentions(function.name)


_CALLBACKS = ("update", "draw", "start", "frame", "render", "run", "main")


def _share_held(call: ast.Call, value: Any) -> float:
    """Return what share of the numbers that CALL passes the object VALUE has, or a half if it passes none."""
    fields = list(fields_of(value).values())
    held = [*map(as_number, fields), *(number for field in fields for number in numbers_in(field) or ())]
    passed = [
        node.value for node in ast.walk(call) if isinstance(node, ast.Constant) and literal_value(node) is not None
    ]
    return sum(number in held or -number in held for number in passed) / len(passed) if passed else 0.5  # type: ignore[operator]


def _contents(value: Any) -> list[Any]:
    return [*fields_of(value).values(), *(item for _, item in items_of(value, 0, _MAX_ITEMS))]


def _is_cold(code: Any) -> bool:
    """Return whether CODE has hardly run. From 3.11 on, Python rewrites the instructions that it runs a few times."""
    return hasattr(code, "_co_code_adaptive") and code._co_code_adaptive == code.replace()._co_code_adaptive
