"""The parts of the standard library's types that are written in C. Any other such type cannot be kept."""

from __future__ import annotations

import _random
import array
import gc
import io
from collections import OrderedDict, defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from types import SimpleNamespace
from typing import Any

from .buffers import Chunks
from .parts import Derived, Entries, Items, Memory, Mortal, Part, Plain, Reference, Requirement
from .special_parts import CachedCalls, Members, Structure

# Given a type that is written in C, it returns the parts of its objects, or None if it does not know the type.
TypeTable = Callable[[Any], Sequence[Part] | None]

# All these are by the name of the type, so that nothing has to be imported.
_STATELESS = {
    "builtins": "object NoneType NotImplementedType ellipsis code frame traceback getset_descriptor member_descriptor "
    "wrapper_descriptor method_descriptor classmethod_descriptor PyCapsule",
    "types": "SimpleNamespace GenericAlias UnionType",
    "datetime": "tzinfo timezone",
    "zoneinfo": "ZoneInfo",
    "re": "Pattern Match",
    "operator": "itemgetter attrgetter methodcaller",
    "_struct": "Struct",
    "_abc": "_abc_data",
    "collections": "_tuplegetter",
    "_collections": "_tuplegetter",
    "_json": "Scanner Encoder",
    "_thread": "_ThreadHandle",
    "_contextvars": "ContextVar Context",
}
_IMMUTABLE = {
    "builtins": "int float complex str bytes range",
    "datetime": "date time datetime timedelta",
    "decimal": "Decimal",
}
_ITERATORS = {
    "builtins": "list_iterator list_reverseiterator tuple_iterator range_iterator str_iterator str_ascii_iterator "
    "bytes_iterator bytearray_iterator iterator callable_iterator reversed enumerate zip map filter",
    "itertools": "cycle count repeat chain islice zip_longest takewhile dropwhile filterfalse starmap",
}
_WRAPPERS = {
    "builtins": "method builtin_function_or_method builtin_method method-wrapper staticmethod classmethod property "
    "slice super mappingproxy dict_keys dict_values dict_items odict_keys odict_values odict_items",
    "functools": "partial",
}
_GENERATORS = {"generator": "gi", "coroutine": "cr", "async_generator": "ag"}  # with the prefix of their attributes


def standard_parts(base: Any) -> Sequence[Part] | None:
    """Return the parts of BASE's objects, apart from their attributes."""
    if base in _CONTAINERS:
        return _CONTAINERS[base]
    if issubclass(base, tuple):  # such as `time.struct_time`
        return _CONTAINERS[tuple]
    if issubclass(base, BaseException):
        return [Reference("args", vars(BaseException)["args"])]
    if _is_among(base, _STATELESS) or base.__name__.endswith(("cython_function_or_method", "cython_function")):
        return []
    if _is_among(base, _IMMUTABLE):
        return [Plain("", base.__repr__)]
    if _is_among(base, _ITERATORS):
        return [Structure(base)]
    if _is_among(base, _WRAPPERS):
        return [Derived(_wrapped)]
    if issubclass(base, io.IOBase):
        return [Requirement(_file_being_written, Mortal), Requirement(_open_file)]
    return _by_name(base)


def _is_among(base: type, names: dict[str, str]) -> bool:
    return base.__name__ in names.get(base.__module__, "").split()


def _by_name(base: Any) -> Sequence[Part] | None:
    match f"{base.__module__}.{base.__name__}".removeprefix("builtins."):
        case "cell":
            return [Reference("", vars(base)["cell_contents"])]
        case "functools._lru_cache_wrapper":
            return [CachedCalls()]
        case "_thread.lock":
            return [Plain("", base.locked, lambda lock, is_held: lock.acquire(False) if is_held else lock.release())]
        case "_thread.RLock":  # Its text has its owner and its count. Only that owner could set them back.
            return [Plain("", base.__repr__)]
        case "_thread._local":
            return [Derived(lambda local: [base.__getattribute__(local, "__dict__")])]
        case "_queue.SimpleQueue":
            return _queue_parts(base)
        case name if name in _GENERATORS:
            return [Requirement(_paused_generator)]
    return None


