"""Replaces pyxel's functions and methods."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import pyxel

from ...patching.hooks import install_hook


def replace(provider: object, names: str) -> None:
    """Replace each of pyxel's functions NAMES with PROVIDER's method of that name."""
    for name in names.split():
        install_hook(pyxel, name, getattr(provider, name))


def wrap(owner: Any, name: str, hook: Callable[..., Any]) -> None:
    """Have HOOK called in place of OWNER's NAME, with the real function before the arguments.

    OWNER is the pyxel module or one of its classes.
    """
    real = getattr(owner, name)
    if owner is pyxel:
        install_hook(pyxel, name, functools.partial(hook, real))
        return

    @functools.wraps(real)
    def method(*arguments: Any, **named: Any) -> Any:
        return hook(real, *arguments, **named)

    setattr(owner, name, staticmethod(method) if isinstance(vars(owner)[name], staticmethod) else method)


def rounded(number: float) -> int:
    """Return a coordinate as pyxel takes it: halves go away from zero, and it stays within 32 bits."""
    value = float(number)
    if value != value:
        return 0
    value = min(max(value, -(2**31)), 2**31 - 1)
    return int(value + 0.5) if value >= 0 else int(value - 0.5)
