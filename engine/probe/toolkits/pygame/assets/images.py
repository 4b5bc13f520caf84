"""Follows each surface from its file through `convert`, and refills it when the file is saved."""

from __future__ import annotations

import functools
import io
import os
from collections.abc import Callable
from typing import Any, NamedTuple

import pygame
from pygame import Surface

from ....host.asset_files import AssetFiles
from ....patching.built_in_types import replace_member
from ....patching.hooks import install_hook
from ..copying import to_bytes
from ..origins import Origins
from ..surface_flags import has_alpha

_PLAIN_LOADERS = ("load", "load_basic", "load_extended")
_OTHER_LOADERS = ("load_sized_svg", "load_animation")  # Their files are watched, but need a restart.
_CONVERSIONS = {name: vars(Surface)[name] for name in ("convert", "convert_alpha")}
_MAX_CONVERSIONS = 8

Conversion = tuple[str, tuple[Any, ...]]  # a method's name and its arguments


class ImageOrigin(NamedTuple):
    """How a surface was made: from a file, and then by these conversions."""

    path: str
    conversions: tuple[Conversion, ...] = ()


class ImageSwap(NamedTuple):
    """What swapping one file has done."""

    old: Surface | None  # the file's picture as the game had it, if that is known
    new: Surface
    refilled: list[Surface]
    recoloured: list[Surface]  # those of them with a new palette or colour key, which their subsurfaces do not share
    problems: list[str]


class Images:
    """Hooks pygame's image loaders and conversions. Drawing and transforming are left alone, and cost nothing more."""

    def __init__(self, files: AssetFiles) -> None:
        self.origins: Origins[ImageOrigin] = Origins()
        self.paths: set[str] = set()
        self._files = files
        self._load = pygame.image.load
        for name in (*_PLAIN_LOADERS, *_OTHER_LOADERS):
            if hasattr(pygame.image, name):
                install_hook(pygame.image, name, self._loader(name, getattr(pygame.image, name)))
        for name, real in _CONVERSIONS.items():
            replace_member(Surface, name, self._conversion(name, real))

    def swap(self, path: str, data: bytes, earlier: list[bytes]) -> ImageSwap:
        """Refill the surfaces of PATH from DATA, if they still hold one of its EARLIER versions.

        Raise `pygame.error` if DATA is no image.
        """
        new = self._decode(path, data)
        olds = [old for version in earlier if (old := self._decode_if_valid(path, version)) is not None]
        swap = ImageSwap(olds[0] if olds else None, new, [], [], [])
        converted = functools.cache(_converted)  # A game may have loaded one file a thousand times.
        for surface, origin in self.origins.items():
            if origin.path != path:
                continue
            fresh = converted(new, origin)
            if Surface.get_size(surface) != new.get_size():
                swap.problems.append(
                    "its size has changed from {}x{} to {}x{}".format(*Surface.get_size(surface), *new.get_size())
                )
                continue
            candidates = (converted(old, origin) for old in (*olds, new))
            old = next((candidate for candidate in candidates if _has_pixels_of(surface, candidate)), None)
            if old is None:
                swap.problems.append("the game has changed its pixels since loading it")
            else:
                _refill(surface, old, fresh, swap)
        return swap

    def is_as_on_disk(self, surface: Surface) -> bool:
        """Return whether SURFACE came from a file, and still has only that file's pixels."""
        origin = self.origins.of(surface)
        if origin is None:
            return False
        try:
            return _has_pixels_of(surface, _converted(self._load(origin.path), origin))
        except (pygame.error, OSError):
            return False

    def _decode(self, path: str, data: bytes) -> Surface:
        return self._load(io.BytesIO(data), os.path.basename(path))

    def _decode_if_valid(self, path: str, data: bytes) -> Surface | None:
        try:
            return self._decode(path, data)
        except pygame.error:
            return None

    def _loader(self, name: str, real: Callable[..., Any]) -> Callable[..., Any]:
        is_plain = name in _PLAIN_LOADERS

        @functools.wraps(real)
        def load(*arguments: Any, **named: Any) -> Any:
            file = self._files.open(arguments[0] if arguments else named.get("file"))
            if file is None:
                return real(*arguments, **named)
            self.paths.add(file.path)
            if file.data is not None:
                named.pop("file", None)
                arguments = io.BytesIO(file.data), *arguments[1:]
                if len(arguments) == 1 and not named and name not in ("load_basic", "load_sized_svg"):
                    arguments += (os.path.basename(file.path),)  # Some formats are known only by their extension.
            loaded = real(*arguments, **named)
            if is_plain:
                self.origins.add(loaded, ImageOrigin(file.path))
            return loaded

        return load

    def _conversion(self, name: str, real: Callable[..., Surface]) -> Callable[..., Surface]:
        origins = self.origins
        by_id = origins.by_id
        plain_step = name, ()

        @functools.wraps(real)
        def convert(surface: Surface, /, *arguments: Any, **named: Any) -> Surface:
            converted = real(surface, *arguments, **named)
            if (entry := by_id.get(id(surface))) is not None:
                origin = entry[1]
                if arguments or origin.conversions[-1:] != (plain_step,):  # A game may convert again in each frame.
                    origin = _then(origin, (name, tuple(map(_format_only, arguments))))
                origins.add(converted, origin)
            return converted

        return convert


