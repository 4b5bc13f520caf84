"""Replaces functions and attributes, and can put them all back. A native game shares its process with us."""

from __future__ import annotations

from collections.abc import Callable
from types import ModuleType
from typing import Any

from ..patching.hooks import install_hook
from ..patching.imports import after_import

_MISSING = object()


class Patches:
    def __init__(self) -> None:
        self._undo: list[Callable[[], object]] = []
        self._is_undone = False

    def function(self, module: ModuleType, name: str, hook: Callable[..., Any]) -> None:
        self._remember(module, name, getattr(module, name))
        install_hook(module, name, hook)

    def attribute(self, holder: Any, name: str, value: Any) -> None:
        self._remember(
            holder, name, vars(holder).get(name, _MISSING) if isinstance(holder, type) else getattr(holder, name)
        )
        setattr(holder, name, value)

    def after_import(self, name: str, hook: Callable[[Any], object]) -> None:
        after_import(name, lambda module: None if self._is_undone else hook(module))

    def on_undo(self, callback: Callable[[], object]) -> None:
        self._undo.append(callback)

    def undo(self) -> None:
        self._is_undone = True
        while self._undo:
            self._undo.pop()()

    def _remember(self, holder: Any, name: str, old: Any) -> None:
        self.on_undo(lambda: delattr(holder, name) if old is _MISSING else setattr(holder, name, old))
