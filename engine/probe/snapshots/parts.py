"""The kinds of state that most objects are made of, each with a way to read it in bulk and to write it back."""

from __future__ import annotations

import marshal
import zlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, compress, groupby
from typing import Any, NamedTuple

from . import buffers
from .buffers import Buffers
from .cpython import attributes
from .cpython.frames import UNBOUND
from .cpython.memory import has_same_items, ids_of

_MARSHAL_VERSION = 2  # A later one writes a value differently when something else refers to it too.
_MAX_HASHED_BYTES = 1 << 20

Objects = Sequence[Any]


class Unkeepable(Exception):
    """Raised for an object that a snapshot cannot keep, or cannot put back. The text follows the object's path."""

    def __init__(self, value: object, problem: str) -> None:
        super().__init__(problem)
        self.value = value


class Mortal(Unkeepable):
    """Raised for an object whose end the game can observe. Even an earlier snapshot may be keeping it alive."""


class Contents(NamedTuple):
    """One part of each object of a batch. The references of all the objects are in one row."""

    values: tuple[Any, ...] = ()
    counts: tuple[int, ...] = ()  # how many of the values each object has; one each if this is empty
    keys: tuple[Any, ...] = ()  # if there are any, one for each value
    names: tuple[tuple[Any, ...], ...] = ()  # if there are any, those of each object's values
    plain: bytes = b""  # a marshalled list, with data for each object that refers to no other object
    hidden: tuple[Any, ...] = ()  # if there are any, something for each object that is neither walked nor hashed


class Row(NamedTuple):
    """One object's share of a `Contents`."""

    values: tuple[Any, ...]
    keys: tuple[Any, ...]  # or names
    plain: Any
    hidden: Any


def rows_of(contents: Contents, count: int) -> Iterator[Row]:
    """Yield the share of each of the COUNT objects that CONTENTS was read from."""
    values, counts, keys, names, plain, hidden = contents
    data = marshal.loads(plain) if plain else None
    end = 0
    for index in range(count):
        start = end
        end += counts[index] if counts else 1
        own_keys = names[index] if names else keys[start:end]
        yield Row(values[start:end], own_keys, data[index] if data else None, hidden[index] if hidden else None)


def marshalled(data: Any) -> bytes:
    """Return plain DATA as bytes that depend only on its value."""
    return marshal.dumps(data, _MARSHAL_VERSION)


class Part(ABC):
    """One share of the state of the objects of some type. No method calls the game's code, other than `__hash__`."""

    step = "[{}]"  # how a path goes on to one of its values, given that value's key, name or position
    hashes_keys = False  # If so it is written last, because a key's hash may depend on the key's other parts.

    @abstractmethod
    def read(self, objects: Objects, store: Buffers | None) -> Contents:
        """Return this part of OBJECTS. With no STORE it is only for a digest, which needs nothing `hidden`."""

    def put(self, value: Any, row: Row) -> None:
        """Give VALUE this part as it was in ROW."""
        raise Unkeepable(value, "has changed in a way that cannot be undone")

    def changed(self, objects: Objects, kept: Contents, store: Buffers) -> Iterator[tuple[Any, Row]]:
        """Yield each of OBJECTS in which this part differs from KEPT, with what it was."""
        now = self.read(objects, store)
        is_alike = now.counts == kept.counts and now.names == kept.names and now.plain == kept.plain
        is_alike = is_alike and has_same_items(now.values, kept.values) and has_same_items(now.keys, kept.keys)
        if is_alike and (
            has_same_items(now.hidden, kept.hidden) or all(map(self.is_same_hidden, now.hidden, kept.hidden))
        ):
            return
        count = len(objects)
        for value, old, new in zip(objects, rows_of(kept, count), rows_of(now, count), strict=True):
            is_alike = has_same_items(old.values, new.values) and has_same_items(old.keys, new.keys)
            is_alike = is_alike and (not kept.plain or marshalled(old.plain) == marshalled(new.plain))
            if not (is_alike and self.is_same_hidden(new.hidden, old.hidden)):
                yield value, old

    def is_same_hidden(self, now: Any, kept: Any) -> bool:
        return bool(now == kept)


class Items(Part):
    """The items of a list, a tuple or the like, whose class in C is BASE."""

    def __init__(self, base: Any, refill: Callable[[Any, tuple[Any, ...]], object] | None = None) -> None:
        self._base = base
        self._refill = refill

    def read(self, objects: Objects, store: Buffers | None) -> Contents:
        values = chain.from_iterable(map(self._base.__iter__, objects))
        return Contents(tuple(values), tuple(map(self._base.__len__, objects)))

    def put(self, value: Any, row: Row) -> None:
        assert self._refill is not None  # The others cannot change.
        self._refill(value, row.values)


