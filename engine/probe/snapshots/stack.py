"""The functions that a hosted game is parked in. Their variables can be set back, but not where they stand."""

from __future__ import annotations

import functools
import itertools
import os
import sys
from types import CodeType, FrameType, FunctionType, MethodType
from typing import Any, NamedTuple

from ..patching.hooks import HOOK_TYPE
from .cpython import frames
from .cpython.frames import UNBOUND

# Calling one of these leaves nothing in C that a later call from the same line could lack.
_TRANSPARENT_CALLABLES = frozenset(map(id, (FunctionType, MethodType, functools.partial, HOOK_TYPE)))
_ASYNCIO_FOLDER = os.path.join(os.path.dirname(os.__file__), "asyncio", "")


class _Link(NamedTuple):
    """How one function has led to another."""

    codes: tuple[CodeType, CodeType]  # kept so that their ids stay theirs
    offset: int
    is_transparent: bool


class StackShapes:
    """Tells whether two stacks are alike enough for one to take the other's variables.

    Each function must stand at the same instruction. One that C code has called, such as `__init__`, a generator or a
    module, must also be the very same call, since that C code holds things that we cannot see.
    """

    def __init__(self) -> None:
        self._links: dict[tuple[int, int, int], _Link] = {}
        self._calls: dict[FrameType, int] = {}  # only those on the last stack, since a frame keeps its variables alive
        self._serials = itertools.count(1)

    def shape_of(self, stack: list[FrameType]) -> tuple[int, ...]:
        """Return a value that is equal for such stacks. STACK begins with the function that the others have led to."""
        shape: list[int] = []
        calls = {}
        for callee, caller in itertools.pairwise(stack):
            key = id(caller.f_code), caller.f_lasti, id(callee.f_code)
            link = self._links.get(key) or self._links.setdefault(key, _link(caller, callee))
            shape += key[0], link.offset
            if not link.is_transparent:
                calls[callee] = self._calls.get(callee) or next(self._serials)
                shape.append(-calls[callee])
        self._calls = calls
        return tuple(shape)


def _link(caller: FrameType, callee: FrameType) -> _Link:
    position = frames.position_of(caller)
    name = callee.f_code.co_name
    is_function = position.is_call and not frames.is_generator(callee.f_code) and name not in ("__init__", "__new__")
    is_transparent = is_function and (
        name == "__call__" or frames.callee_type_id(caller, callee) in _TRANSPARENT_CALLABLES
    )
    return _Link((caller.f_code, callee.f_code), position.offset, is_transparent)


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
