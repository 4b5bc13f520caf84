"""Swaps a pygame module's functions for an object's methods."""

from __future__ import annotations

from types import ModuleType

from ...patching.hooks import install_hook


def replace(module: ModuleType, provider: object, names: str) -> None:
    """Replace each of NAMES that this pygame has with PROVIDER's method of that name."""
    for name in names.split():
        if hasattr(module, name):
            install_hook(module, name, getattr(provider, name))
