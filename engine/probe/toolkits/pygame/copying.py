"""Copies a game's surfaces as a window would show them."""

from __future__ import annotations

import ctypes
from typing import Any

import pygame
from pygame.image import frombuffer

from ...host.pixels import PixelWriter

_BGRX_MASKS = (0xFF0000, 0xFF00, 0xFF, 0)

to_bytes = getattr(pygame.image, "tobytes", None) or pygame.image.tostring  # its name before pygame 2.1.3


class Copier:
    """Copies surfaces to the shared memory. It caches its wrappers, which cost a fifth as much as a small copy."""

    def __init__(self, pixels: PixelWriter) -> None:
        self._pixels = pixels
        self._layout: tuple[Any, ...] = ()
        # The source and the target of the blit, by the target's offset in the shared memory.
        self._wrappers: dict[int, tuple[pygame.Surface, pygame.Surface]] = {}

    def copy(self, surface: pygame.Surface) -> None:
        """Make SURFACE the newest picture."""
        # The pixels are read by address, because a buffer would keep the surface locked. A cached address is used only
        # while the surface still has it.
        layout = surface._pixels_address, surface.get_size(), surface.get_pitch(), surface.get_masks()
        address, size, pitch, masks = layout
        if layout != self._layout:
            if not all(size):
                return
            if not address or pitch != size[0] * 4 or tuple(masks[:3]) != _BGRX_MASKS[:3]:
                converted = plain_surface(size)
                copy_parts(surface, converted, [surface.get_rect()])
                self.copy(converted)
                return
            self._layout = layout
            self._wrappers = {}
        offset = self._pixels.claim(*size)
        if offset not in self._wrappers:
            source: Any = (ctypes.c_char * (pitch * size[1])).from_address(address)
            target = frombuffer(self._pixels.claimed(), size, "RGBX")
            self._wrappers[offset] = frombuffer(source, size, "RGBX"), target
        # Between surfaces of one format SDL copies every byte. It bypasses the CPU's cache, so it beats `memcpy`.
        source, target = self._wrappers[offset]
        target.blit(source, (0, 0))


def plain_surface(size: tuple[int, int]) -> pygame.Surface:
    """Return a new surface in the format of the shared memory."""
    return pygame.Surface(size, 0, 32, _BGRX_MASKS)


def copy_parts(source: pygame.Surface, target: pygame.Surface, rectangles: list[pygame.Rect]) -> None:
    """Copy RECTANGLES from SOURCE to TARGET without blending, as a window would show them."""
    alpha = source.get_alpha()
    colorkey = source.get_colorkey()
    if colorkey is not None or alpha not in (None, 255) or source.get_locked():
        source = source.copy()
        source.set_alpha(None)
        source.set_colorkey(None)
    target.blits([(source, rectangle, rectangle) for rectangle in rectangles], False)
