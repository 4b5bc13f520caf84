"""Flattens the body of a module or class into a list of statements, each with one assignment or import."""

from __future__ import annotations

import ast
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ..source.instrument import FUNCTIONS
from .namespaces import assignment
from .scopes import is_no_op
from .versions import Version

BLOCKS = (ast.If, ast.Try, ast.With)
IMPORTS = (ast.Import, ast.ImportFrom)
DEFINITIONS = (*FUNCTIONS, ast.ClassDef)

# A test and the outcome that leads to a statement. With no test, it is not known whether the statement ran.
Guard = tuple[ast.expr | None, bool]


@dataclass(eq=False)
class Statement:
    """One statement of a module or class body, with the conditions under which it runs."""

    node: Any  # Of a block, only the heading counts; its contents follow as separate statements.
    version: Version
    line: int
    last_line: int
    guards: tuple[Guard, ...]
    blocks: tuple[Statement, ...]  # the enclosing blocks

    @cached_property
    def names(self) -> tuple[str, ...]:
        """The names that it assigns, or nothing unless it is an assignment to plain names."""
        if not isinstance(self.node, ast.Assign):
            return ()
        parts = [part for target in self.node.targets for part in ast.walk(target)]
        if any(isinstance(part, (ast.Attribute, ast.Subscript)) for part in parts):
            return ()
        return tuple(part.id for part in parts if isinstance(part, ast.Name))

    @property
    def binds(self) -> tuple[str, ...]:
        """The names that it assigns or defines."""
        return (self.node.name,) if isinstance(self.node, DEFINITIONS) else self.names

    @property
    def is_binding(self) -> bool:
        return bool(self.binds) or isinstance(self.node, IMPORTS)

    @property
    def parts(self) -> list[Any]:
        """The nodes to compare across versions: a block's heading, or else the whole statement."""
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


def statements_of(
    body: list[Any], version: Version, guards: tuple[Guard, ...] = (), blocks: tuple[Statement, ...] = ()
) -> Iterator[Statement]:
    """Yield the statements of BODY, including those inside `if`, `try` and `with` blocks."""
    for written in body:
        for node in _split(written):
            is_block = isinstance(node, BLOCKS)
            last_line = written.lineno if is_block else written.end_lineno
            statement = Statement(node, version, written.lineno, last_line, guards, blocks)
            yield statement
            if is_block:
                for inner, guard in _branches(node):
                    yield from statements_of(inner, version, (*guards, *guard), (*blocks, statement))


def _branches(node: Any) -> list[tuple[list[Any], tuple[Guard, ...]]]:
    if isinstance(node, ast.If):
        return [(node.body, ((node.test, True),)), (node.orelse, ((node.test, False),))]
    if isinstance(node, ast.With):
        return [(node.body, ((None, True),))]
    handlers = [statement for handler in node.handlers for statement in handler.body]
    return [(node.body, ()), (handlers, ((None, False),)), (node.orelse, ()), (node.finalbody, ())]


def _split(node: Any) -> list[Any]:
    """Split NODE into one node for each name that it assigns or imports, where that keeps its meaning."""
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
    return [] if is_no_op(node) else [node]


def _unpacked(target: ast.expr, value: ast.expr) -> list[ast.Assign]:
    """Split `W, H = 640, 480` in two, so that an edit to one value leaves the other as it was tuned."""
    if (
        isinstance(target, (ast.Tuple, ast.List))
        and isinstance(value, (ast.Tuple, ast.List))
        and len(target.elts) == len(value.elts)
        and not any(isinstance(part, ast.Starred) for part in (*target.elts, *value.elts))
    ):
        return [part for pair in zip(target.elts, value.elts, strict=True) for part in _unpacked(*pair)]
    return [assignment([target], value)]


def _reads_its_targets(node: ast.Assign) -> bool:
    stored = {part.id for part in ast.walk(node.targets[0]) if isinstance(part, ast.Name)}
    read = {part.id for part in ast.walk(node.value) if isinstance(part, ast.Name)}
    return not stored.isdisjoint(read)
