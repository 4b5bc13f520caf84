"""Finds the other places that a live object may have an equal value from."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

from ..dataflow.flow import Copy, Flow
from ..dataflow.places import LiveGame
from ..dataflow.program import Program, Variable, parameters_of
from ..numbers.catalog import Entry
from ..numbers.sites import literal_value
from ..objects.type_adapters import PathStep, fields_of, is_code
from ..reload.changes import MISSING, is_class
from ..reload.modules import OwnModule
from ..reload.namespaces import is_module, namespace_of
from ..source.instrument import FUNCTIONS


def where_rivals_are(copies: Sequence[Copy], program: Program) -> dict[OwnModule, Callable[[Entry], bool]]:
    """Return the modules whose numbers may be stored as COPIES are, each with a test for those numbers."""
    assignments = [program.literal_assignments(copy.variable) for copy in copies]
    if None not in assignments:  # The usual case, in which no other number can get there.
        lines: dict[OwnModule, set[int]] = {}
        for statement in (statement for each in assignments for statement in each or ()):
            span = range(statement.lineno, (statement.end_lineno or 0) + 1)
            lines.setdefault(program.index_of(statement).module, set()).update(span)
        return {module: partial(_is_on_lines, numbers) for module, numbers in lines.items()}
    words = {word for copy in copies for word in (copy.variable.name, getattr(copy.variable.owner, "name", ""))}
    nearby = {index.module for word in words if word for index in program.mentioning(word)}
    is_read_nearby = partial(_is_named_in, [module.source for module in nearby])
    return {module: (lambda _: True) if module in nearby else is_read_nearby for module in program.modules}


def computed_rivals(copies: Sequence[Copy], value: Any, game: LiveGame) -> list[Copy]:
    """Return the copies of the arguments that go where COPIES came in, and that may have been VALUE when they ran.

    `Enemy(random.randint(1, 3))` is such a rival of the 2 in `Enemy(2)`.
    """
    program = game.program
    own_calls = {call for copy in copies for call in copy.trail.calls}
    arguments = {}
    for variable, path in dict.fromkeys((copy.variable, copy.trail.path) for copy in copies):
        for call, position in _calls_that_give(variable, program):
            if call not in own_calls:
                arguments.update(dict.fromkeys(_arguments_for(call, variable.name, position, path)))
    unknown = ((node, path) for node, path in arguments if _may_be(node, path, value, game))
    return [copy for node, path in unknown for copy in Flow(program).from_nodes(node, path=path).copies]


def _calls_that_give(variable: Variable, program: Program) -> Iterator[tuple[ast.Call, int | None]]:
    """Yield the calls that may give VARIABLE its value if it is a parameter or a field, with its position in each."""
    owner = variable.owner
    if variable.kind == "instance" and variable.name in (fields := program.fields_of(owner)):
        yield from ((call, fields.index(variable.name)) for call in program.calls_of(owner.name))
    if variable.kind != "local" or not isinstance(owner, FUNCTIONS):
        return
    names = parameters_of(owner)
    if variable.name not in (*names, *(argument.arg for argument in owner.args.kwonlyargs)):
        return
    calls = program.calls_of(owner.name)
    is_method = isinstance(definition := program.scope_of(owner), ast.ClassDef)
    if is_method and owner.name == "__init__":
        parents = map(program.parent, program.mentions(definition.name))
        family = [definition, *(parent for parent in parents if isinstance(parent, ast.ClassDef))]
        calls = [call for call in calls if (around := program.method_around(call)) and around[0] in family]
        calls += [call for each in family for call in program.calls_of(each.name)]
    for call in calls:
        is_unbound = isinstance(call.func, ast.Attribute) and bool(program.classes_named(call.func.value))
        yield call, names.index(variable.name) - (is_method and not is_unbound) if variable.name in names else None


def _arguments_for(
    call: ast.Call, name: str, position: int | None, path: tuple[PathStep, ...]
) -> Iterator[tuple[ast.expr, tuple[PathStep, ...]]]:
    """Yield the argument of CALL for a parameter, with the path from it to the value."""
    for keyword in call.keywords:
        if keyword.arg in (name, None):
            yield keyword.value, path if keyword.arg else (("item", name), *path)
    for index, argument in enumerate(call.args[: 0 if position is None else position + 1]):
        if isinstance(argument, ast.Starred) and position is not None:
            yield argument.value, (("item", position - index), *path)
        elif index == position:
            yield argument, path


def _may_be(node: ast.expr, path: tuple[PathStep, ...], value: Any, game: LiveGame) -> bool:
    """Return whether NODE may have VALUE at PATH. A literal does not count, since it is a rival in its own right."""
    while path and isinstance(node, (ast.Tuple, ast.List)) and path[0][1] in range(len(node.elts)):
        node = node.elts[path[0][1]]
        path = path[1:]
    if isinstance(node, ast.Constant) or literal_value(node) is not None:
        return False
    constant = MISSING if path else _constant(node, game)
    return type(constant) not in (int, float) or constant == value


def _constant(node: ast.expr, game: LiveGame) -> Any:
    """Return the value of an expression such as `settings.STATS["bat"]`, or `MISSING` if it may change."""
    program = game.program
    if isinstance(node, ast.Name):
        is_constant = program.variable_of(node).kind == "global" and not program.is_assigned_again(node.id)
        return program.index_of(node).module.namespace.get(node.id, MISSING) if is_constant else MISSING
    owner = _constant(node.value, game) if isinstance(node, (ast.Attribute, ast.Subscript)) else MISSING
    if isinstance(node, ast.Subscript) and type(owner) is dict and isinstance(node.slice, ast.Constant):
        return owner.get(node.slice.value, MISSING)
    if isinstance(node, ast.Attribute) and is_code(owner) and not program.is_state(node.attr):
        fields = namespace_of(owner) if is_module(owner) else fields_of(owner) if is_class(owner) else {}
        return fields.get(node.attr, MISSING)
    return MISSING


def _is_on_lines(lines: set[int], entry: Entry) -> bool:
    return any(span[0] in lines for span in entry.spans)


def _is_named_in(sources: list[bytes], entry: Entry) -> bool:
    """Return whether one of SOURCES has a part of the name of ENTRY, as it must to read it."""
    parts = () if entry.form == "bare" else entry.label.partition(" (")[0].split(".")
    return any(part.encode() in source for part in parts for source in sources)
