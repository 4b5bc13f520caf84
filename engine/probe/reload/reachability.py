"""Finds every object that the game can reach from its variables, without running any of its code."""

from __future__ import annotations

import gc
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from types import AsyncGeneratorType, CodeType, CoroutineType, FrameType, FunctionType, GeneratorType
from typing import Any

from ..ownership import is_plumbing
from .changes import is_class, members, module_name_of
from .modules import OwnModule
from .namespaces import is_module, namespace_of

_SCALAR_TYPES = frozenset(map(id, (int, float, str, bool, bytes, type(None))))

Batch = tuple[list[Any], str]  # objects, and the label of the root that leads to them


def reachable(roots: Iterable[Batch], modules: Iterable[OwnModule]) -> Iterator[Batch]:
    """Yield each object that ROOTS lead to once, nearest first, in batches of one type. No module is entered.

    A watch may call this in every frame. Batches let one call of `gc.get_referents` serve many objects.
    """
    namespaces = [module.namespace for module in modules]
    own_names = {namespace.get("__name__") for namespace in namespaces}
    visited = {id(namespace): namespace for namespace in namespaces}
    readers: dict[int, Callable[[list[Any], set[Any]], list[Any]]] = {}  # by the id of a type
    pending = deque(roots)
    while pending:
        values, label = pending.popleft()
        referents = []
        for type_id, batch in _unvisited_by_type(values, visited).items():
            yield batch, label
            if type_id not in readers:
                readers[type_id] = _reader_for(batch[0])
            referents += readers[type_id](batch, own_names)
        if referents:
            pending.append((referents, label))


def _unvisited_by_type(values: list[Any], visited: dict[int, Any]) -> dict[int, list[Any]]:
    """Group the VALUES that are neither scalars nor in VISITED by the id of their type, and add them to VISITED."""
    batches: dict[int, list[Any]] = {}
    previous_type = None
    batch = None
    for value in values:
        if type(value) is not previous_type:  # Long runs of one type are common, as in a tile map.
            previous_type = type(value)
            type_id = id(previous_type)
            batch = None if type_id in _SCALAR_TYPES else batches.setdefault(type_id, [])
        if batch is not None and (key := id(value)) not in visited:
            visited[key] = value
            batch.append(value)
    return {type_id: batch for type_id, batch in batches.items() if batch}


def _reader_for(value: Any) -> Callable[[list[Any], set[Any]], list[Any]]:
    """Return the function that lists what objects of VALUE's type refer to."""
    if _is_dead_end(value):
        return lambda batch, own_names: []
    if type(value) is FunctionType:
        return _function_referents
    if is_class(value):
        return _class_referents
    if issubclass(type(value), (GeneratorType, CoroutineType, AsyncGeneratorType)):
        return _generator_referents
    if issubclass(type(value), getattr(sys.modules.get("numpy"), "ndarray", ())):
        return _array_referents
    return lambda batch, own_names: gc.get_referents(*batch)


def _is_dead_end(value: Any) -> bool:
    """Return whether the walk stops at VALUE. Framescope's own objects would lead to the values stored for rewind."""
    if is_module(value) or type(value) is CodeType or type(value) is FrameType:
        return True
    module = sys.modules.get(module_name_of(type(value)))
    file = namespace_of(module).get("__file__") if is_module(module) else None
    return type(file) is str and is_plumbing(file)


def _function_referents(functions: list[Any], own_names: set[Any]) -> list[Any]:
    referents = []
    for function in functions:
        if function.__module__ in own_names:
            referents += [function.__defaults__, function.__kwdefaults__, function.__closure__, vars(function)]
    return referents


def _generator_referents(generators: list[Any], own_names: set[Any]) -> list[Any]:
    """Return the variables of GENERATORS. In Python 3.10 their frames hold those, and a frame is a dead end."""
    referents = gc.get_referents(*generators)
    for frame in [value for value in referents if type(value) is FrameType]:
        held = gc.get_referents(frame)
        referents += [value for value in held if value is not frame.f_globals and value is not frame.f_builtins]
    return referents


def _array_referents(arrays: list[Any], own_names: set[Any]) -> list[Any]:
    """Return the objects in numpy ARRAYS, which the garbage collector does not see."""
    ndarray = sys.modules["numpy"].ndarray
    referents = gc.get_referents(*arrays)
    for array in arrays:
        plain = ndarray.view(array, ndarray)  # A subclass may override any method.
        if plain.dtype.hasobject:
            referents += plain.ravel().tolist()
    return referents


def _class_referents(classes: list[Any], own_names: set[Any]) -> list[Any]:
    return [value for kind in classes if module_name_of(kind) in own_names for value in members(kind).values()]
