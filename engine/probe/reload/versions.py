"""One version of a source file: its scopes, their code objects, and how they match the previous version."""

from __future__ import annotations

import ast
from collections.abc import Hashable, Iterator
from difflib import SequenceMatcher
from functools import cached_property
from itertools import count
from types import CodeType
from typing import Any

from ..numbers.numbers import NumberedTree
from .pairing import pair
from .scopes import (
    CALLABLES,
    DefinitionContext,
    LexicalScope,
    body_of,
    decorators_of,
    definitions,
    first_line,
    is_no_op,
    name_of,
    scope_tree,
)


class Version:
    """A parsed and compiled source file, with its scopes indexed by node, lineage and code."""

    def __init__(
        self, source: bytes, tree: ast.Module, numbered: NumberedTree, code: CodeType, before: Version | None
    ) -> None:
        self.source = source
        self.tree = tree
        self.numbered = numbered
        self.code = code
        self.earlier: tuple[Version, ...] = (*before.earlier, before) if before else ()
        self.root = scope_tree(tree)
        _assign_lineages(self.root, before.root if before else None)
        self.by_node = {id(scope.node): scope for scope in self.root.walk()}
        self.by_lineage = {scope.lineage: scope for scope in self.root.walk()}
        self.by_code: dict[int, LexicalScope] = {id(code): self.root}
        self.codes: list[CodeType] = []  # Referenced, so that their ids are not reused.
        self._line_tables: dict[Version, list[int]] = {}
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
        """The attributes that the file may assign on a module or a class, as `state.best = 3` does."""
        stored = (
            node for node in ast.walk(self.tree) if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store)
        )
        return {node.attr for node in stored if getattr(node.value, "id", "") != "self"}

    def adopt(self, code: CodeType, nodes: list[Any]) -> None:
        """Register CODE, which was compiled from NODES. They are all or part of this version."""
        self.codes += all_code(code)
        self._attach(code, nodes)

    def shape(self, node: Any) -> Hashable:
        """Return a comparable form of NODE that ignores layout and the bodies of the functions that it defines."""
        if isinstance(node, list):
            return tuple(self.shape(child) for child in node if not is_no_op(child))
        if not isinstance(node, ast.AST):
            return repr(node)
        if (setting := self.numbered.tuned_setting(node)) is not None:
            return setting  # Old and new code share it, and it is given any new value after the reload.
        if isinstance(node, CALLABLES):
            return self.by_node[id(node)].lineage, self.shape(decorators_of(node))
        return type(node), *(self.shape(value) for name, value in ast.iter_fields(node) if name != "kind")

    def meaning(self, scope: LexicalScope) -> Hashable:
        """Return a comparable form of a function, which differs only if its behaviour may differ."""
        node = scope.node
        return type(node).__name__, self.shape(node.args), self.shape(decorators_of(node)), self.shape(body_of(node))

    def line_from(self, older: Version, line: int) -> int:
        """Convert LINE of the version OLDER to a line of this version."""
        if older is self:
            return line
        if (table := self._line_tables.get(older)) is None:
            table = self._line_tables[older] = line_table(older.source, self.source)
        return table[line] if 0 < line < len(table) else line

    def _attach(self, code: CodeType, nodes: list[Any]) -> None:
        """Link each definition in NODES to its code object inside CODE."""
        by_position: dict[tuple[str, int], tuple[list[Any], list[CodeType]]] = {}
        for node, _ in definitions(nodes, DefinitionContext()):
            by_position.setdefault((name_of(node), first_line(node)), ([], []))[0].append(node)
        for inner in _defined_by(code):
            by_position.setdefault((inner.co_name, inner.co_firstlineno), ([], []))[1].append(inner)
        for defined, codes in by_position.values():
            # Python 3.10 compiles two lambdas that are alike, and on one line, to one code.
            keys: list[Any] = defined if len(defined) == len(codes) else [ast.dump(node) for node in defined]
            by_key = dict(zip(dict.fromkeys(keys), codes, strict=False))
            for node, key in zip(defined, keys, strict=True):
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


def _assign_lineages(new: LexicalScope, old: LexicalScope | None) -> None:
    """Give each scope under NEW the lineage of its match under OLD, or a new lineage."""
    old_children = old.children if old else []
    pairs = pair(old_children, new.children, lambda scope: scope.name != "<lambda>")
    taken = {scope.lineage for scope in old_children}
    for child in new.children:
        if child in pairs:
            child.lineage = pairs[child].lineage
        elif child.name == "<lambda>":
            child.lineage = object()
        else:  # By name, so that a function which is removed and then put back is still the same one.
            candidates = ((new.lineage, child.kind, number) for number in count())
            child.lineage = next(lineage for lineage in candidates if lineage not in taken)
            taken.add(child.lineage)
        _assign_lineages(child, pairs.get(child))


def inner_code(code: CodeType) -> list[CodeType]:
    """Return the code objects directly inside CODE."""
    return [constant for constant in code.co_consts if type(constant) is CodeType]


def all_code(code: CodeType) -> Iterator[CodeType]:
    """Yield CODE and all the code objects inside it."""
    yield code
    for inner in inner_code(code):
        yield from all_code(inner)


def _defined_by(code: CodeType) -> Iterator[CodeType]:
    """Yield the code of the functions and classes that CODE defines.

    Comprehensions and type parameters are looked through, as Pythons differ on whether they have code.
    """
    for inner in inner_code(code):
        if inner.co_name.startswith("<") and inner.co_name != "<lambda>":
            yield from _defined_by(inner)
        else:
            yield inner


def line_table(before: bytes, after: bytes) -> list[int]:
    """Return a list that maps each line number in BEFORE to one in AFTER."""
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