def _wrapped(wrapper: Any) -> list[Any]:
    """Return what WRAPPER refers to. Its `__dict__`, if it has one, is a part of its own."""
    referents = gc.get_referents(wrapper)
    own = getattr(wrapper, "__dict__", None) if type(wrapper).__dictoffset__ else None
    return [each for each in referents if each is not own and each is not type(wrapper)]


def _open_file(file: Any) -> str:
    try:
        is_closed = file.closed
    except ValueError:  # It has been detached.
        is_closed = True
    return "" if is_closed else "is an open file"


def _file_being_written(file: Any) -> str:
    return "is a file that is open for writing" if _open_file(file) and file.writable() else ""


def _paused_generator(generator: Any) -> str:
    """One that is running is on the parked stack, and is kept with that."""
    name = type(generator).__name__
    prefix = _GENERATORS[name]
    is_paused = getattr(generator, f"{prefix}_frame") is not None and not getattr(generator, f"{prefix}_running")
    return f"is a running {name.replace('_', ' ')}" if is_paused else ""


def _queue_parts(base: Any) -> list[Part]:
    def refill(queue: Any, items: Sequence[Any]) -> None:
        for _ in range(base.qsize(queue)):
            base.get_nowait(queue)
        for item in items:
            base.put_nowait(queue, item)

    def iterate(queue: Any) -> Iterator[Any]:
        """Taking the items out and putting them back is the only way to see them."""
        items = [base.get_nowait(queue) for _ in range(base.qsize(queue))]
        refill(queue, items)
        return iter(items)

    return [Items(SimpleNamespace(__iter__=iterate, __len__=base.qsize), refill)]


def _refill_list(some_list: list[Any], items: Sequence[Any]) -> None:
    list.__setitem__(some_list, slice(None), items)


def _refill_deque(some_deque: deque[Any], items: Sequence[Any]) -> None:
    deque.clear(some_deque)
    deque.extend(some_deque, items)


def _refill_array(some_array: array.array[Any], chunks: Chunks) -> None:
    items = array.array(some_array.typecode, b"".join(chunks))
    array.array.__setitem__(some_array, slice(None), items)


def _stream_parts(base: Any) -> list[Part]:
    def read(stream: Any) -> Any:
        return None if stream.closed else (base.getvalue(stream), base.tell(stream))

    def write(stream: Any, state: Any) -> None:
        if state is None:
            base.close(stream)
        else:
            base.__init__(stream, state[0])  # This opens it again too.
            base.seek(stream, state[1])

    return [Plain("", read, write)]


def bytes_in(value: Any) -> memoryview | bytes:
    """Return the bytes of an object that offers a buffer."""
    whole = memoryview(value)
    return whole.cast("B") if whole.nbytes and whole.c_contiguous else whole.tobytes()


_CONTAINERS: dict[type, Sequence[Part]] = {
    list: [Items(list, _refill_list)],
    tuple: [Items(tuple)],
    deque: [Items(deque, _refill_deque)],
    dict: [Entries(dict)],
    OrderedDict: [Entries(OrderedDict)],
    defaultdict: [Entries(dict), Reference("default_factory", vars(defaultdict)["default_factory"])],
    set: [Members(set)],
    frozenset: [Members(frozenset)],
    bytearray: [Memory(bytes_in, lambda value, chunks: bytearray.__setitem__(value, slice(None), b"".join(chunks)))],
    array.array: [Memory(bytes_in, _refill_array)],
    io.BytesIO: _stream_parts(io.BytesIO),
    io.StringIO: _stream_parts(io.StringIO),
    _random.Random: [Plain("getstate()", _random.Random.getstate, _random.Random.setstate)],
}
