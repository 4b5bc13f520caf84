"""Evaluates an expression for an editor, and describes its value as a row of the object tree."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from contextlib import suppress
from functools import reduce
from typing import Any

from ..objects.children import is_opaque, walk
from ..objects.paths import PathError, parse_path, resolve, spelt, stable_path
from ..objects.sampling import evaluate_quietly
from ..objects.scope import Scope, Variables
from ..objects.tree import row_for
from ..objects.type_adapters import PathStep
from ..questions import TreeRow

_MAX_WALKED = 5000
_MAX_TEXT_LENGTH = 10_000
_MAY_BE_HELD = (ast.Attribute, ast.Subscript, ast.Call, ast.IfExp, ast.BoolOp)  # Other kinds build a new value.


def inspect(expression: str, variables: dict[str, Any], homes: list[str], scope: Scope) -> TreeRow:
    """Return the row for the value of EXPRESSION among VARIABLES. HOMES are the paths of the namespaces behind those.

    The row's path is empty if the game does not hold the value, as with a list that the expression has built.
    """
    value = evaluate_quietly(expression, variables)
    path = next(_paths_to(value, expression, homes, scope), "")
    row = row_for(expression, path, value, scope)
    if not path or (type(value) in (str, bytes) and row["text"].endswith("...")):
        text = repr(value)  # It cannot be opened, so show more of it.
        row["text"] = text if len(text) <= _MAX_TEXT_LENGTH else text[:_MAX_TEXT_LENGTH] + "..."
        row["more"] = False
    return row


def _paths_to(value: Any, expression: str, homes: list[str], scope: Scope) -> Iterator[str]:
    """Yield paths that lead to VALUE, the best first."""
    if type(value) is Variables:
        yield from (home for home in homes if resolve(parse_path(home), scope) is value)
    with suppress(PathError):
        (kind, name), *rest = parse_path(expression)
        for root in [*(f"{home}.{name}" for home in homes if kind == "name"), spelt("", (kind, name))]:
            with suppress(PathError):
                resolve(parse_path(root), scope)
                yield reduce(spelt, rest, root) if is_opaque(value, scope) else _checked(root, rest, value, scope)
    if is_opaque(value, scope) or not isinstance(ast.parse(expression.strip(), mode="eval").body, _MAY_BE_HELD):
        return
    if serial_path := stable_path(value, ""):
        yield serial_path
    yield from (found.path(scope) for found in walk(scope, _MAX_WALKED, lambda name: False) if found.value is value)


def _checked(root: str, rest: list[PathStep], value: Any, scope: Scope) -> str:
    """Return the path from ROOT by the steps REST. Raise `PathError` unless the tree can follow it to VALUE."""
    path: str = reduce(spelt, rest, root)
    if type(resolve(parse_path(path), scope)) is not type(value):
        raise PathError(path)
    return path
