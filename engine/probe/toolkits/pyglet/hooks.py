"""Runs code once one of pyglet's or arcade's modules has been imported, and wraps their functions."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable
from typing import Any

from ...patching.imports import after_import

_hooks: dict[str, list[Callable[[Any], object]]] = {}


def on_import(name: str, hook: Callable[[Any], object]) -> None:
    """Call HOOK with the module NAME, now or once it is imported. Unlike `after_import`, it keeps the earlier hooks."""
    if name in sys.modules:
        hook(sys.modules[name])
        return
    hooks = _hooks.setdefault(name, [])
    hooks.append(hook)
    after_import(name, lambda module: [each(module) for each in hooks])


def wrap(owner: Any, name: str, wrapper: Callable[..., Any]) -> None:
    """Replace a module's function or a class's method. WRAPPER is given the real one, and then the arguments."""
    real = getattr(owner, name)

    @functools.wraps(real)
    def hook(*arguments: Any, **named: Any) -> Any:
        return wrapper(real, *arguments, **named)

    setattr(owner, name, hook)
