"""Makes our stand-ins for the mixer's functions accept and refuse the same arguments as pygame's own."""

from __future__ import annotations

import ctypes
import functools
import inspect
import math
from collections.abc import Callable
from types import ModuleType
from typing import Any

import pygame

from ...patching.hooks import install_hook
from .checks import c_int

SDL_SOUND = pygame.mixer.Sound
SoundArgument = Any  # As an annotation, it asks for an instance of pygame's Sound.


def _c_float(value: Any) -> float:
    return math.ldexp(value, 0)  # `float()` would also take a string.


def _c_string(value: Any) -> str:
    if not isinstance(value, str) or "\0" in value:
        raise TypeError("a string is required")
    return value


def _sound(value: Any) -> Any:
    if not isinstance(value, SDL_SOUND):
        raise TypeError("a Sound is required")
    return value


_CONVERTERS: dict[str, Callable[[Any], Any]] = {
    "int": c_int,
    "float": _c_float,
    "float | None": _c_float,
    "str": _c_string,
    "SoundArgument": _sound,
}


def checked(ours: Callable[..., Any], real: Callable[..., Any]) -> Callable[..., Any]:
    """Wrap OURS so that its arguments are converted as its annotations say, the way a C function would.

    Arguments that do not fit are passed to REAL, which refuses them with pygame's own exception and message.
    """
    signature = inspect.signature(ours)
    converters = {name: _CONVERTERS.get(each.annotation) for name, each in signature.parameters.items()}
    names = list(converters)
    required = sum(each.default is each.empty for each in signature.parameters.values())

    def convert(name: str, value: Any) -> Any:
        converter = converters[name]
        return value if converter is None else converter(value)

    @functools.wraps(ours)
    def call(*given: Any, **named: Any) -> Any:
        try:
            if named or not required <= len(given) <= len(names):
                signature.bind(*given, **named)  # Slow, so only when the count does not settle it.
            positional = list(map(convert, names, given))
            keywords = {name: convert(name, value) for name, value in named.items()}
        except (TypeError, OverflowError) as error:
            refusal = error
        else:
            return ours(*positional, **keywords)
        real(*given, **named)
        raise refusal

    return call


def replace_checked(module: ModuleType, provider: object, names: str) -> None:
    """Replace each of NAMES that this pygame has with PROVIDER's method of that name, with its arguments checked."""
    for name in names.split():
        if hasattr(module, name):
            install_hook(module, name, checked(getattr(provider, name), getattr(module, name)))


def as_sdl_volume(volume: float, current: float) -> float:
    """Return VOLUME in SDL's 128 steps, or CURRENT if SDL would ignore it as negative or too large."""
    steps = ctypes.c_float(volume).value * 128
    return min(128, int(steps)) / 128 if -1 < steps < 2**31 else current
