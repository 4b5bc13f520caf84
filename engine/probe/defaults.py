"""Default arguments that were copied from a tunable, and so must follow it."""

from __future__ import annotations

import weakref
from collections.abc import Callable
from types import FunctionType
from typing import Any


class Defaults:
    def __init__(self) -> None:
        self._functions: weakref.WeakKeyDictionary[FunctionType, tuple[tuple[str, str], ...]] = (
            weakref.WeakKeyDictionary()
        )

    def decorator(self, *pairs: tuple[str, str]) -> Callable[[FunctionType], FunctionType]:
        """Each pair is an argument, and the last part of the name that its default was written as."""

        def note(function: FunctionType) -> FunctionType:
            self._functions[function] = pairs
            return function

        return note

    def follow(self, is_copy: Callable[[FunctionType, str], bool], old: Any, new: Any) -> None:
        for function, pairs in list(self._functions.items()):
            for argument, written in pairs:
                if is_copy(function, written):
                    replace_default(function, argument, old, new)


def replace_default(function: FunctionType, argument: str, old: Any, new: Any) -> None:
    code, positional = function.__code__, function.__defaults__ or ()
    names = code.co_varnames[code.co_argcount - len(positional) : code.co_argcount]
    if argument in names:
        pairs = zip(names, positional, strict=True)
        function.__defaults__ = tuple(new if name == argument and value is old else value for name, value in pairs)
    elif function.__kwdefaults__ and function.__kwdefaults__.get(argument, function) is old:
        function.__kwdefaults__ = {**function.__kwdefaults__, argument: new}
