"""Finds the names that an expression can use at a line of the source, even while that line is not running."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import Any

from ..reload.codebase import OwnModule
from .children import walk
from .scope import Scope
from .type_adapters import bases_of

_MAX_WALKED = 20_000
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)


def variables_at(module: OwnModule, line: int, scope: Scope) -> dict[str, Any]:
    """Return MODULE's globals, and the locals of the function that LINE is in.

    Unless that function is running, its locals are None, but a method's `self` is some live instance of its class.
    """
    variables = dict(module.namespace)
    owner: Any = None  # the class that the next definition is in
    for node in _definitions_round(ast.parse(module.source), line):
        if isinstance(node, ast.ClassDef):
            owner = variables.get(node.name)
            continue
        variables |= dict.fromkeys(_local_names(node))
        parameters = [*node.args.posonlyargs, *node.args.args]
        if parameters and parameters[0].arg in ("self", "cls") and issubclass(type(owner), type):
            variables[parameters[0].arg] = owner if parameters[0].arg == "cls" else _instance_of(owner, scope)
        owner = None
        first_line = min(each.lineno for each in (node, *node.decorator_list))
        for frame in scope.frames:
            code = frame.f_code
            if code.co_filename == module.file and scope.current_line(code, code.co_firstlineno) == first_line:
                variables.update(scope.locals_of(frame))
    return variables


def _definitions_round(tree: ast.Module, line: int) -> Iterator[ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef]:
    """Yield the classes and functions that LINE is in, outermost first."""
    for node in ast.walk(tree):
        if isinstance(node, (ast.ClassDef, *_FUNCTIONS)) and node.lineno <= line <= (node.end_lineno or node.lineno):
            yield node


def _local_names(function: ast.AST) -> set[str]:
    nodes = list(ast.walk(function))
    assigned = {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    shared = {name for node in nodes if isinstance(node, (ast.Global, ast.Nonlocal)) for name in node.names}
    return assigned - shared | {node.arg for node in nodes if isinstance(node, ast.arg)}


def _instance_of(kind: type, scope: Scope) -> Any:
    """Return an instance of KIND that the game can reach. If there is none, KIND itself has the methods' names."""
    values = (found.value for found in walk(scope, _MAX_WALKED, lambda name: False))
    return next((value for value in values if any(base is kind for base in bases_of(type(value)))), kind)
