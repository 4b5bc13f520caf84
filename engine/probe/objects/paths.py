"""Parses, formats and resolves paths, which name a game's values.

A path such as `world.enemies[2].hp` is a Python expression. Parsed, it is a list of steps, which can be followed
without running any code.
"""

from __future__ import annotations

import ast
import keyword
from collections import OrderedDict
from functools import lru_cache, reduce
from itertools import islice
from types import ModuleType
from typing import Any

from ..determinism.stable_hash import given_hash
from .scope import Scope, Variables, variables_of
from .type_adapters import (
    PathStep,
    adapter_of,
    bases_of,
    count_of,
    fields_of,
    is_literal_key,
    items_of,
    members_of,
    name_of,
)

MAX_PATH_LENGTH = 2000


class PathError(Exception):
    """A path is malformed, leads nowhere, or cannot be written to."""


def parse_path(text: str) -> list[PathStep]:
    """Return the steps of the path TEXT, or raise `PathError`."""
    return list(_parsed(text))


@lru_cache(maxsize=1024)
def _parsed(text: str) -> list[PathStep]:
    if len(text) > MAX_PATH_LENGTH:
        raise PathError(f"a path has at most {MAX_PATH_LENGTH:,} characters")
    try:
        return _steps(ast.parse(text.strip(), mode="eval").body)
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        raise PathError(f"{text[:80]!r} is not a path: a name, and then .attribute or [item] steps") from None


def _steps(node: ast.expr) -> list[PathStep]:
    match node:
        case ast.Name(id=name):
            return [("name", name)]
        case ast.Call(func=ast.Name(id="_object"), args=[ast.Constant(value=int(serial))], keywords=[]):
            return [("object", serial)]
        case ast.Attribute(value=owner, attr=name):
            return [*_steps(owner), ("attr", name)]
        case ast.Subscript(value=ast.Call(func=ast.Name(id="vars"), args=[owner]), slice=ast.Constant(value=str(name))):
            return [*_steps(owner), ("attr", name)]
        case ast.Subscript(value=ast.List(elts=[ast.Starred(value=inner)]), slice=ast.Constant(value=int(index))):
            match inner:
                case ast.Call(func=ast.Attribute(value=owner, attr="values"), args=[]):
                    return [*_steps(owner), ("value", index)]
                case ast.Call(func=ast.Attribute(value=ast.Name(id="dict"), attr="values"), args=[owner]):
                    return [*_steps(owner), ("value", index)]
            return [*_steps(inner), ("member", index)]
        case ast.Subscript(value=ast.Call(func=ast.Attribute(value=owner, attr="sprites"), args=[]), slice=index_node):
            return [*_steps(owner), ("member", int(ast.literal_eval(index_node)))]
        case ast.Subscript(value=owner, slice=key_node) if is_literal_key(item_key := ast.literal_eval(key_node)):
            return [*_steps(owner), ("item", item_key)]
    raise ValueError


def spelt(path: str, step: PathStep) -> str:
    """Return PATH extended by STEP."""
    step_kind, key = step
    if step_kind == "attr":
        return f"{path}.{key}" if key.isidentifier() and not keyword.iskeyword(key) else f"vars({path})[{key!r}]"
    if step_kind == "item":
        return f"{path}[{key!r}]"
    if step_kind == "member":
        return f"[*{path}][{key}]"
    if step_kind == "value":
        return f"[*{path}.values()][{key}]"
    return str(key) if step_kind == "name" else f"_object({key})"


def path_to(child: Any, step: PathStep, parent: Any, path: str, scope: Scope) -> str:
    """Return the shortest path to CHILD, which STEP leads to from PARENT at PATH.

    A member of a group is named by its serial number if possible, since its index changes as others leave.
    """
    if type(parent) is Variables and step[1] == "self":
        return _other_name_for(child, scope) or spelt(path, step)
    if type(parent) is Variables and scope.namespace_of(step[1]) is parent and step[1].isidentifier():
        is_plain = scope.outer is scope or scope.outer.variables.get(step[1], child) is child
        return str(step[1]) if is_plain else spelt(path, step)
    if step[0] == "value" and issubclass(type(parent), OrderedDict):  # Its own `values()` would hash its keys.
        return f"[*dict.values({path})][{step[1]}]"
    return stable_path(child, spelt(path, step)) if step[0] == "member" else spelt(path, step)


