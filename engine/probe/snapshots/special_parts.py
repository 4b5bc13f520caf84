"""The parts of namespaces, sets, iterators and caches, and an object's serial number."""

from __future__ import annotations

import gc
import sys
from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import chain
from types import FunctionType
from typing import Any

from ..determinism import stable_hash
from .buffers import Buffers
from .cpython import memory, sets
from .cpython.frames import UNBOUND
from .parts import Contents, Objects, Part, Row, Unkeepable, marshalled

# What Python itself puts in a module or a class, some of it only when it is first asked for.
_MACHINERY = frozenset((
    "__builtins__", "__loader__", "__spec__", "__file__", "__cached__", "__path__", "__doc__", "__warningregistry__",
    "__annotations__", "__annotate__", "__annotate_func__", "__annotations_cache__", "__conditional_annotations__",
    "__dict__", "__weakref__", "__slotnames__", "__firstlineno__", "__static_attributes__", "__orig_bases__",
    "__parameters__", "__dataclass_fields__", "__dataclass_params__", "__protocol_attrs__", "_abc_impl",
    "_value2member_map_",
))  # fmt: skip
_VALUE_TYPES = frozenset(map(id, (int, float, str, bytes, bool)))

_class_namespace: Callable[[type], Any] = vars(type)["__dict__"].__get__  # It bypasses a game's metaclass.


class _Namespace(Part):
    """The names in a module or a class."""

    step = ".{}"

    def contents_of(self, value: Any) -> dict[str, Any]:
        raise NotImplementedError

    def read(self, objects: Objects, store: Buffers | None) -> Contents:
        found = list(map(self.contents_of, objects))
        values = tuple(chain.from_iterable(map(dict.values, found)))
        return Contents(values, tuple(map(len, found)), names=tuple(map(tuple, found)))


def _without_machinery(names: dict[str, Any]) -> dict[str, Any]:
    for name in _MACHINERY:
        names.pop(name, None)
    return names


class Globals(_Namespace):
    """The variables of a module, whose object here is its namespace."""

    def contents_of(self, value: Any) -> dict[str, Any]:
        return _without_machinery(value.copy())

    def put(self, value: Any, row: Row) -> None:
        names = tuple(self.contents_of(value))
        if names != row.keys:  # Their order counts too.
            for name in names:
                del value[name]
        value.update(zip(row.keys, row.values, strict=True))


class OwnGlobals(Globals):
    """The variables of a module, less those that it has from the namespaces IMPORTED. This is only for a digest."""

    def __init__(self, imported: Sequence[dict[str, Any]]) -> None:
        self._imported = imported

    def contents_of(self, value: Any) -> dict[str, Any]:
        names = super().contents_of(value)
        for other in self._imported:
            names = {name: item for name, item in names.items() if other.get(name, UNBOUND) is not item}
        return names


class ClassAttributes(_Namespace):
    """The attributes of a class."""

    def contents_of(self, value: Any) -> dict[str, Any]:
        names = _without_machinery(_class_namespace(value).copy())
        return {name: names[name] for name in sorted(names, key=str)}  # Their order cannot be put back.

    def put(self, value: Any, row: Row) -> None:
        now = self.contents_of(value)
        for name in now.keys() - set(row.keys):
            type.__delattr__(value, name)
        for name, item in zip(row.keys, row.values, strict=True):
            if now.get(name, UNBOUND) is not item:
                type.__setattr__(value, name, item)


class Chosen:
    """Stands for some attributes of one of our own objects, whose others are no part of the game's state."""

    __slots__ = ("names", "owner")

    def __init__(self, owner: object, names: Collection[str]) -> None:
        self.owner = owner
        self.names = tuple(names)


class ChosenAttributes(_Namespace):
    """The attributes that a `Chosen` stands for."""

    def contents_of(self, value: Chosen) -> dict[str, Any]:
        return {name: getattr(value.owner, name) for name in value.names}

    def put(self, value: Chosen, row: Row) -> None:
        for name, item in zip(row.keys, row.values, strict=True):
            setattr(value.owner, name, item)


class ChosenGlobals:
    """Stands for some variables of a module, whether or not they are set, when its others are not kept."""

    __slots__ = ("names", "namespace")

    def __init__(self, namespace: dict[str, Any], names: Collection[str]) -> None:
        self.namespace = namespace
        self.names = tuple(names)


class ChosenVariables(_Namespace):
    """The variables that a `ChosenGlobals` stands for."""

    def contents_of(self, value: ChosenGlobals) -> dict[str, Any]:
        return {name: value.namespace.get(name, UNBOUND) for name in value.names}

    def put(self, value: ChosenGlobals, row: Row) -> None:
        for name, item in zip(row.keys, row.values, strict=True):
            if item is UNBOUND:
                value.namespace.pop(name, None)
            else:
                value.namespace[name] = item


class Members(Part):
    """The members of a set or a frozenset, in their exact order."""

    step = "{{{}}}"

    def __init__(self, base: Any) -> None:
        self._base = base

    def read(self, objects: Objects, store: Buffers | None) -> Contents:
        found = list(map(tuple, map(self._base.__iter__, objects)))
        if store is None:  # The order of the others differs from run to run, so only their number is hashed.
            found = [members if _hash_repeatably(members) else (len(members),) for members in found]
        tables = tuple(map(sets.table_at, memory.ids_of(objects))) if store is not None and self._base is set else ()
        return Contents(tuple(chain.from_iterable(found)), tuple(map(len, found)), hidden=tables)

    def put(self, value: Any, row: Row) -> None:
        sets.put_table(value, row.hidden, row.values)


