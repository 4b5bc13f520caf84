"""Implements `poke`, which writes a literal at a path.

The path may come from a recording, so it is only allowed to lead through the game's own data.
"""

from __future__ import annotations

import difflib
from types import FrameType, GeneratorType, ModuleType
from typing import Any

from .literals import parse_like, with_items
from .paths import PathError, follow
from .scope import Scope, Variables, variables_of
from .type_adapters import PathStep, adapter_of, fields_of, is_code, module_of, name_of

MAX_LITERAL_LENGTH = 10_000

_MISSING = object()


def poke(steps: list[PathStep], literal: str, scope: Scope) -> None:
    """Set the value at STEPS to LITERAL, converted to the type of the old value. Raise `PathError` if not allowed."""
    (step_kind, first), *rest = steps
    namespace = scope.namespace_of(first) if step_kind == "name" else None
    if not rest and (
        namespace is None or namespace is scope.namespaces[1] or namespace not in (scope.globals, *scope.stack)
    ):
        follow(None, steps[0], scope)
        raise PathError("only its attributes and items can be changed")
    if any(type(key) is str and key.startswith(("__", "_Variables")) and kind != "item" for kind, key in steps):
        raise PathError("a name that begins with __ cannot be poked")
    owners: list[Any]
    if namespace is None:
        owners = [follow(None, steps[0], scope)]
        steps = rest
    else:
        owners = [namespace]
        steps = [("attr", first), *rest]
    for step in steps[:-1]:
        # A folder with no __init__.py is none of the game's modules, but leads to them.
        inner: Any = vars(owners[-1]).get(step[1]) if type(owners[-1]) is ModuleType and step[0] == "attr" else None
        owners.append(inner if _is_own_module(inner, scope) else _read(_checked(owners[-1], scope), step, scope))
    owner = _checked(owners[-1], scope)
    last = steps[-1]
    is_new_key = last[0] == "item" and adapter_of(owner).shape == "{:}" and not dict.__contains__(owner, last[1])
    old: Any = None if is_new_key else _read(owner, last, scope)
    if adapter_of(old).shape == "setting":  # The game goes on to read its `value`.
        owners = [old]
        steps = [("attr", "value")]
        old = old.value
    value = parse_like(literal, old)
    while len(owners) > 1 and issubclass(type(owners[-1]), tuple):  # A tuple is immutable, so replace it whole.
        old = owners.pop()
        step_kind, key = steps.pop()
        if (with_field := adapter_of(old).with_field) is not None:
            value = with_field(old, key if step_kind == "attr" else list(fields_of(old))[key], value)
            continue
        items = list(old)
        items[old._fields.index(key) if step_kind == "attr" else key] = value
        value = with_items(old, items)
    _write(owners[-1], steps[-1], value)


def _is_own_module(value: Any, scope: Scope) -> bool:
    return type(value) is ModuleType and any(variables_of(names) is vars(value) for names in scope.modules.values())


def _checked(owner: Any, scope: Scope) -> Any:
    """Return OWNER, or raise `PathError` if it is not the game's own data."""
    if type(owner) is ModuleType:
        is_foreign = not _is_own_module(owner, scope)
    elif issubclass(type(owner), type):
        is_foreign = module_of(owner) not in (*scope.modules, "__main__")
    else:
        module = module_of(type(owner))
        is_ours = module == "os" or module.startswith(("framescope.engine", "_framescope_probe"))
        is_running = issubclass(type(owner), (FrameType, GeneratorType))
        is_foreign = is_code(owner) or is_running or (is_ours and adapter_of(owner).shape not in ("names", "setting"))
    if is_foreign:
        raise PathError(f"the path leads through a {name_of(type(owner))} that is not the game's own data")
    return owner


def _read(owner: Any, step: PathStep, scope: Scope) -> Any:
    """Take one step from OWNER. The user asked for the poke, so this may run a property."""
    step_kind, key = step
    if step_kind == "attr":
        if (found := getattr(owner, key, _MISSING)) is _MISSING:
            near = difflib.get_close_matches(key, fields_of(owner), n=1)
            hint = f"; did you mean {near[0]}?" if near else ""
            raise PathError(f"there is no attribute {key}{hint}")
        return found
    return owner[key] if step_kind == "item" and adapter_of(owner).shape != "{:}" else follow(owner, step, scope)


def _write(owner: Any, step: PathStep, value: Any) -> None:
    step_kind, key = step
    if step_kind == "attr":
        if type(owner) is not Variables and adapter_of(owner).shape == "setting" and key != "value":
            raise PathError("only a cvar's value can be changed")
        setattr(owner, key, value)
    elif step_kind == "member":
        raise PathError("a member of a set or a group cannot be replaced; poke one of its attributes")
    else:
        owner[list(dict.keys(owner))[key] if step_kind == "value" else key] = value
