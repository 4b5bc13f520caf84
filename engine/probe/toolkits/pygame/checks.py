"""The checks that pygame's own functions make, for hooks that cannot call those functions."""

from __future__ import annotations

import operator
from typing import Any

import pygame

IS_CE = bool(getattr(pygame, "IS_CE", False))


def is_ce_since(*version: int) -> bool:
    return IS_CE and tuple(pygame.version.vernum) >= version


def require_video() -> None:
    if not pygame.display.get_init():
        raise pygame.error("video system not initialized")


def c_int(value: Any) -> int:
    """VALUE as a C function takes it for an `int`: no float, and nothing beyond 32 bits."""
    number = operator.index(value)
    if not -(2**31) <= number < 2**31:
        raise OverflowError(f"signed integer is {'less than minimum' if number < 0 else 'greater than maximum'}")
    return number
