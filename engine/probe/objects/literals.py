"""Converts the literal of a `poke` to a value of the same type as the one that it replaces."""

from __future__ import annotations

import array
import ast
import contextlib
import enum
import os
import sys
from collections import OrderedDict, UserDict, UserList, defaultdict, deque
from types import MemberDescriptorType
from typing import Any

from .paths import PathError
from .type_adapters import adapter_of, bases_of, is_code, is_registered, members_of, name_of, unboxed

_WORDS = {"true": True, "false": False, "null": None, "none": None}
_NUMERIC_SHAPES = ("rect", "vector", "color")
_LITERAL_TYPES = (type(None), bool, int, float, complex, str, bytes, list, tuple, set, dict)
_COLLECTIONS = (list, tuple, set)
# What a literal may be, for a subclass of each of these.
_SCALARS: dict[type, tuple[type, ...]] = {
    int: (int,),
    float: (int, float),
    complex: (int, float, complex),
    str: (str,),
    bytes: (bytes,),
}


def parse_like(literal: str, old: Any) -> Any:
    """Return the value of LITERAL as a replacement for OLD. Raise `PathError` if OLD's type cannot hold it."""
    if is_code(old):
        raise PathError("a function, a class or a module cannot be replaced; edit its file instead")
    if issubclass(type(old), enum.Enum) and (name := literal.rpartition(".")[2]) in type(old).__members__:
        return type(old)[name]
    takes_text = _takes_text(old)
    try:
        value = ast.literal_eval(literal)
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        if takes_text or adapter_of(old).shape == "color":
            value = literal
        elif literal.lower() in _WORDS:
            value = _WORDS[literal.lower()]
        else:
            raise PathError(f"{literal[:60]!r} is not a literal, such as 3, 'text', True or (1, 2)") from None
    if takes_text and type(value) in (int, float):
        value = literal  # As it was typed, so that a Decimal keeps its digits.
    if value is not None and adapter_of(old).shape in _NUMERIC_SHAPES and (base := _library_base(old)) is not type(old):
        base.update(old, _from_numbers(base, value))  # In place, as the game's subclass has other state too.
        return old
    return _convert_like(old, value)


def with_items(old: Any, items: list[Any]) -> Any:
    """Return a tuple of OLD's type that holds ITEMS."""
    if hasattr(old, "_fields") and len(items) != len(old):
        raise PathError(f"a {name_of(type(old))} takes {len(old)} values, not {len(items)}")
    return _new_like(old, tuple, items)


def _takes_text(old: Any) -> bool:
    kind = type(unboxed(old))
    if issubclass(kind, enum.Enum):
        return False
    return issubclass(kind, (str, os.PathLike, *_exact_numbers(), *_dates()))


def _exact_numbers() -> list[type]:
    return _imported("decimal", "Decimal") + _imported("fractions", "Fraction")


def _dates() -> list[type]:
    return _imported("datetime", "date") + _imported("datetime", "time")


def _imported(module: str, name: str) -> list[type]:
    """Return a list with that class if the game has imported its module, or else an empty one."""
    kind = getattr(sys.modules.get(module), name, None)
    return [kind] if isinstance(kind, type) else []


def _convert_like(old: Any, value: Any) -> Any:
    """Convert VALUE to the type of OLD, or raise `PathError`."""
    kind = type(old)
    shape = adapter_of(old).shape
    if value is None or old is None:
        return value
    if issubclass(kind, enum.Enum):
        return kind(value)
    if shape in _NUMERIC_SHAPES and _library_base(old) is kind:
        return _from_numbers(kind, value)
    if shape == "array":
        copy = old.copy()
        copy[...] = value
        return copy
    new = _numpy_scalar_like(old, value) if shape == "number" else _scalar_like(old, value)
    if new is None:
        new = _container_like(old, value)
    if new is not None:
        return new
    if kind in _LITERAL_TYPES:  # The literal itself says which of these is wanted.
        return value
    raise PathError(f"it is of type {name_of(kind)}, which cannot be made from {repr(value)[:60]}")


