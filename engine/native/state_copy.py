"""Copies a native game's state, and puts it back. The copy is a pickle that never leaves this process's memory.

Modules, classes, functions and a few chosen objects are anchors: they keep their identity, and get their contents back.
"""

import ctypes
import enum
import functools
import gc
import io
import pickle
import sys
import types
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any

import numpy as np

from ..core.cvars.variable import Cvar
from ..probe.determinism.stable_hash import give_hash, given_hash
from ..render.draw import Draw
from ..render.image import Image
from .api import Decl
from .rebuilding import Rebuilder, filled_slots, slots_of

_Cached: Any = type(functools.cache(int))
_NEVER_COPIED = (
    type, types.ModuleType, types.FunctionType, types.CodeType, types.MemberDescriptorType, types.GetSetDescriptorType,
    types.GenericAlias, types.UnionType, property, staticmethod, classmethod, functools.cached_property, enum.Enum,
    _Cached, Image, Cvar, Decl, Draw,
)  # fmt: skip
_EMPTY = object()  # as a cell's contents

# What keeps its identity, and the names of its attributes that count; None for all.
Anchor = tuple[Any, Collection[str] | None]


def _shared(index: int) -> Any:
    """Stand for an object that is not copied. The unpickler replaces this function with a look-up in its list."""


