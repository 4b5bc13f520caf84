"""Swaps a pygame module's functions for an object's methods."""

from __future__ import annotations

from types import ModuleType


def replace(module: ModuleType, provider: object, names: str, prefix: str = "") -> None:
    """Replace each of NAMES that this pygame has with PROVIDER's method PREFIX + name."""
    for name in names.split():
        if hasattr(module, name):
            setattr(module, name, getattr(provider, prefix + name))
