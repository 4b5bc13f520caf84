"""What `pygame.key.get_pressed` returns."""

from __future__ import annotations

import operator
from collections.abc import Iterable
from typing import Any, NamedTuple

import pygame

_SCANCODES = 512


class Key(NamedTuple):
    code: int  # what the layout has on it: one of pygame's `K_` constants
    scancode: int  # its place


class ScancodeWrapper(pygame.key.ScancodeWrapper):
    """pygame's own finds a keycode's place in the layout of SDL's dummy driver, which is always the US one."""

    __module__ = "pygame.key"
    _codes: frozenset[int]

    def __getitem__(self, key: Any) -> Any:
        return operator.index(key) in self._codes


def key_states(keys: Iterable[Key]) -> pygame.key.ScancodeWrapper:
    """A tuple of flags by scancode that is indexed by keycode, in which KEYS are down."""
    down = list(keys)
    flags = [False] * _SCANCODES
    for key in down:
        flags[key.scancode] = True
    states = pygame.key.ScancodeWrapper(flags)
    if not flags[0] and all(states[key.code] for key in down):  # Scancode 0 stands for every key that it lacks.
        return states
    states = ScancodeWrapper(flags)
    states._codes = frozenset(key.code for key in down)
    return states
