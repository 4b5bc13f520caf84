"""Reads the state that a type written in C stores outside its attributes, so that changes to it can be detected."""

from __future__ import annotations

import gc
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from .type_adapters import bases_of, is_code, members_of, module_of, name_of

_HEAP_TYPE, _IMMUTABLE_TYPE = 1 << 9, 1 << 8  # A class statement makes a heap type that is not immutable.
_flags_of: Callable[[type], int] = vars(type)["__flags__"].__get__


def _generator(kind: Any, value: Any) -> list[Any]:
    """Return a generator's position and variables. `f_locals` would keep a copy of those alive."""
    referents = [
        referent for referent in gc.get_referents(value) if not is_code(referent) and name_of(type(referent)) != "code"
    ]
    frames = [referent for referent in referents if name_of(type(referent)) == "frame"]
    if frames:  # In Python 3.10 the frame holds the variables.
        referents = [
            referent for referent in gc.get_referents(frames[0]) if name_of(type(referent)) not in ("code", "frame")
        ]
    position = value.gi_frame.f_lasti if value.gi_frame is not None else None
    return [position, *(referent for referent in referents if type(referent) is not dict or "__name__" not in referent)]


def _reduced(kind: Any, value: Any) -> list[Any]:
    return list(kind.__reduce__(value)[1:])


def _stream(kind: Any, value: Any) -> list[Any]:
    return [kind.getvalue(value), kind.tell(value)]


# By the C type's name. Each calls that type's own methods, never a subclass's.
_READERS: dict[str, Callable[[Any, Any], list[Any]]] = {
    **dict.fromkeys(("object", "SimpleNamespace", "Generic", "tzinfo"), lambda kind, value: []),
    **dict.fromkeys(("int", "float", "complex", "str", "bytes", "count"), lambda kind, value: [kind.__repr__(value)]),
    **dict.fromkeys(("date", "timedelta", "timezone", "partial"), _reduced),
    **dict.fromkeys(("list_iterator", "tuple_iterator", "range_iterator", "slice"), _reduced),
    **dict.fromkeys(("datetime", "time"), lambda kind, value: list(kind.__reduce_ex__(value, 4)[1])),
    **dict.fromkeys(("BytesIO", "StringIO"), _stream),
    **dict.fromkeys(("Mask", "memoryview"), lambda kind, value: [memoryview(value).tobytes()]),
    "Decimal": lambda kind, value: [kind.__str__(value)],
    "Random": lambda kind, value: [repr(kind.getstate(value))],
    "generator": _generator,
}


def c_state_of(value: Any) -> list[Any] | None:
    """Return values that represent the C state of VALUE, or None if that cannot be read."""
    kind = next(base for base in bases_of(type(value)) if _is_written_in_c(base))
    if (read := _READERS.get(name_of(kind))) is not None:
        with suppress(TypeError, ValueError, BufferError):  # Such as a stream that has been closed.
            return read(kind, value)
    return None


def _is_written_in_c(kind: type) -> bool:
    flags = _flags_of(kind)
    if not flags & _HEAP_TYPE or flags & _IMMUTABLE_TYPE:
        return True
    return module_of(kind) == "_random" and "getstate" in members_of(kind)