def _other_name_for(instance: Any, scope: Scope) -> str:
    """Return a path to INSTANCE that does not begin with `self`, which differs from one line stop to the next."""
    for namespace in scope.outer.namespaces:
        for name, value in list(variables_of(namespace).items()):
            if value is instance and name != "self" and str(name).isidentifier() and scope.variables[name] is value:
                return str(name)
    owners = (index for index, names in enumerate(scope.stack) if variables_of(names).get("self") is instance)
    return next((f"_stack[{index}].self" for index in owners), "")


def as_between_frames(path: str, scope: Scope) -> str:
    """Rewrite PATH so that at a line stop it means what it did before the frame, even if a local hides its name."""
    step_kind, name = parse_path(path)[0]
    outer = scope.outer
    if outer is scope or step_kind != "name" or (namespace := outer.namespace_of(name)) is None:
        return path
    if scope.variables[name] is outer.variables[name] or not path.strip().startswith(name):
        return path
    prefixes = (prefix for _, prefix, names in roots(outer) if names is namespace)
    return next((f"{prefix}.{path.strip()}" for prefix in prefixes), path)


def stable_path(value: Any, path: str) -> str:
    """Return `_object(N)` if VALUE has a serial number, or else PATH."""
    serial = given_hash(value)
    return path if serial is None or not type(value).__weakrefoffset__ else f"_object({serial})"


def roots(scope: Scope) -> list[tuple[str, str, Any]]:
    """Return the label, path and value of each root of the object tree, the most relevant first."""
    own: list[tuple[str, str, Any]] = []
    libraries: list[tuple[str, str, Any]] = []
    for name, value in variables_of(scope.namespaces[1]).items():
        (libraries if name.startswith("_") else own).append((name, name, value))
    for index, frame in reversed(list(enumerate(scope.frames))):
        group = own if frame.f_code.co_filename in scope.own_files else libraries
        group.append((f"{frame.f_code.co_name}()", f"_stack[{index}]", scope.stack[index]))
    for name, names in sorted(scope.modules.items(), key=lambda entry: (entry[1] is not scope.globals, entry[0])):
        named = scope.variables.get(name)
        is_named = named is names or (type(named) is ModuleType and vars(named) is variables_of(names))
        own.append((name, name if is_named and name.isidentifier() else f"_modules[{name!r}]", names))
    return own + libraries


def resolve(steps: list[PathStep], scope: Scope) -> Any:
    """Return the value that STEPS lead to, or raise `PathError`."""
    value = None
    for step in steps:
        value = follow(value, step, scope)
    return value


def follow(value: Any, step: PathStep, scope: Scope) -> Any:
    """Take one step from VALUE, or raise `PathError`. It runs none of the game's code, so it cannot read a property."""
    step_kind, key = step
    if step_kind not in ("name", "object"):
        return step_from(value, step)
    try:
        return scope.variables[key] if step_kind == "name" else scope.variables["_object"](key)
    except (LookupError, TypeError):
        raise PathError(f"{spelt('', step)} does not exist at this frame") from None


def step_from(value: Any, step: PathStep) -> Any:
    """Like `follow`, for any step but a path's first."""
    step_kind, key = step
    try:
        if step_kind == "attr":
            return _attribute(value, key)
        view = adapter_of(value)
        if step_kind == "item" and view.numbers is not None:
            return view.numbers(value)[key]
        if step_kind == "item" and view.shape == "array" and type(key) is tuple:
            return reduce(lambda part, index: step_from(part, ("item", index)), key, value)
        if step_kind == "item" and view.shape == "{:}":
            if not dict.__contains__(value, key):  # A `defaultdict` would add it.
                raise KeyError
            return dict.get(value, key)
        if step_kind == "item" and type(key) is str:  # as for the layers of a scene
            return dict(items_of(value, 0, count_of(value)))[step]
        index = range(count_of(value))[key]
        if step_kind == "member" and view.shape == "{:}":
            return next(islice(dict.keys(value), index, None))
        return items_of(value, index, index + 1)[0][1]
    except (LookupError, TypeError):
        missing = f"field {key}" if step_kind == "attr" else f"item {key!r}"
        raise PathError(f"the {name_of(type(value))} has no {missing}") from None


def _attribute(value: Any, name: str) -> Any:
    fields = fields_of(value)
    if name in fields:
        return fields[name]
    owner = value if issubclass(type(value), type) else type(value)
    return fields_of(next((base for base in bases_of(owner) if name in members_of(base)), owner))[name]
