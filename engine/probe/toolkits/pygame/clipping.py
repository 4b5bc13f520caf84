"""Makes drawing on the screen cost next to nothing, for replayed frames whose pictures nobody sees."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

import pygame

_NOTHING = (0, 0, 0, 0)


class Clipping:
    """Clips the screen to nothing. Sprite groups still learn where their sprites would have been drawn."""

    def __init__(self) -> None:
        self._screen: pygame.Surface | None = None  # while it is clipped
        self._real_draws: dict[Any, Callable[..., Any]] = {}  # by the class of group

    def begin(self) -> None:
        screen = pygame.display.get_surface()
        if screen is None or screen.get_clip() != screen.get_rect():
            return
        self._screen = screen
        screen.set_clip(_NOTHING)
        for kind in (pygame.sprite.AbstractGroup, pygame.sprite.LayeredUpdates):
            self._real_draws[kind] = vars(kind)["draw"]
            kind.draw = _measuring(vars(kind)["draw"], screen)  # type: ignore[method-assign]

    def end(self) -> None:
        screen, self._screen = self._screen, None
        if screen is not None and screen is pygame.display.get_surface():
            screen.set_clip(None)
        while self._real_draws:
            kind, draw = self._real_draws.popitem()
            kind.draw = draw


def _measuring(real_draw: Callable[..., Any], screen: pygame.Surface) -> Callable[..., Any]:
    """Return a group's `draw` that only measures what it would draw on SCREEN."""
    measurer = _Measurer(screen)

    def draw(group: Any, surface: Any, *others: Any, **named: Any) -> Any:
        if surface is not screen:
            return real_draw(group, surface, *others, **named)
        screen.set_clip(None)
        try:
            return real_draw(group, measurer, *others, **named)
        finally:
            screen.set_clip(_NOTHING)

    return draw


class _Measurer:
    """Stands in for the screen in a group's `draw`, which stores the rectangle that each blit returns."""

    def __init__(self, screen: pygame.Surface) -> None:
        self._screen = screen

    def blit(self, image: pygame.Surface, place: Any, *others: Any) -> pygame.Rect:
        return self.blits([(image, place)])[0]

    def blits(self, items: Iterable[Any]) -> list[pygame.Rect]:
        clip = self._screen.get_rect().clip
        # A real blit that misses the screen costs nothing, and its empty rectangle differs between versions of SDL.
        return [
            clip(item[1][0], item[1][1], *item[0].get_size()) or self._screen.blit(item[0], item[1]) for item in items
        ]
