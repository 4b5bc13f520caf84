"""Looks among a game's objects for copies of an image, which a swap does not reach.

Watching every blit and transform would slow the game, so this goes by the pixels, once, when the file is saved.
"""

from __future__ import annotations

import sys
from collections.abc import Iterator
from typing import Any, Literal

import pygame
from pygame import Surface

from ....objects.scope import Scope, variables_of
from ....ownership import is_installed
from ....reload.reachability import reachable
from ..surface_flags import is_encoded
from .images import Images, ImageSwap, keyed_rgba

Verdict = Literal["none", "possible", "found"]

_MAX_SAMPLES = 20_000  # pixels of one surface
_ENOUGH_COLOURS = 8
_OPAQUE = 0xFF000000 if sys.byteorder == "little" else 0xFF


def held_by_game(scope: Scope) -> Iterator[list[Any]]:
    """Yield the objects that the game or its libraries hold, in batches of one type."""
    namespaces = [variables_of(names) for names in (*scope.namespaces, *scope.modules.values())]
    for name, module in list(sys.modules.items()):
        names = vars(module) if type(module) is type(sys) else {}
        if name.partition(".")[0] not in ("pygame", "numpy") and is_installed(str(names.get("__file__"))):
            namespaces.append(names)
    roots = [value for names in namespaces for name, value in list(names.items()) if name != "__builtins__"]
    return (batch for batch, _ in reachable([(roots, "")], scope.own_modules))


def find_copies(path: str, swap: ImageSwap, images: Images, scope: Scope) -> Verdict:
    """Return whether the game holds something that was made from the old picture of PATH."""
    if swap.old is None:
        return "possible"
    old_colours = _colours(swap.old, is_sampled=False)
    visible = _visible(old_colours)
    any_colour = {colour | _OPAQUE for colour in old_colours} | {_OPAQUE}  # A new surface starts out black.
    verdict: Verdict = "none"
    for batch in held_by_game(scope):
        kind = type(batch[0])
        if issubclass(kind, pygame.mask.Mask):
            if _has_stale_mask(batch, swap.old, swap.new):
                return "found"
        elif kind.__name__ == "Texture" or (kind.__name__ == "ndarray" and any(array.ndim > 1 for array in batch)):
            verdict = "possible"
        elif issubclass(kind, Surface):
            for surface in _unexplained(batch, path, images):
                if is_encoded(surface):  # Reading it might change it.
                    verdict = "possible" if images.origins.of(surface) is None else verdict
                    continue
                colours = _visible(_colours(surface, is_sampled=True))
                shared = len(colours & visible)
                if images.origins.of(surface) is not None:
                    if verdict == "none" and shared and not images.is_as_on_disk(surface):
                        verdict = "possible"
                elif shared and colours <= any_colour and 2 * shared >= min(len(visible), _ENOUGH_COLOURS):
                    return "found"
                else:
                    verdict = "possible"
            if any(_is_part_of(surface, swap.recoloured) for surface in batch):
                return "found"
    return verdict


def _unexplained(surfaces: list[Surface], path: str, images: Images) -> Iterator[Surface]:
    """Yield the surfaces that own the pixels of SURFACES, but for the screen and those that came from PATH."""
    owners = {id(owner): owner for owner in map(_owner_of, surfaces) if owner is not None}
    for owner in owners.values():
        origin = images.origins.of(owner)
        if owner is not pygame.display.get_surface() and (origin is None or origin.path != path):
            yield owner


def _owner_of(surface: Surface) -> Surface | None:
    try:
        return Surface.get_abs_parent(surface) if all(Surface.get_size(surface)) else None
    except pygame.error:  # It is a screen that has been closed.
        return None


def _is_part_of(surface: Surface, parents: list[Surface]) -> bool:
    owner = _owner_of(surface)
    return owner is not surface and any(owner is parent for parent in parents)


def _colours(surface: Surface, is_sampled: bool) -> set[int]:
    pixels = memoryview(keyed_rgba(surface)).cast("I")
    return set(pixels[:: len(pixels) // _MAX_SAMPLES | 1] if is_sampled else pixels)


def _visible(colours: set[int]) -> set[int]:
    """Return those of COLOURS that are not wholly transparent, as if they were opaque."""
    return {colour | _OPAQUE for colour in colours if colour & _OPAQUE}


def _has_stale_mask(masks: list[Any], old: Surface, new: Surface) -> bool:
    """Return whether one of MASKS has the shape of OLD, and NEW has another."""
    shape = pygame.mask.from_surface(old)

    def has_that_shape(mask: Any) -> bool:
        if mask.get_size() != shape.get_size():
            return False
        return bool(mask.count() == shape.count() == shape.overlap_area(mask, (0, 0)))

    return not has_that_shape(pygame.mask.from_surface(new)) and any(map(has_that_shape, masks))
