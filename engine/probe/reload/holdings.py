"""Goes through all that a game holds, by way of any kind of object, and runs none of its code."""

from __future__ import annotations

import gc
import sys
from collections import deque
from collections.abc import Iterable, Iterator
from types import CodeType, FrameType, FunctionType
from typing import Any

from ..ownership import is_plumbing
from .changes import is_class, members, module_name_of
from .modules import OwnModule
from .namespaces import is_module, namespace_of

_SCALAR_TYPES = frozenset(map(id, (int, float, str, bool, bytes, type(None))))


def holdings(roots: Iterable[tuple[Any, str]], modules: Iterable[OwnModule]) -> Iterator[tuple[Any, str]]:
    """Each object once, nearest first, with the label of the root that leads to it. No module is entered."""
    namespaces = [module.namespace for module in modules]
    own_names = {namespace.get("__name__") for namespace in namespaces}
    seen = {id(namespace): namespace for namespace in namespaces}
    is_dead_end: dict[int, bool] = {}  # by type
    waiting = deque(roots)
    while waiting:
        value, label = waiting.popleft()
        if id(value) in seen:
            continue
        seen[id(value)] = value
        yield value, label
        if id(type(value)) not in is_dead_end:
            is_dead_end[id(type(value))] = _is_dead_end(value)
        if not is_dead_end[id(type(value))]:
            waiting.extend((each, label) for each in _held_by(value, own_names) if id(type(each)) not in _SCALAR_TYPES)


def _is_dead_end(value: Any) -> bool:
    """Framescope's own objects would lead to the old values that it keeps for going back."""
    if is_module(value) or type(value) is CodeType or type(value) is FrameType:
        return True
    module = sys.modules.get(module_name_of(type(value)))
    file = namespace_of(module).get("__file__") if is_module(module) else None
    return type(file) is str and is_plumbing(file)


def _held_by(value: Any, own_names: set[Any]) -> list[Any]:
    if type(value) is FunctionType:
        parts = [value.__defaults__, value.__kwdefaults__, value.__closure__, vars(value)]
        return parts if value.__module__ in own_names else []
    if is_class(value):
        return list(members(value).values()) if module_name_of(value) in own_names else []
    return gc.get_referents(value)
