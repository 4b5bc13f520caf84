"""How pygame's own types are shown, and whether a sprite is to be seen on the screen."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import pygame
import pygame.locals
from pygame import Color, Surface
from pygame.math import Vector2, Vector3

from ...objects import type_adapters
from ...objects.bounds import Box, image_in
from ...objects.type_adapters import PathStep, TypeAdapter, fields_of, name_of, numbered, register, stored_in
from ...questions import EncodedPicture
from .display import small_image
from .surface_flags import is_spoilt_by_reading

_EDGES = ("left", "top", "right", "bottom", "centerx", "centery")
_SPRITE_PROPERTIES = {"image": "_Sprite__image", "rect": "_Sprite__rect"}  # pygame-ce has these as properties.
_PROBED = [(across / 6, down / 6) for across in range(1, 6) for down in range(1, 6)]


def install() -> None:
    """Register the adapters for pygame's types."""
    for rect in (pygame.Rect, getattr(pygame, "FRect", pygame.Rect)):
        register(rect, _numeric("rect", rect, ("x", "y", "w", "h"), _EDGES))
    register(Vector2, _numeric("vector", Vector2, ("x", "y")))
    register(Vector3, _numeric("vector", Vector3, ("x", "y", "z")))
    register(Color, _numeric("color", Color, ("r", "g", "b", "a")))
    register(Surface, TypeAdapter("image", _surface_text, _surface_parts, picture=_picture, contents=_pixels))
    register(
        pygame.sprite.Sprite,
        TypeAdapter("sprite", parts=_sprite_parts, hidden=(*_SPRITE_PROPERTIES.values(), "_Sprite__g")),
    )
    register(
        pygame.sprite.AbstractGroup,
        TypeAdapter(
            "group",
            lambda group: f"<{name_of(type(group))} of {len(_members(group)):,}>",
            length=lambda group: len(_members(group)),
            items=_group_items,
            hidden=("spritedict", "lostsprites", "_spritelist", "_spritelayers", "_GroupSingle__sprite"),
        ),
    )
    register(pygame.event.EventType, TypeAdapter("event"))
    type_adapters.library_constants.update(vars(pygame.locals))


def _numeric(shape: str, kind: type, names: tuple[str, ...], derived: tuple[str, ...] = ()) -> TypeAdapter:
    readers = {name: getattr(kind, name).__get__ for name in (*names, *derived)}

    def numbers(value: Any) -> list[Any]:
        return [readers[name](value) for name in names]

    def text(value: Any) -> str:
        return f"{name_of(type(value))}({', '.join(f'{each:.7g}' for each in numbers(value))})"

    return TypeAdapter(shape, text, lambda value: {name: read(value) for name, read in readers.items()}, numbers)


def _surface_parts(surface: Surface) -> dict[str, Any]:
    try:
        return dict(zip(("width", "height"), Surface.get_size(surface), strict=True))
    except pygame.error:  # The display has been closed.
        return {}


def _surface_text(surface: Surface) -> str:
    if not _surface_parts(surface):
        return "<Surface, closed>"
    (width, height), alpha, key = Surface.get_size(surface), Surface.get_alpha(surface), Surface.get_colorkey(surface)
    notes = [f"{Surface.get_bitsize(surface)} bits"]
    if Surface.get_masks(surface)[3]:
        notes.append("per-pixel alpha")
    if alpha not in (None, 255):
        notes.append(f"alpha {alpha}")
    if key is not None:
        notes.append(f"colorkey {key}")
    return f"<Surface {width}x{height}, {', '.join(notes)}>"


def _may_read(surface: Surface) -> bool:
    return bool(_surface_parts(surface)) and not is_spoilt_by_reading(surface)


def _pixels(surface: Surface) -> Any:
    return Surface.get_buffer(surface) if _may_read(surface) else b""


def _picture(surface: Surface, most: int) -> EncodedPicture | None:
    size = Surface.get_size(surface)
    if not min(size) or not _may_read(surface):
        return None
    smaller = [max(1, side * min(most, max(size)) // max(size)) for side in size]
    if type(surface) is not Surface:  # Scaling makes another of its class.
        plain = Surface(size, pygame.SRCALPHA, 32)
        plain.blit(surface, (0, 0))
        surface = plain
    image = small_image(pygame.transform.scale(surface, smaller), most)
    return image["width"], image["height"], image["rgba"]


def _sprite_parts(sprite: Any) -> dict[str, Any]:
    own = stored_in(sprite)
    return {name: own[stored] for name, stored in _SPRITE_PROPERTIES.items() if own.get(stored) is not None}


def _members(group: Any) -> Any:
    own = stored_in(group)
    if "_GroupSingle__sprite" in own:
        sprite = own["_GroupSingle__sprite"]
        return [] if sprite is None else [sprite]
    return own.get("_spritelist", own.get("spritedict", ()))


def _group_items(group: Any, start: int, stop: int) -> Iterable[tuple[PathStep, Any]]:
    return numbered(list(_members(group))[start:stop], start, "member")


class PygameScreen:
    """Is the probe's `Screen` for the display surface."""

    def __init__(self) -> None:
        self._surface = pygame.display.get_surface()
        self.size = (0, 0) if self._surface is None else self._surface.get_size()

    def shows(self, value: Any, box: Box) -> bool:
        """Whether most of its image's solid pixels are on the screen there."""
        image = None if type_adapters.is_scalar(value) else image_in(fields_of(value))
        if self._surface is None or image is None or not issubclass(type(image), Surface) or not _may_read(image):
            return False
        width, height = Surface.get_size(image)
        if not width or not height:
            return False
        key = Surface.get_colorkey(image)
        alike = []
        for across, down in _PROBED:
            x, y = int(across * width), int(down * height)
            color = Surface.get_at(image, (x, y))
            place = (int(box.x) + x, int(box.y) + y)
            is_solid = color.a == 255 and (key is None or tuple(color)[:3] != tuple(key)[:3])
            if is_solid and 0 <= place[0] < self.size[0] and 0 <= place[1] < self.size[1]:
                alike.append(tuple(self._surface.get_at(place))[:3] == tuple(color)[:3])
        return sum(alike) > 0.6 * len(alike)

    def fit(self, point: Box) -> Box | None:
        return None
