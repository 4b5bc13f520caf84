"""Reads and writes the variables of a running function, and the values that its current statement has set aside.

Those are such things as a `for` loop's iterator, or the old total in `total += clock.tick()`. They lie on the
interpreter's value stack, just after the variables.
"""

from __future__ import annotations

import dis
import sys
from functools import cache, lru_cache
from types import CodeType, FrameType, MethodType
from typing import Any, NamedTuple

from .memory import HEADER, WORD, add_reference, drop_reference, object_with_id, offset_of, set_word, word_at

UNBOUND: Any = type("Unbound", (), {"__slots__": ()})()  # an empty variable, slot or cell

_GENERATOR_FLAGS = 0x20 | 0x80 | 0x200  # a generator, a coroutine or an asynchronous generator
_ENDS_FLOW = ("RETURN_VALUE", "RETURN_CONST", "RAISE_VARARGS", "RERAISE")
_ALWAYS_JUMPS = ("JUMP_FORWARD", "JUMP_BACKWARD", "JUMP_ABSOLUTE", "JUMP_BACKWARD_NO_INTERRUPT")
_CALLS = ("CALL", "CALL_KW", "CALL_FUNCTION", "CALL_FUNCTION_KW", "CALL_FUNCTION_EX", "CALL_METHOD")
_JUMPS = frozenset((*dis.hasjrel, *dis.hasjabs))
# In Python 3.14, the low bit of a word says that the reference is borrowed, and both say that the word is a number.
_TAGS = 3


class Position(NamedTuple):
    """What a function is doing while another, which it has led to, runs."""

    offset: int  # of its instruction
    is_call: bool
    waiting: int  # how many values on its stack outlast that instruction


def is_generator(code: CodeType) -> bool:
    return bool(code.co_flags & _GENERATOR_FLAGS)


@lru_cache(maxsize=256)
def variable_names(code: CodeType) -> tuple[str, ...]:
    """Return the name of each of the words that come before the value stack."""
    cells = code.co_cellvars
    if sys.version_info >= (3, 11):  # An argument's cell takes the argument's place.
        cells = tuple(name for name in cells if name not in code.co_varnames)
    return (*code.co_varnames, *cells, *code.co_freevars)


def position_of(frame: FrameType) -> Position:
    """Return what FRAME, which is not the innermost one, is doing."""
    positions = _positions(frame.f_code)
    offset = frame.f_lasti
    while offset not in positions:  # It may point into the instruction's cache.
        offset -= 2
    return positions[offset]


def read_slots(frame: FrameType) -> tuple[Any, ...]:
    """Return the variables of FRAME, and then the values that wait on its stack."""
    start = _slots_address(frame)
    count = len(variable_names(frame.f_code)) + position_of(frame).waiting
    return tuple(_object_in(word_at(start + index * WORD)) for index in range(count))


def write_slots(frame: FrameType, values: tuple[Any, ...]) -> list[Any]:
    """Make FRAME hold VALUES, as `read_slots` gave them at the same instruction. Return what they displace."""
    start = _slots_address(frame)
    displaced = []
    for index, (old, new) in enumerate(zip(read_slots(frame), values, strict=True)):
        word = word_at(start + index * WORD)
        # A borrowed reference is made an owned one, since the variable that it was borrowed from may change.
        if new is old and (old is UNBOUND or not word & _TAGS):
            continue
        if new is not UNBOUND:
            add_reference(new)
        set_word(start + index * WORD, _empty_word() if new is UNBOUND else id(new))
        displaced.append(old)
        if old is not UNBOUND and not word & _TAGS:
            drop_reference(old)
    return displaced


def callee_type_id(frame: FrameType, inner: FrameType) -> int:
    """Return the id of the type of what FRAME has called to get to INNER. That may already have been released."""
    first = _slots_address(frame) + (len(variable_names(frame.f_code)) + position_of(frame).waiting) * WORD
    callee = word_at(first) & ~_TAGS or word_at(first + WORD) & ~_TAGS
    # While C code calls a bound method, it puts the method's object in the method's place.
    return id(MethodType) if callee == word_at(_slots_address(inner)) & ~_TAGS else word_at(callee + WORD)


def _object_in(word: int) -> Any:
    return object_with_id(word & ~_TAGS) if word & ~_TAGS and word & _TAGS != _TAGS else UNBOUND


def _empty_word() -> int:
    return 1 if sys.version_info >= (3, 14) else 0


def _data_address(frame: FrameType) -> int:
    """Since Python 3.11 a frame object only points to the interpreter's own frame, with the word after `f_back`."""
    return word_at(id(frame) + HEADER + WORD) if sys.version_info >= (3, 11) else id(frame)


def _slots_address(frame: FrameType) -> int:
    return _data_address(frame) + _slots_offset()


@cache
def _slots_offset() -> int:
    """Find out where in a frame its variables begin."""

    def look() -> int:
        marker = object()
        start = _data_address(sys._getframe())
        return offset_of(marker, start, 64 * WORD if sys.version_info < (3, 11) else 16 * WORD)

    return look()


@lru_cache(maxsize=256)
def _positions(code: CodeType) -> dict[int, Position]:
    """Work out the depth of the value stack at each instruction, by following every path through CODE."""
    bytecode = dis.Bytecode(code)
    instructions = list(bytecode)
    index_at = {instruction.offset: index for index, instruction in enumerate(instructions)}
    # A generator begins by discarding the value that started it.
    starts = [(0, int(is_generator(code) and sys.version_info < (3, 13)))]
    handlers = getattr(bytecode, "exception_entries", ())
    starts += [(index_at[handler.target], handler.depth + 1 + handler.lasti) for handler in handlers]
    positions: dict[int, Position] = {}
    while starts:
        first, depth = starts.pop()
        for instruction in instructions[first:]:
            if instruction.offset in positions:
                break
            name, opcode, argument = instruction.opname, instruction.opcode, instruction.arg
            if opcode in _JUMPS:
                starts.append((index_at[instruction.argval], depth + dis.stack_effect(opcode, argument, jump=True)))
            after = depth + dis.stack_effect(opcode, argument, jump=False)
            offset = instruction.offset
            if name == "PRECALL":  # It may make the call in place of the CALL that follows it.
                positions[offset] = Position(instructions[index_at[offset] + 1].offset, True, after - 2)
            elif name in _CALLS:
                positions[offset] = Position(offset, True, after - 1)  # all but its result
            else:
                positions[offset] = Position(offset, False, depth - 1 if name == "FOR_ITER" else 0)
            if name in _ENDS_FLOW or name in _ALWAYS_JUMPS:
                break
            depth = after
    return positions
