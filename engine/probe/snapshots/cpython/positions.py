"""Works out from a function's bytecode what it has on its value stack at each instruction."""

from __future__ import annotations

import dis
import sys
from collections.abc import Sequence
from functools import lru_cache
from types import CodeType, FrameType
from typing import Any, Literal, NamedTuple

_GENERATOR_FLAGS = 0x20 | 0x80 | 0x200  # a generator, a coroutine or an asynchronous generator
_ENDS_FLOW = ("RETURN_VALUE", "RETURN_CONST", "RAISE_VARARGS", "RERAISE")
_ALWAYS_JUMPS = ("JUMP_FORWARD", "JUMP_BACKWARD", "JUMP_ABSOLUTE", "JUMP_BACKWARD_NO_INTERRUPT")
_CALLS = ("CALL", "CALL_KW", "CALL_FUNCTION", "CALL_FUNCTION_KW", "CALL_FUNCTION_EX", "CALL_METHOD")
_CALL_PREFIXES = ("KW_NAMES", "PRECALL", "EXTENDED_ARG")
_JUMPS = frozenset((*dis.hasjrel, *dis.hasjabs))


class Position(NamedTuple):
    """What a function is doing while another, which it has led to, runs."""

    offset: int  # of its instruction
    kind: Literal["call", "call with *", "await", "other"]
    waiting: int  # how many values on its stack outlast that instruction
    start: int = 0  # of the instructions that make the call, once its callee and arguments are on the stack
    operands: int = 0  # how many slots those take
    is_result_dropped: bool = False
    is_in_with: bool = False


def is_generator(code: CodeType) -> bool:
    return bool(code.co_flags & _GENERATOR_FLAGS)


def position_of(frame: FrameType) -> Position:
    """Return what FRAME, which is not the innermost one, is doing."""
    return _analysis_of(frame.f_code).position_at(frame.f_lasti)


class _Analysis:
    """The instructions of one code object, with the depth of the stack before each."""

    def __init__(self, code: CodeType) -> None:
        bytecode = dis.Bytecode(code)
        self._instructions = list(bytecode)
        self._index_at = {instruction.offset: index for index, instruction in enumerate(self._instructions)}
        self._handlers: Sequence[Any] = getattr(bytecode, "exception_entries", ())
        self._depths: dict[int, int] = {}  # by index
        self._positions: dict[int, Position] = {}  # by offset
        # A generator begins by discarding the value that started it.
        self._follow_every_path(int(is_generator(code) and sys.version_info < (3, 13)))

    def position_at(self, offset: int) -> Position:
        if offset not in self._positions:
            start = max(each for each in self._index_at if each <= offset)  # OFFSET may be in an instruction's cache.
            self._positions[offset] = self._work_out(self._index_at[start])
        return self._positions[offset]

    def _follow_every_path(self, first_depth: int) -> None:
        index_at = self._index_at
        starts = [(0, first_depth)]
        starts += [(index_at[handler.target], handler.depth + 1 + handler.lasti) for handler in self._handlers]
        while starts:
            first, depth = starts.pop()
            for index, instruction in enumerate(self._instructions[first:], first):
                if index in self._depths:
                    break
                self._depths[index] = depth
                if instruction.opcode in _JUMPS:
                    starts.append((index_at[instruction.argval], depth + _effect(instruction, jump=True)))
                if instruction.opname in _ENDS_FLOW or instruction.opname in _ALWAYS_JUMPS:
                    break
                depth += _effect(instruction, jump=False)

    def _work_out(self, index: int) -> Position:
        instructions = self._instructions
        index += instructions[index].opname == "PRECALL"  # It may make the call in place of the CALL that follows it.
        name, offset, depth = instructions[index].opname, instructions[index].offset, self._depths[index]
        if name == "SEND":
            return Position(offset, "await", depth - 2, offset, 2, is_in_with=self._is_in_with(offset))
        if name not in _CALLS:
            return Position(offset, "other", depth - 1 if name == "FOR_ITER" else 0)
        waiting = depth + _effect(instructions[index], jump=False) - 1  # all but its result
        start = index - (name == "CALL_KW")  # The instruction before that one loads the keywords' names.
        while instructions[start - 1].opname in _CALL_PREFIXES:
            start -= 1
        return Position(
            offset,
            "call with *" if name == "CALL_FUNCTION_EX" else "call",
            waiting,
            instructions[start].offset,
            self._depths[start] - waiting,
            is_result_dropped=instructions[index + 1].opname == "POP_TOP",
            is_in_with=self._is_in_with(offset),
        )

    def _is_in_with(self, offset: int) -> bool:
        """Follow an exception from OFFSET out through the handlers, and look for one that calls an `__exit__`."""
        while handler := next((each for each in self._handlers if each.start <= offset < each.end), None):
            offset = handler.target
            if self._instructions[self._index_at[offset] + 1].opname == "WITH_EXCEPT_START":
                return True
        return False


_analysis_of = lru_cache(maxsize=256)(_Analysis)


def _effect(instruction: dis.Instruction, jump: bool) -> int:
    return dis.stack_effect(instruction.opcode, instruction.arg, jump=jump)
