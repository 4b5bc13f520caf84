"""Builds adapters for a library's classes that keep their state in private fields, behind properties."""

from __future__ import annotations

import base64
from collections.abc import Callable, Iterable
from types import FunctionType
from typing import Any

from ..questions import EncodedPicture
from .type_adapters import TypeAdapter, bases_of, members_of, name_of, stored_fields

Fields = dict[str, Any]

_PLAIN_GETTER = (lambda self: self._field).__code__.co_code


def class_view(
    kind: type,
    shape: str = "",
    derived: Callable[[Fields], Fields] = lambda stored: {},
    hidden: Iterable[str] = (),
    shown: Iterable[str] = (),
    **functions: Any,
) -> TypeAdapter:
    """Return an adapter that shows KIND's properties in place of its private fields, without running them.

    A property that only returns a field is found by its bytecode. DERIVED computes others from the stored fields.
    HIDDEN names more fields and properties to leave out, and SHOWN private fields to keep.
    """
    members = {name: member for base in reversed(bases_of(kind)) for name, member in members_of(base).items()}
    getters = {name: member.fget for name, member in members.items() if type(member) is property}
    plain = {
        name: getter.__code__.co_names[0]
        for name, getter in getters.items()
        if type(getter) is FunctionType and getter.__code__.co_code == _PLAIN_GETTER
    }
    defaults = {field: members[field] for field in plain.values() if field in members and field not in getters}
    defaults = {field: value for field, value in defaults.items() if not hasattr(value, "__get__")}
    methods = (member for base in bases_of(kind) for member in members_of(base).values())
    used = {name for method in methods if type(method) is FunctionType for name in method.__code__.co_names}
    private = {name for name in (*used, *plain.values()) if name[:1] == "_" and name[:2] != "__"}

    def parts(value: Any) -> Fields:
        stored = defaults | stored_fields(value)
        try:
            computed = derived(stored)
        except (KeyError, AttributeError, TypeError, IndexError):  # It is half made, deleted, or of another version.
            computed = {}
        return computed | {name: stored[field] for name, field in plain.items() if field in stored} | computed

    return TypeAdapter(shape, parts=parts, hidden=(*(private - set(shown)), *hidden), **functions)


def numbers_text(value: Any, numbers: Iterable[float]) -> str:
    """Return a text such as `Vec2(1, 2.5)`."""
    return f"{name_of(type(value))}({', '.join(f'{number:.7g}' for number in numbers)})"


def thumbnail(width: int, height: int, most: int, pixel_at: Callable[[int, int], bytes]) -> EncodedPicture | None:
    """Return a picture of at most MOST pixels each way. PIXEL_AT gives the RGBA at an x and a y from the top left."""
    if width < 1 or height < 1:
        return None
    longest = max(width, height)
    across, down = (max(1, side * min(most, longest) // longest) for side in (width, height))
    columns = [int((column + 0.5) * width / across) for column in range(across)]
    pixels = (pixel_at(x, int((row + 0.5) * height / down)) for row in range(down) for x in columns)
    return across, down, base64.b64encode(b"".join(pixels)).decode()