def _with_hash(serial: int, make: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
    instance = make(*arguments)
    give_hash(instance, serial)
    return instance


def _is_special(name: str) -> bool:
    return (name.startswith("__") and name.endswith("__")) or name == "_abc_impl"


def _contents(anchor: Any, names: Collection[str] | None) -> dict[str, Any]:
    """Return what ANCHOR holds, by name."""
    if type(anchor) is dict:
        return dict(anchor)
    if isinstance(anchor, types.CellType):
        try:
            return {"cell_contents": anchor.cell_contents}
        except ValueError:
            return {}
    if names is not None:
        return {name: getattr(anchor, name) for name in names}
    found = {name: value for name, value in vars(anchor).items() if not _is_special(name)}
    if isinstance(anchor, types.FunctionType):
        found |= {"__defaults__": anchor.__defaults__, "__kwdefaults__": anchor.__kwdefaults__}
    elif isinstance(anchor, enum.Enum):  # Its name and value are the class's, but the game may add attributes.
        found = {name: value for name, value in found.items() if not (name.startswith("_") and name.endswith("_"))}
    else:
        found |= {slot.__name__: value for slot, value in filled_slots(anchor, slots_of(type(anchor)))}
    return found


def _refill(anchor: Any, names: Collection[str] | None, contents: dict[str, Any]) -> None:
    """Make ANCHOR hold CONTENTS, and nothing else."""
    if type(anchor) is dict:
        anchor.clear()
        anchor.update(contents)
        return
    # Not through the game's own __setattr__, nor an Enum's.
    kind: Any = type if isinstance(anchor, type) else object
    now = _contents(anchor, names)
    for name in now.keys() - contents.keys():
        kind.__delattr__(anchor, name)
    for name, value in contents.items():
        if now.get(name, _EMPTY) is not value:
            kind.__setattr__(anchor, name, value)


class _Pickler(pickle.Pickler):
    """Pickles the anchors' contents. It shares what cannot change, and adds the game's classes as anchors."""

    def __init__(
        self, file: io.BytesIO, anchors: list[Anchor], uncopied: Iterable[object], modules: Collection[str]
    ) -> None:
        super().__init__(file, pickle.HIGHEST_PROTOCOL)
        self.shared: list[Any] = []
        self._anchors = anchors
        self._uncopied = {id(value) for value in (*uncopied, *(anchor for anchor, _ in anchors))}
        self._modules = modules
        self._rebuilder = Rebuilder(modules)
        self.dispatch_table = self._rebuilder.dispatch_table

    def reducer_override(self, value: Any) -> Any:
        kind = type(value)
        if value is _shared:
            return NotImplemented
        if (
            issubclass(kind, _NEVER_COPIED)
            or id(value) in self._uncopied
            or kind.__module__ in ("typing", "__future__")
        ):
            return self._share(value)
        if issubclass(kind, io.IOBase) and value.closed:
            return self._share(value)
        if kind is np.ndarray and type(base := value.base) is np.ndarray and value.size:
            return _as_view(value, base)
        if kind is types.MethodType:  # Pickle would look it up again by its name, and might find another.
            return types.MethodType, (value.__func__, value.__self__)
        reduced = self._rebuilder.reduce(value)
        if (serial := given_hash(value)) is None:
            return reduced or NotImplemented
        make, arguments, *rest = reduced or value.__reduce_ex__(pickle.HIGHEST_PROTOCOL)
        return _with_hash, (serial, make, arguments), *rest

    def _share(self, value: Any) -> Any:
        self.shared.append(value)
        is_new = id(value) not in self._uncopied and isinstance(value, (type, types.FunctionType, _Cached, enum.Enum))
        if is_new and value.__module__ in self._modules:
            cells = [cell for cell in getattr(value, "__closure__", None) or () if id(cell) not in self._uncopied]
            if isinstance(value, _Cached):
                cells += _cache_of(value)
            self._uncopied.update(map(id, cells))
            self._anchors += [(anchor, None) for anchor in (value, *cells)]
        return _shared, (len(self.shared) - 1,)


def _cache_of(function: Any) -> list[dict[Any, Any]]:
    """Return the dict of a `functools.cache`. A cache with a size limit has links that cannot be copied."""
    dicts = [value for value in gc.get_referents(function) if type(value) is dict and value is not vars(function)]
    return dicts if function.cache_info().maxsize is None else []


def _keeps_its_order(original: Any) -> bool:
    """Whether a set that is made again from its items is laid out as it is. That depends on all that it has held."""
    base: Any = set if issubclass(type(original), set) else frozenset
    items = list(base.__iter__(original))
    again = base(items)
    slots_used = ctypes.c_ssize_t.from_address(id(original) + object.__basicsize__).value  # Removed items count too.
    is_alike = list(map(id, again)) == list(map(id, items)) and _table_size(again, base) == _table_size(original, base)
    return is_alike and (slots_used == len(items) or len(items) < 2)


def _table_size(some_set: Any, base: Any) -> int:
    return int(base.__sizeof__(some_set) - type(some_set).__basicsize__)


def _as_view(view: Any, base: Any) -> Any:
    """Return a reduce value that keeps VIEW a view of BASE. Pickle would make it a separate array."""
    if base.dtype.hasobject or not base.flags.c_contiguous:
        return NotImplemented
    return np.ndarray, (view.shape, view.dtype, base, view.ctypes.data - base.ctypes.data, view.strides)


class _Unpickler(pickle.Unpickler):
    shared: Sequence[Any] = ()

    def find_class(self, module: str, name: str) -> Any:
        return self.shared.__getitem__ if (module, name) == (__name__, "_shared") else super().find_class(module, name)


class StateCopy:
    """A copy of a native game's objects, which can be restored any number of times."""

    def __init__(self, anchors: Iterable[Anchor], generators: Sequence[Any], modules: Collection[str]) -> None:
        """MODULES are the game's own. For an object that cannot be copied, this raises what pickle does."""
        self._anchors = list(anchors)
        file = io.BytesIO()
        pickler = _Pickler(file, self._anchors, (*generators, sys.stdout, sys.stderr), modules)
        for anchor in self._anchors:  # It grows as classes and functions are met.
            pickler.dump(_contents(*anchor))
        self._data = file.getvalue()
        self._shared = pickler.shared
        copied = (value for _, value in pickler.memo.copy().values())
        self.is_exact = all(_keeps_its_order(value) for value in copied if issubclass(type(value), (set, frozenset)))

    def __len__(self) -> int:
        return len(self._data) + 8 * len(self._shared) + 64 * len(self._anchors)

    def restore(self) -> None:
        unpickler = _Unpickler(io.BytesIO(self._data))
        unpickler.shared = self._shared
        for anchor, contents in [(anchor, unpickler.load()) for anchor in self._anchors]:
            _refill(*anchor, contents)
