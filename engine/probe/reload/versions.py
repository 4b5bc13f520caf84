"""One version of a file: its scopes, their code, and how they answer to those of the version before."""

from __future__ import annotations

import ast
from collections.abc import Hashable, Iterator
from difflib import SequenceMatcher
from functools import cached_property
from itertools import count
from types import CodeType
from typing import Any

from .pairing import pair
from .scopes import (
    CALLABLES,
    Scope,
    Setting,
    body_of,
    decorators_of,
    definitions,
    first_line,
    is_idle,
    name_of,
    scope_tree,
)


class Version:
    def __init__(self, source: bytes, tree: ast.Module, code: CodeType, before: Version | None) -> None:
        self.source, self.tree, self.code = source, tree, code
        self.earlier: tuple[Version, ...] = (*before.earlier, before) if before else ()
        self.root = scope_tree(tree)
        _inherit(self.root, before.root if before else None)
        self.by_node = {id(scope.node): scope for scope in self.root.walk()}
        self.by_lineage = {scope.lineage: scope for scope in self.root.walk()}
        self.by_code: dict[int, Scope] = {id(code): self.root}
        self.codes: list[CodeType] = []  # Held, so that their ids stay theirs.
        self._tables: dict[Version, list[int]] = {}
        self.adopt(code, tree.body)

    @cached_property
    def changing_names(self) -> set[str]:
        """The globals that a function, or a loop at the top level, may assign."""
        declared = {name for node in ast.walk(self.tree) if isinstance(node, ast.Global) for name in node.names}
        loops = (node for node in _top_level(self.tree) if isinstance(node, (ast.While, ast.For)))
        names = (node for loop in loops for node in _top_level(loop) if isinstance(node, ast.Name))
        return declared | {name.id for name in names if isinstance(name.ctx, ast.Store)}

    @cached_property
    def changing_attributes(self) -> set[str]:
        """Those that it may assign in a module or a class, as `state.best = 3` does."""
        stored = (
            node for node in ast.walk(self.tree) if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store)
        )
        return {node.attr for node in stored if getattr(node.value, "id", "") != "self"}

    def adopt(self, code: CodeType, nodes: list[Any]) -> None:
        """CODE was compiled from NODES, which are all or part of this version."""
        self.codes += all_code(code)
        self._attach(code, nodes)

    def shape(self, node: Any) -> Hashable:
        """What NODE says, apart from layout and from the insides of the functions that it defines."""
        if isinstance(node, list):
            return tuple(self.shape(each) for each in node if not is_idle(each))
        if not isinstance(node, ast.AST):
            return repr(node)
        if isinstance(node, CALLABLES):
            return self.by_node[id(node)].lineage, self.shape(decorators_of(node))
        return type(node), *(self.shape(value) for name, value in ast.iter_fields(node) if name != "kind")

    def meaning(self, scope: Scope) -> Hashable:
        """A function has really changed only if this has."""
        node = scope.node
        return type(node).__name__, self.shape(node.args), self.shape(decorators_of(node)), self.shape(body_of(node))

    def line_from(self, older: Version, line: int) -> int:
        if older is self:
            return line
        if (table := self._tables.get(older)) is None:
            table = self._tables[older] = _line_table(older.source, self.source)
        return table[line] if 0 < line < len(table) else line

    def _attach(self, code: CodeType, nodes: list[Any]) -> None:
        places: dict[tuple[str, int], tuple[list[Any], list[CodeType]]] = {}
        for node, _ in definitions(nodes, Setting()):
            places.setdefault((name_of(node), first_line(node)), ([], []))[0].append(node)
        for inner in _defined_by(code):
            places.setdefault((inner.co_name, inner.co_firstlineno), ([], []))[1].append(inner)
        for found, codes in places.values():
            # Python 3.10 compiles two lambdas that are alike, and on one line, to one code.
            keys: list[Any] = found if len(found) == len(codes) else [ast.dump(node) for node in found]
            by_key = dict(zip(dict.fromkeys(keys), codes, strict=False))
            for node, key in zip(found, keys, strict=True):
                if key in by_key:
                    scope = self.by_node[id(node)]
                    scope.code = scope.code or by_key[key]
                    self.by_code.setdefault(id(by_key[key]), scope)
                    self._attach(by_key[key], body_of(node))


def _top_level(node: ast.AST) -> Iterator[ast.AST]:
    yield node
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, (*CALLABLES, ast.ClassDef, ast.comprehension)):
            yield from _top_level(child)


def _inherit(new: Scope, old: Scope | None) -> None:
    olds = old.children if old else []
    pairs = pair(olds, new.children, lambda scope: scope.name != "<lambda>")
    taken = {scope.lineage for scope in olds}
    for child in new.children:
        if child in pairs:
            child.lineage = pairs[child].lineage
        elif child.name == "<lambda>":
            child.lineage = object()
        else:  # By name, so that a function which is removed and then put back is still the same one.
            child.lineage = next(each for n in count() if (each := (new.lineage, child.kind, n)) not in taken)
            taken.add(child.lineage)
        _inherit(child, pairs.get(child))


def inner_code(code: CodeType) -> list[CodeType]:
    return [constant for constant in code.co_consts if type(constant) is CodeType]


def all_code(code: CodeType) -> Iterator[CodeType]:
    yield code
    for inner in inner_code(code):
        yield from all_code(inner)


def _defined_by(code: CodeType) -> Iterator[CodeType]:
    """Comprehensions and type parameters are looked through, as Pythons differ on whether they have code."""
    for inner in inner_code(code):
        yield from _defined_by(inner) if inner.co_name.startswith("<") and inner.co_name != "<lambda>" else [inner]


def _line_table(before: bytes, after: bytes) -> list[int]:
    old, new = ([line.strip() for line in source.splitlines()] for source in (before, after))
    # Edits are mostly in one place, and the comparison is quadratic.
    shortest = min(len(old), len(new))
    head = next((index for index in range(shortest) if old[index] != new[index]), shortest)
    tail = next((index for index in range(shortest - head) if old[~index] != new[~index]), shortest - head)
    table = list(range(head + 1))
    middles = old[head : len(old) - tail], new[head : len(new) - tail]
    for _, start, end, new_start, new_end in SequenceMatcher(None, *middles, autojunk=False).get_opcodes():
        table += [head + 1 + min(new_start + offset, max(new_start, new_end - 1)) for offset in range(end - start)]
    table += range(len(new) - tail + 1, len(new) + 1)
    return [min(line, max(len(new), 1)) for line in table]
