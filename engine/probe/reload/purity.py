"""Decides whether an expression is a constant that is safe to evaluate again, and compares such values."""

from __future__ import annotations

import ast
import enum
from collections import deque
from pathlib import PurePath
from types import BuiltinFunctionType, FunctionType
from typing import Any

from .changes import MISSING, ancestors, is_class, members
from .namespaces import Namespace, is_module

_MAX_DEPTH = 20
_SCALARS = (type(None), type(...), bool, int, float, complex, str, bytes, bytearray, range, slice)
_COLLECTIONS = (tuple, list, set, frozenset, deque)
_VALUE_TYPES = {
    "pygame": {"Color", "Vector2", "Vector3", "Rect", "FRect"},
    "pgzero": {"Rect"},
    "fractions": {"Fraction"},
    "decimal": {"Decimal"},
    "datetime": {"timedelta"},
}
_PURE_FUNCTIONS = {
    "builtins": {
        "abs", "all", "any", "bin", "chr", "divmod", "format", "hex", "len", "max", "min", "ord", "pow", "round",
        "sorted", "sum",
    },
    "posixpath": {"abspath", "basename", "dirname", "join", "normpath", "realpath", "splitext"},
    "ntpath": {"abspath", "basename", "dirname", "join", "normpath", "realpath", "splitext"},
    "textwrap": {"dedent"},
    "numpy": {"array"},
}  # fmt: skip
_PURE_METHODS = {
    "capitalize", "copy", "count", "encode", "format", "get", "index", "items", "join", "keys", "ljust", "lower",
    "lstrip", "replace", "rjust", "rstrip", "split", "splitlines", "strip", "title", "union", "upper", "values",
    "clamp", "inflate", "length", "lerp", "magnitude", "move", "normalize", "rotate", "absolute", "joinpath", "resolve",
}  # fmt: skip


def is_pure(node: ast.AST, namespace: Namespace, loop_names: frozenset[str] = frozenset()) -> bool:
    """Return whether NODE only computes data, with no side effects.

    LOOP_NAMES are the variables of the enclosing comprehensions. An unknown name counts as pure, so that evaluating it
    reports the error.
    """
    if isinstance(node, ast.Lambda) or (isinstance(node, ast.Name) and node.id in loop_names):
        return True
    if isinstance(node, (ast.Name, ast.Attribute)):
        if (value := namespace.resolve(node)) is not MISSING:
            return is_data(value)
        return isinstance(node, ast.Name) or is_pure(node.value, namespace, loop_names)
    if isinstance(node, ast.Call):
        arguments = (*node.args, *node.keywords)
        return _is_pure_callable(node.func, namespace, loop_names) and all(
            is_pure(child, namespace, loop_names) for child in arguments
        )
    for loop in getattr(node, "generators", ()):
        loop_names |= {child.id for child in ast.walk(loop.target) if isinstance(child, ast.Name)}
    return not isinstance(node, ast.NamedExpr) and all(
        is_pure(child, namespace, loop_names) for child in ast.iter_child_nodes(node)
    )


def _is_pure_callable(node: ast.expr, namespace: Namespace, loop_names: frozenset[str]) -> bool:
    """Return whether NODE names a function or class that is known to have no side effects."""
    called = namespace.resolve(node)
    if called is MISSING:
        if isinstance(node, ast.Attribute):
            return node.attr in _PURE_METHODS and is_pure(node.value, namespace, loop_names)
        return isinstance(node, ast.Name) and node.id not in loop_names
    if is_class(called):
        simple = _is_one_of(called, (*_SCALARS, *_COLLECTIONS, dict, zip, enumerate, reversed))
        return simple or _is_value_type(called) or _is_named_tuple(called)
    if not _is_one_of(type(called), (FunctionType, BuiltinFunctionType)):
        return False
    return called.__module__ == "math" or called.__name__ in _PURE_FUNCTIONS.get(called.__module__, ())


def is_data(value: Any, depth: int = _MAX_DEPTH) -> bool:
    """Return whether VALUE is plain data. Classes, functions and Enum members count, since a table may list them."""
    kind = type(value)
    if _is_one_of(kind, _SCALARS) or _is_value_type(kind) or is_class(value) or is_module(value) or _is_numeric(value):
        return True
    if (items := _items(value)) is not None:
        return depth > 0 and all(is_data(item, depth - 1) for item in items)
    return _is_one_of(kind, (FunctionType, BuiltinFunctionType)) or _is_one_of(enum.Enum, ancestors(kind))


def is_same(first: Any, second: Any, depth: int = _MAX_DEPTH) -> bool:
    """Compare two values like `==`, but without running the game's code. 1 and 1.0 differ."""
    kind = type(first)
    if first is second or kind is not type(second):
        return first is second
    if kind is float:
        return repr(first) == repr(second)
    if _is_one_of(kind, _SCALARS) or _is_value_type(kind):
        return bool(first == second)
    if _is_numeric(first) and _is_numeric(second):
        return bool((first.shape, first.dtype, first.tobytes()) == (second.shape, second.dtype, second.tobytes()))
    if _is_one_of(kind, (set, frozenset)):
        return is_data(first) and is_data(second) and bool(first == second)
    if kind is deque and first.maxlen != second.maxlen:
        return False
    if kind is FunctionType:  # Each evaluation makes a new lambda.
        return bool(first.__name__ == second.__name__ == "<lambda>")
    items = _items(first)
    others = _items(second)
    if items is None or others is None or len(items) != len(others) or not depth:
        return False
    return all(is_same(item, other, depth - 1) for item, other in zip(items, others, strict=True))


def is_mutable(value: Any) -> bool:
    """Return whether a constant can be changed in place, so that it matters who shares it."""
    kind = type(value)
    package, name = _origin(kind)
    is_library_value = package in ("pygame", "pgzero") or (package, name) == ("numpy", "ndarray")
    return is_library_value or _is_one_of(kind, (list, dict, set, deque, bytearray))


def _items(value: Any) -> list[Any] | None:
    """Return the contents of a built-in container or named tuple, or None for any other value."""
    kind = type(value)
    if kind is dict:
        return [*value, *value.values()]
    if _is_named_tuple(kind):
        return list(tuple.__iter__(value))
    return list(value) if _is_one_of(kind, _COLLECTIONS) else None


def _is_one_of(kind: type, kinds: tuple[type, ...]) -> bool:
    """Compare by identity, since `in` could call a metaclass's `__eq__`."""
    return any(kind is other for other in kinds)


def _origin(kind: type) -> tuple[str, str]:
    """Return the top-level package and the name of KIND."""
    package, name = (vars(type)[key].__get__(kind) for key in ("__module__", "__name__"))
    return package.partition(".")[0] if type(package) is str else "", name


def _is_value_type(kind: type) -> bool:
    package, name = _origin(kind)
    return name in _VALUE_TYPES.get(package, ()) or (package == "pathlib" and issubclass(kind, PurePath))


def _is_named_tuple(kind: type) -> bool:
    return issubclass(kind, tuple) and "_fields" in members(kind)


def _is_numeric(value: Any) -> bool:
    """Return whether VALUE is a numpy number or an array of numbers."""
    kind = type(value)
    package, name = _origin(kind)
    if package != "numpy":
        return False
    is_number = any(_origin(base) == ("numpy", "generic") for base in ancestors(kind))
    return (is_number or name == "ndarray") and not value.dtype.hasobject
