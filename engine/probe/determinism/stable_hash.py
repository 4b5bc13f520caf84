"""Makes the order of a set of a game's objects repeat. Python hashes them by address, which differs in every run.

Each object gets the next serial number as its hash, the first time that it is hashed. Nothing is added to the game's
classes, because dataclasses, Protocols and the like read a class's attributes. Instead `object.__hash__` itself is
replaced, by a descriptor that gives serial numbers for the game's classes and the usual hash for all others.
"""

from __future__ import annotations

import functools
import gc
import sys
import weakref
from collections.abc import Callable, Sequence
from typing import Any

from ..patching.built_in_types import replace_member
from ..patching.type_slots import hash_by_address, set_finalized_flag

counter = [0]  # the last hash that was given out
addresses: dict[int, int] = {}  # by hash, which is the same in every replay and so can name an object

# These are by address, not on the objects, whose attributes a game may save or copy.
_hashes: dict[int, int] = {}
_hash_methods: dict[int, Callable[[], int]] = {}  # for the same objects: what `object.__hash__` binds to
_weak_references: dict[int, weakref.ref[Any]] = {}
# An object with __slots__ may take no weak reference, so its entry outlives it. The garbage collector's "finalized"
# flag, which a new object never has, tells it from a later object at the same address.
_flagged_hashes: dict[int, int] = {}

_counted_classes: dict[int, weakref.ref[type]] = {}  # by address, since a metaclass may hash by counter too
_counted_names: set[tuple[str, str]] = set()  # `dataclass(slots=True)` and attrs replace a class with a copy.
_classes_hashed_by_address: set[int] = set()

_ADDRESS_HASH: Any = vars(object)["__hash__"]
_class_namespace: Callable[[type], Any] = vars(type)["__dict__"].__get__  # These bypass a game's metaclass.
_class_mro: Callable[[type], tuple[type, ...]] = vars(type)["__mro__"].__get__
_class_qualname: Callable[[type], str] = vars(type)["__qualname__"].__get__
_class_weakref_offset: Callable[[type], int] = vars(type)["__weakrefoffset__"].__get__


class _ObjectHash:
    """Stands in for the slot wrapper `object.__hash__`, and looks like it."""

    __slots__ = ()
    # The module's globals may be gone as the interpreter exits, while objects are still being hashed.
    _weakly_referenced = _hashes
    _flagged = _flagged_hashes
    _is_finalized = staticmethod(gc.is_finalized)
    _id = staticmethod(id)
    _partial = functools.partial
    _none_type = type(None)
    _address_hash = staticmethod(_ADDRESS_HASH)
    _is_exiting = staticmethod(sys.is_finalizing)

    def __get__(
        self, instance: object, owner: type | None = None, _known: Any = _hash_methods.get, _id: Any = id
    ) -> Any:
        # This runs for every sprite in every frame, so what it needs comes as default arguments, the quickest way.
        return _known(_id(instance)) or self._bind(instance, owner)

    def _bind(self, instance: object, owner: type | None) -> Any:
        if instance is None and owner is not self._none_type:
            return self
        serial = self._flagged.get(self._id(instance)) if self._is_finalized(instance) else None
        if serial is not None:
            return serial.__hash__  # A method-wrapper, as the real one gives, and quick to call.
        return self._partial(self, instance).__call__  # Only a call may use up a serial number.

    def __call__(self, /, *arguments: object) -> int:
        address_hash: int = self._address_hash(*arguments)  # It also refuses wrong arguments.
        instance = arguments[0]
        if self._is_exiting():
            return self._weakly_referenced.get(self._id(instance), address_hash)
        return given_hash(instance) or _first_hash(instance) or address_hash

    def __getattr__(self, name: str) -> Any:
        return getattr(_ADDRESS_HASH, name)

    def __repr__(self) -> str:
        return repr(_ADDRESS_HASH)

    def __reduce__(self) -> Any:
        return getattr, (object, "__hash__")

    __class__ = property(lambda _: type(_ADDRESS_HASH))
    __doc__ = _ADDRESS_HASH.__doc__


_OBJECT_HASH = _ObjectHash()


def hash_by_counter(kind: Any) -> Any:
    """Make the instances of the class KIND hash by serial number, unless it defines a hash of its own.

    As a decorator it must be outermost, because `dataclass` and similar decorators may set `__hash__`.
    """
    if not issubclass(type(kind), type) or not _has_default_hash(kind):
        return kind
    if not _class_weakref_offset(kind) and _inherited(kind, "__del__") is not None:
        return kind  # There is no way to tell when such an object has gone.
    is_first = vars(object)["__hash__"] is not _OBJECT_HASH
    if is_first:
        replace_member(object, "__hash__", _OBJECT_HASH)
    try:
        _refresh_hash_slot(kind)
    except TypeError:  # A decorator returned a built-in type, or a C metaclass has its own rules.
        return kind
    if is_first or id(kind) in _classes_hashed_by_address:
        _keep_address_hashes(kind)
    _add_counted_class(kind)
    _counted_names.add(_full_name(kind))
    return kind


