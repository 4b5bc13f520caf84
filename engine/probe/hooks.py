"""Puts a function of ours in the place of a built-in one."""

from __future__ import annotations

from collections.abc import Callable
from types import ModuleType
from typing import Any


class _Hook(staticmethod):  # type: ignore[type-arg]
    """Like a built-in, it does not bind when it is stored on a class, and is copied and pickled by its name."""

    def __reduce__(self) -> str:
        return str(vars(self)["__name__"])


def install_hook(module: ModuleType, name: str, function: Callable[..., Any]) -> None:
    hook = _Hook(function)
    vars(hook).update(__module__=module.__name__, __name__=name, __qualname__=name)
    setattr(module, name, hook)
