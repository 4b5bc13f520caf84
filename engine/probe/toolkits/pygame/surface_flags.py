"""Reads how a surface stores its pixels, and whether they can safely be read."""

import pygame
from pygame import Surface


def has_alpha(surface: Surface) -> bool:
    return bool(Surface.get_masks(surface)[3])


def is_encoded(surface: Surface) -> bool:
    return bool(Surface.get_flags(surface) & (pygame.RLEACCEL | pygame.RLEACCELOK))


def is_spoilt_by_reading(surface: Surface) -> bool:
    """Return whether reading would change SURFACE. SDL decodes some by blending them over their colour key."""
    is_faded = Surface.get_alpha(surface) not in (None, 255)
    return is_faded and is_encoded(surface) and Surface.get_colorkey(surface) is not None and not has_alpha(surface)