def _hash_repeatably(members: tuple[Any, ...]) -> bool:
    kinds = set(memory.type_ids_of(members)) - _VALUE_TYPES
    if kinds == {id(tuple)}:
        return _hash_repeatably(tuple(chain.from_iterable(each for each in members if type(each) is tuple)))
    return not kinds or all(id(type(each)) in _VALUE_TYPES or stable_hash.given_hash(each) for each in members)


class Structure(Part):
    """The whole C structure of an iterator of the class BASE, which has no way to be set back.

    The garbage collector must know of every reference in it, and it must point to no memory of its own.
    """

    step = ""

    def __init__(self, base: type) -> None:
        self._base = base
        self._length = base.__basicsize__ - memory.HEADER

    def read(self, objects: Objects, store: Buffers | None) -> Contents:
        found = list(map(self._references, objects))
        copies = () if store is None else tuple(self._body(each).tobytes() for each in objects)
        return Contents(tuple(chain.from_iterable(found)), tuple(map(len, found)), hidden=copies)

    def put(self, value: Any, row: Row) -> None:
        former = self._references(value)
        for reference in row.values:
            memory.add_reference(reference)
        self._body(value)[:] = row.hidden
        for reference in former:
            memory.drop_reference(reference)

    def _body(self, value: Any) -> memoryview:
        return memory.view(id(value) + memory.HEADER, self._length)

    def _references(self, value: Any) -> list[Any]:
        if type(value) is not self._base:
            raise Unkeepable(value, f"is a subclass of {self._base.__name__}, whose state cannot be kept")
        return [each for each in gc.get_referents(value) if each is not self._base]


class CachedCalls(Part):
    """The keys and results in an `lru_cache`, least recently used first."""

    hashes_keys = True

    def read(self, objects: Objects, store: Buffers | None) -> Contents:
        found = [self._entries(each) if store is not None else [] for each in objects]
        pairs = list(chain.from_iterable(found))
        return Contents(tuple(result for _, result in pairs), tuple(map(len, found)), tuple(key for key, _ in pairs))

    def put(self, value: Any, row: Row) -> None:
        """Fill the cache again by calling it, while a stand-in for its function gives the results that it had."""
        results = iter(row.values)
        is_typed = value.cache_parameters()["typed"]
        address = id(value) + memory.offset_of(value.__wrapped__, id(value), type(value).__basicsize__)
        mark = next(each for each in reversed(gc.get_referents(value)) if type(each) is object)

        def stand_in(*_: object, **__: object) -> Any:
            return next(results)

        value.cache_clear()
        memory.set_word(address, id(stand_in))
        try:
            for key in row.keys:
                arguments, named = _call_for(key, mark, is_typed)
                value(*arguments, **named)
        finally:
            memory.set_word(address, id(value.__wrapped__))

    def changed(self, objects: Objects, kept: Contents, store: Buffers) -> Iterator[tuple[Any, Row]]:
        # Filling it makes new keys, so those are compared by what they hold.
        def held(key: Any) -> list[int]:
            return list(map(id, key)) if type(key) is tuple else [id(key)]

        for value, row in super().changed(objects, kept, store):
            now = [(held(key), id(result)) for key, result in self._entries(value)]
            if now != [(held(key), id(result)) for key, result in zip(row.keys, row.values, strict=True)]:
                yield value, row

    def _entries(self, cached: Any) -> list[tuple[Any, Any]]:
        _, _, max_size, size = cached.cache_info()
        referents = gc.get_referents(cached)[1:]  # after its class
        if max_size is None:
            return list(referents[0].items())
        return list(zip(referents[0 : 3 * size : 3], referents[1 : 3 * size : 3], strict=True))


def _call_for(key: Any, mark: object, is_typed: bool) -> tuple[tuple[Any, ...], dict[str, Any]]:
    """Return the arguments of the call that an `lru_cache` stores under KEY. MARK comes before the named ones."""
    if type(key) is not tuple:
        return (key,), {}
    count = next((index for index, each in enumerate(key) if each is mark), None)
    if count is None:
        return key[: len(key) // 2] if is_typed else key, {}
    rest = key[count + 1 :]
    pairs = rest[: (len(rest) - count) // 3 * 2] if is_typed else rest  # The types of all the values come last.
    return key[:count], dict(zip(pairs[::2], pairs[1::2], strict=True))


class SerialNumber(Part):
    """The hash that `stable_hash` has given an object, if any."""

    def read(self, objects: Objects, store: Buffers | None) -> Contents:
        if store is None:
            return Contents()
        return Contents(plain=marshalled(stable_hash.serial_numbers(objects, memory.ids_of(objects))))

    def put(self, value: Any, row: Row) -> None:
        stable_hash.set_serial_number(value, row.plain)


def is_permanent(value: object) -> bool:
    """Return whether VALUE lasts as long as its module, so that keeping it alive changes nothing."""
    if type(value) is FunctionType:
        return "<" not in value.__qualname__
    return issubclass(type(value), (type, type(sys)))
