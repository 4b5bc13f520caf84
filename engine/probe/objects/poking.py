"""Writes a literal where a path leads. Steps may come from a recording, so they reach only the game's own data."""

from __future__ import annotations

import difflib
from types import FrameType, GeneratorType, ModuleType
from typing import Any

from .fitting import fitted, with_items
from .paths import PathError, follow
from .scope import Names, Scope, variables_of
from .type_adapters import Step, fields_of, is_code, module_of, name_of, view_of

LONGEST_LITERAL = 10_000

_MISSING = object()


def poke(steps: list[Step], literal: str, scope: Scope) -> None:
    (how, first), *rest = steps
    home = scope.home_of(first) if how == "name" else None
    if not rest and (home is None or home is scope.homes[1] or home not in (scope.globals, *scope.stack)):
        follow(None, steps[0], scope)
        raise PathError("only its attributes and items can be changed")
    if any(type(what) is str and what.startswith(("__", "_Names")) and kind != "item" for kind, what in steps):
        raise PathError("a name that begins with __ cannot be poked")
    owners: list[Any]
    owners, steps = ([home], [("attr", first), *rest]) if home else ([follow(None, steps[0], scope)], rest)
    for step in steps[:-1]:
        # A folder with no __init__.py is none of the game's modules, but leads to them.
        inner: Any = vars(owners[-1]).get(step[1]) if type(owners[-1]) is ModuleType and step[0] == "attr" else None
        owners.append(inner if _is_own_module(inner, scope) else _read(_checked(owners[-1], scope), step, scope))
    owner, last = _checked(owners[-1], scope), steps[-1]
    is_new_key = last[0] == "item" and view_of(owner).shape == "{:}" and not dict.__contains__(owner, last[1])
    old: Any = None if is_new_key else _read(owner, last, scope)
    if view_of(old).shape == "setting":  # The game goes on to read its `value`.
        owners, steps, old = [old], [("attr", "value")], old.value
    value = fitted(literal, old)
    while len(owners) > 1 and issubclass(type(owners[-1]), tuple):  # It cannot change, so another takes its place.
        old, (how, what) = owners.pop(), steps.pop()
        items = list(old)
        items[old._fields.index(what) if how == "attr" else what] = value
        value = with_items(old, items)
    _write(owners[-1], steps[-1], value)


def _is_own_module(value: Any, scope: Scope) -> bool:
    return type(value) is ModuleType and any(variables_of(names) is vars(value) for names in scope.modules.values())


def _checked(owner: Any, scope: Scope) -> Any:
    if type(owner) is ModuleType:
        is_foreign = not _is_own_module(owner, scope)
    elif issubclass(type(owner), type):
        is_foreign = module_of(owner) not in (*scope.modules, "__main__")
    else:
        module = module_of(type(owner))
        is_ours = module == "os" or module.startswith(("framescope.engine", "_framescope_probe"))
        is_running = issubclass(type(owner), (FrameType, GeneratorType))
        is_foreign = is_code(owner) or is_running or (is_ours and view_of(owner).shape not in ("names", "setting"))
    if is_foreign:
        raise PathError(f"the path leads through a {name_of(type(owner))} that is not the game's own data")
    return owner


def _read(owner: Any, step: Step, scope: Scope) -> Any:
    """A poke is asked for, so it may run a property."""
    how, what = step
    if how == "attr":
        if (found := getattr(owner, what, _MISSING)) is _MISSING:
            near = difflib.get_close_matches(what, fields_of(owner), n=1)
            raise PathError(f"there is no attribute {what}" + f"; did you mean {''.join(near)}?" * bool(near))
        return found
    return owner[what] if how == "item" and view_of(owner).shape != "{:}" else follow(owner, step, scope)


def _write(owner: Any, step: Step, value: Any) -> None:
    how, what = step
    if how == "attr":
        if type(owner) is not Names and view_of(owner).shape == "setting" and what != "value":
            raise PathError("only a cvar's value can be changed")
        setattr(owner, what, value)
    elif how == "member":
        raise PathError("a member of a set or a group cannot be replaced; poke one of its attributes")
    else:
        owner[list(dict.keys(owner))[what] if how == "value" else what] = value
