"""Steers a running function from a trace callback: out of it, to its top, or to a call that it makes.

When a callback for a line returns, the interpreter reads the function's instruction and stack again, because a debugger
may have set `f_lineno`. We set both directly, since `f_lineno` cannot lead into a `for` loop or into an expression.
"""

from __future__ import annotations

import dis
import sys
from collections.abc import Callable, Sequence
from functools import cache
from types import CodeType, FrameType
from typing import Any

from .frames import UNBOUND, data_address, owned_object_in, slots_address, variable_names, word_for
from .memory import WORD, drop_reference, offset_of, set_word, view, word_at
from .positions import Position

CAN_JUMP = sys.version_info >= (3, 11)  # Python 3.10 has no table of exception handlers to replace.

# Where the interpreter's frame has its instruction pointer and the top of its stack.
_INSTRUCTION, _STACK_TOP = 7 * WORD, 8 * WORD
_CODE_UNIT = 2  # bytes


class ReplacedHandlers:
    """Makes the next exception in FRAME pass by all its `except` and `finally` blocks, until `undo` is called.

    If it IS_CAUGHT, it leads to the function's first line, and otherwise it leaves the function. Make this in the
    callback for that exception, and undo it in the next one, because the table belongs to every call of the function.
    """

    def __init__(self, frame: FrameType, is_caught: bool) -> None:
        code = self._code = frame.f_code
        self._table = b""  # The code only borrows it.
        if is_caught:
            resume, first_line = _beginning(code)
            self._table = _table_with_one_handler(len(code.co_code), first_line)
            _set_instruction(frame, resume)  # A line is reported only if the last instruction was on another, or this.
        self._address = id(code) + _table_offset()
        self._original = word_at(self._address)
        set_word(self._address, id(self._table))

    def undo(self) -> None:
        set_word(self._address, self._original)


def jump_to_call(frame: FrameType, position: Position, function: Callable[..., Any]) -> None:
    """Make FRAME go on by calling FUNCTION at POSITION, or awaiting it if that is an `await`.

    Each argument is None, and so is each value that waits. Call this in the callback for one of FRAME's lines.
    """
    if position.kind == "await":
        operands = [function(), None]
    else:
        callee = [function, UNBOUND] if sys.version_info >= (3, 13) else [UNBOUND, function]
        count = position.operands - len(callee)
        operands = [*callee, *([(), {}][:count] if position.kind == "call with *" else [None] * count)]
    _replace_stack(frame, [*[None] * position.waiting, *operands])
    _set_instruction(frame, position.start)


def _set_instruction(frame: FrameType, offset: int) -> None:
    address = data_address(frame) + _INSTRUCTION
    set_word(address, word_at(address) - frame.f_lasti + offset)


def _replace_stack(frame: FrameType, values: Sequence[Any]) -> None:
    slots = slots_address(frame)
    bottom = slots + len(variable_names(frame.f_code)) * WORD
    top_address = data_address(frame) + _STACK_TOP
    # Until Python 3.14 the top is a 32-bit count of slots, and from then on it is their end's address.
    count = view(top_address, 4).cast("i")
    top = word_at(top_address) if sys.version_info >= (3, 14) else slots + count[0] * WORD
    displaced = [owned_object_in(word_at(address)) for address in range(bottom, top, WORD)]
    for index, value in enumerate(values):
        set_word(bottom + index * WORD, word_for(value))
    top = bottom + len(values) * WORD
    if sys.version_info >= (3, 14):
        set_word(top_address, top)
    else:
        count[0] = (top - slots) // WORD
    for value in displaced:
        if value is not UNBOUND:
            drop_reference(value)


def _beginning(code: CodeType) -> tuple[int, int]:
    """Return the offset of the RESUME with which CODE begins, and that of the first instruction on a line after it."""
    resume = next(each.offset for each in dis.get_instructions(code) if each.opname == "RESUME")
    lines = (
        max(start, resume + _CODE_UNIT) for start, end, line in code.co_lines() if line and end > resume + _CODE_UNIT
    )
    return resume, next(lines)


def _table_with_one_handler(length: int, target: int) -> bytes:
    """Return an exception table that leads from all LENGTH bytes of some code to TARGET, with the stack emptied."""
    start, depth = 0, 0
    entry = bytearray(b"".join(map(_varint, (start, length // _CODE_UNIT, target // _CODE_UNIT, depth))))
    entry[0] |= 0x80  # It marks the start of an entry.
    return bytes(entry)


def _varint(number: int) -> bytes:
    """Encode NUMBER six bits at a time, highest first. The seventh bit of a byte says that another follows."""
    digits = [number & 0x3F]
    while number := number >> 6:
        digits.append(number & 0x3F | 0x40)
    return bytes(reversed(digits))


@cache
def _table_offset() -> int:
    """Find out where a code object points to its exception table."""
    code: Any = compile("try: a\nexcept: b", "", "exec")
    return offset_of(code.co_exceptiontable, id(code), CodeType.__basicsize__ // WORD * WORD)
