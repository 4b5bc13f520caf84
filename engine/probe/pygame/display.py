"""`pygame.display`: each present copies the screen to shared memory."""

from __future__ import annotations

from time import perf_counter
from typing import Any

import pygame

from ..entry import LaunchError
from ..lockstep import Lockstep
from ..pixels import PixelWriter
from .patching import replace

_BGRX_MASKS = (0xFF0000, 0xFF00, 0xFF, 0)


class Display:
    def __init__(self, lockstep: Lockstep, pixels: PixelWriter) -> None:
        self.title = ""
        self._lockstep = lockstep
        self._pixels = pixels
        self._present_seconds = 0.0
        self._sdl_set_mode = pygame.display.set_mode
        self._sdl_set_caption = pygame.display.set_caption
        replace(pygame.display, self, "set_mode set_caption flip update get_active toggle_fullscreen")

    def take_present_ms(self) -> float:
        seconds, self._present_seconds = self._present_seconds, 0.0
        return seconds * 1000

    def set_mode(
        self, size: Any = (0, 0), flags: int = 0, depth: int = 0, display: int = 0, vsync: int = 0
    ) -> pygame.Surface:
        if flags & pygame.OPENGL:
            raise LaunchError("this game asks for pygame.OPENGL, which Framescope cannot host yet.")
        # The viewport does the scaling, and the dummy driver would change the size to its made-up desktop's.
        screen = self._sdl_set_mode(size, flags & ~(pygame.FULLSCREEN | pygame.SCALED), depth)
        self._copy(screen)
        return screen

    def set_caption(self, title: str, *icon_title: Any, **named: Any) -> None:
        self._sdl_set_caption(title, *icon_title, **named)
        self.title = title

    def flip(self) -> None:
        screen = pygame.display.get_surface()
        if screen is None:
            raise pygame.error("Display mode not set")
        self._copy(screen)
        self._lockstep.presented()

    def update(self, *rectangles: Any, **named: Any) -> None:
        self.flip()

    def get_active(self) -> bool:
        return pygame.display.get_surface() is not None

    def toggle_fullscreen(self) -> int:
        return 1

    def _copy(self, screen: pygame.Surface) -> None:
        began = perf_counter()
        width, height = screen.get_size()
        if screen.get_pitch() != width * 4 or tuple(screen.get_masks()[:3]) != _BGRX_MASKS[:3]:
            converted = pygame.Surface((width, height), 0, 32, _BGRX_MASKS)
            converted.blit(screen, (0, 0))
            screen = converted
        self._pixels.write(screen.get_buffer(), width, height)
        self._present_seconds += perf_counter() - began
