"""The views of libraries' types, which are known only once the game has imported them."""

from __future__ import annotations

import sys
from collections.abc import Callable
from importlib import import_module
from typing import Any

from .type_adapters import View, name_of, numbered, register


def follow_imports() -> None:
    for library in [name for name in _waiting if name in sys.modules]:
        kind, install = _waiting[library]
        if hasattr(sys.modules[library], kind):  # It may be only half imported.
            del _waiting[library]
            install(sys.modules[library])


def _value(kind: type, text: Callable[[Any], str]) -> None:
    register(kind, View("value", lambda value: f"{name_of(type(value))}({text(value)})"))


def _datetime(module: Any) -> None:
    """Without their time zones, which may be the game's own code."""
    date, time, datetime = module.date, module.time, module.datetime
    _value(date, date.isoformat)
    _value(datetime, lambda value: f"{date.isoformat(value)} {datetime.time(value)}")
    _value(time, lambda value: str(datetime.combine(date.min, value).time()))
    _value(module.timedelta, module.timedelta.__str__)


def _fractions(module: Any) -> None:
    if "_denominator" in getattr(module.Fraction, "__slots__", ()):  # Not a game's own module of that name.
        _value(module.Fraction, module.Fraction.__str__)


def _numpy(numpy: Any) -> None:
    def plain(value: Any) -> Any:
        return numpy.ndarray.view(value, numpy.ndarray)

    def text(value: Any) -> str:
        value = plain(value)
        shown = f" {value.tolist()}" if value.size <= 6 and value.dtype.kind in "biuf" else ""
        return f"<{value.dtype} array {value.shape}{shown}>"

    def contents(value: Any) -> Any:
        value = plain(value)
        return numpy.zeros(0) if value.dtype.hasobject else numpy.ascontiguousarray(value).reshape(-1).view("u1")

    register(numpy.generic, View("number", text=lambda value: str(numpy.generic.item(value))))
    register(
        numpy.ndarray,
        View(
            "array", text, length=lambda value: len(plain(value)) if plain(value).ndim else 0, contents=contents,
            items=lambda value, start, stop: numbered(plain(value)[start:stop] if plain(value).ndim else (), start),
        ),
    )  # fmt: skip


# By module: a type that it has once it is ready, and what registers its views.
_waiting: dict[str, tuple[str, Callable[[Any], None]]] = {
    "numpy": ("ndarray", _numpy),
    "pygame.sprite": ("Sprite", lambda _: import_module("..toolkits.pygame.views", __package__).install()),
    "_datetime": ("datetime", _datetime),
    "_decimal": ("Decimal", lambda module: _value(module.Decimal, module.Decimal.__str__)),
    "fractions": ("Fraction", _fractions),
    "pathlib": ("PurePath", lambda module: _value(module.PurePath, lambda path: repr(module.PurePath.__str__(path)))),
}
