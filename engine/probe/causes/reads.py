"""Looks up the variables, attributes and items that a statement reads, without running the game's code."""

from __future__ import annotations

import ast
import operator
from collections.abc import Callable
from contextlib import suppress
from types import FrameType
from typing import Any, NamedTuple

from ..cause_report import InputRead
from ..objects.paths import PathError, step_from
from ..objects.type_adapters import PathStep, is_code, is_literal_key, library_constants, unboxed
from .contents import MISSING, text_of
from .inputs import input_read
from .statements import Statement
from .subjects import Chain
from .watched import variable_in_frame

_OPERATORS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
}


class FoundRead(NamedTuple):
    """One thing that a statement reads."""

    text: str
    value: str
    chain: Chain | None
    input: InputRead | None = None


def reads_of(statement: Statement, frame: FrameType) -> list[FoundRead]:
    """Return what STATEMENT reads, with the values that FRAME has for it now."""
    finder = _ReadFinder(frame)
    for expression in statement.expressions:
        finder.visit(expression)
    return list(finder.found.values())


class _ReadFinder(ast.NodeVisitor):
    """Collects the longest chains that can be followed, such as `self.rect.x` and not also `self.rect`."""

    def __init__(self, frame: FrameType) -> None:
        self.found: dict[str, FoundRead] = {}
        self._frame = frame
        self._hidden: set[str] = set()  # the variables of a comprehension that has not begun

    def visit(self, node: ast.AST) -> None:
        if isinstance(node, ast.Lambda):
            if self._frame.f_code.co_name == "<lambda>":
                self.visit(node.body)
            return
        if hasattr(node, "generators") and not self._is_comprehension():
            targets = (name for clause in node.generators for name in ast.walk(clause.target))
            self._hidden |= {name.id for name in targets if isinstance(name, ast.Name)}
        if not isinstance(getattr(node, "ctx", ast.Load()), ast.Load):  # A target reads only its indices.
            self._visit_indices(node)
        elif isinstance(node, ast.expr) and (read := self._input_of(node)) is not None:
            self.found.setdefault(read.text, read)
        elif (chain := self._chain_of(node)) is not None:
            if self._is_worth_listing(chain):
                self.found.setdefault(chain.text, FoundRead(ast.unparse(node), text_of(chain.values[-1]), chain))
            self._visit_indices(node)
        else:
            self.generic_visit(node)

    def _visit_indices(self, node: ast.AST) -> None:
        while isinstance(node, ast.Attribute | ast.Subscript):
            if isinstance(node, ast.Subscript):
                self.visit(node.slice)
            node = node.value
        for part in getattr(node, "elts", ()):
            self.visit(part)
        if isinstance(node, ast.Call):
            self.visit(node)

    def _is_comprehension(self) -> bool:
        return self._frame.f_code.co_name.endswith(("comp>", "genexpr>"))

    def _is_worth_listing(self, chain: Chain) -> bool:
        value = chain.values[-1]
        name = chain.steps[-1][1] if chain.steps else chain.variable.name
        is_constant = type(name) is str and library_constants.get(name, MISSING) is value
        return not is_code(value) and not is_constant and chain.text not in ("self", "cls")

    def _input_of(self, node: ast.expr) -> FoundRead | None:
        """Recognise `owner.name`, `owner[argument]`, `owner(argument)`, `owner.name(argument)` and the like."""
        whole = node
        argument = None
        if isinstance(node, ast.Subscript):
            argument = self._key_of(node.slice)
            node = node.value if isinstance(node.value, ast.Call) else node
        if isinstance(node, ast.Call):
            argument = self._key_of(node.args[0]) if node.args else argument
            node = node.func
        if isinstance(node, ast.Attribute | ast.Subscript):
            owner = self._chain_of(node.value)
        else:
            owner = self._chain_of(node) if isinstance(whole, ast.Call) else None
        if owner is None:
            return None
        read = input_read(owner.values[-1], getattr(node, "attr", ""), None if argument is MISSING else argument)
        return read and FoundRead(ast.unparse(whole), "", None, read)

    def _chain_of(self, node: ast.AST) -> Chain | None:
        step: PathStep
        match node:
            case ast.Name(id=name) if name not in self._hidden:
                variable = variable_in_frame(name, self._frame)
                value = variable.read()
                return None if value is MISSING else Chain(variable, [], [value])
            case ast.Attribute(value=owner, attr=name):
                step = "attr", self._mangled(name)
            case ast.Subscript(value=owner, slice=index) if is_literal_key(key := self._key_of(index)):
                step = "item", key
            case _:
                return None
        if (chain := self._chain_of(owner)) is not None:
            with suppress(PathError):
                return Chain(chain.variable, [*chain.steps, step], [*chain.values, step_from(chain.values[-1], step)])
        return None

    def _mangled(self, name: str) -> str:
        """Return the name under which Python stores a private attribute such as `__speed`."""
        if not name.startswith("__") or name.endswith("__"):
            return name
        return next((each for each in self._frame.f_code.co_names if each.endswith(name)), name)

    def _key_of(self, node: ast.AST) -> Any:
        """Return the value of an index or an argument that takes no call to work out, or else `MISSING`."""
        match node:
            case ast.Constant(value=value):
                return value
            case ast.Tuple(elts=parts):
                return tuple(map(self._key_of, parts))
            case ast.UnaryOp(op=ast.USub(), operand=operand) if type(value := self._key_of(operand)) is int:
                return -value
            case ast.BinOp(left=left, op=sign, right=right) if type(sign) in _OPERATORS:
                operands = self._key_of(left), self._key_of(right)
                with suppress(ZeroDivisionError):
                    if all(type(operand) is int for operand in operands):
                        return _OPERATORS[type(sign)](*operands)
        chain = self._chain_of(node)
        return MISSING if chain is None else unboxed(chain.values[-1])
