"""Makes the order of a set of a game's objects repeat. Python hashes them by address, which differs in every run."""

from __future__ import annotations

import weakref
from typing import Any

counter = [0]  # the last hash that was given out
_hashes: dict[int, int] = {}  # Not on the objects, whose attributes a game may save or copy.
_watchers: dict[int, weakref.ref[Any]] = {}
addresses: dict[int, int] = {}  # by hash, which is the same in every replay and so can name an object


def _hash(self: object) -> int:
    try:
        return _hashes[id(self)]
    except KeyError:
        counter[0] += 1
        return give_hash(self, counter[0])


def given_hash(instance: object) -> int | None:
    return _hashes.get(id(instance))


def object_with(serial: int) -> Any:
    watcher = _watchers.get(addresses.get(serial, 0))
    return None if watcher is None else watcher()


def take_back(last: int) -> None:
    """Those after LAST were given out only because someone looked."""
    while counter[0] > last:
        _forget(addresses.get(counter[0], 0))
        counter[0] -= 1


def give_hash(instance: object, serial: int) -> int:
    address = addresses[serial] = id(instance)
    if type(instance).__weakrefoffset__:
        _watchers[address] = weakref.ref(instance, lambda _: _forget(address))
    return _hashes.setdefault(address, serial)


def _forget(address: int, tables: tuple[dict[int, Any], ...] = (_hashes, _watchers, addresses)) -> None:
    hashes, watchers, by_hash = tables  # The globals may be gone, as the interpreter exits.
    watchers.pop(address, None)
    if by_hash.get(serial := hashes.pop(address, 0)) == address:
        del by_hash[serial]


def _forget_self(self: object) -> None:
    _forget(id(self))


def hash_by_counter(kind: Any) -> Any:
    """A class decorator. It goes outermost, so that `dataclass` and its like have had their say."""
    if not isinstance(kind, type):
        return kind
    inherited: Any = kind.__hash__
    if inherited is _hash:
        # Ours, from one base, must not hide the one that another base would have given.
        own = (vars(base)["__hash__"] for base in kind.__mro__ if "__hash__" in vars(base))
        if (rightful := next(each for each in own if each is not _hash)) is not object.__hash__:
            _set(kind, "__hash__", rightful)
    elif inherited is object.__hash__ and (kind.__weakrefoffset__ or not hasattr(kind, "__del__")):
        _set(kind, "__hash__", _hash)
        if not kind.__weakrefoffset__:
            _set(kind, "__del__", _forget_self)
    return kind


def _set(kind: type, name: str, value: object) -> None:
    try:
        type.__setattr__(kind, name, value)
    except TypeError:  # A decorator returned a built-in type, or a C metaclass has its own rules.
        return
