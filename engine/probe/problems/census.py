"""Walks the game's objects, and notes its containers, the instances of its classes, and who holds each vector."""

from __future__ import annotations

import sys
from collections import deque
from collections.abc import Iterator
from typing import Any, NamedTuple

from ..objects.scope import Scope, variables_of
from ..objects.type_adapters import (
    adapter_of,
    bases_of,
    count_of,
    fields_of,
    is_code,
    is_scalar,
    items_of,
    members_of,
    module_of,
    name_of,
    numbers_in,
)
from ..source.instrument import HOOK_PREFIX
from .observer import Observer

_MAX_OBJECTS = 20_000
_MAX_ITEMS = 1000  # of one container
_MAX_ITEMS_WITH_PATHS = 4  # An item of a longer list is one of many, and its own lists are not followed over time.
_OBJECTS_PER_FRAME = 200  # A larger game is walked less often.
_CONTAINERS = ("[]", "{}", "{:}", "group")


class Held(NamedTuple):
    """A value, with the way by which the walk came to it."""

    value: Any
    parent: Held | None  # None for a variable
    name: str  # of the variable, the attribute or the dict's key; "" for any other item
    step: str  # as a path spells it
    is_one_of_many: bool

    @property
    def path(self) -> str:
        return self.step if self.parent is None else self.parent.path + self.step


class Census:
    """The result of one walk."""

    def __init__(self, observer: Observer, scope: Scope) -> None:
        self.containers: list[Held] = []  # those that are not inside one of many objects
        self.instances: dict[int, list[Any]] = {}  # of the game's own classes, by the id of the class
        self.vectors: dict[int, list[Held]] = {}  # each way to a vector or a rect, by its id
        self.is_whole = True
        self._own_modules = {module.namespace.get("__name__") for module in scope.own_modules}
        self._visited: dict[int, Any] = {}
        pending = deque(self._variables(observer, scope))
        count = 0
        while pending and count < _MAX_OBJECTS:
            pending += self._visit(pending.popleft())
            count += 1
        self.is_whole &= not pending
        self.frames_to_next = 1 + count // _OBJECTS_PER_FRAME

    def _variables(self, observer: Observer, scope: Scope) -> Iterator[Held]:
        running = [names for frame, names in zip(scope.frames, scope.stack, strict=True) if observer.is_games(frame)]
        # After the entry module's globals come the names that we add, such as a native game's `game`.
        namespaces = [*scope.namespaces[:2], *running, *scope.modules.values()]
        for names in {id(names): names for names in namespaces}.values():
            for name, value in list(variables_of(names).items()):
                if type(name) is str and not is_scalar(value) and not name.startswith(("__", HOOK_PREFIX)):
                    yield Held(value, None, name, name, False)

    def _visit(self, held: Held) -> list[Held]:
        """Note HELD, and return what it holds."""
        value = held.value
        key = id(value)
        is_new = key not in self._visited
        if key in self.vectors or (is_new and is_vector(value)):
            self.vectors.setdefault(key, []).append(held)
        if not is_new:
            return []
        self._visited[key] = value
        kind = type(value)
        is_own = module_of(value if issubclass(kind, type) else kind) in self._own_modules
        shape = adapter_of(value).shape
        if shape in ("rect", "vector", "color", "image", "array") or (is_code(value) and not is_own):
            return []
        if is_own and not issubclass(kind, type):
            self.instances.setdefault(id(kind), []).append(value)
        if shape in _CONTAINERS and not held.is_one_of_many:
            self.containers.append(held)
        inside = [
            Held(field, held, name, f".{name}", held.is_one_of_many)
            for name, field in fields_of(value).items()
            if not is_scalar(field)
        ]
        count = count_of(value)
        self.is_whole &= count <= _MAX_ITEMS or shape != "group"
        is_one_of_many = held.is_one_of_many or count > _MAX_ITEMS_WITH_PATHS
        for (_, index), item in items_of(value, 0, _MAX_ITEMS):
            if not is_scalar(item):
                name = index if type(index) is str else ""
                inside.append(Held(item, held, name, f"[{index!r}]", held.is_one_of_many if name else is_one_of_many))
        return inside


def is_vector(value: Any) -> bool:
    """Return whether VALUE is a few numbers that can be changed in place."""
    kind = type(value)
    shape = adapter_of(value).shape
    if shape in ("rect", "vector"):
        return True
    if kind is list or shape == "array":
        return numbers_in(value) is not None
    if shape or is_code(value) or module_of(kind) in sys.stdlib_module_names:
        return False
    has_arithmetic = any("__add__" in members_of(base) or "__iadd__" in members_of(base) for base in bases_of(kind))
    return has_arithmetic and {"x", "y"} <= fields_of(value).keys()


def class_name(value: Any) -> str:
    return name_of(type(value))
