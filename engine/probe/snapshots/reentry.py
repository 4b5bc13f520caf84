"""Takes a parked game from one stack to another, such as from its main loop back into a menu that has returned.

An exception leaves the functions that the two stacks do not share. The others are then called again, one from another,
each jumping straight to the call that it was making. No statement of the game runs: no `finally`, and no argument.
"""

from __future__ import annotations

import os
import sys
import traceback
from collections.abc import Callable, Sequence
from types import CellType, CodeType, FrameType, FunctionType
from typing import Any, NamedTuple, NoReturn

from .cpython.jumps import ReplacedHandlers, jump_to_call
from .cpython.positions import Position, position_of


class Call(NamedTuple):
    """One function of a stack: all that is needed to enter it again, apart from its variables."""

    code: CodeType
    namespace: dict[str, Any]
    position: Position

    def is_same_as(self, other: Call) -> bool:
        return self.code is other.code and self.position.offset == other.position.offset


class _Leave(BaseException):
    """Leaves the functions that the game is parked in. None of them gets to see it."""


def calls_of(stack: Sequence[FrameType]) -> list[Call]:
    """Return where each function of STACK stands now, in a form that outlasts those functions."""
    return [Call(frame.f_code, frame.f_globals, position_of(frame)) for frame in stack]


class Reentry:
    """One move between two stacks that `StackShapes` has found to differ only in their movable parts."""

    def __init__(self, stack: Sequence[FrameType], wanted: Sequence[Call], on_arrival: Callable[[], Any]) -> None:
        """STACK and WANTED are outermost first. The last of WANTED will call ON_ARRIVAL, and get what that returns."""
        pairs = enumerate(zip(calls_of(stack), wanted, strict=False))
        differing = next(index for index, (now, then) in pairs if not now.is_same_as(then))
        # The innermost function that stays is the first that differs, or its caller if the two have different code.
        staying = differing if stack[differing].f_code is wanted[differing].code else differing - 1
        self._staying: FrameType | None = stack[staying]
        self._leaving = list(stack[staying + 1 :])
        self._calls = list(wanted[staying:])  # those that have yet to be made
        self._on_arrival = on_arrival
        self._handlers: ReplacedHandlers | None = None
        self._previous_tracer = sys.gettrace()
        self._previous_tracing = self._staying.f_trace, self._staying.f_trace_lines

    def begin(self) -> NoReturn:
        """Leave the present stack. On arrival, the wanted one's variables and waiting values are yet to be set."""
        assert self._staying is not None
        for frame in (self._staying, *self._leaving):
            frame.f_trace, frame.f_trace_lines = self._on_event, True
        self._leaving = []
        sys.settrace(self._on_call)
        raise _Leave

    def _on_call(self, frame: FrameType, event: str, _: object) -> Any:
        """Follow the function that is next to be entered. Any other is the finalizer of something that was left."""
        is_next = self._staying is None and bool(self._calls) and frame.f_code is self._calls[0].code
        return self._on_event if is_next else None

    def _on_event(self, frame: FrameType, event: str, _: object) -> None:
        try:
            self._steer(frame, event)
        except BaseException:  # The game would run on from a stack that it never had. The engine loads it again.
            traceback.print_exc()
            os._exit(1)

    def _steer(self, frame: FrameType, event: str) -> None:
        """Pass the exception on to the function that stays, and send each function from its first line to its call."""
        if self._handlers is not None:
            self._handlers.undo()
            self._handlers = None
        if event == "exception":
            assert self._staying is not None
            self._handlers = ReplacedHandlers(frame, is_caught=frame is self._staying)
        elif event == "line":
            assert self._staying in (None, frame)
            frame.f_trace, frame.f_trace_lines = self._previous_tracing if self._staying else (None, True)
            self._staying = None
            position = self._calls.pop(0).position
            callee = _stand_in(self._calls[0]) if self._calls else self._arrive
            jump_to_call(frame, position, callee)

    def _arrive(self, *_: object) -> Any:
        sys.settrace(self._previous_tracer)
        return self._on_arrival()


def _stand_in(call: Call) -> FunctionType:
    """Return a function with the code of CALL, which needs no argument and has a closure of empty cells."""
    code = call.code
    closure = tuple(CellType() for _ in code.co_freevars)
    function = FunctionType(code, call.namespace, None, (None,) * code.co_argcount, closure)
    function.__kwdefaults__ = dict.fromkeys(code.co_varnames[code.co_argcount :][: code.co_kwonlyargcount])
    return function
