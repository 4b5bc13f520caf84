"""Subclasses that take the place of pygame's own types."""

from __future__ import annotations

from abc import ABCMeta
from typing import Any


class StandIn(ABCMeta):
    """The type of such a subclass. What pygame's C code makes is of the real type, and counts as an instance too.

    It derives from `ABCMeta` so that a game's class may have both the stand-in and `ABC` as bases.
    """

    def __instancecheck__(cls, instance: Any) -> bool:
        return cls.__subclasscheck__(type(instance))

    def __subclasscheck__(cls, subclass: type) -> bool:
        is_games_own = any(isinstance(base, StandIn) for base in cls.__bases__)
        return type.__subclasscheck__(cls if is_games_own else cls.__bases__[0], subclass)


def take_name(stand_in: type, real: type) -> None:
    stand_in.__module__ = real.__module__
    stand_in.__qualname__ = real.__qualname__
    stand_in.__doc__ = real.__doc__
