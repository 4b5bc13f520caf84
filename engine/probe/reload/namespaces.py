"""A live module or class, as somewhere to look names up and to run a single statement."""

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
    "__module__", "__qualname__", "__classcell__", "__classdictcell__", "__firstlineno__", "__static_attributes__",
)  # fmt: skip


@dataclass(frozen=True, eq=False)
class Namespace:
    module: OwnModule
    holder: Any  # the module's namespace, or a class
    classes: tuple[str, ...] = ()
    unbound: frozenset[str] = frozenset()  # not yet the class's, so that `SPEED = SPEED` reads the module's

    @property
    def top(self) -> Namespace:
        return Namespace(self.module, self.module.namespace)

    def inside(self, name: str) -> Namespace | None:
        found = self.get(self.mangled(name))
        return replace(self, holder=found, classes=(*self.classes, name)) if is_class(found) else None

    def get(self, name: str) -> Any:
        return members(self.holder).get(name, MISSING)

    def full_name(self, name: str) -> str:
        return ".".join((self.module.name, *self.classes, name))

    def mangled(self, name: str) -> str:
        owner = self.classes[-1].lstrip("_") if self.classes else ""
        return f"_{owner}{name}" if owner and name.startswith("__") and not name.endswith("__") else name

    def locate(self, node: ast.AST, through_instances: bool = False) -> tuple[Any, str] | None:
        """What holds a name such as `SPEED` or `settings.Player.speed`, and under which key."""
        if isinstance(node, ast.Name):
            name, holders = self.mangled(node.id), [self.holder, self.module.namespace, vars(builtins)]
            holders = holders[node.id in self.unbound :]
        elif isinstance(node, ast.Attribute):
            name, holders = self.mangled(node.attr), _holders(owner := self.resolve(node.value))
            if through_instances and owner is not MISSING:  # `config.speed` may come from the class of `config`.
                holders += ancestors(type(owner))
        else:
            return None
        return next(((holder, name) for holder in holders if name in members(holder)), None)

    def resolve(self, node: ast.AST) -> Any:
        found = self.locate(node)
        return MISSING if found is None else members(found[0])[found[1]]

    def evaluate(self, expression: ast.expr, version: Version) -> Any:
        return self.run(assignment([ast.Name(_VALUE, ast.Store())], expression), version)[_VALUE]

    def run(self, statement: ast.stmt, version: Version) -> dict[str, Any]:
        """Return the names that STATEMENT binds, without binding them."""
        wrapped: Any = statement
        for name in reversed(self.classes):  # For the sake of mangling, `super()` and `__qualname__`.
            outer: Any = ast.parse(f"class {name}: pass").body[0]
            outer.body, wrapped = [wrapped], outer
        flags = version.code.co_flags & __future__.annotations.compiler_flag
        code = compile(ast.Module([wrapped], []), self.module.file, "exec", flags, dont_inherit=True)
        for _ in self.classes:
            code = inner_code(code)[0]
        version.adopt(code, [statement])
        bound: dict[str, Any] = {}
        held = members(self.holder).items() if self.classes else ()
        seen = {name: value for name, value in held if name not in self.unbound}
        exec(code, self.module.namespace, ChainMap(bound, seen))
        if "__classcell__" in bound:
            bound["__classcell__"].cell_contents = self.holder
        ours = ("__annotations__", *(_CLASS_BODY_NAMES if self.classes else ()))
        return {name: value for name, value in bound.items() if name not in ours}


def assignment(targets: list[Any], value: ast.expr) -> ast.Assign:
    return ast.fix_missing_locations(ast.copy_location(ast.Assign(targets, value), value))


def is_module(value: object) -> bool:
    return issubclass(type(value), ModuleType)


def namespace_of(module: Any) -> dict[str, Any]:
    namespace: dict[str, Any] = vars(ModuleType)["__dict__"].__get__(module)
    return namespace


def names_read(node: ast.AST) -> Iterator[ast.Name | ast.Attribute]:
    """As NODE runs, so not by the functions that it defines."""
    if isinstance(node, (ast.Name, ast.Attribute)) and isinstance(node.ctx, ast.Load):
        yield node
    if not isinstance(node, (ast.Lambda, ast.FunctionDef, ast.AsyncFunctionDef)):
        for child in ast.iter_child_nodes(node):
            yield from names_read(child)


def called_by(node: ast.AST) -> Iterator[ast.expr]:
    """What NODE calls as it runs. A definition calls its decorators."""
    if isinstance(node, ast.Call):
        yield node.func
    if isinstance(node, (ast.Lambda, ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)):
        yield from (getattr(each, "func", each) for each in getattr(node, "decorator_list", ()))
    else:
        for child in ast.iter_child_nodes(node):
            yield from called_by(child)


def _holders(value: Any) -> list[Any]:
    if is_class(value):
        enumerated = members(value).get("_member_map_")
        return [*([enumerated] if type(enumerated) is dict else ()), *ancestors(value)]
    return [namespace_of(value)] if is_module(value) else []
