"""All that is specific to pygame. The hooks go in once, before any of the game is imported."""

from __future__ import annotations

from typing import Any

import pygame

from ..lockstep import Lockstep
from ..pixels import PixelWriter
from .devices import Devices
from .display import Display
from .events import EventQueue
from .timing import Timing


class PygameHooks:
    sequence_types = (pygame.Color, pygame.math.Vector2, pygame.math.Vector3)
    version = f"{'pygame-ce' if getattr(pygame, 'IS_CE', False) else 'pygame'} {pygame.version.ver}"

    def __init__(self, lockstep: Lockstep, pixels: PixelWriter) -> None:
        self._queue = EventQueue(lockstep)
        self._devices = Devices(lockstep, self._queue)
        self._display = Display(lockstep, pixels)
        self._timing = Timing(lockstep, self._queue)

    def deliver(self, events: list[dict[str, Any]], mouse_over: bool) -> None:
        self._devices.deliver(events, mouse_over)

    def frame_report(self) -> dict[str, Any]:
        return {
            "present_ms": self._display.take_present_ms(),
            "budget_ms": self._timing.take_budget_ms(),
            "title": self._display.title,
        }
