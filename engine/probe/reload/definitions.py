"""Detects the edits to a `class` or `def` that cannot take effect, because the statement has already run."""

from __future__ import annotations

import ast
from collections.abc import Hashable
from types import FunctionType
from typing import Any

from .changes import ancestors, members
from .namespaces import Namespace
from .scopes import decorators_of
from .statements import Statement, statements_of


def heading_of(statement: Statement) -> Hashable:
    """Return the shape of a class's bases, keywords and decorators."""
    return statement.version.shape([statement.node.bases, statement.node.keywords, decorators_of(statement.node)])


def why_decorator_persists(namespace: Namespace, old: Statement, new: Statement) -> str:
    """Return a restart note if a removed decorator's effect remains, or else "".

    A decorator that returns its function unchanged, or returns nothing, must have registered it somewhere.
    """
    if old is new or not isinstance(old.node, ast.FunctionDef) or not (decorators := decorators_of(old.node)):
        return ""
    remaining = {ast.dump(decorator) for decorator in decorators_of(new.node)}
    removed = [decorator for decorator in decorators if ast.dump(decorator) not in remaining]
    if _first_annotation(old) != _first_annotation(new):  # `singledispatch` registers it under that type.
        removed += [decorator for decorator in decorators if getattr(decorator, "attr", "") == "register"]
    bound = namespace.get(namespace.mangled(old.node.name))
    is_untouched = type(bound) is FunctionType and bound.__code__.co_name == old.node.name and not vars(bound)
    if removed and (bound is None or is_untouched):
        return f"what @{ast.unparse(removed[0])} did with {old.node.name}() at the start is still in force"
    return ""


def _first_annotation(statement: Statement) -> str:
    arguments = (*statement.node.args.posonlyargs, *statement.node.args.args)
    return next((ast.dump(argument.annotation) for argument in arguments if argument.annotation), "")


def has_other_fields(owner: type, old: Statement, new: Statement) -> bool:
    """Return whether an edit changes the members of an Enum, or the fields of a dataclass or named tuple."""
    attributes = members(owner)
    if "_member_map_" in attributes:
        return _assigned(old) != _assigned(new)
    return ("__dataclass_fields__" in attributes or "_fields" in attributes) and _fields(old.node) != _fields(new.node)


def _fields(node: ast.ClassDef) -> list[tuple[str, bool]]:
    """Return the name of each field, and whether it lacks a default."""
    annotated = [child for child in node.body if isinstance(child, ast.AnnAssign)]
    fields = [child for child in annotated if "ClassVar" not in ast.unparse(child.annotation)]
    return [(ast.unparse(child.target), child.value is None) for child in fields]


def gains_post_init(owner: type, node: ast.ClassDef) -> bool:
    """Return whether NODE adds a `__post_init__` to a dataclass whose constructor calls none."""
    if "__dataclass_fields__" not in members(owner):
        return False
    is_written = any(isinstance(child, ast.FunctionDef) and child.name == "__post_init__" for child in node.body)
    return is_written and not any("__post_init__" in members(base) for base in ancestors(owner))


def _assigned(statement: Statement) -> list[Any]:
    return [inner.shape for inner in statements_of(statement.node.body, statement.version) if inner.names]
