"""Builds the value that `pygame.key.get_pressed` returns."""

from __future__ import annotations

import operator
from collections.abc import Iterable
from typing import Any, NamedTuple

import pygame

_SCANCODES = 512


class Key(NamedTuple):
    """The codes of one key."""

    code: int  # the key's meaning in the layout: one of pygame's `K_` constants
    scancode: int  # its physical position


class ScancodeWrapper(pygame.key.ScancodeWrapper):
    """Stands in for pygame's type, which looks keycodes up in the dummy driver's layout. That is always US."""

    __module__ = "pygame.key"
    _codes: frozenset[int]

    def __getitem__(self, key: Any) -> Any:
        return operator.index(key) in self._codes


def key_states(keys: Iterable[Key]) -> pygame.key.ScancodeWrapper:
    """Return the result of `get_pressed` for KEYS: a tuple of flags by scancode that is indexed by keycode."""
    down = list(keys)
    flags = [False] * _SCANCODES
    for key in down:
        flags[key.scancode] = True
    states = pygame.key.ScancodeWrapper(flags)
    # Scancode 0 stands for every key that the US layout lacks, so pygame's own type would report all of those as down.
    if not flags[0] and all(states[key.code] for key in down):
        return states
    states = ScancodeWrapper(flags)
    states._codes = frozenset(key.code for key in down)
    return states
