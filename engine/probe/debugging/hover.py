"""Finds the value that a name in the source stands for, as a path. It runs none of the game's code."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from ..objects.paths import PathError, parse_path
from ..source.instrument import FUNCTIONS
from ..source.lines import SourceLines

_SCOPES = (*FUNCTIONS, ast.Lambda, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp, ast.ClassDef)


class Running(NamedTuple):
    """A function of the same file that is on the stack."""

    name: str
    line: int
    variables: str  # the path of its variables
    names: frozenset[str]  # of those that have a value


class Pointed(NamedTuple):
    """What is written at a place in the source."""

    text: str  # such as `self.rect.x`
    path: str  # of its value, or "" if that is not known
    why_unknown: str = ""


def pointed_at(source: bytes, line: int, column: int, module: str, running: Sequence[Running]) -> Pointed | None:
    """Return the path that ends at LINE and COLUMN. MODULE is that of the globals, and RUNNING is likeliest first."""
    lines = SourceLines(source)
    nodes: list[ast.AST] = [_parsed(source)]
    while inner := next((node for node in _located(nodes[-1]) if _holds(lines, node, line, column)), None):
        nodes.append(inner)
    node = nodes[-1]
    if not isinstance(node, (ast.Name, ast.Attribute, ast.Subscript, ast.arg)):
        return None
    text = node.arg if isinstance(node, ast.arg) else ast.unparse(node)
    try:
        name = str(parse_path(text)[0][1])
    except PathError:  # It has a call or a computed index.
        return None
    scopes = [outer for outer in nodes if isinstance(outer, _SCOPES)]
    for scope in reversed(scopes):
        if isinstance(scope, ast.ClassDef):
            if scope is scopes[-1] and _binds(scope, name):
                return None
        elif _binds(scope, name):
            return _in_function(text, name, scope, running)
    return Pointed(text, f"{module}.{text}")


def _in_function(text: str, name: str, scope: ast.stmt | ast.expr, running: Sequence[Running]) -> Pointed:
    """Find NAME in the function SCOPE, or in one inside it that shares the variable."""
    inside = [call for call in running if scope.lineno <= call.line <= (scope.end_lineno or 0)]
    title = getattr(scope, "name", "")
    if title:
        inside = [call for call in inside if call.name == title] or [
            call for call in inside if call.name != "<module>" and not _is_hidden(scope, call, name)
        ]
    else:
        inside = [call for call in inside if call.name != "<module>" and name in call.names][:1]
        inside = [call for call in inside if call.name.startswith("<")]
    if not inside:
        return Pointed(text, "", f"{title or 'that expression'} is not running")
    if name not in inside[0].names:
        return Pointed(text, "", f"{name} has no value yet")
    return Pointed(text, f"{inside[0].variables}.{text}")


def _is_hidden(scope: ast.AST, call: Running, name: str) -> bool:
    """Whether CALL, which is of a function inside SCOPE, lacks SCOPE's variable NAME or has one of its own."""
    inner = (node for node in ast.walk(scope) if isinstance(node, FUNCTIONS) and node.name == call.name)
    return name not in call.names or any(_binds(node, name) for node in inner)


@lru_cache(maxsize=4)
def _parsed(source: bytes) -> ast.Module:
    return ast.parse(source)


def _located(parent: ast.AST) -> Iterator[ast.AST]:
    """Yield the nearest nodes under PARENT that have a position."""
    for node in ast.iter_child_nodes(parent):
        if hasattr(node, "lineno"):
            yield node
        else:
            yield from _located(node)


def _holds(lines: SourceLines, node: ast.AST, line: int, column: int) -> bool:
    if not node.lineno <= line <= node.end_lineno:  # type: ignore[attr-defined]
        return False
    first, start, last, end = lines.span_of(node)  # type: ignore[arg-type]
    return (first, start) <= (line, column) < (last, end)


def _binds(scope: ast.AST, name: str) -> bool:
    """Whether NAME is a variable of SCOPE's own."""
    is_bound = False
    pending = list(ast.iter_child_nodes(scope))
    while pending:
        node = pending.pop()
        if isinstance(node, (ast.Global, ast.Nonlocal)) and name in node.names:
            return False
        if isinstance(node, ast.Name):
            is_bound |= node.id == name and not isinstance(node.ctx, ast.Load)
        elif isinstance(node, ast.alias):
            is_bound |= (node.asname or node.name).partition(".")[0] == name
        else:
            is_bound |= (node.arg if isinstance(node, ast.arg) else getattr(node, "name", None)) == name
        if not isinstance(node, _SCOPES):
            pending += ast.iter_child_nodes(node)
    return is_bound
