"""Lists the direct children of a value, and walks through all of a game's values."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Generator
from typing import Any, NamedTuple

from .paths import path_to, roots
from .scope import Scope, Variables
from .type_adapters import (
    ATOMIC_SHAPES,
    PathStep,
    adapter_of,
    count_of,
    fields_of,
    is_code,
    is_scalar,
    items_of,
    library_constants,
    module_of,
    stored_in,
)

_MAX_ITEMS_WALKED = 2000  # of one container
_LEAVES = ("rect", "vector", "color", "image", "array", "numbers", *ATOMIC_SHAPES)


class Found(NamedTuple):
    """A value that `walk` has reached, and the route to it."""

    value: Any
    step: PathStep
    parent: Found | None  # A root has none, and its step is its path.

    @property
    def steps(self) -> tuple[PathStep, ...]:
        return (self.step,) if self.parent is None else (*self.parent.steps, self.step)

    def path(self, scope: Scope) -> str:
        """Return the path of this value as text."""
        if self.parent is None:
            return str(self.step[1])
        return path_to(self.value, self.step, self.parent.value, self.parent.path(scope), scope)


def named_children(value: Any, scope: Scope) -> list[tuple[PathStep, Any]]:
    """Return the fields of VALUE. Among variables, leave out functions, modules and library constants."""
    fields = fields_of(value)
    if type(value) is not Variables:
        return [(("attr", name), child) for name, child in fields.items()]
    return [
        (("attr", name), child)
        for name, child in fields.items()
        if library_constants.get(name, fields) is not child and (not is_code(child) or _has_own_data(child, scope))
    ]


def is_opaque(value: Any, scope: Scope) -> bool:
    """Return whether VALUE has no children worth showing."""
    return is_scalar(value) or (is_code(value) and not _has_own_data(value, scope))


def _has_own_data(value: Any, scope: Scope) -> bool:
    """Return whether VALUE is one of the game's classes and has data attributes."""
    is_own = issubclass(type(value), type) and (module_of(value) in scope.modules or module_of(value) == "__main__")
    return is_own and bool(fields_of(value))


def walk(
    scope: Scope,
    budget: int,
    includes_scalar: Callable[[Any], object] = lambda name: True,
    may_enter: Callable[[Found], object] = lambda found: True,
    skips: Callable[[Any, Any], object] | None = None,
) -> Generator[Found, None, bool]:
    """Yield about BUDGET values at most, breadth first, and return whether that was all of them.

    An object is yielded once, and a scalar wherever it occurs. SKIPS is given a value and a name or a key in it,
    to say that the object there should be reached some other way.
    """
    pending = deque(Found(value, ("name", path), None) for _, path, value in roots(scope))
    visited = {id(root.value): root.value for root in pending}
    is_complete = True
    yield from list(pending)
    while pending and budget > 0:
        parent = pending.popleft()
        if not may_enter(parent):
            continue
        children = named_children(parent.value, scope) + items_of(parent.value, 0, _MAX_ITEMS_WALKED)
        budget -= len(children)
        is_complete = is_complete and count_of(parent.value) <= _MAX_ITEMS_WALKED
        for step, value in children:
            if is_scalar(value):
                if includes_scalar(step[1]):
                    yield Found(value, step, parent)
            elif id(value) not in visited:
                if skips is not None and skips(parent.value, step[1]):
                    continue
                visited[id(value)] = value
                found = Found(value, step, parent)
                yield found
                view = adapter_of(value)
                is_leaf = view.shape in _LEAVES and not (view.numbers and stored_in(value))  # Not `class Ball(Rect)`.
                if not is_leaf and not is_opaque(value, scope):
                    pending.append(found)
    return is_complete and not pending
