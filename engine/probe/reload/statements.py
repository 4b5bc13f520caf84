"""The body of a module or class as a flat list, with one assignment or import to a step."""

from __future__ import annotations

import ast
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ..source.instrument import FUNCTIONS
from .namespaces import assignment
from .scopes import is_idle
from .versions import Version

BLOCKS = (ast.If, ast.Try, ast.With)
IMPORTS = (ast.Import, ast.ImportFrom)
DEFINITIONS = (*FUNCTIONS, ast.ClassDef)

# A test and the outcome that leads to the step. With no test, there is no telling whether the step ran.
Guard = tuple[ast.expr | None, bool]


@dataclass(eq=False)
class Statement:
    node: Any  # Of a block, only the heading counts; what is in it follows as steps.
    version: Version
    line: int
    last_line: int
    guards: tuple[Guard, ...]
    blocks: tuple[Statement, ...]  # those that it is in

    @cached_property
    def names(self) -> tuple[str, ...]:
        """Those that it assigns, if it does nothing else."""
        if not isinstance(self.node, ast.Assign):
            return ()
        parts = [part for target in self.node.targets for part in ast.walk(target)]
        if any(isinstance(part, (ast.Attribute, ast.Subscript)) for part in parts):
            return ()
        return tuple(part.id for part in parts if isinstance(part, ast.Name))

    @property
    def binds(self) -> tuple[str, ...]:
        return (self.node.name,) if isinstance(self.node, DEFINITIONS) else self.names

    @property
    def is_binding(self) -> bool:
        return bool(self.binds) or isinstance(self.node, IMPORTS)

    @property
    def parts(self) -> list[Any]:
        if isinstance(self.node, ast.If):
            return [self.node.test]
        return getattr(self.node, "items", []) if isinstance(self.node, BLOCKS) else [self.node]

    @cached_property
    def shape(self) -> Hashable:
        return self.version.shape(self.parts)

    @property
    def kind(self) -> Hashable:
        if isinstance(self.node, DEFINITIONS):
            return self.version.by_node[id(self.node)].lineage
        return self.shape if isinstance(self.node, IMPORTS) else (type(self.node).__name__, self.names)

    @cached_property
    def label(self) -> Hashable:
        return tuple((test and ast.dump(test), outcome) for test, outcome in self.guards)

    @cached_property
    def text(self) -> str:
        return "" if isinstance(self.node, DEFINITIONS) else " ".join(map(ast.unparse, self.parts))


def steps_of(
    body: list[Any], version: Version, guards: tuple[Guard, ...] = (), blocks: tuple[Statement, ...] = ()
) -> Iterator[Statement]:
    for statement in body:
        for node in _split(statement):
            is_block = isinstance(node, BLOCKS)
            last_line = statement.lineno if is_block else statement.end_lineno
            yield (step := Statement(node, version, statement.lineno, last_line, guards, blocks))
            for inner, guard in _branches(node) if is_block else ():
                yield from steps_of(inner, version, (*guards, *guard), (*blocks, step))


def _branches(node: Any) -> list[tuple[list[Any], tuple[Guard, ...]]]:
    if isinstance(node, ast.If):
        return [(node.body, ((node.test, True),)), (node.orelse, ((node.test, False),))]
    if isinstance(node, ast.With):
        return [(node.body, ((None, True),))]
    handlers = [statement for handler in node.handlers for statement in handler.body]
    return [(node.body, ()), (handlers, ((None, False),)), (node.orelse, ()), (node.finalbody, ())]


def _split(node: Any) -> list[Any]:
    if isinstance(node, ast.AnnAssign):
        return [] if node.value is None else _unpacked(node.target, node.value)
    if isinstance(node, ast.Assign) and len(node.targets) == 1:
        parts = _unpacked(node.targets[0], node.value)
        return parts if len(parts) == 1 or not _reads_its_targets(node) else [node]
    if isinstance(node, ast.Import):
        return [ast.copy_location(ast.Import([alias]), node) for alias in node.names]
    if isinstance(node, ast.ImportFrom):
        names = [] if node.module == "__future__" else node.names
        return [ast.copy_location(ast.ImportFrom(node.module, [alias], node.level), node) for alias in names]
    return [] if is_idle(node) else [node]


def _unpacked(target: ast.expr, value: ast.expr) -> list[ast.Assign]:
    """`W, H = 640, 480` is two steps, so that an edit to one leaves the other as it has been tuned."""
    if (
        isinstance(target, (ast.Tuple, ast.List))
        and isinstance(value, (ast.Tuple, ast.List))
        and len(target.elts) == len(value.elts)
        and not any(isinstance(part, ast.Starred) for part in (*target.elts, *value.elts))
    ):
        return [each for pair in zip(target.elts, value.elts, strict=True) for each in _unpacked(*pair)]
    return [assignment([target], value)]


def _reads_its_targets(node: ast.Assign) -> bool:
    stored, read = ({getattr(each, "id", None) for each in ast.walk(part)} for part in (node.targets[0], node.value))
    return bool((stored & read) - {None})
