"""Registers the adapters for the types of a library once the game has imported it."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any

from .type_adapters import TypeAdapter, name_of, numbered, register


def register_library(module: str, ready_name: str, install: Callable[[Any], None]) -> None:
    """Have INSTALL called with MODULE to register its adapters, once it is imported and has READY_NAME."""
    _pending[module] = ready_name, install


def register_imported_libraries() -> None:
    """Register the adapters of the libraries that have been imported since the last call."""
    for library in [name for name in _pending if name in sys.modules]:
        kind, install = _pending[library]
        if hasattr(sys.modules[library], kind):  # It may be only half imported.
            del _pending[library]
            install(sys.modules[library])


def _register_value_type(kind: type, text: Callable[[Any], str]) -> None:
    register(kind, TypeAdapter("value", lambda value: f"{name_of(type(value))}({text(value)})"))


def _register_datetime(module: Any) -> None:
    """Register dates and times. Their text omits the time zone, which may be the game's own code."""
    date = module.date
    time = module.time
    datetime = module.datetime
    _register_value_type(date, date.isoformat)
    _register_value_type(datetime, lambda value: f"{date.isoformat(value)} {datetime.time(value)}")
    _register_value_type(time, lambda value: str(datetime.combine(date.min, value).time()))
    _register_value_type(module.timedelta, module.timedelta.__str__)


def _register_fractions(module: Any) -> None:
    if "_denominator" in getattr(module.Fraction, "__slots__", ()):  # Not a game's own module of that name.
        _register_value_type(module.Fraction, module.Fraction.__str__)


def _register_numpy(numpy: Any) -> None:
    def plain(value: Any) -> Any:
        return numpy.ndarray.view(value, numpy.ndarray)

    def text(value: Any) -> str:
        value = plain(value)
        shown = f" {value.tolist()}" if value.size <= 6 and value.dtype.kind in "biuf" else ""
        return f"<{value.dtype} array {value.shape}{shown}>"

    def length(value: Any) -> int:
        return len(plain(value)) if plain(value).ndim else 0

    def items(value: Any, start: int, stop: int) -> Any:
        return numbered(plain(value)[start:stop] if plain(value).ndim else (), start)

    def contents(value: Any) -> Any:
        value = plain(value)
        return numpy.zeros(0) if value.dtype.hasobject else numpy.ascontiguousarray(value).reshape(-1).view("u1")

    register(numpy.generic, TypeAdapter("number", text=lambda value: str(numpy.generic.item(value))))
    register(numpy.ndarray, TypeAdapter("array", text, length=length, contents=contents, items=items))


# By module: a type that it has once it is ready, and the function that registers its adapters.
_pending: dict[str, tuple[str, Callable[[Any], None]]] = {
    "numpy": ("ndarray", _register_numpy),
    "_datetime": ("datetime", _register_datetime),
    "_decimal": ("Decimal", lambda module: _register_value_type(module.Decimal, module.Decimal.__str__)),
    "fractions": ("Fraction", _register_fractions),
    "pathlib": (
        "PurePath",
        lambda module: _register_value_type(module.PurePath, lambda path: repr(module.PurePath.__str__(path))),
    ),
}
