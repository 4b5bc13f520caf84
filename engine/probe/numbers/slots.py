"""Compiles each number to a constant of its own in its code object, and overwrites that constant when it is tuned.

So the code is as fast as it would be bare, and an edit reaches a function that is running. Python would merge equal
literals into one constant, and fold arithmetic on them. To prevent both, each is compiled as a placeholder that the
compiler cannot work with, which is then replaced by the number.
"""

from __future__ import annotations

import ast
import ctypes
import operator
from collections.abc import Callable, Iterator, Mapping, Sequence
from types import CodeType
from typing import Any, NamedTuple

from .catalog import Amount
from .sites import Hole

_PLACEHOLDER = b"\0framescope number %d"
_LARGEST_EXPONENT = 128  # Python does not fold beyond about this either.
_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: operator.pow,
    ast.LShift: operator.lshift,
    ast.RShift: operator.rshift,
    ast.BitAnd: operator.and_,
    ast.BitOr: operator.or_,
    ast.BitXor: operator.xor,
    ast.MatMult: operator.matmul,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
    ast.Invert: operator.invert,
}


class Setting:
    """The identity of a number through all the versions of its file, with the constants that depend on it."""

    __slots__ = ("slots",)

    def __init__(self) -> None:
        self.slots: list[Slot] = []


class Written(NamedTuple):
    """A number as one version of its file has it."""

    setting: Setting
    default: Amount


class Formula(NamedTuple):
    """A constant that is built from numbers: arithmetic, a tuple, a set or a slice."""

    build: Callable[..., Any]
    parts: tuple[Any, ...]  # Each is a `Written`, a `Formula` or a plain constant.


class Slot(NamedTuple):
    """One constant of a code object."""

    code: CodeType
    position: int
    content: Written | Formula


Tuned = Mapping[Setting, Amount]
Rewrite = Callable[[ast.Module, str], ast.Module]  # It takes a tree, which it must leave as it is, and its file.


def evaluate(content: Any, tuned: Tuned) -> Any:
    """Return the value of a slot's CONTENT. Raise `ArithmeticError`, `TypeError` or `ValueError` if it has none."""
    if type(content) is Written:
        return tuned.get(content.setting, content.default)
    if type(content) is not Formula:
        return content
    parts = [evaluate(part, tuned) for part in content.parts]
    if content.build in (operator.pow, operator.lshift) and abs(parts[1]) > _LARGEST_EXPONENT:
        raise OverflowError("the result is too large")
    return content.build(*parts)


def compile_with_slots(
    root: ast.Module,
    holes: Sequence[Hole],
    written: Mapping[int, Written],
    file: str,
    flags: int,
    tuned: Tuned,
    rewrite: Rewrite | None = None,
) -> CodeType:
    """Compile ROOT with a slot for each of HOLES. WRITTEN has the literals in them, by the ids of their nodes."""
    contents: dict[object, Written | Formula] = {}
    filled: list[Hole] = []
    pending = list(holes)
    try:
        while pending:
            hole = pending.pop()
            content = _content_of(hole.node, written)
            if type(content) is Formula and not _has_value(content, tuned):  # The game must get that error itself.
                pending += _holes_inside(hole.node)
                continue
            placeholder = _placeholder(len(contents), hole.parent)
            contents[placeholder] = content
            filled.append(hole)
            _put(hole, ast.copy_location(ast.Constant(placeholder), hole.node))
        code = compile(root if rewrite is None else rewrite(root, file), file, "exec", flags, dont_inherit=True)
    finally:
        for hole in filled:
            _put(hole, hole.node)
    return _Filler(contents, tuned).fill(code) if contents else code


def refill(slots: Sequence[Slot], tuned: Tuned) -> None:
    """Give SLOTS their values under TUNED. If one has none, raise as `evaluate` does and change nothing."""
    values = [evaluate(slot.content, tuned) for slot in slots]
    for slot, value in zip(slots, values, strict=True):
        _overwrite(slot.code.co_consts, slot.position, value)


