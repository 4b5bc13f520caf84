"""Default arguments that were copied from a tunable, and so must follow it."""

from __future__ import annotations

import weakref
from collections.abc import Callable
from types import FunctionType
from typing import Any

from ..reload.defaults import replace_default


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

    def pairs_of(self, function: FunctionType) -> tuple[tuple[str, str], ...]:
        return self._functions.get(function, ())

    def follow(self, is_copy: Callable[[FunctionType, str], bool], old: Any, new: Any) -> None:
        for function, pairs in list(self._functions.items()):
            for argument, written in pairs:
                if is_copy(function, written):
                    replace_default(function, argument, old, new)
