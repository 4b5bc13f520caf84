"""Reads the fields and items of any value, through an adapter (a `TypeAdapter`) for its type.

An adapter calls only its own type's methods, never a subclass's, which may be the game's code.
"""

from __future__ import annotations

import array
import math
import sys
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import islice
from types import (
    BuiltinFunctionType,
    FunctionType,
    GetSetDescriptorType,
    MemberDescriptorType,
    MethodType,
    ModuleType,
)
from typing import Any, NamedTuple

from ..questions import EncodedPicture

# One step of a path: ("attr", name), ("item", key), ("member", position) in a set, or ("value", position) in a dict.
# A path begins with ("name", variable) or ("object", serial number).
PathStep = tuple[str, Any]

CODE_TYPES = (ModuleType, type, FunctionType, BuiltinFunctionType, MethodType)
ATOMIC_SHAPES = ("number", "setting", "value")  # These are shown as text, with no children.

bases_of: Callable[[type], tuple[type, ...]] = vars(type)["__mro__"].__get__
members_of: Callable[[type], Any] = vars(type)["__dict__"].__get__
name_of: Callable[[type], str] = vars(type)["__name__"].__get__
_SCALARS = frozenset(map(id, (type(None), bool, int, float, complex, str, bytes, range)))
_NUMBERS = frozenset(map(id, (int, float)))
_MAX_KEY_TUPLE_LENGTH = 8
_C_DESCRIPTORS = (GetSetDescriptorType, MemberDescriptorType)


class TypeAdapter(NamedTuple):
    """An adapter: the functions that read the values of one type."""

    shape: str  # rect, vector, color, image, array, numbers, group, or a container's two brackets
    text: Callable[[Any], str] | None = None
    parts: Callable[[Any], dict[str, Any]] | None = None  # attributes that are safe to read
    numbers: Callable[[Any], list[Any]] | None = None
    length: Callable[[Any], int] | None = None
    items: Callable[[Any, int, int], Iterable[tuple[PathStep, Any]]] | None = None
    picture: Callable[[Any, int], EncodedPicture | None] | None = None
    contents: Callable[[Any], Any] | None = None  # a buffer
    hidden: tuple[str, ...] = ()  # fields that `parts` or `items` stand for
    box: Callable[[Any], tuple[float, float, float, float] | None] | None = None  # its bounds in the world
    with_field: Callable[[Any, str, Any], Any] | None = None  # a copy of an immutable value, with one field changed


class _Layout(NamedTuple):
    """The cached adapter and field readers of one class."""

    kind: type
    view: TypeAdapter
    read_dict: Callable[[Any], dict[str, Any]] | None
    slots: list[tuple[str, Callable[[Any], Any]]]
    private: str  # the prefix of the names to hide


NO_VIEW = TypeAdapter("")
library_constants: dict[str, Any] = {}  # what `import *` brings in from a toolkit

_views: dict[int, TypeAdapter] = {}
_layouts: dict[int, _Layout] = {}


def register(kind: type, view: TypeAdapter) -> None:
    """Use VIEW for the values of KIND and of its subclasses."""
    _views[id(kind)] = view
    forget_types()


def is_registered(kind: type) -> bool:
    """Return whether KIND itself has an adapter."""
    return id(kind) in _views


def adapter_of(value: object) -> TypeAdapter:
    """Return the adapter for VALUE, or `NO_VIEW`."""
    return (_layouts.get(id(type(value))) or _layout_of(type(value))).view


def forget_types() -> None:
    """Clear the cache of layouts, which keeps classes alive and is stale after a reload."""
    _layouts.clear()


def _layout_of(kind: type) -> _Layout:
    view = next((_views[id(base)] for base in bases_of(kind) if id(base) in _views), NO_VIEW)
    if view.shape == "value" and module_of(kind).partition(".")[0] not in sys.stdlib_module_names:
        view = NO_VIEW  # A game's own kind of date or path has fields, which that view would hide.
    class_dicts = [members_of(base) for base in bases_of(kind)[:-1]]
    readers = (
        members["__dict__"].__get__ for members in class_dicts if type(members.get("__dict__")) in _C_DESCRIPTORS
    )
    slots = [
        (name, member.__get__)
        for members in class_dicts
        if "__slots__" in members
        for name, member in members.items()
        if type(member) is MemberDescriptorType or name_of(type(member)) == "_tuplegetter"
    ]
    is_ours = module_of(kind).startswith(("framescope.engine", "_framescope_probe")) and not view.shape
    layout = _layouts[id(kind)] = _Layout(kind, view, next(readers, None), slots, "_" if is_ours else "__")
    return layout


def is_scalar(value: object) -> bool:
    """Return whether VALUE is exactly None, a bool, a number, a string, bytes or a range."""
    return id(type(value)) in _SCALARS


def is_json_number_or_none(value: Any) -> bool:
    """Return whether VALUE is None, a bool, or a number that JSON can hold."""
    kind = type(value)
    if kind is int:
        return bool(abs(value) < 1e300)
    return value is None or kind is bool or (kind is float and math.isfinite(value))


def is_code(value: object) -> bool:
    """Return whether VALUE is a module, a class or a function."""
    return issubclass(type(value), CODE_TYPES)


def module_of(kind: type) -> str:
    """Return the name of the module that defines KIND, or ""."""
    name = vars(type)["__module__"].__get__(kind)
    return name if type(name) is str else ""