class _Filler:
    """Replaces the placeholders in a code object and in those inside it."""

    def __init__(self, contents: Mapping[object, Written | Formula], tuned: Tuned) -> None:
        self._contents = contents
        self._tuned = tuned
        self._shared: dict[str, Any] = {}  # Equal constants are one object, as Python makes them.

    def fill(self, code: CodeType) -> CodeType:
        constants = list(code.co_consts)
        contents = {}
        for position, constant in enumerate(constants):
            if type(constant) is CodeType:
                constants[position] = self.fill(constant)
            elif (content := self._content_in(constant)) is not constant:
                contents[position] = content
                value = evaluate(content, self._tuned)
                constants[position] = self._shared.setdefault(repr(value), value)
        filled = code.replace(co_consts=tuple(constants))
        for position, content in contents.items():
            slot = Slot(filled, position, content)
            for setting in dict.fromkeys(_settings_in(content)):
                setting.slots.append(slot)
        return filled

    def _content_in(self, constant: Any) -> Any:
        """Return what CONSTANT stands for if it has a placeholder in it, or else CONSTANT itself."""
        kind = type(constant)
        if (kind is bytes or kind is frozenset) and constant in self._contents:
            return self._contents[constant]
        if kind not in _CONTAINERS:
            return constant
        items = (constant.start, constant.stop, constant.step) if kind is slice else tuple(constant)
        parts = tuple(map(self._content_in, items))
        return constant if all(map(operator.is_, parts, items)) else Formula(_CONTAINERS[kind], parts)


_CONTAINERS: dict[type, Callable[..., Any]] = {
    tuple: lambda *items: items,
    frozenset: lambda *items: frozenset(items),
    slice: slice,
}


def _placeholder(serial: int, parent: ast.AST) -> Any:
    """Return a constant that no operator of PARENT works on. Sets have `-`, `|`, `&` and `^`, and bytes have `+`."""
    key = _PLACEHOLDER % serial
    is_set_operation = isinstance(getattr(parent, "op", None), (ast.Sub, ast.BitOr, ast.BitAnd, ast.BitXor))
    return key if is_set_operation else frozenset((key,))


def _content_of(node: Any, written: Mapping[int, Written]) -> Written | Formula:
    if id(node) in written:
        return written[id(node)]
    return Formula(_OPERATORS[type(node.op)], tuple(_content_of(hole.node, written) for hole in _holes_inside(node)))


def _holes_inside(node: ast.AST) -> list[Hole]:
    fields = ("left", "right") if isinstance(node, ast.BinOp) else ("operand",)
    return [Hole(node, field, None, getattr(node, field)) for field in fields]


def _has_value(formula: Formula, tuned: Tuned) -> bool:
    try:
        return abs(evaluate(formula, tuned)) < 2**_LARGEST_EXPONENT  # type: ignore[no-any-return]
    except (ArithmeticError, TypeError, ValueError):
        return False


def _settings_in(content: Any) -> Iterator[Setting]:
    if type(content) is Written:
        yield content.setting
    elif type(content) is Formula:
        for part in content.parts:
            yield from _settings_in(part)


def _put(hole: Hole, node: ast.expr) -> None:
    if hole.position is None:
        setattr(hole.parent, hole.field, node)
    else:
        getattr(hole.parent, hole.field)[hole.position] = node


def _overwrite(constants: tuple[Any, ...], position: int, value: Any) -> None:
    """Store VALUE in a tuple. A running frame reads its constants from this very tuple, so it cannot be replaced."""
    old = constants[position]
    pointer = ctypes.c_void_p.from_address(id(constants) + tuple.__basicsize__ + position * tuple.__itemsize__)
    if pointer.value != id(old):
        raise ValueError("this Python stores its constants in a way that is not known")
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(value))
    pointer.value = id(value)
    # Python 3.14 may hold a number without counting the reference, so an old number is never released.
    if type(old) in _CONTAINERS:
        ctypes.pythonapi.Py_DecRef(ctypes.py_object(old))
