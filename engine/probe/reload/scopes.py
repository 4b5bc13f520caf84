"""Builds a tree of the functions, lambdas and classes in a file."""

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


class DefinitionContext(NamedTuple):
    """Describes where a definition stands within the enclosing scope."""

    label: tuple[str, ...] = ()  # such as the name or key that it is assigned to
    is_in_loop: bool = False
    hidden: frozenset[str] = frozenset()  # local names of the enclosing code, which a reload cannot read


@dataclass(eq=False)
class LexicalScope:
    """A module, class, function or lambda in one version of a file."""

    node: Any
    parent: LexicalScope | None = None
    context: DefinitionContext = field(default_factory=DefinitionContext)
    children: list[LexicalScope] = field(default_factory=list)
    lineage: Hashable = ()  # an identity that is the same in every version of the file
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
        return self.context.label, tuple(map(ast.unparse, decorators_of(self.node)))

    @cached_property
    def text(self) -> str:
        return ast.unparse(self.node).removeprefix("lambda")

    @property
    def qualified_name(self) -> str:
        if self.parent is None or self.parent.parent is None:
            return self.name
        separator = ".<locals>." if self.parent.is_function else "."
        return self.parent.qualified_name + separator + self.name

    def walk(self) -> Iterator[LexicalScope]:
        """Yield this scope and all those inside it."""
        yield self
        for child in self.children:
            yield from child.walk()


def scope_tree(node: Any, parent: LexicalScope | None = None, context: DefinitionContext | None = None) -> LexicalScope:
    """Build the tree of scopes whose root is NODE."""
    scope = LexicalScope(node, parent, context or DefinitionContext())
    hidden = scope.context.hidden | (_names_bound(node) if scope.is_function else frozenset())
    scope.children = [
        scope_tree(child, scope, context)
        for child, context in definitions(body_of(node), DefinitionContext(hidden=hidden))
    ]
    return scope


def definitions(nodes: Iterable[ast.AST], context: DefinitionContext) -> Iterator[tuple[Any, DefinitionContext]]:
    """Yield the outermost definitions in NODES with their contexts, in the order that they are compiled."""
    for node in nodes:
        if isinstance(node, (*CALLABLES, ast.ClassDef)):
            inside = set(map(id, body_of(node)))
            outside = [child for child in ast.iter_child_nodes(node) if id(child) not in inside]
            yield from definitions(outside, context._replace(label=(*context.label, name_of(node))))
            yield node, context
            continue
        loops = [node] if isinstance(node, (ast.For, ast.AsyncFor)) else getattr(node, "generators", ())
        hidden = context.hidden.union(*(_names_bound(loop.target) for loop in loops)) if loops else context.hidden
        for child, label in _labelled_children(node):
            inner = DefinitionContext(
                (*context.label, label) if label else context.label,
                context.is_in_loop or isinstance(node, _LOOPS),
                hidden,
            )
            yield from definitions([child], inner)


def _labelled_children(node: ast.AST) -> Iterator[tuple[ast.AST, str]]:
    """Yield each child of NODE, with a label that helps to match the lambdas in it across versions."""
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
    for child in ast.walk(node):
        if isinstance(child, ast.Name) and isinstance(child.ctx, ast.Store):
            names.add(child.id)
        elif isinstance(child, ast.arg):
            names.add(child.arg)
        elif isinstance(child, ast.alias):
            names.add(child.asname or child.name.partition(".")[0])
        elif isinstance(child, (*FUNCTIONS, ast.ClassDef)) and child is not node:
            names.add(child.name)
    return frozenset(names)


def name_of(node: ast.AST) -> str:
    """Return the name that the code object of NODE has."""
    return "<lambda>" if isinstance(node, ast.Lambda) else getattr(node, "name", "<module>")


def body_of(node: Any) -> list[Any]:
    """Return the body of NODE as a list, even for a lambda."""
    return node.body if isinstance(node.body, list) else [node.body]


def first_line(node: Any) -> int:
    """Return the line that `co_firstlineno` gives for NODE, which is that of its first decorator."""
    return int(min(part.lineno for part in (node, *getattr(node, "decorator_list", ()))))


def decorators_of(node: ast.AST) -> list[ast.expr]:
    """Return the decorators of NODE, without those that the probe inserts."""
    decorators = getattr(node, "decorator_list", ())
    return [
        decorator
        for decorator in decorators
        if getattr(getattr(decorator, "func", decorator), "id", "") not in (CLASS_HOOK, DEFAULTS_HOOK)
    ]


def is_no_op(node: object) -> bool:
    """Return whether NODE is a docstring, `...` or `pass`."""
    return isinstance(node, ast.Pass) or (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant))
