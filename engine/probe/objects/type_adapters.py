"""How the values of each type are read. A view calls only its own type's methods, never a subclass's."""

from __future__ import annotations

import array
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

Step = tuple[str, Any]  # attr and a name, item and a key, or member or value and a position

CODE_TYPES = (ModuleType, type, FunctionType, BuiltinFunctionType, MethodType)
SINGLE_SHAPES = ("number", "setting", "value")  # Their text says all there is to them.

bases_of: Callable[[type], tuple[type, ...]] = vars(type)["__mro__"].__get__
members_of: Callable[[type], Any] = vars(type)["__dict__"].__get__
name_of: Callable[[type], str] = vars(type)["__name__"].__get__
_SCALARS = frozenset(map(id, (type(None), bool, int, float, complex, str, bytes, range)))
_NUMBERS = frozenset(map(id, (int, float)))
_LONGEST_KEY_TUPLE = 8
_C_DESCRIPTORS = (GetSetDescriptorType, MemberDescriptorType)


class View(NamedTuple):
    shape: str  # rect, vector, color, image, array, group, or a container's two brackets
    text: Callable[[Any], str] | None = None
    parts: Callable[[Any], dict[str, Any]] | None = None  # attributes that are safe to read
    numbers: Callable[[Any], list[Any]] | None = None
    length: Callable[[Any], int] | None = None
    items: Callable[[Any, int, int], Iterable[tuple[Step, Any]]] | None = None
    picture: Callable[[Any, int], list[Any] | None] | None = None  # width, height and RGBA in base 64
    contents: Callable[[Any], Any] | None = None  # a buffer
    hidden: tuple[str, ...] = ()  # fields that `parts` or `items` stand for


class _Layout(NamedTuple):
    kind: type
    view: View
    read_dict: Callable[[Any], dict[str, Any]] | None
    slots: list[tuple[str, Callable[[Any], Any]]]
    private: str  # how the names begin that are not shown


NO_VIEW = View("")
library_constants: dict[str, Any] = {}  # what `import *` brings in from a toolkit

_views: dict[int, View] = {}
_layouts: dict[int, _Layout] = {}


def register(kind: type, view: View) -> None:
    _views[id(kind)] = view
    forget_types()


def is_registered(kind: type) -> bool:
    return id(kind) in _views


def view_of(value: object) -> View:
    return (_layouts.get(id(type(value))) or _layout_of(type(value))).view


def forget_types() -> None:
    """What is known of them keeps them alive, and a reload may have changed them."""
    _layouts.clear()


def _layout_of(kind: type) -> _Layout:
    view = next((_views[id(base)] for base in bases_of(kind) if id(base) in _views), NO_VIEW)
    if view.shape == "value" and module_of(kind).partition(".")[0] not in sys.stdlib_module_names:
        view = NO_VIEW  # A game's own kind of date or path has fields, which that view would hide.
    every = [members_of(base) for base in bases_of(kind)[:-1]]
    readers = (each["__dict__"].__get__ for each in every if type(each.get("__dict__")) in _C_DESCRIPTORS)
    slots = [
        (name, member.__get__)
        for members in every
        for name, member in (members.items() if "__slots__" in members else ())
        if type(member) is MemberDescriptorType or name_of(type(member)) == "_tuplegetter"
    ]
    is_ours = module_of(kind).startswith(("framescope.engine", "_framescope_probe")) and not view.shape
    layout = _layouts[id(kind)] = _Layout(kind, view, next(readers, None), slots, "_" if is_ours else "__")
    return layout


def is_scalar(value: object) -> bool:
    return id(type(value)) in _SCALARS


def is_code(value: object) -> bool:
    return issubclass(type(value), CODE_TYPES)


def module_of(kind: type) -> str:
    name = vars(type)["__module__"].__get__(kind)
    return name if type(name) is str else ""


def unboxed(value: Any) -> Any:
    """One of numpy's single numbers as Python's own."""
    return value.item() if not is_scalar(value) and view_of(value).shape == "number" else value


