"""The functions that a hosted game is parked in, and which of them could be left or entered again."""

from __future__ import annotations

import itertools
import os
import sys
from types import CodeType, FrameType, FunctionType, MethodType
from typing import Any, NamedTuple

from ..patching.hooks import HOOK_TYPE
from .cpython import frames
from .cpython.frames import UNBOUND
from .cpython.jumps import CAN_JUMP
from .cpython.positions import Position, is_generator, position_of

# Calling one of these leaves nothing in C that a later call from the same line could lack.
_TRANSPARENT_CALLABLES = frozenset(map(id, (FunctionType, MethodType, HOOK_TYPE)))
_ASYNCIO_FOLDER = os.path.join(os.path.dirname(os.__file__), "asyncio", "")


class Shape(NamedTuple):
    """Where the functions of a stack stand. One stack can take another's variables if their shapes are equal."""

    fixed: tuple[int, ...]  # of the outer ones
    movable: tuple[int, ...]  # of the inner ones, which `Reentry` can replace with any others


class _Link(NamedTuple):
    """How one function has led to another."""

    codes: tuple[CodeType, CodeType]  # kept so that their ids stay theirs
    offset: int
    is_transparent: bool  # Any such call is as good as another.
    is_movable: bool


class StackShapes:
    """Works out the shapes of one thread's stacks.

    A function that C code has called, such as a generator or a module, must stay the very same call, since that C code
    holds things that we cannot see. It is fixed, with all that led to it. So is one that was called in a `with` block,
    whose `__enter__` may have changed what no snapshot keeps.
    """

    def __init__(self) -> None:
        self._links: dict[tuple[int, int, int], _Link] = {}
        self._calls: dict[FrameType, int] = {}  # only those on the last stack, since a frame keeps its variables alive
        self._serials = itertools.count(1)

    def shape_of(self, stack: list[FrameType]) -> Shape:
        """Return the shape of STACK, which begins with the function that the others have led to."""
        fixed: list[int] = []
        movable: list[int] = []
        calls = {}
        # The exception that an `except` block is handling is held outside the stack.
        part = movable if CAN_JUMP and sys.exc_info()[1] is None else fixed
        for callee, caller in itertools.pairwise(stack):
            key = id(caller.f_code), caller.f_lasti, id(callee.f_code)
            link = self._links.get(key) or self._links.setdefault(key, _link(caller, callee))
            if not link.is_movable:
                part = fixed
            part += key[0], link.offset
            if not link.is_transparent:
                calls[callee] = self._calls.get(callee) or next(self._serials)
                part.append(-calls[callee])
        self._calls = calls
        return Shape(tuple(fixed), tuple(movable))


def _link(caller: FrameType, callee: FrameType) -> _Link:
    position = position_of(caller)
    is_transparent = _is_transparent(caller, position, callee)
    is_movable = is_transparent and not position.is_in_with
    return _Link((caller.f_code, callee.f_code), position.offset, is_transparent, is_movable)


def _is_transparent(caller: FrameType, position: Position, callee: FrameType) -> bool:
    """Return whether CALLER would go on just the same if it had called, or awaited, a function with CALLEE's code."""
    name = callee.f_code.co_name
    if position.kind == "await":
        return frames.is_awaiting(caller, callee)
    if position.kind == "other" or is_generator(callee.f_code) or name == "__new__":
        return False
    is_direct = frames.has_called_directly(caller, callee, _TRANSPARENT_CALLABLES)
    if name == "__init__":  # C code holds the object that the call of a class is going to return.
        return position.is_result_dropped and (is_direct or frames.has_called_class_of(caller, callee))
    return is_direct


def kept_frames(stack: list[FrameType]) -> list[FrameType]:
    """Return the frames of STACK whose variables a snapshot keeps, outermost first.

    Those of asyncio's loop are left as they are, which is right for as long as `why_asyncio_is_busy` finds nothing.
    """
    return [frame for frame in reversed(stack[1:]) if not frame.f_code.co_filename.startswith(_ASYNCIO_FOLDER)]


def variables_in(code: CodeType, slots: tuple[Any, ...]) -> dict[str, Any]:
    """Return the variables among the SLOTS of a frame of CODE."""
    pairs = zip(frames.variable_names(code), slots, strict=False)
    return {name: value for name, value in pairs if value is not UNBOUND}


def why_asyncio_is_busy() -> str:
    """Return what an asyncio loop holds other than the one task that is running, or "" if it holds nothing."""
    asyncio = sys.modules.get("asyncio")
    loop = asyncio._get_running_loop() if hasattr(asyncio, "_get_running_loop") and asyncio else None
    if loop is None or asyncio is None:
        return ""
    # On Windows each of our timer's signals wakes the loop, which then reads its own socket. That is not the game's.
    is_ready = any(getattr(handle._callback, "__name__", "") != "_loop_self_reading" for handle in loop._ready)
    is_alone = asyncio.all_tasks(loop) == {asyncio.current_task(loop)} and not (is_ready or loop._scheduled)
    return "" if is_alone else "an asyncio task is waiting, and its stack cannot be kept"
