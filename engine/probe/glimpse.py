"""A short text for a value, made without running any of the game's code."""

from __future__ import annotations

import itertools
from types import BuiltinFunctionType, FunctionType, ModuleType
from typing import Any

_LONGEST = 200
_MOST_ITEMS = 6
_BRACKETS: dict[type, str] = {list: "[]", tuple: "()", set: "{}", frozenset: "{}", dict: "{}"}
_PLAIN = (bool, float, complex, type(None), range)
_HEAP_TYPE = 1 << 9


def glimpse(value: Any) -> str:
    """Nothing for a module, a class or a function, which would only crowd a list of variables."""
    if issubclass(type(value), (ModuleType, type, FunctionType, BuiltinFunctionType)):
        return ""
    try:
        text = _text(value, 2)
    except Exception:  # Such as a surface whose display has been closed.
        text = f"<{type(value).__name__}>"
    return text if len(text) <= _LONGEST else text[: _LONGEST - 3] + "..."


def _text(value: Any, depth: int) -> str:
    kind = type(value)
    if kind in _PLAIN or (kind is int and value.bit_length() < 600):
        return repr(value)
    if kind in (str, bytes):
        return repr(value[:_LONGEST])
    if kind in _BRACKETS and value:
        some = list(itertools.islice(value.items() if kind is dict else value, _MOST_ITEMS if depth else 0))
        parts = [
            f"{_text(each[0], 0)}: {_text(each[1], depth - 1)}" if kind is dict else _text(each, depth - 1)
            for each in some
        ]
        parts += [f"... {len(value):,} in all"] * (len(value) > len(some))
        return ", ".join(parts).join(_BRACKETS[kind])
    if kind in _BRACKETS or (kind.__module__.partition(".")[0] == "pygame" and not kind.__flags__ & _HEAP_TYPE):
        return repr(value)
    if kind.__module__ == "numpy":
        return f"<{value.dtype} array {value.shape}>" if value.shape else str(value)
    attributes = _attributes(value) if depth == 2 else {}
    shown = (f" {name}={_text(each, 0)}" for name, each in attributes.items() if not str(name).startswith("_"))
    return f"<{kind.__name__}{''.join(itertools.islice(shown, _MOST_ITEMS))}>"


def _attributes(value: object) -> dict[str, Any]:
    try:
        return dict(object.__getattribute__(value, "__dict__"))
    except AttributeError:
        return {}