def unboxed(value: Any) -> Any:
    """Convert a numpy scalar to the Python number. Return any other value unchanged."""
    return value.item() if not is_scalar(value) and adapter_of(value).shape == "number" else value


def as_number(value: Any) -> float | None:
    """Return VALUE if it is an int or a float of a usable size, or else None."""
    value = value if value is None or id(type(value)) in _NUMBERS else unboxed(value)
    return value if id(type(value)) in _NUMBERS and -1e300 < value < 1e300 else None


def numbers_in(value: Any) -> list[Any] | None:
    """Return the numbers of a rect, a vector, a colour or a sequence of two to four numbers, or else None."""
    view = adapter_of(value)
    if view.numbers is not None:
        return view.numbers(value)
    if view.shape not in ("[]", "()", "array") or view.length is None or not 2 <= view.length(value) <= 4:
        return None
    numbers = [as_number(item) for _, item in items_of(value, 0, 4)]
    return None if None in numbers else numbers


def count_of(value: Any) -> int:
    """Return the number of items in VALUE, or 0 if it is not a container."""
    count = adapter_of(value).length
    return 0 if count is None else count(value)


def items_of(value: Any, start: int, stop: int) -> list[tuple[PathStep, Any]]:
    """Return the items of VALUE from START up to STOP, each with the step that leads to it."""
    items = adapter_of(value).items
    return [] if items is None else list(items(value, start, stop))


def fields_of(value: Any) -> dict[str, Any]:
    """Return the named fields of VALUE, from its `__dict__`, its slots or a named tuple's items."""
    kind, view, read_dict, slots, private = _layouts.get(id(type(value))) or _layout_of(type(value))
    if issubclass(kind, type):
        return {name: field for name, field in members_of(value).items() if _is_data(name, field)}
    fields: dict[Any, Any] = view.parts(value) if view.parts is not None else {}
    if read_dict is not None:
        fields.update(dict.items(read_dict(value)))
    for name, read in slots:
        with suppress(AttributeError):  # It has not been set.
            fields[name] = read(value)
    for name in view.hidden:
        fields.pop(name, None)
    return fields and {
        name: field for name, field in fields.items() if type(name) is str and not name.startswith(private)
    }


def stored_in(value: Any) -> dict[str, Any]:
    """Return the `__dict__` of VALUE itself, not a copy."""
    read_dict = (_layouts.get(id(type(value))) or _layout_of(type(value))).read_dict
    return {} if read_dict is None else read_dict(value)


def stored_fields(value: Any) -> dict[str, Any]:
    """Return all that VALUE has in its `__dict__` and its slots, whatever its adapter shows."""
    fields = dict(stored_in(value))
    for name, read in (_layouts.get(id(type(value))) or _layout_of(type(value))).slots:
        with suppress(AttributeError):  # It has not been set.
            fields[name] = read(value)
    return fields


def properties_of(value: Any) -> list[str]:
    """Return the names of the public properties of VALUE, without evaluating them."""
    members: dict[str, Any] = {}
    for base in reversed(bases_of(type(value))):
        members.update(members_of(base))
    return [name for name, member in members.items() if issubclass(type(member), property) and not name.startswith("_")]


def _is_data(name: object, value: object) -> bool:
    is_descriptor = any("__get__" in members_of(base) for base in bases_of(type(value)))
    return type(name) is str and not name.startswith(("__", "_abc_")) and not is_descriptor


def numbered(items: Iterable[Any], start: int, step_kind: str = "item") -> Iterable[tuple[PathStep, Any]]:
    """Pair each of ITEMS with the step that leads to it, counting from START."""
    return (((step_kind, index), item) for index, item in enumerate(items, start))


def _sequence(kind: Any, brackets: str) -> TypeAdapter:
    return TypeAdapter(
        brackets,
        length=kind.__len__,
        items=lambda value, start, stop: numbered(kind.__getitem__(value, slice(start, stop)), start),
    )


def _iterated(kind: Any, brackets: str, step_kind: str) -> TypeAdapter:
    return TypeAdapter(
        brackets,
        length=kind.__len__,
        items=lambda value, start, stop: numbered(islice(kind.__iter__(value), start, stop), start, step_kind),
    )


def is_literal_key(key: Any) -> bool:
    """Return whether KEY can be written in a path."""
    if type(key) is tuple:
        return len(key) <= _MAX_KEY_TUPLE_LENGTH and all(map(is_literal_key, key))
    if type(key) is str:
        return len(key) <= 200
    return key is None or type(key) is bool or (id(type(key)) in _NUMBERS and -1e300 < key < 1e300)


def _dict_items(value: Any, start: int, stop: int) -> Iterable[tuple[PathStep, Any]]:
    for index, (key, item) in enumerate(islice(dict.items(value), start, stop), start):
        yield ("item", key) if is_literal_key(key) else ("value", index), item


register(list, _sequence(list, "[]"))
register(tuple, _sequence(tuple, "()"))
register(bytearray, _sequence(bytearray, "[]"))
register(array.array, _sequence(array.array, "[]"))
register(deque, _iterated(deque, "[]", "item"))
register(set, _iterated(set, "{}", "member"))
register(frozenset, _iterated(frozenset, "{}", "member"))
register(dict, TypeAdapter("{:}", length=dict.__len__, items=_dict_items))
