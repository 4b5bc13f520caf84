"""Makes patches reversible, because a native game shares its process with the engine."""

from __future__ import annotations

from collections.abc import Callable
from types import ModuleType
from typing import Any

from .hooks import install_hook
from .imports import after_import

_MISSING = object()


class Patches:
    """A set of replaced functions and attributes that can be restored together."""

    def __init__(self) -> None:
        self._undo: list[Callable[[], object]] = []
        self._is_undone = False

    def function(self, module: ModuleType, name: str, hook: Callable[..., Any]) -> None:
        """Replace a MODULE's function with HOOK, which takes on its name, docstring and signature."""
        self._remember(module, name, getattr(module, name))
        install_hook(module, name, hook)

    def attribute(self, holder: Any, name: str, value: Any) -> None:
        """Set an attribute of HOLDER, which is a module, a class or another object."""
        # A class may only inherit the attribute. Undoing must then delete it.
        previous = vars(holder).get(name, _MISSING) if isinstance(holder, type) else getattr(holder, name)
        self._remember(holder, name, previous)
        setattr(holder, name, value)

    def after_import(self, name: str, hook: Callable[[Any], object]) -> None:
        """Call HOOK with the module NAME once it is imported, unless the patches are undone by then."""
        after_import(name, lambda module: None if self._is_undone else hook(module))

    def on_undo(self, callback: Callable[[], object]) -> None:
        """Have `undo` call CALLBACK."""
        self._undo.append(callback)

    def undo(self) -> None:
        """Restore everything, newest first."""
        self._is_undone = True
        while self._undo:
            self._undo.pop()()

    def _remember(self, holder: Any, name: str, previous: Any) -> None:
        self.on_undo(lambda: delattr(holder, name) if previous is _MISSING else setattr(holder, name, previous))
