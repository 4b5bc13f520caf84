"""Looks up names and runs single statements in a live module or class."""

from __future__ import annotations
import __future__

import ast
import builtins
from collections import ChainMap
from collections.abc import Iterator
from dataclasses import dataclass, replace
from types import ModuleType
from typing import Any

from .changes import MISSING, ancestors, is_class, members
from .modules import OwnModule
from .versions import Version, inner_code

_VALUE = "__framescope_value__"
_CLASS_BODY_NAMES = (
    "__module__",
    "__qualname__",
    "__classcell__",
    "__classdictcell__",
    "__firstlineno__",
    "__static_attributes__",
)


@dataclass(frozen=True, eq=False)
class Namespace:
    """The top level of a live module, or a class in it."""

    module: OwnModule
    holder: Any  # the module's namespace, or a class
    classes: tuple[str, ...] = ()  # the names of the enclosing classes, outermost first
    unbound: frozenset[str] = frozenset()  # not yet the class's, so that `SPEED = SPEED` reads the module's

    @property
    def top(self) -> Namespace:
        return Namespace(self.module, self.module.namespace)

    def inside(self, name: str) -> Namespace | None:
        """Return the namespace of the class NAME, or None if there is no such class here."""
        found = self.get(self.mangled(name))
        return replace(self, holder=found, classes=(*self.classes, name)) if is_class(found) else None

    def get(self, name: str) -> Any:
        """Return the value of NAME, or `MISSING`."""
        return members(self.holder).get(name, MISSING)

    def full_name(self, name: str) -> str:
        """Return NAME as module.NAME or module.Class.NAME."""
        return ".".join((self.module.name, *self.classes, name))

    def mangled(self, name: str) -> str:
        """Return NAME as Python stores it here: `__x` in class `A` is `_A__x`."""
        owner = self.classes[-1].lstrip("_") if self.classes else ""
        return f"_{owner}{name}" if owner and name.startswith("__") and not name.endswith("__") else name

    def locate(self, node: ast.AST, through_instances: bool = False) -> tuple[Any, str] | None:
        """Return the dict or class that holds a name such as `SPEED` or `settings.Player.speed`, and its key."""
        if isinstance(node, ast.Name):
            name = self.mangled(node.id)
            holders: list[Any] = [self.module.namespace, vars(builtins)]
            if node.id not in self.unbound:
                holders.insert(0, self.holder)
        elif isinstance(node, ast.Attribute):
            name = self.mangled(node.attr)
            owner = self.resolve(node.value)
            holders = _holders(owner)
            if through_instances and owner is not MISSING:  # `config.speed` may come from the class of `config`.
                holders += ancestors(type(owner))
        else:
            return None
        return next(((holder, name) for holder in holders if name in members(holder)), None)

    def resolve(self, node: ast.AST) -> Any:
        """Return the value of a name or dotted name without running any code, or `MISSING`."""
        location = self.locate(node)
        return MISSING if location is None else members(location[0])[location[1]]

    def evaluate(self, expression: ast.expr, version: Version) -> Any:
        """Evaluate EXPRESSION, which is part of VERSION, in this namespace."""
        return self.run(assignment([ast.Name(_VALUE, ast.Store())], expression), version)[_VALUE]

    def run(self, statement: ast.stmt, version: Version) -> dict[str, Any]:
        """Run STATEMENT and return the names that it binds, without binding them here."""
        wrapped: Any = statement
        for name in reversed(self.classes):  # For the sake of mangling, `super()` and `__qualname__`.
            outer: Any = ast.parse(f"class {name}: pass").body[0]
            outer.body = [wrapped]
            wrapped = outer
        flags = version.code.co_flags & __future__.annotations.compiler_flag
        first = min(node.lineno for node in (statement, *getattr(statement, "decorator_list", ())))
        lines = range(first, (statement.end_lineno or first) + 1)
        code = version.numbered.compile(ast.Module([wrapped], []), flags, lines)
        for _ in self.classes:
            code = inner_code(code)[0]
        version.adopt(code, [statement])
        bound: dict[str, Any] = {}
        held = members(self.holder).items() if self.classes else ()
        visible = {name: value for name, value in held if name not in self.unbound}
        exec(code, self.module.namespace, ChainMap(bound, visible))
        if "__classcell__" in bound:
            bound["__classcell__"].cell_contents = self.holder
        implicit = ("__annotations__", *(_CLASS_BODY_NAMES if self.classes else ()))
        return {name: value for name, value in bound.items() if name not in implicit}


def assignment(targets: list[Any], value: ast.expr) -> ast.Assign:
    """Build an assignment node at the position of VALUE."""
    return ast.fix_missing_locations(ast.copy_location(ast.Assign(targets, value), value))


def is_module(value: object) -> bool:
    """Return whether VALUE is a module, without reading its `__class__`."""
    return issubclass(type(value), ModuleType)


def namespace_of(module: Any) -> dict[str, Any]:
    """Return the `__dict__` of MODULE, without triggering a lazy import."""
    namespace: dict[str, Any] = vars(ModuleType)["__dict__"].__get__(module)
    return namespace


def names_read(node: ast.AST) -> Iterator[ast.Name | ast.Attribute]:
    """Yield the names that NODE reads as it runs, leaving out the bodies of the functions that it defines."""
    if isinstance(node, (ast.Name, ast.Attribute)) and isinstance(node.ctx, ast.Load):
        yield node
    if not isinstance(node, (ast.Lambda, ast.FunctionDef, ast.AsyncFunctionDef)):
        for child in ast.iter_child_nodes(node):
            yield from names_read(child)


def called_by(node: ast.AST) -> Iterator[ast.expr]:
    """Yield the expressions that NODE calls as it runs. A definition calls its decorators."""
    if isinstance(node, ast.Call):
        yield node.func
    if isinstance(node, (ast.Lambda, ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)):
        yield from (getattr(decorator, "func", decorator) for decorator in getattr(node, "decorator_list", ()))
    else:
        for child in ast.iter_child_nodes(node):
            yield from called_by(child)


def _holders(value: Any) -> list[Any]:
    """Return the dicts and classes in which an attribute of VALUE is looked up."""
    if is_class(value):
        enumerated = members(value).get("_member_map_")
        return [*([enumerated] if type(enumerated) is dict else ()), *ancestors(value)]
    return [namespace_of(value)] if is_module(value) else []
