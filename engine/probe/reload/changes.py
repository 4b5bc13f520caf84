"""All that one reload has written, so that it can be taken back and done again."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from types import CellType, CodeType, FunctionType
from typing import Any

MISSING: Any = object()


class Changes:
    def __init__(self, earlier: Changes | None) -> None:
        self.earlier = earlier
        self._steps: list[tuple[Callable[[Any], object], Any, Any]] = []

    def __len__(self) -> int:
        return len(self._steps)

    def make(self, write: Callable[[Any], object], old: Any, new: Any) -> None:
        self._steps.append((write, old, new))  # First, as the watchdog may raise at any point.
        write(new)

    def set_attribute(self, target: object, name: str, value: Any) -> None:
        """Not for the game's own objects, whose attributes may be code."""
        self.make(partial(setattr, target, name), getattr(target, name), value)

    def bind(self, holder: dict[str, Any] | type, name: str, value: Any) -> None:
        """HOLDER is a module's namespace, or a class."""
        self.make(partial(_bind, holder, name), members(holder).get(name, MISSING), value)

    def set_code(self, function: FunctionType, code: CodeType, cells: tuple[CellType, ...] | None) -> None:
        self.make(partial(_set_code, function), (function.__code__, function.__closure__), (code, cells))

    def undo(self, since: int = 0) -> None:
        for write, old, _ in reversed(self._steps[since:]):
            write(old)

    def redo(self, since: int = 0) -> None:
        for write, _, new in self._steps[since:]:
            write(new)

    @contextmanager
    def undone(self, since: int) -> Iterator[None]:
        self.undo(since)
        try:
            yield
        finally:
            self.redo(since)


def members(holder: Any) -> Any:
    """Past any metaclass of the game's."""
    return holder if type(holder) is dict else vars(type)["__dict__"].__get__(holder)


def ancestors(kind: type) -> tuple[type, ...]:
    found: tuple[type, ...] = vars(type)["__mro__"].__get__(kind)
    return found


def class_name(kind: type) -> str:
    name: str = vars(type)["__name__"].__get__(kind)
    return name


def module_name_of(kind: type) -> str:
    name = members(kind).get("__module__")
    return name if type(name) is str else ""


def is_class(value: object) -> bool:
    """`isinstance` would ask the object for its `__class__`."""
    return issubclass(type(value), type)


def _bind(holder: Any, name: str, value: Any) -> None:
    if value is members(holder).get(name, MISSING):
        return
    if type(holder) is not dict:
        type.__delattr__(holder, name) if value is MISSING else type.__setattr__(holder, name, value)
    elif value is MISSING:
        del holder[name]
    else:
        holder[name] = value


def _set_code(function: FunctionType, parts: tuple[CodeType, tuple[CellType, ...] | None]) -> None:
    code, cells = parts
    if cells is not function.__closure__:
        import ctypes  # `__closure__` is read-only in Python, and bound methods need the function to stay the same one.

        ctypes.pythonapi.PyFunction_SetClosure(ctypes.py_object(function), ctypes.py_object(cells))
    if code.co_flags == function.__code__.co_flags:
        function.__code__ = code
        return
    with warnings.catch_warnings():  # Python 3.13 frowns on a function that becomes a generator.
        warnings.simplefilter("ignore", DeprecationWarning)
        function.__code__ = code
