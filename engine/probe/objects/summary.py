"""Summarises a value: as a short text to show, or as a snapshot or checksum for detecting changes."""

from __future__ import annotations

import enum
import zlib
from dataclasses import dataclass
from itertools import islice
from types import FunctionType, MethodType, ModuleType
from typing import Any

from ..observations import Fingerprint
from .c_state import c_state_of
from .libraries import register_imported_libraries
from .type_adapters import (
    ATOMIC_SHAPES,
    adapter_of,
    count_of,
    fields_of,
    is_code,
    is_literal_key,
    is_scalar,
    items_of,
    name_of,
    stored_in,
)

MAX_FINGERPRINTED = 20_000

_MAX_TEXT_LENGTH = 200
_MAX_ITEMS = 6
_MAX_CHECKSUM_BYTES = 1 << 18


class TooLarge(Exception):
    """A value holds too many others to be fingerprinted."""


@dataclass(slots=True)
class _InProgress:
    """A value whose children `fingerprint` is still processing."""

    key: int
    pending: list[Any]
    digest: int


def short_text(value: Any) -> str:
    """Return a short text for VALUE, like `repr` but without running the game's code."""
    register_imported_libraries()
    try:
        text = _text(value, 2)
    except Exception:  # Such as a surface whose display has been closed.
        text = f"<{name_of(type(value))}>"
    return text if len(text) <= _MAX_TEXT_LENGTH else text[: _MAX_TEXT_LENGTH - 3] + "..."


def shallow_snapshot(value: Any, depth: int, width: int) -> Any:
    """Return a comparable copy of VALUE, DEPTH levels deep and WIDTH items wide, that refers to no game object."""
    if is_scalar(value):
        return "nan" if value != value else value
    view = adapter_of(value)
    if view.numbers is not None:
        return tuple(view.numbers(value))
    if view.shape == "array" and view.contents is not None and depth >= 0:
        contents = view.contents(value)
        return zlib.crc32(contents) if contents.nbytes <= _MAX_CHECKSUM_BYTES else contents.nbytes
    if view.shape in ATOMIC_SHAPES or issubclass(type(value), (enum.Enum, int, float, str)):
        return short_text(value)
    if is_code(value):
        is_lambda = type(value) is FunctionType and value.__name__ == "<lambda>"
        return _code_text(value), is_lambda and value.__code__.co_firstlineno
    count = count_of(value)
    if depth <= 0 and not (depth == 0 and 0 < count <= 4):
        return name_of(type(value)), count
    parts = [*islice(fields_of(value).items(), width), *items_of(value, 0, width)]
    return name_of(type(value)), count, [(name, shallow_snapshot(part, depth - 1, width)) for name, part in parts]


def fingerprint(value: Any) -> Fingerprint:
    """Return a checksum of all that VALUE holds, followed by the names of the types whose state cannot be read.

    A value that is held twice is read once, and counts in both places.
    """
    unreadable: set[str] = set()
    digests: dict[int, int] = {}
    visited: list[Any] = []  # referenced, so that their ids are not reused
    budget = MAX_FINGERPRINTED
    top = _InProgress(0, [value], 0)
    stack = [top]
    while stack:
        holder = stack[-1]
        if holder.pending:
            value = holder.pending.pop()
            if is_scalar(value):
                holder.digest = zlib.crc32(ascii(value).encode() + b",", holder.digest)
                continue
            if id(value) not in digests:
                digest, children = _digest_and_children(value, budget + 1, unreadable)
                budget -= len(children)
                if budget < 0:
                    raise TooLarge(f"it holds over {MAX_FINGERPRINTED:,} values; name a part of it")
                visited.append(value)
                digests[id(value)] = len(stack)  # A placeholder, in case a cycle leads back to it.
                stack.append(_InProgress(id(value), children, digest))
                continue
            digest = digests[id(value)]
        else:
            digest = digests[holder.key] = stack.pop().digest
        if stack:
            stack[-1].digest = zlib.crc32(b"#%d," % digest, stack[-1].digest)
    return [top.digest, *sorted(unreadable)]


def _digest_and_children(value: Any, limit: int, unreadable: set[str]) -> tuple[int, list[Any]]:
    """Return a checksum of VALUE without its children, and those children."""
    view = adapter_of(value)
    digest = zlib.crc32(ascii(shallow_snapshot(value, -1, 0)).encode())
    if is_code(value) or view.shape in ATOMIC_SHAPES:
        state = c_state_of(value) if view.shape == "value" else None
        return digest, state or []
    if view.contents is not None:
        contents = view.contents(value)
        digest = zlib.crc32(contents, digest)
        if view.shape != "array" or contents.nbytes:  # An array of objects has none.
            return digest, []
    children = [*(stored_in(value) if view.numbers else fields_of(value)).items(), *items_of(value, 0, limit)]
    keys = [key for key in islice(dict.keys(value), limit) if not is_literal_key(key)] if view.shape == "{:}" else []
    if not view.shape:
        state = c_state_of(value)
        if state is None:
            unreadable.add(name_of(type(value)))
        keys += state or []
    return zlib.crc32(ascii([name for name, _ in children]).encode(), digest), [
        *keys,
        *(child for _, child in children),
    ]


def _text(value: Any, depth: int) -> str:
    kind = type(value)
    view = adapter_of(value)
    if kind is str or kind is bytes:
        return repr(value[:_MAX_TEXT_LENGTH])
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
            return f"{name_of(kind)}({base.__repr__(value)[:_MAX_TEXT_LENGTH]})"
    fields = fields_of(value) if depth == 2 or view.shape == "()" else {}
    if view.length is not None and not (view.shape == "()" and fields):
        return _contents(value, view.shape, depth)
    shown = ((name, field) for name, field in fields.items() if not name.startswith("_"))
    return f"<{name_of(kind)}{''.join(f' {name}={_text(field, 0)}' for name, field in islice(shown, _MAX_ITEMS))}>"


def _contents(value: Any, shape: str, depth: int) -> str:
    count = count_of(value)
    limit = _MAX_ITEMS if depth or count <= 4 else 0
    parts = [_text(item, depth - 1) for _, item in items_of(value, 0, limit if depth >= 0 else 0)]
    if shape == "{:}":
        parts = [f"{_text(key, 0)}: {part}" for key, part in zip(dict.keys(value), parts, strict=False)]
    if count > len(parts):
        parts.append(f"... {count:,} in all")
    trailing_comma = "," if shape == "()" and count == 1 else ""
    return shape[0] + ", ".join(parts) + trailing_comma + shape[-1]


def _code_text(value: Any) -> str:
    kind = type(value)
    if issubclass(kind, type):
        return f"<class {name_of(value)}>"
    if issubclass(kind, ModuleType):
        return f"<module {vars(ModuleType)['__dict__'].__get__(value).get('__name__')}>"
    function = value.__func__ if kind is MethodType else value
    return f"<function {function.__qualname__}>" if type(function) is FunctionType else "<function>"
