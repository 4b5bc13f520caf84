"""A path names one of a game's values. It is a Python expression, and also a list of steps that is only data."""

from __future__ import annotations

import ast
import keyword
from collections import OrderedDict
from functools import lru_cache, reduce
from itertools import islice
from types import ModuleType
from typing import Any

from ..determinism.stable_hash import given_hash
from .scope import Names, Scope, variables_of
from .type_adapters import Step, bases_of, count_of, fields_of, is_literal_key, items_of, members_of, name_of, view_of

LONGEST_PATH = 2000


class PathError(Exception):
    pass


def parse_path(text: str) -> list[Step]:
    return list(_parsed(text))


@lru_cache(maxsize=1024)
def _parsed(text: str) -> list[Step]:
    if len(text) > LONGEST_PATH:
        raise PathError(f"a path has at most {LONGEST_PATH:,} characters")
    try:
        return _steps(ast.parse(text.strip(), mode="eval").body)
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        raise PathError(f"{text[:80]!r} is not a path: a name, and then .attribute or [item] steps") from None


def _steps(node: ast.expr) -> list[Step]:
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
        case ast.Subscript(value=owner, slice=key_node) if is_literal_key(key := ast.literal_eval(key_node)):
            return [*_steps(owner), ("item", key)]
    raise ValueError


def spelt(path: str, step: Step) -> str:
    how, what = step
    if how == "attr":
        return f"{path}.{what}" if what.isidentifier() and not keyword.iskeyword(what) else f"vars({path})[{what!r}]"
    if how == "item":
        return f"{path}[{what!r}]"
    if how in ("member", "value"):
        return f"[*{path}{'.values()' * (how == 'value')}][{what}]"
    return str(what) if how == "name" else f"_object({what})"


def path_to(child: Any, step: Step, parent: Any, path: str, scope: Scope) -> str:
    """The shortest spelling, and one that lasts: a member of a group changes its place as others leave."""
    if type(parent) is Names and step[1] == "self":
        return _other_name_for(child, scope) or spelt(path, step)
    if type(parent) is Names and scope.home_of(step[1]) is parent and step[1].isidentifier():
        is_plain = scope.outer is scope or scope.outer.variables.get(step[1], child) is child
        return str(step[1]) if is_plain else spelt(path, step)
    if step[0] == "value" and issubclass(type(parent), OrderedDict):  # To go in its own order would hash its keys.
        return f"[*dict.values({path})][{step[1]}]"
    return lasting_path(child, spelt(path, step)) if step[0] == "member" else spelt(path, step)


def _other_name_for(instance: Any, scope: Scope) -> str:
    """`self` is another object in each method, so a path that began with it would not survive a line stop."""
    for home in scope.outer.homes:
        for name, value in list(variables_of(home).items()):
            if value is instance and name != "self" and str(name).isidentifier() and scope.variables[name] is value:
                return str(name)
    owners = (index for index, names in enumerate(scope.stack) if variables_of(names).get("self") is instance)
    return next((f"_stack[{index}].self" for index in owners), "")


def as_between_frames(path: str, scope: Scope) -> str:
    """At a line stop, spell PATH so that it names what it did before the frame, though a local now hides that."""
    (how, name), outer = parse_path(path)[0], scope.outer
    if outer is scope or how != "name" or (home := outer.home_of(name)) is None:
        return path
    if scope.variables[name] is outer.variables[name] or not path.strip().startswith(name):
        return path
    prefixes = (prefix for _, prefix, names in roots(outer) if names is home)
    return next((f"{prefix}.{path.strip()}" for prefix in prefixes), path)


def lasting_path(value: Any, path: str) -> str:
    serial = given_hash(value)
    return path if serial is None or not type(value).__weakrefoffset__ else f"_object({serial})"


def roots(scope: Scope) -> list[tuple[str, str, Any]]:
    """The label, path and value of each place to start from, the nearest first."""
    found: list[tuple[str, str, Any]] = [(name, name, value) for name, value in variables_of(scope.homes[1]).items()]
    libraries: list[tuple[str, str, Any]] = []
    for index, frame in reversed(list(enumerate(scope.frames))):
        among = found if frame.f_code.co_filename in scope.own_files else libraries
        among.append((f"{frame.f_code.co_name}()", f"_stack[{index}]", scope.stack[index]))
    for name, names in sorted(scope.modules.items(), key=lambda each: (each[1] is not scope.globals, each[0])):
        named = scope.variables.get(name)
        is_named = named is names or (type(named) is ModuleType and vars(named) is variables_of(names))
        found.append((name, name if is_named and name.isidentifier() else f"_modules[{name!r}]", names))
    return found + libraries


def resolve(steps: list[Step], scope: Scope) -> Any:
    value = None
    for step in steps:
        value = follow(value, step, scope)
    return value


def follow(value: Any, step: Step, scope: Scope) -> Any:
    """Without running the game's code, so not through a property."""
    how, what = step
    try:
        if how in ("name", "object"):
            return scope.variables[what] if how == "name" else scope.variables["_object"](what)
        if how == "attr":
            return _attribute(value, what)
        view = view_of(value)
        if how == "item" and view.numbers is not None:
            return view.numbers(value)[what]
        if how == "item" and view.shape == "array" and type(what) is tuple:
            return reduce(lambda part, index: follow(part, ("item", index), scope), what, value)
        if how == "item" and view.shape == "{:}":
            if not dict.__contains__(value, what):  # A `defaultdict` would add it.
                raise KeyError
            return dict.get(value, what)
        index = range(count_of(value))[what]
        if how == "member" and view.shape == "{:}":
            return next(islice(dict.keys(value), index, None))
        return items_of(value, index, index + 1)[0][1]
    except (LookupError, TypeError):
        if how in ("name", "object"):
            raise PathError(f"{spelt('', step)} does not exist at this frame") from None
        wanted = f"field {what}" if how == "attr" else f"item {what!r}"
        raise PathError(f"the {name_of(type(value))} has no {wanted}") from None


def _attribute(value: Any, name: str) -> Any:
    fields = fields_of(value)
    if name in fields:
        return fields[name]
    owner = value if issubclass(type(value), type) else type(value)
    return fields_of(next((base for base in bases_of(owner) if name in members_of(base)), owner))[name]
