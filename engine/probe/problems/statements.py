"""Reads from a module's source which variables a line uses, and what the values that it computes go into."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from functools import cached_property
from types import FrameType
from typing import Any

from ..objects.type_adapters import bases_of, fields_of, is_scalar, members_of
from ..source.instrument import FUNCTIONS

Chain = tuple[str, ...]  # a variable and its attributes, such as `self.rect.x`. ITEM stands for any subscript.
ITEM = "[]"

RECT_POSITIONS = (
    *("x", "left", "right", "centerx", "y", "top", "bottom", "centery", "center"),
    *("topleft", "topright", "bottomleft", "bottomright", "midtop", "midbottom", "midleft", "midright"),
)
_ARITHMETIC = ("min", "max", "abs", "int", "round", "float", "sin", "cos", "clamp", "lerp", "Vector2", "vec")
# By the name of a function that draws or moves: the first and the last of its arguments that say where.
_PLACING_ARGUMENTS = {"blit": (1, 1), "circle": (2, 2), "rect": (2, 2), "ellipse": (2, 2), "line": (2, 3)}
_PLACING_ARGUMENTS |= {"sprite": (1, 2), "move": (0, 1), "move_ip": (0, 1)}
_ITERATING = ("enumerate", "list", "reversed", "sorted", "tuple")
_WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_MOTION = re.compile(
    r"[vda]?[xy]|[xy]?(pos|vel)[xy]?|position|location|rect|hitbox|cent(er|re)[xy]?|velocity|speed[xy]?"
)


def words_in(name: str) -> list[str]:
    """Split a name such as `player_pos` or `playerX` into its words, in lower case."""
    return [word.lower() for word in _WORDS.findall(name)]


def names_motion(name: str) -> bool:
    """Return whether NAME is one that games give to a position or a velocity."""
    return any(_MOTION.fullmatch(word) for word in words_in(name))


def chain_of(node: ast.AST) -> Chain:
    """Return the chain that NODE is, or () if it is any other expression."""
    if isinstance(node, ast.Name):
        return (node.id,)
    if isinstance(node, (ast.Attribute, ast.Subscript)) and (base := chain_of(node.value)):
        return (*base, node.attr if isinstance(node, ast.Attribute) else ITEM)
    return ()


def chains_in(node: ast.AST) -> Iterator[Chain]:
    """Yield each longest chain in NODE."""
    if chain := chain_of(node):
        yield chain
    else:
        for child in ast.iter_child_nodes(node):
            yield from chains_in(child)


def last_name(chain: Chain) -> str:
    return next((name for name in reversed(chain) if name != ITEM), "")


def variable_name(chain: Chain) -> str:
    """Return the name of the whole value that CHAIN is a part of, which is `vel` for `self.vel.y`."""
    return last_name(chain[:-1] if len(chain) > 2 and chain[-1] in RECT_POSITIONS else chain)


def values_along(chain: Chain, frame: FrameType) -> list[Any]:
    """Return the value of each beginning of CHAIN in FRAME, as far as they can be read without running any code."""
    namespace = next((names for names in (frame.f_locals, frame.f_globals) if chain[0] in names), None)
    values = [] if namespace is None else [namespace[chain[0]]]
    for name in chain[1:] if values else ():
        if is_scalar(values[-1]):
            break
        holders = (fields_of(values[-1]), *map(members_of, bases_of(type(values[-1]))))
        if (fields := next((fields for fields in holders if name in fields), None)) is None:
            break
        values.append(fields[name])
    return values


class Statement:
    """A simple statement, or the first line of a compound one."""

    def __init__(self, node: ast.stmt, scope: list[Statement], owner: str, function: str) -> None:
        self.node = node
        self.owner = owner  # the name of the class that it is in
        self.function = function
        self._scope = scope  # the statements of the same function

    @cached_property
    def assignments(self) -> list[tuple[Chain, ast.expr]]:
        """Each target, with the expression that it is given."""
        node = self.node
        if isinstance(node, ast.Assign):
            return [pair for target in node.targets for pair in _paired(target, node.value)]
        if isinstance(node, (ast.AugAssign, ast.AnnAssign)) and node.value is not None:
            return list(_paired(node.target, node.value))
        return []

    @cached_property
    def expressions(self) -> list[ast.expr]:
        """What it evaluates, without the targets of an assignment."""
        children = [child for child in ast.iter_child_nodes(self.node) if isinstance(child, ast.expr)]
        return [child for child in children if not isinstance(getattr(child, "ctx", None), ast.Store)]

    @cached_property
    def reads(self) -> list[Chain]:
        """The chains that it reads, and those from which earlier lines of the function computed its variables."""
        chains = dict.fromkeys(chain for expression in self.expressions for chain in chains_in(expression))
        for earlier in reversed(self._scope[: self._scope.index(self)]):
            for target, value in earlier.assignments:
                if len(target) == 1 and any(chain[0] == target[0] for chain in chains) and self._follows(earlier):
                    chains.update(dict.fromkeys(chains_in(value)))
        return list(chains)

    def source_of(self, name: str) -> Chain:
        """Return the chain that the variable NAME was last taken from, as by `name = self.pos` or a `for`, or ()."""
        for earlier in reversed(self._scope[: self._scope.index(self)]):
            node = earlier.node
            if isinstance(node, ast.For) and (name,) in chains_in(node.target):
                chains = [chain for chain in chains_in(node.iter) if chain[0] not in _ITERATING]
                items = chains[0][:-1] if chains and chains[0][-1] in (ITEM, "copy") else chains and chains[0]
                return (*items, ITEM) if items else ()
            for target, value in () if isinstance(node, ast.AugAssign) else earlier.assignments:
                if target == (name,):
                    return chain_of(value) if self._follows(earlier) else ()
        return ()

    def _follows(self, earlier: Statement) -> bool:
        """Whether EARLIER runs each time that this does, and is not part of the set-up before a main loop."""
        loops = [each.node for each in self._scope if isinstance(each.node, ast.While)]
        around = [loop.lineno for loop in loops if loop.lineno <= self.node.lineno <= (loop.end_lineno or 0)]
        return earlier.node.lineno >= min(around, default=0)


class Statements:
    """The statements of one module."""

    def __init__(self, source: bytes) -> None:
        self.all: list[Statement] = []
        self._by_line: dict[int, Statement] = {}
        try:
            self._add(ast.parse(source).body, [], "", "")
        except (SyntaxError, ValueError, RecursionError):  # The file has changed since the game compiled it.
            self.all = []

    def at(self, line: int) -> Statement | None:
        return self._by_line.get(line)

    @cached_property
    def nodes(self) -> list[ast.AST]:
        """Every expression, with all its parts."""
        return [node for each in self.all for expression in each.expressions for node in ast.walk(expression)]

    @cached_property
    def names_read(self) -> dict[str, set[int]]:
        """The lines that read each variable or attribute."""
        lines: dict[str, set[int]] = {}
        for node in self.nodes:
            if isinstance(node, (ast.Name, ast.Attribute)):
                lines.setdefault(node.id if isinstance(node, ast.Name) else node.attr, set()).add(node.lineno)
        return lines

    @cached_property
    def flows(self) -> list[tuple[str, str]]:
        """Pairs of names, of which the first goes into the second by arithmetic. "" stands for where something is."""
        pairs = [
            (name, variable_name(target))
            for each in self.all
            for target, value in each.assignments
            for name in _operands(value)
        ]
        for call in self.nodes:
            if isinstance(call, ast.Call) and (function := last_name(chain_of(call.func))) in _PLACING_ARGUMENTS:
                first, last = _PLACING_ARGUMENTS[function]
                is_native = len(chain_of(call.func)) == 2 and function in ("circle", "rect")
                arguments = [*call.args[first : last + 1], *(call.args[:2] if is_native else ())]
                pairs += [(name, "") for argument in arguments for name in _operands(argument)]
        return pairs

    def _add(self, body: list[ast.stmt], scope: list[Statement], owner: str, function: str) -> None:
        for node in body:
            if isinstance(node, ast.ClassDef):
                self._add(node.body, [], node.name, "")
            elif isinstance(node, FUNCTIONS):
                self._add(node.body, [], owner, node.name)
            else:
                statement = Statement(node, scope, owner, function)
                scope.append(statement)
                self.all.append(statement)
                self._by_line |= dict.fromkeys(range(node.lineno, (node.end_lineno or 0) + 1), statement)
                for part in (node, *getattr(node, "handlers", ()), *getattr(node, "cases", ())):
                    for block in ("body", "orelse", "finalbody"):
                        self._add(getattr(part, block, []), scope, owner, function)


def _paired(target: ast.expr, value: ast.expr) -> Iterator[tuple[Chain, ast.expr]]:
    if isinstance(target, (ast.Tuple, ast.List)):
        parts = value.elts if isinstance(value, (ast.Tuple, ast.List)) else []
        for index, part in enumerate(target.elts):
            yield from _paired(part, parts[index] if len(parts) == len(target.elts) else value)
    elif chain := chain_of(target):
        yield chain, value


def _operands(node: ast.AST) -> Iterator[str]:
    """Yield the names of the values that NODE computes with. An index or a condition only chooses a value."""
    if chain := chain_of(node):
        yield variable_name(chain)
    elif isinstance(node, ast.IfExp):
        yield from (*_operands(node.body), *_operands(node.orelse))
    elif isinstance(node, ast.Call):
        if last_name(chain_of(node.func)) in _ARITHMETIC:
            yield from (name for argument in node.args for name in _operands(argument))
    elif isinstance(node, (ast.BinOp, ast.UnaryOp, ast.Tuple, ast.List)):
        yield from (name for child in ast.iter_child_nodes(node) for name in _operands(child))
