"""Finds, in a file's source, the expressions that run for a line, and the conditions under which they do."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from ..own_warnings import ignoring_warnings

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)


class Statement(NamedTuple):
    """A simple statement, or the heading of one that has a body."""

    first_line: int
    last_line: int
    expressions: list[ast.expr]

    def has(self, line: int) -> bool:
        return self.first_line <= line <= self.last_line


def statements_for(source: bytes, line: int) -> list[Statement]:
    """Return the statement at LINE, and then the conditions round it in its function, innermost first."""
    nesting = list(_nesting(_parsed(source), line))
    if not nesting:
        return [Statement(line, line, [])]
    found = [_heading(nesting[-1])]
    inner = nesting[-1]
    if isinstance(inner, ast.If | ast.While | ast.For) and inner.body[0].lineno == line:  # all on one line
        found = [Statement(line, line, [part for each in (inner, *inner.body) for part in _heading(each).expressions])]
    for outer in reversed(nesting[:-1]):
        if isinstance(outer, _FUNCTIONS):
            break
        # The tests before an `elif` say only which branches were not taken.
        is_passed_over = isinstance(outer, ast.If) and outer.orelse == [inner] and isinstance(inner, ast.If)
        if isinstance(outer, ast.If | ast.While | ast.Match) and not is_passed_over:
            found.append(_heading(outer))
        inner = outer
    return found


@lru_cache(maxsize=8)
def _parsed(source: bytes) -> ast.Module:
    with ignoring_warnings():
        return ast.parse(source)


def _nesting(node: ast.AST, line: int) -> Iterator[ast.stmt]:
    """Yield the statements that hold LINE, outermost first."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.stmt):
            if child.lineno <= line <= (child.end_lineno or child.lineno):
                yield child
                if child.lineno < line or isinstance(child, _FUNCTIONS):
                    yield from _nesting(child, line)
                return
        elif isinstance(child, ast.excepthandler | ast.match_case):
            yield from _nesting(child, line)


def _heading(statement: ast.stmt) -> Statement:
    parts = [part for part in ast.iter_child_nodes(statement) if isinstance(part, ast.expr)]
    parts += [item.context_expr for item in getattr(statement, "items", ())]
    if isinstance(statement, ast.AnnAssign):
        parts.remove(statement.annotation)
    elif isinstance(statement, ast.AugAssign):  # It reads its target too.
        parts[0] = ast.parse(ast.unparse(statement.target), mode="eval").body
    has_body = hasattr(statement, "body") or isinstance(statement, ast.Match)
    ends = [part.end_lineno or 0 for part in parts] if has_body else [statement.end_lineno or 0]
    return Statement(statement.lineno, max([statement.lineno, *ends]), parts)
