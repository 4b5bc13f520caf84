"""The undo log of a reload, and helpers that read classes without running the game's code."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from types import CellType, CodeType, FunctionType
from typing import Any

from ..own_warnings import ignoring_warnings

MISSING: Any = object()


class Changes:
    """Records every write of one reload, so that it can be undone and redone. `earlier` is the previous reload's."""

    def __init__(self, earlier: Changes | None) -> None:
        self.earlier = earlier
        self._writes: list[tuple[Callable[[Any], object], Any, Any]] = []

    def __len__(self) -> int:
        return len(self._writes)

    def make(self, write: Callable[[Any], object], old: Any, new: Any) -> None:
        """Call WRITE with NEW, and record that calling it with OLD undoes that."""
        self._writes.append((write, old, new))  # First, as the watchdog may raise at any point.
        write(new)

    def set_attribute(self, target: object, name: str, value: Any) -> None:
        """Set an attribute. Do not use it on the game's own objects, whose attributes may run code."""
        self.make(partial(setattr, target, name), getattr(target, name), value)

    def bind(self, holder: dict[str, Any] | type, name: str, value: Any) -> None:
        """Bind NAME in HOLDER, which is a dict or a class. A VALUE of `MISSING` deletes it."""
        self.make(partial(_bind, holder, name), members(holder).get(name, MISSING), value)

    def set_code(self, function: FunctionType, code: CodeType, cells: tuple[CellType, ...] | None) -> None:
        """Give FUNCTION new code and closure cells, in place."""
        self.make(partial(_set_code, function), (function.__code__, function.__closure__), (code, cells))

    def undo(self, since: int = 0) -> None:
        """Undo the writes from index SINCE on, latest first."""
        for write, old, _ in reversed(self._writes[since:]):
            write(old)

    def redo(self, since: int = 0) -> None:
        """Repeat the writes from index SINCE on."""
        for write, _, new in self._writes[since:]:
            write(new)

    @contextmanager
    def undone(self, since: int) -> Iterator[None]:
        """Undo the writes from index SINCE on for the duration of a `with` block."""
        self.undo(since)
        try:
            yield
        finally:
            self.redo(since)


def members(holder: Any) -> Any:
    """Return HOLDER if it is a dict, or else the `__dict__` of that class, bypassing any metaclass."""
    return holder if type(holder) is dict else vars(type)["__dict__"].__get__(holder)


def ancestors(kind: type) -> tuple[type, ...]:
    """Return the `__mro__` of KIND, bypassing any metaclass."""
    mro: tuple[type, ...] = vars(type)["__mro__"].__get__(kind)
    return mro


def class_name(kind: type) -> str:
    """Return the `__name__` of KIND, bypassing any metaclass."""
    name: str = vars(type)["__name__"].__get__(kind)
    return name


def module_name_of(kind: type) -> str:
    """Return the name of the module that defines KIND, or ""."""
    name = members(kind).get("__module__")
    return name if type(name) is str else ""


def is_class(value: object) -> bool:
    """Return whether VALUE is a class. `isinstance` would read `__class__`, which may run the game's code."""
    return issubclass(type(value), type)


def _bind(holder: Any, name: str, value: Any) -> None:
    if value is members(holder).get(name, MISSING):
        return
    if type(holder) is not dict:
        if value is MISSING:
            type.__delattr__(holder, name)
        else:
            type.__setattr__(holder, name, value)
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
    with ignoring_warnings(DeprecationWarning):  # Python 3.13 warns about a function that becomes a generator.
        function.__code__ = code