class Entries(Part):
    """The keys and values of a dict, whose class in C is BASE."""

    hashes_keys = True

    def __init__(self, base: Any) -> None:
        self._base = base

    def read(self, objects: Objects, store: Buffers | None) -> Contents:
        base = self._base
        values = tuple(chain.from_iterable(map(dict.values, objects)))
        keys = tuple(chain.from_iterable(map(dict.__iter__, objects)))
        if base is not dict:  # An `OrderedDict` has an order of its own, and its `values` would call `__getitem__`.
            by_key = [dict(zip(map(id, dict.__iter__(each)), dict.values(each), strict=True)) for each in objects]
            orders = [list(base.__iter__(each)) for each in objects]
            keys = tuple(chain.from_iterable(orders))
            values = tuple(found[id(key)] for found, order in zip(by_key, orders, strict=True) for key in order)
        return Contents(values, tuple(map(dict.__len__, objects)), keys)

    def put(self, value: Any, row: Row) -> None:
        self._base.clear(value)
        for key, item in zip(row.keys, row.values, strict=True):
            self._base.__setitem__(value, key, item)


class Attributes(Part):
    """The instance attributes of the objects of the class KIND."""

    step = ".{}"

    def __init__(self, kind: type, dict_descriptor: Any, may_be_inline: bool) -> None:
        self._kind = kind
        self._descriptor = dict_descriptor
        self._may_be_inline = may_be_inline
        self._names: dict[bytes, tuple[str, ...]] = {}  # by insertion order

    def read(self, objects: Objects, store: Buffers | None) -> Contents:
        values: list[Any] = []
        names: list[tuple[Any, ...]] = []
        dicts: list[dict[Any, Any] | None] = []  # A game may share one `__dict__` among objects, or hold on to it.
        orders = attributes.insertion_orders(objects) if self._may_be_inline else [None] * len(objects)
        end = 0
        for order, run in groupby(orders):
            start = end
            end += len(list(run))
            alike = objects[start:end]
            if order is None:
                found = list(map(self._descriptor.__get__, alike))
                values += chain.from_iterable(map(dict.values, found))
                shapes = list(map(tuple, map(dict.__iter__, found)))
                distinct: dict[tuple[Any, ...], tuple[Any, ...]] = {}
                names += [distinct.setdefault(shape, shape) for shape in shapes]
                dicts += found
            else:
                if order not in self._names:
                    self._names[order] = attributes.names_in(self._kind, order)
                values += attributes.values_in(alike, order)
                names += [self._names[order]] * len(alike)
                dicts += [None] * len(alike)
        return Contents(tuple(values), tuple(map(len, names)), names=tuple(names), hidden=tuple(dicts))

    def is_same_hidden(self, now: Any, kept: Any) -> bool:
        return now is kept or kept is None  # Being given a `__dict__` since is no change.

    def put(self, value: Any, row: Row) -> None:
        now = self.read([value], None)
        if row.hidden is None and now.hidden[0] is None:
            if now.names[0] != row.keys:
                for name in now.names[0]:
                    object.__delattr__(value, name)
            for name, item in zip(row.keys, row.values, strict=True):
                object.__setattr__(value, name, item)
            return
        target = {} if row.hidden is None else row.hidden
        dict.clear(target)
        dict.update(target, zip(row.keys, row.values, strict=True))
        if now.hidden[0] is not target:
            self._descriptor.__set__(value, target)


class SomeAttributes(Part):
    """The attributes that WHOLE reads, without those that are LEFT_OUT. It is only for a digest."""

    step = Attributes.step

    def __init__(self, whole: Attributes, left_out: Collection[str]) -> None:
        self._whole = whole
        self._left_out = left_out

    def read(self, objects: Objects, store: Buffers | None) -> Contents:
        whole = self._whole.read(objects, store)
        values = compress(whole.values, (name not in self._left_out for name in chain.from_iterable(whole.names)))
        names = tuple(tuple(name for name in shape if name not in self._left_out) for shape in whole.names)
        return Contents(tuple(values), tuple(map(len, names)), names=names)


