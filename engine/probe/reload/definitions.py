"""What an edit to a `class` or a `def` cannot change, as it was settled when the statement ran."""

from __future__ import annotations

import ast
from collections.abc import Hashable
from types import FunctionType
from typing import Any

from .changes import ancestors, members
from .namespaces import Namespace
from .scopes import decorators_of
from .statements import Statement, steps_of


def heading_of(step: Statement) -> Hashable:
    return step.version.shape([step.node.bases, step.node.keywords, decorators_of(step.node)])


def lasting_decoration(place: Namespace, old: Statement, new: Statement) -> str:
    """A decorator that gives back its function untouched, or nothing, has filed it somewhere, and it is there still."""
    if old is new or not isinstance(old.node, ast.FunctionDef) or not (decorators := decorators_of(old.node)):
        return ""
    kept = {ast.dump(each) for each in decorators_of(new.node)}
    gone = [each for each in decorators if ast.dump(each) not in kept]
    if _first_annotation(old) != _first_annotation(new):  # `singledispatch` files it by that.
        gone += [each for each in decorators if getattr(each, "attr", "") == "register"]
    bound = place.get(place.mangled(old.node.name))
    is_untouched = type(bound) is FunctionType and bound.__code__.co_name == old.node.name and not vars(bound)
    if gone and (bound is None or is_untouched):
        return f"what @{ast.unparse(gone[0])} did with {old.node.name}() at the start is still in force"
    return ""


def _first_annotation(step: Statement) -> str:
    arguments = (*step.node.args.posonlyargs, *step.node.args.args)
    return next((ast.dump(each.annotation) for each in arguments if each.annotation), "")


def has_other_fields(owner: type, old: Statement, new: Statement) -> bool:
    held = members(owner)
    if "_member_map_" in held:
        return _assigned(old) != _assigned(new)
    return ("__dataclass_fields__" in held or "_fields" in held) and _fields(old.node) != _fields(new.node)


def _fields(node: ast.ClassDef) -> list[tuple[str, bool]]:
    annotated = [each for each in node.body if isinstance(each, ast.AnnAssign)]
    fields = [each for each in annotated if "ClassVar" not in ast.unparse(each.annotation)]
    return [(ast.unparse(each.target), each.value is None) for each in fields]


def gains_post_init(owner: type, node: ast.ClassDef) -> bool:
    if "__dataclass_fields__" not in members(owner):
        return False
    is_written = any(isinstance(each, ast.FunctionDef) and each.name == "__post_init__" for each in node.body)
    return is_written and not any("__post_init__" in members(base) for base in ancestors(owner))


def _assigned(step: Statement) -> list[Any]:
    return [each.shape for each in steps_of(step.node.body, step.version) if each.names]
