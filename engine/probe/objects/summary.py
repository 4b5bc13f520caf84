"""A short text for a value, and a token that differs when the value does."""

from __future__ import annotations

import enum
import zlib
from dataclasses import dataclass
from itertools import islice
from types import FunctionType, MethodType, ModuleType
from typing import Any

from .insides import insides_of
from .libraries import follow_imports
from .type_adapters import (
    SINGLE_SHAPES,
    count_of,
    fields_of,
    is_code,
    is_literal_key,
    is_scalar,
    items_of,
    name_of,
    stored_in,
    view_of,
)

MAX_FINGERPRINTED = 20_000

_LONGEST = 200
_MAX_ITEMS = 6
_LARGEST_CHECKSUMMED = 1 << 18


class TooLarge(Exception):
    pass


@dataclass(slots=True)
class _Open:
    """A value that `fingerprint` is part of the way through."""

    key: int
    waiting: list[Any]
    digest: int


def glimpse(value: Any) -> str:
    follow_imports()
    try:
        text = _text(value, 2)
    except Exception:  # Such as a surface whose display has been closed.
        text = f"<{name_of(type(value))}>"
    return text if len(text) <= _LONGEST else text[: _LONGEST - 3] + "..."


def token(value: Any, depth: int, width: int) -> Any:
    """It holds on to none of the game's objects. It goes DEPTH levels down, and WIDTH items along each."""
    if is_scalar(value):
        return "nan" if value != value else value
    view = view_of(value)
    if view.numbers is not None:
        return tuple(view.numbers(value))
    if view.shape == "array" and view.contents is not None and depth >= 0:
        contents = view.contents(value)
        return zlib.crc32(contents) if contents.nbytes <= _LARGEST_CHECKSUMMED else contents.nbytes
    if view.shape in SINGLE_SHAPES or issubclass(type(value), (enum.Enum, int, float, str)):
        return glimpse(value)
    if is_code(value):
        is_lambda = type(value) is FunctionType and value.__name__ == "<lambda>"
        return _code_text(value), is_lambda and value.__code__.co_firstlineno
    count = count_of(value)
    if depth <= 0 and not (depth == 0 and 0 < count <= 4):
        return name_of(type(value)), count
    parts = [*islice(fields_of(value).items(), width), *items_of(value, 0, width)]
    return name_of(type(value)), count, [(name, token(part, depth - 1, width)) for name, part in parts]


def fingerprint(value: Any) -> list[Any]:
    """A checksum of all that it holds, however deep, and then the names of the types whose state cannot be read.

    What is held twice is gone through once, and counts in both places.
    """
    unread: set[str] = set()
    digests: dict[int, int] = {}
    kept: list[Any] = []  # so that their ids stay theirs
    left = MAX_FINGERPRINTED
    top = _Open(0, [value], 0)
    stack = [top]
    while stack:
        holder = stack[-1]
        if holder.waiting:
            value = holder.waiting.pop()
            if is_scalar(value):
                holder.digest = zlib.crc32(ascii(value).encode() + b",", holder.digest)
                continue
            if id(value) not in digests:
                digest, children = _opened(value, left + 1, unread)
                if (left := left - len(children)) < 0:
                    raise TooLarge(f"it holds over {MAX_FINGERPRINTED:,} values; name a part of it")
                kept.append(value)
                digests[id(value)] = len(stack)  # Until it is done, for what leads back to it.
                stack.append(_Open(id(value), children, digest))
                continue
            digest = digests[id(value)]
        else:
            digest = digests[holder.key] = stack.pop().digest
        if stack:
            stack[-1].digest = zlib.crc32(b"#%d," % digest, stack[-1].digest)
    return [top.digest, *sorted(unread)]


def _opened(value: Any, most: int, unread: set[str]) -> tuple[int, list[Any]]:
    """A checksum of what it is in itself, and the values that it holds."""
    view = view_of(value)
    digest = zlib.crc32(ascii(token(value, -1, 0)).encode())
    if is_code(value) or view.shape in SINGLE_SHAPES:
        return digest, (insides_of(value) or [] if view.shape == "value" else [])
    if view.contents is not None:
        digest = zlib.crc32(contents := view.contents(value), digest)
        if view.shape != "array" or contents.nbytes:  # An array of objects has none.
            return digest, []
    children = [*(stored_in(value) if view.numbers else fields_of(value)).items(), *items_of(value, 0, most)]
    keys = [key for key in islice(dict.keys(value), most) if not is_literal_key(key)] if view.shape == "{:}" else []
    if not view.shape:
        if (insides := insides_of(value)) is None:
            unread.add(name_of(type(value)))
        keys += insides or []
    return zlib.crc32(ascii([name for name, _ in children]).encode(), digest), [*keys, *(each for _, each in children)]


def _text(value: Any, depth: int) -> str:
    kind, view = type(value), view_of(value)
    if kind is str or kind is bytes:
        return repr(value[:_LONGEST])
    if kind is float and depth < 2:
        return repr(float(f"{value:.6g}"))
    if is_scalar(value):
        return repr(value) if kind is not int or value.bit_length() < 600 else "<a very large int>"
    if view.text is not None:
        return view.text(value)
    if is_code(value):
        return _code_text(value)
    if issubclass(kind, enum.Enum):
        name, held = map(fields_of(value).get, ("_name_", "_value_"))  # Flags that are combined may have no name.
        return f"{name_of(kind)}.{name}" if name else f"{name_of(kind)}({_text(held, 0)})"
    for base in (int, float, str):
        if issubclass(kind, base):
            return f"{name_of(kind)}({base.__repr__(value)[:_LONGEST]})"
    fields = fields_of(value) if depth == 2 or view.shape == "()" else {}
    if view.length is not None and not (view.shape == "()" and fields):
        return _contents(value, view.shape, depth)
    shown = ((name, each) for name, each in fields.items() if not name.startswith("_"))
    return f"<{name_of(kind)}{''.join(f' {name}={_text(each, 0)}' for name, each in islice(shown, _MAX_ITEMS))}>"


def _contents(value: Any, shape: str, depth: int) -> str:
    count = count_of(value)
    most = _MAX_ITEMS if depth or count <= 4 else 0
    parts = [_text(item, depth - 1) for _, item in items_of(value, 0, most if depth >= 0 else 0)]
    if shape == "{:}":
        parts = [f"{_text(key, 0)}: {part}" for key, part in zip(dict.keys(value), parts, strict=False)]
    parts += [f"... {count:,} in all"] * (count > len(parts))
    return shape[0] + ", ".join(parts) + "," * (shape == "()" and count == 1) + shape[-1]


def _code_text(value: Any) -> str:
    kind = type(value)
    if issubclass(kind, type):
        return f"<class {name_of(value)}>"
    if issubclass(kind, ModuleType):
        return f"<module {vars(ModuleType)['__dict__'].__get__(value).get('__name__')}>"
    function = value.__func__ if kind is MethodType else value
    return f"<function {function.__qualname__}>" if type(function) is FunctionType else "<function>"
