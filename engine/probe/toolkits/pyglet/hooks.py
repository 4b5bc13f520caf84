"""Wraps the functions of pyglet and arcade."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any


def wrap(owner: Any, name: str, wrapper: Callable[..., Any]) -> None:
    """Replace a module's function or a class's method. WRAPPER is given the real one, and then the arguments."""
    real = getattr(owner, name)

    @functools.wraps(real)
    def hook(*arguments: Any, **named: Any) -> Any:
        return wrapper(real, *arguments, **named)

    setattr(owner, name, hook)
