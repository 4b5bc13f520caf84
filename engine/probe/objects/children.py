"""What lies directly under a value, and a walk through all that the game holds."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Generator
from typing import Any, NamedTuple

from .paths import path_to, roots
from .scope import Names, Scope
from .type_adapters import (
    SINGLE_SHAPES,
    Step,
    count_of,
    fields_of,
    is_code,
    is_scalar,
    items_of,
    library_constants,
    module_of,
    stored_in,
    view_of,
)

_MAX_ITEMS_WALKED = 2000  # of one container
_LEAVES = ("rect", "vector", "color", "image", "array", *SINGLE_SHAPES)


class Found(NamedTuple):
    value: Any
    step: Step
    parent: Found | None  # A root has none, and its step is its path.

    @property
    def steps(self) -> tuple[Step, ...]:
        return (self.step,) if self.parent is None else (*self.parent.steps, self.step)

    def path(self, scope: Scope) -> str:
        if self.parent is None:
            return str(self.step[1])
        return path_to(self.value, self.step, self.parent.value, self.parent.path(scope), scope)


def named_children(value: Any, scope: Scope) -> list[tuple[Step, Any]]:
    """Among variables, not the functions, modules and constants of libraries that would bury the game's own."""
    fields = fields_of(value)
    if type(value) is not Names:
        return [(("attr", name), each) for name, each in fields.items()]
    return [
        (("attr", name), each)
        for name, each in fields.items()
        if library_constants.get(name, fields) is not each and (not is_code(each) or _has_own_data(each, scope))
    ]


def is_opaque(value: Any, scope: Scope) -> bool:
    return is_scalar(value) or (is_code(value) and not _has_own_data(value, scope))


def _has_own_data(value: Any, scope: Scope) -> bool:
    is_own = issubclass(type(value), type) and (module_of(value) in scope.modules or module_of(value) == "__main__")
    return is_own and bool(fields_of(value))


def walk(
    scope: Scope,
    most: int,
    wants_scalar: Callable[[Any], object] = lambda name: True,
    may_enter: Callable[[Found], object] = lambda found: True,
) -> Generator[Found, None, bool]:
    """Up to MOST values, the nearest first: an object once, a scalar wherever it is. Return whether that was all."""
    waiting = deque(Found(value, ("name", path), None) for _, path, value in roots(scope))
    seen = {id(each.value): each.value for each in waiting}
    is_whole = True
    yield from list(waiting)
    while waiting and most > 0:
        parent = waiting.popleft()
        if not may_enter(parent):
            continue
        children = named_children(parent.value, scope) + items_of(parent.value, 0, _MAX_ITEMS_WALKED)
        most -= len(children)
        is_whole = is_whole and count_of(parent.value) <= _MAX_ITEMS_WALKED
        for step, value in children:
            if is_scalar(value):
                if wants_scalar(step[1]):
                    yield Found(value, step, parent)
            elif id(value) not in seen:
                seen[id(value)] = value
                yield (found := Found(value, step, parent))
                view = view_of(value)
                is_leaf = view.shape in _LEAVES and not (view.numbers and stored_in(value))  # Not `class Ball(Rect)`.
                if not is_leaf and not is_opaque(value, scope):
                    waiting.append(found)
    return is_whole and not waiting
