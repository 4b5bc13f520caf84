"""Reads and writes the variables of a running function, and the values that its current statement has set aside.

Those are such things as a `for` loop's iterator, or the old total in `total += clock.tick()`. They lie on the
interpreter's value stack, just after the variables.
"""

from __future__ import annotations

import gc
import sys
from collections.abc import Collection
from functools import cache, lru_cache, partial
from types import CellType, CodeType, CoroutineType, FrameType
from typing import Any

from .memory import HEADER, WORD, add_reference, drop_reference, object_with_id, offset_of, set_word, word_at
from .positions import position_of

UNBOUND: Any = type("Unbound", (), {"__slots__": ()})()  # an empty variable, slot or cell

# In Python 3.14, the low bit of a word says that the reference is not counted, and both say that it is a number.
_NOT_COUNTED, _TAGS = 1, 3


@lru_cache(maxsize=256)
def variable_names(code: CodeType) -> tuple[str, ...]:
    """Return the name of each of the words that come before the value stack."""
    cells = code.co_cellvars
    if sys.version_info >= (3, 11):  # An argument's cell takes the argument's place.
        cells = tuple(name for name in cells if name not in code.co_varnames)
    return (*code.co_varnames, *cells, *code.co_freevars)


def read_slots(frame: FrameType) -> tuple[Any, ...]:
    """Return the variables of FRAME, and then the values that wait on its stack."""
    start = slots_address(frame)
    count = len(variable_names(frame.f_code)) + position_of(frame).waiting
    return tuple(_object_in(word_at(start + index * WORD)) for index in range(count))


def write_slots(frame: FrameType, values: tuple[Any, ...]) -> list[Any]:
    """Make FRAME hold VALUES, as `read_slots` gave them at the same instruction. Return what they displace."""
    start = slots_address(frame)
    displaced = []
    for index, (old, new) in enumerate(zip(read_slots(frame), values, strict=True)):
        word = word_at(start + index * WORD)
        # A borrowed reference is made an owned one, since the variable that it was borrowed from may change.
        if new is old and (old is UNBOUND or not word & _TAGS):
            continue
        set_word(start + index * WORD, word_for(new))
        displaced.append(old)
        if owned_object_in(word) is not UNBOUND:
            drop_reference(old)
    return displaced


def has_called_directly(frame: FrameType, inner: FrameType, function_types: Collection[int]) -> bool:
    """Return whether FRAME has called the function of INNER itself, and not C code such as `map` that calls that.

    FUNCTION_TYPES are the ids of the types whose objects do no more than pass a call on.
    """
    callee = _callee_address(frame)  # A bound method may already have been released, but its type can still be read.
    if word_at(callee + WORD) == id(partial):
        callee = id(object_with_id(callee).func)
    # The first argument is what has been called if it has `__call__`, or while C code calls one of its methods.
    return word_at(callee + WORD) in function_types or callee == id(_first_argument(inner))


def has_called_class_of(frame: FrameType, inner: FrameType) -> bool:
    """Return whether what FRAME has called is the class of the first argument of INNER, which is an `__init__`."""
    return _callee_address(frame) == id(type(_first_argument(inner)))


def is_awaiting(frame: FrameType, inner: FrameType) -> bool:
    """Return whether FRAME, which is at an `await`, waits for the coroutine of INNER with nothing in between."""
    awaited = object_with_id(_callee_address(frame))
    return type(awaited) is CoroutineType and awaited.cr_frame is inner


def word_for(value: Any) -> int:
    """Return the word with which a slot holds VALUE, and add the reference that the slot is to own."""
    if sys.version_info >= (3, 14):
        if value is UNBOUND:
            return _NOT_COUNTED
        if sys._is_immortal(value):  # The interpreter compares whole words to tell True, False and None.
            return id(value) | _NOT_COUNTED
    if value is UNBOUND:
        return 0
    add_reference(value)
    return id(value)


def owned_object_in(word: int) -> Any:
    """Return the object to which a slot with this WORD owns a reference, or `UNBOUND` if it owns none."""
    return UNBOUND if word & _TAGS else _object_in(word)


def _object_in(word: int) -> Any:
    return object_with_id(word & ~_TAGS) if word & ~_TAGS and word & _TAGS != _TAGS else UNBOUND


def _first_argument(frame: FrameType) -> Any:
    value = _object_in(word_at(slots_address(frame))) if frame.f_code.co_argcount else UNBOUND
    if value is UNBOUND and frame.f_code.co_argcount and frame.f_code.co_varnames[0] in frame.f_code.co_cellvars:
        # Python 3.10 moves such an argument to a slot of its own.
        index = len(frame.f_code.co_varnames) + frame.f_code.co_cellvars.index(frame.f_code.co_varnames[0])
        value = _object_in(word_at(slots_address(frame) + index * WORD))
    return next(iter(gc.get_referents(value)), UNBOUND) if type(value) is CellType else value


def _callee_address(frame: FrameType) -> int:
    first = slots_address(frame) + (len(variable_names(frame.f_code)) + position_of(frame).waiting) * WORD
    return word_at(first) & ~_TAGS or word_at(first + WORD) & ~_TAGS


def data_address(frame: FrameType) -> int:
    """Since Python 3.11 a frame object only points to the interpreter's own frame, with the word after `f_back`."""
    return word_at(id(frame) + HEADER + WORD) if sys.version_info >= (3, 11) else id(frame)


def slots_address(frame: FrameType) -> int:
    return data_address(frame) + _slots_offset()


@cache
def _slots_offset() -> int:
    """Find out where in a frame its variables begin."""

    def look() -> int:
        marker = object()
        start = data_address(sys._getframe())
        return offset_of(marker, start, 64 * WORD if sys.version_info < (3, 11) else 16 * WORD)

    return look()
