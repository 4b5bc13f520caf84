"""The checks that pygame's own functions make, for hooks that cannot call those functions."""

from __future__ import annotations

import operator
from typing import Any

import pygame

IS_CE = bool(getattr(pygame, "IS_CE", False))


def is_ce_since(*version: int) -> bool:
    """Return whether this is pygame-ce, in VERSION or later."""
    return IS_CE and tuple(pygame.version.vernum) >= version


def require_video() -> None:
    """Raise pygame's error if the display module has not been started."""
    if not pygame.display.get_init():
        raise pygame.error("video system not initialized")


def c_int(value: Any) -> int:
    """Return VALUE as a C function takes it for an `int`. Floats and numbers beyond 32 bits raise."""
    number = operator.index(value)
    if not -(2**31) <= number < 2**31:
        raise OverflowError(f"signed integer is {'less than minimum' if number < 0 else 'greater than maximum'}")
    return number
