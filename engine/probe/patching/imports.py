"""Runs code once a module has been imported, so that hooking a library costs nothing for a game that never uses it."""

from __future__ import annotations

import importlib.util
import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any


def after_import(name: str, hook: Callable[[Any], object]) -> None:
    """Call HOOK with the module NAME, now or once it is imported. Hooks for one name are called in order."""
    if name in sys.modules:
        hook(sys.modules[name])
        return
    _FINDER.hooks[name] = [*_FINDER.hooks.get(name, ()), hook]
    if _FINDER not in sys.meta_path:
        sys.meta_path.insert(0, _FINDER)


class _Loader:
    """Wraps a module's loader, to call its hooks after the module has run."""

    def __init__(self, spec: ModuleSpec, hooks: list[Callable[[Any], object]]) -> None:
        self._loader: Any = spec.loader
        self._spec = spec
        self._hooks = hooks

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: ModuleType) -> None:
        module.__loader__ = self._spec.loader = self._loader
        self._loader.exec_module(module)
        for hook in self._hooks:
            hook(module)


class _Finder:
    """An entry in `sys.meta_path` that gives a `_Loader` to each module that has a hook."""

    def __init__(self) -> None:
        self.hooks: dict[str, list[Callable[[Any], object]]] = {}

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if (hooks := self.hooks.pop(name, None)) is None:
            return None
        try:
            spec = importlib.util.find_spec(name)
        finally:
            self.hooks[name] = hooks  # It may only have been looked for.
        if spec is not None and spec.loader is not None:
            spec.loader = _Loader(spec, hooks)  # type: ignore[assignment]
        return spec


_FINDER = _Finder()
