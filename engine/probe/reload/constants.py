"""Applies an assignment that was edited or depends on an edited value, unless the name holds the game's state."""

from __future__ import annotations

import abc
import ast
from functools import partial
from types import FunctionType
from typing import Any

from .changes import MISSING, members
from .defaults import class_value, constructors, default_of, is_slot, replace_default
from .namespaces import Namespace, is_module, names_read
from .purity import is_pure, is_same
from .report import ReloadReport
from .statements import Statement


def reassign(namespace: Namespace, old: Statement, new: Statement, report: ReloadReport) -> None:
    """Apply the assignment NEW in place of OLD. A name that the game has changed keeps its value, with a note."""
    expression = new.node.value
    if _redeclare(namespace, new, report):
        return
    if not is_pure(expression, namespace):
        why = f"{', '.join(new.names)} was made once, at the start, and is kept as it is"
        report.needs_restart(namespace.module, new.line, why)
        return
    is_outdated = report.is_outdated(namespace, expression)
    before = _original_values(namespace, old, report)
    inputs = _inputs(namespace, old)
    for name, value in namespace.run(new.node, new.version).items():
        live = _live_value(namespace, name)
        original = before.get(name, MISSING)
        is_untouched = live is MISSING or is_same(live, original)
        module = namespace.module
        full_name = namespace.full_name(name)
        # In `GOAL = x + 100`, the game may have moved x since.
        is_repeatable = is_untouched or original is MISSING or not inputs
        is_repeatable = is_repeatable or report.hooks.could_start_as(module, full_name, original, inputs)
        is_constant = is_untouched or (is_repeatable and report.hooks.is_left_alone(module, full_name, old.line))
        if is_repeatable:
            report.starts.setdefault(module, {})[full_name] = value
        has_lambda = any(isinstance(node, ast.Lambda) for node in ast.walk(expression))
        if is_same(value, original) and not has_lambda and (is_untouched or not is_outdated):
            continue
        if is_same(value, live) and not has_lambda:  # Already tuned to this, but derived values are stale.
            report.mark(namespace, name)
        elif is_constant:
            _set_constant(namespace, name, live, value, report)
            report.replaced_constants.append((module, new.line, name, live))
        else:
            changed = name if is_repeatable else f"{name}, or what it was worked out from,"
            why = f"the game has changed {changed} since it started, so its value is kept"
            report.needs_restart(namespace.module, new.line, why)


def assign_new(namespace: Namespace, new: Statement, report: ReloadReport) -> None:
    """Run an assignment that the old version did not have."""
    if not _redeclare(namespace, new, report):
        for name, value in namespace.run(new.node, new.version).items():
            report.starts.setdefault(namespace.module, {})[namespace.full_name(name)] = value
            report.constants.append(namespace.full_name(name))
            add_member(namespace, name, value, report)


def add_member(namespace: Namespace, name: str, value: Any, report: ReloadReport) -> None:
    """Bind NAME. In a class, also do what `type` does for the names in a class body, such as call `__set_name__`."""
    if namespace.classes and type(value) is FunctionType:
        implied = {"__new__": staticmethod, "__init_subclass__": classmethod, "__class_getitem__": classmethod}
        value = implied[name](value) if name in implied else value
    report.bind(namespace, name, value)
    if namespace.classes and (set_name := getattr(type(value), "__set_name__", None)) is not None:
        set_name(value, namespace.holder, name)
    if namespace.classes:
        _update_abstract_methods(namespace.holder, report)


def _update_abstract_methods(owner: type, report: ReloadReport) -> None:
    if (old := members(owner).get("__abstractmethods__")) is not None:
        new = members(abc.update_abstractmethods(owner))["__abstractmethods__"]
        report.changes.make(partial(setattr, owner, "__abstractmethods__"), old, new)
        subclasses: list[type] = type.__subclasses__(owner)
        for subclass in subclasses:
            _update_abstract_methods(subclass, report)


def _redeclare(namespace: Namespace, new: Statement, report: ReloadReport) -> bool:
    """Apply NEW through the hooks if it declares a setting, as `Cvar(...)` does. Return whether it does."""
    call = new.node.value
    hooks = report.hooks
    if hooks.declarer is None or not isinstance(call, ast.Call):
        return False
    if namespace.resolve(call.func.value if isinstance(call.func, ast.Subscript) else call.func) is not hooks.declarer:
        return False
    for name, declared in namespace.run(new.node, new.version).items():
        neighbours = [*members(namespace.holder).values(), *namespace.module.namespace.values()]
        report.bind(namespace, name, hooks.redeclare(declared, neighbours, report.changes))
        report.constants.append(namespace.full_name(name))
    return True


def _original_values(namespace: Namespace, old: Statement, report: ReloadReport) -> dict[str, Any]:
    """Return the values that OLD assigned at start-up, by evaluating it again.

    Copying every value as it is assigned would slow down games that are never reloaded.
    """
    with report.bindings_undone():
        try:
            return namespace.run(old.node, old.version) if is_pure(old.node.value, namespace) else {}
        except Exception:
            return {}


def _inputs(namespace: Namespace, statement: Statement) -> set[str]:
    """Return the names of the variables that STATEMENT reads, leaving out functions, classes and modules."""
    locations = filter(None, map(namespace.locate, names_read(statement.node.value)))
    held = ((name, members(holder)[name]) for holder, name in locations)
    return {name for name, value in held if not (callable(value) or is_module(value))}


def _live_value(namespace: Namespace, name: str) -> Any:
    return (
        class_value(namespace.holder, name)
        if namespace.classes and is_slot(namespace.holder, name)
        else namespace.get(name)
    )


def _set_constant(namespace: Namespace, name: str, live: Any, value: Any, report: ReloadReport) -> None:
    """Bind NAME to VALUE, and update the copies of it that generated constructors use as defaults."""
    report.constants.append(namespace.full_name(name))
    if not (namespace.classes and is_slot(namespace.holder, name)):
        report.bind(namespace, name, value)
    if not namespace.classes:
        return
    for constructor in constructors(namespace.holder, name):
        held = default_of(constructor, name)
        if is_same(held, live):
            replace_default(constructor, name, held, value, report.changes.set_attribute)
    field = members(namespace.holder).get("__dataclass_fields__", {}).get(name)
    if field is not None and is_same(field.default, live):  # A subclass that is yet to be made takes it from here.
        report.changes.set_attribute(field, "default", value)
