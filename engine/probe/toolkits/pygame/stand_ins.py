"""Helps to define subclasses that take the place of pygame's own types."""

from __future__ import annotations

from abc import ABCMeta
from typing import Any


class StandIn(ABCMeta):
    """The metaclass of a stand-in. Objects of the real type, which pygame's C code makes, count as its instances too.

    It derives from `ABCMeta` so that a game's class may have both the stand-in and `ABC` as bases.
    """

    def __instancecheck__(cls, instance: Any) -> bool:
        return cls.__subclasscheck__(type(instance))

    def __subclasscheck__(cls, subclass: type) -> bool:
        is_games_subclass = any(isinstance(base, StandIn) for base in cls.__bases__)
        return type.__subclasscheck__(cls if is_games_subclass else cls.__bases__[0], subclass)


def take_name(stand_in: type, real: type) -> None:
    """Give STAND_IN the module, qualified name and docstring of REAL."""
    stand_in.__module__ = real.__module__
    stand_in.__qualname__ = real.__qualname__
    stand_in.__doc__ = real.__doc__