def given_hash(instance: object) -> int | None:
    """Return INSTANCE's serial number, or None if it has not been hashed."""
    address = id(instance)
    if address in _hashes:
        return _hashes[address]
    if address not in _flagged_hashes:
        return None
    kind = type(instance)
    cannot_be_flagged = not _class_weakref_offset(kind) and _inherited(kind, "__del__") is not None
    is_same_object = gc.is_finalized(instance) or (cannot_be_flagged and is_counted(kind))
    return _flagged_hashes[address] if is_same_object else None


def give_hash(instance: object, serial: int) -> int:
    """Make SERIAL the hash of INSTANCE, unless it has one. Return its hash."""
    if (earlier := given_hash(instance)) is not None:
        return earlier
    address = id(instance)
    _forget(address)
    addresses[serial] = address
    if _class_weakref_offset(type(instance)):
        _weak_references[address] = weakref.ref(instance, lambda _, forget=_forget: forget(address))  # type: ignore[misc]
        serial = _hashes.setdefault(address, serial)
        _hash_methods[address] = serial.__hash__
        return serial
    if _inherited(type(instance), "__del__") is None:
        set_finalized_flag(instance)
    return _flagged_hashes.setdefault(address, serial)


def serial_numbers(instances: Sequence[object], ids: list[int]) -> list[int | None]:
    """Return the `given_hash` of each of INSTANCES, which are all of one class, and have those IDS."""
    if _class_weakref_offset(type(instances[0])):
        return list(map(_hashes.get, ids))
    return list(map(given_hash, instances))


def set_serial_number(instance: object, serial: int | None) -> None:
    """Give INSTANCE the hash that it had at a snapshot, in place of any other."""
    _forget(id(instance))
    if serial is not None:
        give_hash(instance, serial)


def claim_serial_numbers(instances: Sequence[object], ids: list[int]) -> None:
    """Have each of INSTANCES go by its hash again, which a replay may have given to its twin."""
    pairs = zip(serial_numbers(instances, ids), ids, strict=True)
    addresses.update((serial, address) for serial, address in pairs if serial is not None)


def object_with(serial: int) -> Any:
    """Return the living object whose hash is SERIAL, or None."""
    reference = _weak_references.get(addresses.get(serial, 0))
    return None if reference is None else reference()


def take_back(last: int) -> None:
    """Forget the hashes after LAST, which were assigned only because the debugger inspected the objects."""
    while counter[0] > last:
        _forget(addresses.get(counter[0], 0))
        counter[0] -= 1


def _first_hash(instance: object) -> int | None:
    """Give INSTANCE the next serial number, if its class is one of the game's."""
    kind = type(instance)
    if is_counted(kind):
        counter[0] += 1
        return give_hash(instance, counter[0])
    _classes_hashed_by_address.add(id(kind))
    if _has_default_hash(kind):
        hash_by_address(kind)  # So a library's class comes this slow way only once.
    return None


def _forget(
    address: int,
    tables: tuple[dict[int, Any], ...] = (_hashes, _hash_methods, _flagged_hashes, _weak_references, addresses),
) -> None:
    # The globals may be gone, as the interpreter exits.
    hashes, hash_methods, flagged_hashes, weak_references, by_hash = tables
    hash_methods.pop(address, None)
    weak_references.pop(address, None)
    serial = hashes.pop(address, 0) or flagged_hashes.pop(address, 0)
    if by_hash.get(serial) == address:
        del by_hash[serial]


def _inherited(kind: type, name: str) -> Any:
    for base in _class_mro(kind):
        if name in (namespace := _class_namespace(base)):
            return namespace[name]
    return None


def _has_default_hash(kind: type) -> bool:
    method = _inherited(kind, "__hash__")
    return method is _OBJECT_HASH or method is _ADDRESS_HASH


def _full_name(kind: type) -> tuple[str, str]:
    module = _class_namespace(kind).get("__module__")
    return module if type(module) is str else "", _class_qualname(kind)


def is_counted(kind: type) -> bool:
    """Return whether the instances of KIND hash by serial number."""
    if id(kind) in _counted_classes:
        return True
    if any(id(base) in _counted_classes or _full_name(base) in _counted_names for base in _class_mro(kind)):
        _add_counted_class(kind)
        return True
    return False


def _add_counted_class(kind: type) -> None:
    _counted_classes[id(kind)] = weakref.ref(kind, functools.partial(_counted_classes.pop, id(kind)))


def _refresh_hash_slot(kind: type) -> None:
    """Have CPython look up `__hash__` again for KIND and its subclasses, as it does after any assignment."""
    is_own = "__hash__" in _class_namespace(kind)
    type.__setattr__(kind, "__hash__", _OBJECT_HASH)
    if not is_own:
        type.__delattr__(kind, "__hash__")


def _keep_address_hashes(kind: type) -> None:
    """Fix the hash of KIND's existing instances, which a decorator or a metaclass may have put in a set."""
    _classes_hashed_by_address.discard(id(kind))
    for instance in gc.get_referrers(kind):
        if type(instance) is kind:
            give_hash(instance, _ADDRESS_HASH(instance))