def as_number(value: Any) -> float | None:
    value = value if value is None or id(type(value)) in _NUMBERS else unboxed(value)
    return value if id(type(value)) in _NUMBERS and -1e300 < value < 1e300 else None


def numbers_in(value: Any) -> list[Any] | None:
    """Those of a rect, a vector or a colour, or of any sequence of two to four."""
    view = view_of(value)
    if view.numbers is not None:
        return view.numbers(value)
    if view.shape not in ("[]", "()", "array") or view.length is None or not 2 <= view.length(value) <= 4:
        return None
    numbers = [as_number(item) for _, item in items_of(value, 0, 4)]
    return None if None in numbers else numbers


def count_of(value: Any) -> int:
    count = view_of(value).length
    return 0 if count is None else count(value)


def items_of(value: Any, start: int, stop: int) -> list[tuple[Step, Any]]:
    items = view_of(value).items
    return [] if items is None else list(items(value, start, stop))


def fields_of(value: Any) -> dict[str, Any]:
    """What it stores under names: in its `__dict__`, its slots, or a named tuple's items."""
    kind, view, read_dict, slots, private = _layouts.get(id(type(value))) or _layout_of(type(value))
    if issubclass(kind, type):
        return {name: each for name, each in members_of(value).items() if _is_data(name, each)}
    found: dict[Any, Any] = view.parts(value) if view.parts is not None else {}
    if read_dict is not None:
        found.update(dict.items(read_dict(value)))
    for name, read in slots:
        with suppress(AttributeError):  # It has not been set.
            found[name] = read(value)
    for name in view.hidden:
        found.pop(name, None)
    return found and {name: each for name, each in found.items() if type(name) is str and not name.startswith(private)}


def stored_in(value: Any) -> dict[str, Any]:
    """Its own `__dict__`, not a copy."""
    read_dict = (_layouts.get(id(type(value))) or _layout_of(type(value))).read_dict
    return {} if read_dict is None else read_dict(value)


def properties_of(value: Any) -> list[str]:
    found: dict[str, Any] = {}
    for base in reversed(bases_of(type(value))):
        found.update(members_of(base))
    return [name for name, each in found.items() if issubclass(type(each), property) and not name.startswith("_")]


def _is_data(name: object, value: object) -> bool:
    is_descriptor = any("__get__" in members_of(base) for base in bases_of(type(value)))
    return type(name) is str and not name.startswith(("__", "_abc_")) and not is_descriptor


def numbered(items: Iterable[Any], start: int, how: str = "item") -> Iterable[tuple[Step, Any]]:
    return (((how, index), item) for index, item in enumerate(items, start))


def _sequence(kind: Any, brackets: str) -> View:
    return View(
        brackets,
        length=kind.__len__,
        items=lambda value, start, stop: numbered(kind.__getitem__(value, slice(start, stop)), start),
    )


def _iterated(kind: Any, brackets: str, how: str) -> View:
    return View(
        brackets,
        length=kind.__len__,
        items=lambda value, start, stop: numbered(islice(kind.__iter__(value), start, stop), start, how),
    )


def is_literal_key(key: Any) -> bool:
    """Whether a path can spell it."""
    if type(key) is tuple:
        return len(key) <= _LONGEST_KEY_TUPLE and all(map(is_literal_key, key))
    if type(key) is str:
        return len(key) <= 200
    return key is None or type(key) is bool or (id(type(key)) in _NUMBERS and -1e300 < key < 1e300)


def _dict_items(value: Any, start: int, stop: int) -> Iterable[tuple[Step, Any]]:
    for index, (key, item) in enumerate(islice(dict.items(value), start, stop), start):
        yield ("item", key) if is_literal_key(key) else ("value", index), item


register(list, _sequence(list, "[]"))
register(tuple, _sequence(tuple, "()"))
register(bytearray, _sequence(bytearray, "[]"))
register(array.array, _sequence(array.array, "[]"))
register(deque, _iterated(deque, "[]", "item"))
register(set, _iterated(set, "{}", "member"))
register(frozenset, _iterated(frozenset, "{}", "member"))
register(dict, View("{:}", length=dict.__len__, items=_dict_items))