def keyed_rgba(surface: Surface) -> bytes:
    """Return SURFACE's pixels, in which those that have its colour key are transparent."""
    pixels = bytearray(to_bytes(surface, "RGBA"))
    if not has_alpha(surface) and Surface.get_colorkey(surface) is None:  # Upstream pygame may give an alpha of 0.
        pixels[3::4] = b"\xff" * (len(pixels) // 4)
    return bytes(pixels)


def _then(origin: ImageOrigin, conversion: Conversion) -> ImageOrigin:
    """Return ORIGIN with one more CONVERSION. Only the last few are kept, since a game may go on converting."""
    return ImageOrigin(origin.path, (*origin.conversions[-_MAX_CONVERSIONS:], conversion))


def _format_only(argument: Any) -> Any:
    """Return an argument of `convert` in a form that can be kept and hashed. Of a surface, only the format counts."""
    if isinstance(argument, Surface):
        return _CONVERSIONS["convert"](Surface((1, 1)), argument)
    return tuple(argument) if isinstance(argument, (list, tuple)) else argument


def _converted(surface: Surface, origin: ImageOrigin) -> Surface:
    for name, arguments in origin.conversions:
        surface = _CONVERSIONS[name](surface, *arguments)
    return surface


def _format_of(surface: Surface) -> tuple[object, ...]:
    return Surface.get_bitsize(surface), Surface.get_masks(surface), Surface.get_pitch(surface)


def _has_pixels_of(surface: Surface, other: Surface) -> bool:
    """Return whether SURFACE looks like OTHER would with the same colour key."""
    if Surface.get_size(surface) != other.get_size():
        return False
    keyed = other.copy()
    if Surface.get_colorkey(surface) != other.get_colorkey():
        keyed.set_colorkey(Surface.get_colorkey(surface))
    return keyed_rgba(surface) == keyed_rgba(keyed)


def _refill(surface: Surface, old: Surface, fresh: Surface, swap: ImageSwap) -> None:
    """Give SURFACE, which has the pixels of OLD, those of FRESH. A colour key that the game has set stays."""
    if _format_of(fresh) != _format_of(surface):
        fitted = _CONVERSIONS["convert"](fresh, surface)
        if _format_of(fitted) != _format_of(surface) or keyed_rgba(fitted) != keyed_rgba(fresh):
            swap.problems.append("its colour format has changed")
            return
        fresh = fitted
    key = Surface.get_colorkey(surface)
    has_new_palette = fresh.get_bitsize() == 8 and fresh.get_palette() != Surface.get_palette(surface)
    is_files_key = key == old.get_colorkey()
    has_new_key = is_files_key and key != fresh.get_colorkey()
    old_corner = tuple(old.get_at((0, 0)))
    if not is_files_key and key == old_corner and old_corner != tuple(fresh.get_at((0, 0))):
        swap.problems.append("its corner no longer has the colour that the game made transparent")
    Surface.get_buffer(surface).write(fresh.get_buffer().raw)
    if has_new_palette:
        Surface.set_palette(surface, fresh.get_palette())
    if has_new_key or (has_new_palette and key is not None):  # A palette's key is an index.
        _set_key(surface, fresh.get_colorkey() if is_files_key else key)
    swap.refilled.append(surface)
    if has_new_palette or has_new_key:
        swap.recoloured.append(surface)
    if not _has_pixels_of(surface, fresh):
        swap.problems.append("its colour format has changed")


def _set_key(surface: Surface, key: Any) -> None:
    Surface.set_colorkey(surface, key, Surface.get_flags(surface) & pygame.RLEACCEL)
