"""Converts a game's value to plain data with nothing rounded or left out, so that a test can compare it."""

from __future__ import annotations

import enum
import json
import math
from collections import deque
from typing import Any

from .libraries import register_imported_libraries
from .summary import TooLarge, short_text
from .type_adapters import adapter_of, name_of, numbers_in, unboxed

_MAX_ITEMS = 100_000
_CHARACTERS_PER_ITEM = 20
_MAX_DEPTH = 50


def exact_data(value: Any) -> Any:
    """Return VALUE in JSON's types. Raise `TypeError` if a part of it is not data, or `TooLarge`."""
    register_imported_libraries()
    items_left = _MAX_ITEMS

    def convert(value: Any, depth: int) -> Any:
        nonlocal items_left
        items_left -= 1 + len(value) // _CHARACTERS_PER_ITEM if isinstance(value, str) else 1
        if items_left < 0 or depth > _MAX_DEPTH:
            raise TooLarge("it holds too many values, or holds itself; name a part of it")
        value = unboxed(value)
        if isinstance(value, enum.Enum):
            return short_text(value)
        if isinstance(value, float) and not math.isfinite(value):
            return repr(float(value))
        if value is None or isinstance(value, (bool, int, float, str)):
            return value
        if isinstance(value, dict):
            pairs = [(convert(key, depth + 1), convert(item, depth + 1)) for key, item in value.items()]
            converted = {key if isinstance(key, str) else json.dumps(key): item for key, item in pairs}
            if len(converted) < len(value):
                raise TypeError("two of its keys are the same as text; use list(....items())")
            return converted
        if isinstance(value, (set, frozenset)):
            return _in_order([convert(item, depth + 1) for item in value])
        if isinstance(value, (list, tuple, deque)):
            # pygame-ce's key states are tuples that refuse `iter`.
            return [convert(item, depth + 1) for item in (tuple.__iter__(value) if isinstance(value, tuple) else value)]
        if adapter_of(value).shape == "array" and hasattr(value, "tolist") and len(value) <= items_left:
            return convert(value.tolist(), depth + 1)
        if (numbers := numbers_in(value)) is not None:
            return convert(numbers, depth + 1)
        raise TypeError(f"a {name_of(type(value))} is not plain data; name one of its fields, or use len()")

    return convert(value, 0)


def _in_order(members: list[Any]) -> list[Any]:
    """Sort the members of a set, by their text if they are of mixed types."""
    try:
        return sorted(members)
    except TypeError:
        return sorted(members, key=json.dumps)