class Reference(Part):
    """One field that refers to an object, such as a slot. DESCRIPTOR reads and writes it."""

    def __init__(self, name: str, descriptor: Any) -> None:
        self.step = f".{name}" if name else ""
        self._descriptor = descriptor

    def read(self, objects: Objects, store: Buffers | None) -> Contents:
        with suppress(AttributeError, ValueError):
            return Contents(tuple(map(self._descriptor.__get__, objects)))
        return Contents(tuple(map(self._read_one, objects)))

    def put(self, value: Any, row: Row) -> None:
        if row.values[0] is UNBOUND:
            self._descriptor.__delete__(value)
        else:
            self._descriptor.__set__(value, row.values[0])

    def _read_one(self, value: Any) -> Any:
        try:
            return self._descriptor.__get__(value)
        except (AttributeError, ValueError):
            return UNBOUND


class Derived(Part):
    """References that never change, such as a bound method's object. FIND returns those of one object."""

    step = ""

    def __init__(self, find: Callable[[Any], Iterable[Any]]) -> None:
        self._find = find

    def read(self, objects: Objects, store: Buffers | None) -> Contents:
        found = [tuple(self._find(each)) for each in objects]
        return Contents(tuple(chain.from_iterable(found)), tuple(map(len, found)))

    def changed(self, objects: Objects, kept: Contents, store: Buffers) -> Iterator[tuple[Any, Row]]:
        return iter(())


class Plain(Part):
    """State that GET returns as numbers, strings and tuples of them. Without SET, it must not have changed."""

    def __init__(
        self,
        name: str,
        get: Callable[[Any], Any],
        set: Callable[[Any, Any], object] | None = None,
        is_hashed: bool = True,
    ) -> None:
        self.step = f".{name}" if name else ""
        self._get = get
        self._set = set
        self._is_hashed = is_hashed

    def read(self, objects: Objects, store: Buffers | None) -> Contents:
        if store is None and not self._is_hashed:
            return Contents()
        return Contents(plain=marshalled(list(map(self._get, objects))))

    def put(self, value: Any, row: Row) -> None:
        if self._set is None:
            super().put(value, row)
        else:
            self._set(value, row.plain)


def plain_fields(base: type, names: str) -> list[Part]:
    """Return a part for each of the attributes NAMES that this version of the C class BASE has."""
    fields = {name: getattr(base, name) for name in names.split() if hasattr(base, name)}
    return [Plain(name, field.__get__, field.__set__) for name, field in fields.items()]


class Memory(Part):
    """A block of bytes. VIEW returns it, and FILL writes it, unless the view is writable and keeps its length."""

    step = ""

    def __init__(
        self,
        view: Callable[[Any], memoryview | bytes],
        fill: Callable[[Any, buffers.Chunks], object] | None = None,
        is_hashed: bool = True,
    ) -> None:
        self._view = view
        self._fill = fill
        self._is_hashed = is_hashed

    def read(self, objects: Objects, store: Buffers | None) -> Contents:
        if store is not None:
            return Contents(hidden=tuple(map(store.copy, ids_of(objects), map(self._view, objects))))
        if not self._is_hashed:
            return Contents()
        blocks = map(self._view, objects)
        return Contents(
            plain=marshalled([f"bytes with the CRC {zlib.crc32(b[:_MAX_HASHED_BYTES]):08x}" for b in blocks])
        )

    def changed(self, objects: Objects, kept: Contents, store: Buffers) -> Iterator[tuple[Any, Row]]:
        for value, chunks in zip(objects, kept.hidden, strict=True):
            if not buffers.holds(self._view(value), chunks):
                yield value, Row((), (), None, chunks)

    def put(self, value: Any, row: Row) -> None:
        if self._fill is not None:
            self._fill(value, row.hidden)
            return
        memory = self._view(value)
        if isinstance(memory, bytes) or memory.readonly or len(memory) != sum(map(len, row.hidden)):
            super().put(value, row)
        else:
            buffers.write(memory, row.hidden)


class Requirement(Part):
    """Keeps nothing, but refuses an object for which PROBLEM returns a text."""

    def __init__(self, problem: Callable[[Any], str], error: type[Unkeepable] = Unkeepable) -> None:
        self._problem = problem
        self._error = error

    def read(self, objects: Objects, store: Buffers | None) -> Contents:
        for value in objects if store is not None else ():
            if problem := self._problem(value):
                raise self._error(value, problem)
        return Contents()

    def changed(self, objects: Objects, kept: Contents, store: Buffers) -> Iterator[tuple[Any, Row]]:
        return iter(())
