"""Finds the live objects that a reload affects. It looks only at their types, so none of the game's code runs."""

from __future__ import annotations

import functools
import gc
from collections.abc import Collection
from types import AsyncGeneratorType, CoroutineType, FrameType, FunctionType, GeneratorType
from typing import Any

from .changes import ancestors, is_class, module_name_of

_FRAMES = {GeneratorType: "gi_frame", CoroutineType: "cr_frame", AsyncGeneratorType: "ag_frame"}


class Heap:
    """An index, by type, of all the objects that the garbage collector tracks."""

    def __init__(self) -> None:
        self._by_type: dict[int, list[Any]] = {}
        for value in _all_objects():
            self._by_type.setdefault(id(type(value)), []).append(value)

    @property
    def functions(self) -> list[FunctionType]:
        return self._of(FunctionType)

    @property
    def caches(self) -> list[Any]:
        """The wrappers made by `functools.cache` and `lru_cache`."""
        return self._of(type(functools.cache(int)))

    @property
    def suspended(self) -> list[FrameType]:
        """The frames of unfinished generators and coroutines."""
        frames = (getattr(value, name) for kind, name in _FRAMES.items() for value in self._of(kind))
        return [frame for frame in frames if frame is not None]

    @functools.cached_property
    def classes(self) -> list[type]:
        return [value for group in self._by_type.values() if is_class(group[0]) for value in group]

    def instances_from(self, module_names: Collection[object]) -> list[Any]:
        """Return the instances of the classes that those modules define."""
        groups = (group for group in self._by_type.values() if module_name_of(type(group[0])) in module_names)
        return [value for group in groups for value in group]

    def has_instance(self, owner: type) -> bool:
        """Return whether an instance of OWNER or of a subclass exists."""
        return any(base is owner for group in self._by_type.values() for base in ancestors(type(group[0])))

    def _of(self, kind: type) -> list[Any]:
        return self._by_type.get(id(kind), [])


def _all_objects() -> list[Any]:
    gc.collect()  # What is found must not depend on when the collector last ran.
    objects = gc.get_objects()
    if any(value is _all_objects for value in objects):
        return objects
    del objects
    gc.unfreeze()  # Frozen objects are not listed.
    try:
        gc.collect()
        return gc.get_objects()
    finally:
        gc.freeze()
