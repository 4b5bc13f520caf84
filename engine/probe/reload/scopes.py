"""The functions, lambdas and classes of a file, as a tree."""

from __future__ import annotations

import ast
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from types import CodeType
from typing import Any, NamedTuple

from ..source.instrument import CLASS_HOOK, DEFAULTS_HOOK, FUNCTIONS

CALLABLES = (*FUNCTIONS, ast.Lambda)
_LOOPS = (ast.While, ast.For, ast.AsyncFor)


class Setting(NamedTuple):
    """Where a definition stands, within the one round it."""

    label: tuple[str, ...] = ()
    is_in_loop: bool = False
    hidden: frozenset[str] = frozenset()  # names that only the code which made it could see


@dataclass(eq=False)
class Scope:
    node: Any
    parent: Scope | None = None
    setting: Setting = field(default_factory=Setting)
    children: list[Scope] = field(default_factory=list)
    lineage: Hashable = ()  # the same in every version of the file
    code: CodeType | None = None  # None if the compiler left it out

    @property
    def kind(self) -> tuple[str, bool]:
        return self.name, self.is_function

    @property
    def name(self) -> str:
        return name_of(self.node)

    @property
    def is_function(self) -> bool:
        return isinstance(self.node, CALLABLES)

    @property
    def label(self) -> Hashable:
        return self.setting.label, tuple(map(ast.unparse, decorators_of(self.node)))

    @cached_property
    def text(self) -> str:
        return ast.unparse(self.node).removeprefix("lambda")

    @property
    def qualified_name(self) -> str:
        if self.parent is None or self.parent.parent is None:
            return self.name
        return f"{self.parent.qualified_name}{'.<locals>' * self.parent.is_function}.{self.name}"

    def walk(self) -> Iterator[Scope]:
        yield self
        for child in self.children:
            yield from child.walk()


def scope_tree(node: Any, parent: Scope | None = None, setting: Setting | None = None) -> Scope:
    scope = Scope(node, parent, setting or Setting())
    hidden = scope.setting.hidden | (_names_bound(node) if scope.is_function else frozenset())
    scope.children = [scope_tree(each, scope, at) for each, at in definitions(body_of(node), Setting(hidden=hidden))]
    return scope


def definitions(nodes: Iterable[ast.AST], at: Setting) -> Iterator[tuple[Any, Setting]]:
    """Those that are not inside another, in the order that they are compiled."""
    for node in nodes:
        if isinstance(node, (*CALLABLES, ast.ClassDef)):
            inside = set(map(id, body_of(node)))
            outside = [child for child in ast.iter_child_nodes(node) if id(child) not in inside]
            yield from definitions(outside, at._replace(label=(*at.label, name_of(node))))
            yield node, at
            continue
        loops = [node] if isinstance(node, (ast.For, ast.AsyncFor)) else getattr(node, "generators", ())
        hidden = at.hidden.union(*(_names_bound(loop.target) for loop in loops)) if loops else at.hidden
        for child, label in _labelled_children(node):
            inner = Setting(
                (*at.label, label) if label else at.label, at.is_in_loop or isinstance(node, _LOOPS), hidden
            )
            yield from definitions([child], inner)


def _labelled_children(node: ast.AST) -> Iterator[tuple[ast.AST, str]]:
    if isinstance(node, ast.Dict):
        for key, value in zip(node.keys, node.values, strict=True):
            yield from [(key, ""), (value, _brief(key))] if key else [(value, "")]
        return
    parts: list[Any] = []
    if isinstance(node, ast.Assign):
        parts = node.targets
    elif isinstance(node, ast.AnnAssign):
        parts = [node.target]
    elif isinstance(node, (ast.Call, ast.Tuple)):  # As in `Button("Play", lambda: ...)`.
        items = node.args if isinstance(node, ast.Call) else node.elts
        texts = [item for item in items if isinstance(item, ast.Constant) and isinstance(item.value, str)]
        parts = [node.func, *texts] if isinstance(node, ast.Call) else texts
    label = (node.arg or "") if isinstance(node, ast.keyword) else ",".join(map(_brief, parts))
    for child in ast.iter_child_nodes(node):
        yield child, label


def _brief(node: ast.AST) -> str:
    if isinstance(node, ast.Attribute):
        return f"{_brief(node.value)}.{node.attr}"
    if isinstance(node, ast.Subscript):
        return f"{_brief(node.value)}[{_brief(node.slice)}]"
    return repr(node.value) if isinstance(node, ast.Constant) else getattr(node, "id", "")


def _names_bound(node: ast.AST) -> frozenset[str]:
    names = set()
    for each in ast.walk(node):
        if isinstance(each, ast.Name) and isinstance(each.ctx, ast.Store):
            names.add(each.id)
        elif isinstance(each, ast.arg):
            names.add(each.arg)
        elif isinstance(each, ast.alias):
            names.add(each.asname or each.name.partition(".")[0])
        elif isinstance(each, (*FUNCTIONS, ast.ClassDef)) and each is not node:
            names.add(each.name)
    return frozenset(names)


def name_of(node: ast.AST) -> str:
    return "<lambda>" if isinstance(node, ast.Lambda) else getattr(node, "name", "<module>")


def body_of(node: Any) -> list[Any]:
    return node.body if isinstance(node.body, list) else [node.body]


def first_line(node: Any) -> int:
    """As its code has it."""
    return int(min(part.lineno for part in (node, *getattr(node, "decorator_list", ()))))


def decorators_of(node: ast.AST) -> list[ast.expr]:
    """Without the ones that the probe plants."""
    found = getattr(node, "decorator_list", ())
    return [each for each in found if getattr(getattr(each, "func", each), "id", "") not in (CLASS_HOOK, DEFAULTS_HOOK)]


def is_idle(node: object) -> bool:
    """A docstring, `...` or `pass`."""
    return isinstance(node, ast.Pass) or (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant))
