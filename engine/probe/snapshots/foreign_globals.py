"""Finds the variables that a game sets in other people's modules, as in `pygame.time.clock = Clock()`.

A snapshot leaves the standard library's and the toolkit's modules alone, apart from these.
"""

from __future__ import annotations

import re
import sys
from collections.abc import Iterable
from functools import lru_cache
from types import ModuleType
from typing import Any

from .special_parts import ChosenGlobals

_ASSIGNMENT = re.compile(rb"(?<![\w.])(?!self\.)([A-Za-z_]\w*(?:\.\w+)*)\.(\w+)[ \t]*(?://|[-+*/%|&^])?=(?!=)")
_STREAMS = {"stdin", "stdout", "stderr"}  # One that is put back may have been closed by the one that wrapped it.


def foreign_globals(modules: Iterable[tuple[bytes, dict[str, Any]]]) -> list[tuple[str, ChosenGlobals]]:
    """Return those that the game's MODULES, each a source and its namespace, may set, by their modules' names."""
    found: dict[ModuleType, set[str]] = {}
    for source, namespace in modules:
        for (first, *rest), names in _assigned_in(source).items():
            owner = namespace.get(first, sys.modules.get(first))  # A function may import it for itself.
            for step in rest:
                owner = vars(owner).get(step) if type(owner) is ModuleType else None
            if type(owner) is ModuleType:
                found.setdefault(owner, set()).update(names)
    if sys in found:
        found[sys] -= _STREAMS
    return [(module.__name__, ChosenGlobals(vars(module), sorted(names))) for module, names in found.items()]


@lru_cache(maxsize=4096)
def _assigned_in(source: bytes) -> dict[tuple[str, ...], set[str]]:
    """Return the attributes that SOURCE assigns to, by the dotted name of what has them."""
    assigned: dict[tuple[str, ...], set[str]] = {}
    for owner, name in set(_ASSIGNMENT.findall(source)):
        assigned.setdefault(tuple(owner.decode().split(".")), set()).add(name.decode())
    return assigned
