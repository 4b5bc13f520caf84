"""Updates the default arguments that were copied from a tunable, as in `def jump(speed=SPEED)`."""

from __future__ import annotations

import weakref
from collections.abc import Callable
from types import FunctionType
from typing import Any

from ..reload.defaults import replace_default


class Defaults:
    """Tracks the functions that have a plain name as the default of an argument."""

    def __init__(self) -> None:
        self._functions: weakref.WeakKeyDictionary[FunctionType, tuple[tuple[str, str], ...]] = (
            weakref.WeakKeyDictionary()
        )

    def decorator(self, *pairs: tuple[str, str]) -> Callable[[FunctionType], FunctionType]:
        """Return a decorator that registers a function.

        Each pair is an argument, and the last part of the name that its default was written as.
        """

        def register(function: FunctionType) -> FunctionType:
            self._functions[function] = pairs
            return function

        return register

    def pairs_of(self, function: FunctionType) -> tuple[tuple[str, str], ...]:
        """Return the pairs that FUNCTION was registered with."""
        return self._functions.get(function, ())

    def follow(self, is_copy: Callable[[FunctionType, str], bool], old: Any, new: Any) -> None:
        """Replace OLD by NEW in each default for which IS_COPY is true."""
        for function, pairs in list(self._functions.items()):
            for argument, written in pairs:
                if is_copy(function, written):
                    replace_default(function, argument, old, new)
