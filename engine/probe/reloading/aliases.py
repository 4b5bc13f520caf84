"""Says which constants have been made anew while the game still holds the old object somewhere else."""

from __future__ import annotations

import gc
import inspect
import os
import sys
from collections import deque
from collections.abc import Iterator
from types import CodeType, FrameType, FunctionType
from typing import Any

from ..looking.views import name_of
from ..ownership import is_plumbing
from .changes import is_class, members, module_name_of
from .heap import Heap
from .modules import OwnModule
from .places import is_module, namespace_of
from .plain import is_mutable
from .progress import Progress

_MOST_VISITED = 500_000


def note_aliases(modules: list[OwnModule], stack: list[FrameType], heap: Heap, progress: Progress) -> None:
    """Such as `self.area = ARENA`, which was one rect with ARENA and is now another."""
    latest_first = reversed(progress.remade)  # So that of two names for one object, the first is reported.
    remade = {id(old): (module, line, name) for module, line, name, old in latest_first if is_mutable(old)}
    if not remade:
        return
    for value, root in _reachable(modules, stack, heap):
        if id(value) in remade:
            module, line, name = remade.pop(id(value))
            why = f"{name} is a new object now, but the old one is still held in {root}"
            progress.needs_restart(module, line, why)
        if not remade:
            return


def _reachable(modules: list[OwnModule], stack: list[FrameType], heap: Heap) -> Iterator[tuple[Any, str]]:
    """The game's values, nearest first, each with the variable or object that leads to it."""
    own_names = {module.namespace.get("__name__") for module in modules}
    waiting = deque(_variables(modules, stack))
    waiting.extend((each, f"an object of class {name_of(type(each))}") for each in heap.instances_from(own_names))
    seen = {id(module.namespace) for module in modules}
    while waiting and len(seen) < _MOST_VISITED:
        value, root = waiting.popleft()
        if id(value) not in seen:
            seen.add(id(value))
            yield value, root
            waiting.extend((each, root) for each in _held_by(value, own_names))


def _variables(modules: list[OwnModule], stack: list[FrameType]) -> list[tuple[Any, str]]:
    found = [
        (value, f"{os.path.basename(module.file)}'s {name}")
        for module in modules
        for name, value in module.namespace.items()
        if not str(name).startswith("__")
    ]
    for frame in stack:
        code = frame.f_code
        if code.co_flags & inspect.CO_OPTIMIZED and not is_plumbing(code.co_filename):
            found += [(value, f"{code.co_name}()'s {name}") for name, value in frame.f_locals.items()]
            _let_go_of_locals(frame)
    return found


def _let_go_of_locals(frame: FrameType) -> None:
    """Before Python 3.13 a frame keeps the copy of its locals that was read, and with it objects that it drops."""
    code, variables = frame.f_code, frame.f_locals
    if type(variables) is dict and frame.f_trace is None:
        for name in code.co_varnames + code.co_cellvars + code.co_freevars:
            variables.pop(name, None)


def _is_ours(kind: type) -> bool:
    """Framescope's own objects lead to the old values that it keeps for going back."""
    module = sys.modules.get(module_name_of(kind))
    file = namespace_of(module).get("__file__") if is_module(module) else None
    return type(file) is str and is_plumbing(file)


def _held_by(value: Any, own_names: set[Any]) -> list[Any]:
    if type(value) is FunctionType:
        parts = [value.__defaults__, value.__kwdefaults__, value.__closure__]
        return parts if value.__module__ in own_names else []
    if is_class(value):
        return list(members(value).values()) if module_name_of(value) in own_names else []
    if is_module(value) or type(value) is CodeType or type(value) is FrameType or _is_ours(type(value)):
        return []
    return gc.get_referents(value)
