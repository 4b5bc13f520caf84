"""Finds the files that are mapped into memory, and maps other files in their place without the game noticing.

Linux lists a process's mappings. Elsewhere, a subclass of `mmap.mmap` notes each one as it is made.
"""

from __future__ import annotations

import contextlib
import weakref
from collections.abc import Callable
from typing import Any

from ..patching.patches import Patches
from .context import Context
from .descriptors import Mapping
from .system import descriptors, paths


class _NotedMap:
    """One of the game's `mmap` objects, with its file."""

    def __init__(self, owner: Any, path: str, offset: int) -> None:
        self.owner = weakref.ref(owner)
        self.path = path
        self.offset = offset

    @property
    def is_open(self) -> bool:
        return (owner := self.owner()) is not None and not owner.closed


_noted: dict[int, _NotedMap] = {}  # by the object's id


def watch_memory_maps(context: Context, patches: Patches) -> None:
    """Note the game's memory maps, if the system does not list them."""
    if not descriptors.LISTS_MAPPINGS:
        patches.after_import("mmap", lambda module: patches.attribute(module, "mmap", _noting_class(module, context)))


def shared_mappings() -> list[Mapping]:
    """Return the mappings whose writes reach their files."""
    if descriptors.LISTS_MAPPINGS:
        return descriptors.listed_mappings()
    found = []
    for noted in list(_noted.values()):
        owner = noted.owner()
        if owner is not None and not owner.closed:
            with memoryview(owner) as view:
                found.append(Mapping(_address(view), len(view), noted.offset, not view.readonly, noted.path, owner))
    return found


def noted_files() -> list[str]:
    """Return the file of each open map that was noted. It is quicker than `shared_mappings`."""
    return [noted.path for noted in list(_noted.values()) if noted.is_open]


def remap(moved: Callable[[str], str | None]) -> None:
    """Map MOVED(path) at the address of each mapped file for which it returns a path."""
    for mapping in shared_mappings():
        if (path := moved(mapping.path)) is not None:
            descriptors.map_instead(mapping, path)
            if mapping.owner is not None:
                _noted[id(mapping.owner)].path = paths.plain(path)


def _noting_class(module: Any, context: Context) -> type:
    real = module.mmap

    def __new__(kind: type, *arguments: Any, **keywords: Any) -> Any:
        made = real.__new__(kind, *arguments, **keywords)
        given = dict(zip(descriptors.MMAP_PARAMETERS, arguments, strict=False)) | keywords
        is_private = given.get("access") == module.ACCESS_COPY or given.get("flags", 0) & _private_flag(module)
        if given["fileno"] >= 0 and not is_private and context.is_watching:
            for key in [key for key, noted in list(_noted.items()) if not noted.is_open]:
                _noted.pop(key, None)
            with context.unwatched(), contextlib.suppress(OSError):
                _noted[id(made)] = _NotedMap(made, descriptors.path_of(given["fileno"]), given.get("offset", 0))
        return made

    return type("mmap", (real,), {"__module__": "mmap", "__doc__": real.__doc__, "__slots__": (), "__new__": __new__})


def _private_flag(module: Any) -> int:
    return int(getattr(module, "MAP_PRIVATE", 0))


def _address(view: memoryview) -> int:
    """Return where VIEW's bytes are. `from_buffer` of ctypes would refuse a view that is read-only."""
    import ctypes

    buffer = (ctypes.c_void_p * 16)()  # room for a `Py_buffer`, whose first field is the address
    api = ctypes.pythonapi
    api["PyObject_GetBuffer"](ctypes.py_object(view), buffer, 0)
    address = buffer[0] or 0
    api["PyBuffer_Release"](buffer)
    return address
