"""Writes a literal where a path leads. Steps may come from a recording, so they reach only the game's own data."""

from __future__ import annotations

import ast
import difflib
import enum
from types import FrameType, GeneratorType, ModuleType
from typing import Any

from .paths import PathError, follow
from .scope import Names, Scope, variables_of
from .views import Step, fields_of, is_code, module_of, name_of, unboxed, view_of

LONGEST_LITERAL = 10_000

_WORDS = {"true": True, "false": False, "null": None, "none": None}
_REBUILT = ("rect", "vector", "color")
_MISSING = object()


def poke(steps: list[Step], literal: str, scope: Scope) -> None:
    (how, first), *rest = steps
    home = scope.home_of(first) if how == "name" else None
    if not rest and (home is None or home is scope.homes[1] or home not in (scope.globals, *scope.stack)):
        follow(None, steps[0], scope)
        raise PathError("only its attributes and items can be changed")
    if any(type(what) is str and what.startswith(("__", "_Names")) and kind != "item" for kind, what in steps):
        raise PathError("a name that begins with __ cannot be poked")
    owners, steps = ([home], [("attr", first), *rest]) if home else ([follow(None, steps[0], scope)], rest)
    for step in steps[:-1]:
        owners.append(_read(_checked(owners[-1], scope), step, scope))
    owner, last = _checked(owners[-1], scope), steps[-1]
    is_new_key = last[0] == "item" and view_of(owner).shape == "{:}" and not dict.__contains__(owner, last[1])
    value = _fitted(literal, None if is_new_key else _read(owner, last, scope))
    while len(owners) > 1 and issubclass(type(owners[-1]), tuple):  # It cannot change, so another takes its place.
        old, (how, what) = owners.pop(), steps.pop()
        items = list(old)
        items[old._fields.index(what) if how == "attr" else what] = value
        value = old._make(items) if hasattr(old, "_make") else tuple(items)
    _write(owners[-1], steps[-1], value)


def _checked(owner: Any, scope: Scope) -> Any:
    if type(owner) is ModuleType:
        is_foreign = not any(variables_of(names) is vars(owner) for names in scope.modules.values())
    elif issubclass(type(owner), type):
        is_foreign = module_of(owner) not in (*scope.modules, "__main__")
    else:
        is_ours = module_of(type(owner)).startswith(("framescope.engine", "_framescope_probe", "os"))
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
        owner[list(owner)[what] if how == "value" else what] = value


def _fitted(literal: str, old: Any) -> Any:
    """A rect, a vector, a colour or an enum's member stays one, and a text needs no quotes."""
    if is_code(old):
        raise PathError("a function, a class or a module cannot be replaced; edit its file instead")
    is_member = issubclass(type(old), enum.Enum)
    if is_member and (name := literal.rpartition(".")[2]) in type(old).__members__:
        return type(old)[name]
    try:
        value = ast.literal_eval(literal)
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        if type(unboxed(old)) is str or view_of(old).shape == "color":
            value = literal
        elif literal.lower() in _WORDS:
            value = _WORDS[literal.lower()]
        else:
            raise PathError(f"{literal[:60]!r} is not a literal, such as 3, 'text', True or (1, 2)") from None
    if value is not None and (is_member or view_of(old).shape in _REBUILT):
        if not is_member and not isinstance(value, (tuple, list, str)):
            raise PathError(f"a {name_of(type(old))} takes several numbers, such as (1, 2)")
        return type(old)(value)
    if view_of(old).shape == "array":
        (value, given) = old.copy(), value
        value[...] = given
    return value
