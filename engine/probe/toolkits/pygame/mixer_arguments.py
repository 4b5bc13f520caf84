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


def checked(stand_in: Callable[..., Any], real: Callable[..., Any]) -> Callable[..., Any]:
    """Wrap STAND_IN so that its arguments are converted as its annotations say, the way a C function would.

    Arguments that do not fit are passed to REAL, which refuses them with pygame's own exception and message.
    """
    signature = inspect.signature(stand_in)
    converters = {name: _CONVERTERS.get(parameter.annotation) for name, parameter in signature.parameters.items()}
    names = list(converters)
    required = sum(parameter.default is parameter.empty for parameter in signature.parameters.values())

    def convert(name: str, value: Any) -> Any:
        converter = converters[name]
        return value if converter is None else converter(value)

    @functools.wraps(stand_in)
    def call(*arguments: Any, **named: Any) -> Any:
        try:
            if named or not required <= len(arguments) <= len(names):
                signature.bind(*arguments, **named)  # This is slow, so a plain call skips it.
            positional = list(map(convert, names, arguments))
            keywords = {name: convert(name, value) for name, value in named.items()}
        except (TypeError, OverflowError) as error:
            refusal = error
        else:
            return stand_in(*positional, **keywords)
        real(*arguments, **named)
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
