"""Applies an assignment that was edited, or that was worked out from one that was, unless it is the game's state."""

from __future__ import annotations

import abc
import ast
from functools import partial
from types import FunctionType
from typing import Any

from .changes import MISSING, members
from .defaults import class_value, constructors, default_of, is_slot, replace_default
from .namespaces import Namespace, is_module, names_read
from .purity import is_plain, is_same
from .report import ReloadReport
from .statements import Statement


def reassign(place: Namespace, old: Statement, new: Statement, progress: ReloadReport) -> None:
    expression = new.node.value
    if _redeclare(place, new, progress):
        return
    if not is_plain(expression, place):
        why = f"{', '.join(new.names)} was made once, at the start, and is kept as it is"
        progress.needs_restart(place.module, new.line, why)
        return
    is_outdated = progress.is_outdated(place, expression)
    before, inputs = _as_it_started(place, old, progress), _inputs(place, old)
    for name, value in place.run(new.node, new.version).items():
        live = _live_value(place, name)
        was = before.get(name, MISSING)
        is_untouched = live is MISSING or is_same(live, was)
        module, full_name = place.module, place.full_name(name)
        # In `GOAL = x + 100`, the game may have moved x since.
        is_repeatable = is_untouched or was is MISSING or not inputs
        is_repeatable = is_repeatable or progress.hooks.could_start_as(module, full_name, was, inputs)
        is_constant = is_untouched or (is_repeatable and progress.hooks.is_left_alone(module, full_name, old.line))
        if is_repeatable:
            progress.starts.setdefault(module, {})[full_name] = value
        has_lambda = any(isinstance(node, ast.Lambda) for node in ast.walk(expression))
        if is_same(value, was) and not has_lambda and (is_untouched or not is_outdated):
            continue
        if is_same(value, live) and not has_lambda:  # It was tuned to this first, but not what is derived from it.
            progress.mark(place, name)
        elif is_constant:
            _set_constant(place, name, live, value, progress)
            progress.remade.append((module, new.line, name, live))
        else:
            changed = name if is_repeatable else f"{name}, or what it was worked out from,"
            why = f"the game has changed {changed} since it started, so its value is kept"
            progress.needs_restart(place.module, new.line, why)


def assign_new(place: Namespace, new: Statement, progress: ReloadReport) -> None:
    if not _redeclare(place, new, progress):
        for name, value in place.run(new.node, new.version).items():
            progress.starts.setdefault(place.module, {})[place.full_name(name)] = value
            progress.constants.append(place.full_name(name))
            add_member(place, name, value, progress)


def add_member(place: Namespace, name: str, value: Any, progress: ReloadReport) -> None:
    """With what `type` does for the names in a class's body."""
    if place.classes and type(value) is FunctionType:
        implied = {"__new__": staticmethod, "__init_subclass__": classmethod, "__class_getitem__": classmethod}
        value = implied[name](value) if name in implied else value
    progress.bind(place, name, value)
    if place.classes and (set_name := getattr(type(value), "__set_name__", None)) is not None:
        set_name(value, place.holder, name)
    if place.classes:
        _update_abstract_methods(place.holder, progress)


def _update_abstract_methods(owner: type, progress: ReloadReport) -> None:
    if (old := members(owner).get("__abstractmethods__")) is not None:
        new = members(abc.update_abstractmethods(owner))["__abstractmethods__"]
        progress.changes.make(partial(setattr, owner, "__abstractmethods__"), old, new)
        subclasses: list[type] = type.__subclasses__(owner)
        for subclass in subclasses:
            _update_abstract_methods(subclass, progress)


def _redeclare(place: Namespace, new: Statement, progress: ReloadReport) -> bool:
    call, hooks = new.node.value, progress.hooks
    if hooks.declarer is None or not isinstance(call, ast.Call):
        return False
    if place.resolve(call.func.value if isinstance(call.func, ast.Subscript) else call.func) is not hooks.declarer:
        return False
    for name, made in place.run(new.node, new.version).items():
        neighbours = [*members(place.holder).values(), *place.module.namespace.values()]
        progress.bind(place, name, hooks.redeclare(made, neighbours, progress.changes))
        progress.constants.append(place.full_name(name))
    return True


def _as_it_started(place: Namespace, old: Statement, progress: ReloadReport) -> dict[str, Any]:
    """Worked out again, as to copy every value as it is assigned would cost each game that is never reloaded."""
    with progress.as_before():
        try:
            return place.run(old.node, old.version) if is_plain(old.node.value, place) else {}
        except Exception:
            return {}


def _inputs(place: Namespace, step: Statement) -> set[str]:
    """The variables that it reads."""
    found = (place.locate(name) for name in names_read(step.node.value))
    held = ((each[1], members(each[0])[each[1]]) for each in found if each is not None)
    return {name for name, value in held if not (callable(value) or is_module(value))}


def _live_value(place: Namespace, name: str) -> Any:
    return class_value(place.holder, name) if place.classes and is_slot(place.holder, name) else place.get(name)


def _set_constant(place: Namespace, name: str, live: Any, value: Any, progress: ReloadReport) -> None:
    progress.constants.append(place.full_name(name))
    if not (place.classes and is_slot(place.holder, name)):
        progress.bind(place, name, value)
    for constructor in constructors(place.holder, name) if place.classes else ():
        if is_same(held := default_of(constructor, name), live):
            replace_default(constructor, name, held, value, progress.changes.set_attribute)
    field = members(place.holder).get("__dataclass_fields__", {}).get(name) if place.classes else None
    if field is not None and is_same(field.default, live):  # A subclass that is yet to be made takes it from here.
        progress.changes.set_attribute(field, "default", value)