def _scalar_like(old: Any, value: Any) -> Any:
    """Convert VALUE to the scalar type of OLD, or return None if that is not possible."""
    kind: Any = type(old)
    if kind is bool:
        return bool(value) if type(value) is int and value in (0, 1) else None
    for base, accepted in _SCALARS.items():
        if issubclass(kind, base) and type(value) in accepted:
            return _new_like(old, base, value)
    try:
        for base in _exact_numbers():
            if issubclass(kind, base) and type(value) in (int, float, str):
                return _new_like(old, base, str(value), copies_slots=False)
        if issubclass(kind, tuple(_dates())) and type(value) is str:
            return type(old).fromisoformat(value)
    except (ValueError, ArithmeticError):
        return None
    is_path = issubclass(kind, tuple(_imported("pathlib", "PurePath")))
    return type(old)(value) if is_path and type(value) is str else None


def _numpy_scalar_like(old: Any, value: Any) -> Any:
    if type(value) not in (bool, int, float, complex, str, bytes):
        return None
    try:
        new = type(old)(value)
    except (ValueError, TypeError, OverflowError):
        return None
    is_whole = type(unboxed(old)) in (bool, int)
    return None if is_whole and unboxed(new) != value else new


def _container_like(old: Any, value: Any) -> Any:
    """Convert VALUE to the container type of OLD, or return None if that is not possible.

    The new container is filled by its built-in base class, so none of the game's code runs.
    """
    kind = type(old)
    if issubclass(kind, (UserList, UserDict)):
        if (data := _container_like(old.data, value)) is None:
            return None
        new = _new_like(old, object)
        vars(new)["data"] = data
        return new
    if issubclass(kind, dict):
        return _dict_like(old, value) if type(value) is dict else None
    if issubclass(kind, bytearray) and type(value) is bytes:
        value = list(value)
    if type(value) not in _COLLECTIONS and value != {}:  # There is no literal for an empty set.
        return None
    bases = (list, tuple, set, frozenset, deque, bytearray, array.array)
    base: Any = next((candidate for candidate in bases if issubclass(kind, candidate)), None)
    if base is None:
        return None
    old_items = list(base.__iter__(old))
    if base is tuple and len(old_items) == len(value):
        return with_items(old, list(map(_convert_like, old_items, value)))
    model = _typical(old_items)
    items = [_convert_like(model, item) for item in value]
    if base is tuple:
        return with_items(old, items)
    if base is frozenset:
        return _new_like(old, base, items)
    if base is array.array:
        return _new_like(old, base, old.typecode, items)
    new = _new_like(old, base)
    if base is deque:
        if old.maxlen is not None and len(items) > old.maxlen:
            raise PathError(f"this {name_of(kind)} holds at most {old.maxlen} items, not {len(items)}")
        deque.__init__(new, items, old.maxlen)
    else:
        base.__init__(new, items)
    return new


def _dict_like(old: Any, value: dict[Any, Any]) -> Any:
    base: Any = next(candidate for candidate in (OrderedDict, defaultdict, dict) if issubclass(type(old), candidate))
    new = _new_like(old, base)
    if base is defaultdict:
        defaultdict.__init__(new, old.default_factory)
    model = _typical(list(dict.values(old)))
    for key, item in value.items():
        base.__setitem__(new, key, _convert_like(dict.get(old, key, model), item))
    return new


def _typical(items: list[Any]) -> Any:
    """Return the first of ITEMS if they are all of one type, or else None."""
    return items[0] if items and all(type(item) is type(items[0]) for item in items) else None


def _new_like(old: Any, base: Any, *arguments: Any, copies_slots: bool = True) -> Any:
    """Create an object of OLD's class with OLD's attributes.

    BASE creates it, as the subclass may take other arguments.
    """
    kind = type(old)
    new = base.__new__(kind, *arguments)
    if kind.__dictoffset__:
        object.__getattribute__(new, "__dict__").update(object.__getattribute__(old, "__dict__"))
    if not copies_slots:
        return new
    for members in map(members_of, bases_of(kind)):
        if "__slots__" not in members:
            continue
        for member in members.values():
            if type(member) is MemberDescriptorType:
                with contextlib.suppress(AttributeError):  # The slot is empty.
                    member.__set__(new, member.__get__(old))
    return new


def _library_base(value: Any) -> Any:
    """Return the library's rect, vector or colour type that VALUE is an instance of."""
    return next(base for base in bases_of(type(value)) if is_registered(base))


def _from_numbers(kind: Any, value: Any) -> Any:
    if not isinstance(value, (tuple, list, str)):
        raise PathError(f"a {name_of(kind)} takes several numbers, such as (1, 2)")
    return kind(*value) if tuple in bases_of(kind) else kind(value)
