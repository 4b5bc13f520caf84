"""Shows the checks each draw call and each present."""

from __future__ import annotations

import sys
from collections.abc import Callable
from types import FrameType
from typing import Any, NamedTuple

import pygame
from pygame import Rect, Surface

from ....ownership import is_plumbing
from ....problems.observer import Observer, Place
from ..display import Display


class Draw(NamedTuple):
    """One draw call."""

    target: Surface
    area: Rect | None  # that it changed; None if pygame does not say
    source: Surface | None  # for a single blit
    is_patch: bool  # whether it copied a part of its source to the same place, as to restore a background


class Present(NamedTuple):
    """One call that shows a picture."""

    surface: Surface
    parts: list[Rect] | None  # None for all of it
    place: Place | None


class Drawing:
    """Calls the listeners after each of the game's draw calls and presents."""

    def __init__(self, observer: Observer, display: Display) -> None:
        self.on_draw: list[Callable[[FrameType, Draw], None]] = []
        self.on_present: list[Callable[[Present], None]] = []
        self._observer = observer
        self._is_ours: dict[str, bool] = {}  # by file
        display.on_present = self._presented
        observer.watch(Surface, "blit", self._blit)
        for name in ("fill", "blits", "fblits"):
            observer.watch(Surface, name, self._other)
        for name in [name for name in vars(pygame.draw) if not name.startswith("_")]:
            observer.watch(pygame.draw, name, self._other)

    def _blit(self, caller: FrameType, area: Rect, target: Surface, /, *arguments: Any, **named: Any) -> None:
        part = arguments[2] if len(arguments) > 2 else named.get("area")
        is_patch = part is not None and Rect(part).contains(area)
        self._drew(caller, Draw(target, area, arguments[0] if arguments else named["source"], is_patch))

    def _other(self, caller: FrameType, result: Any, /, *arguments: Any, **named: Any) -> None:
        target = arguments[0] if arguments else named["surface"]
        for area in result if type(result) is list else [result]:
            self._drew(caller, Draw(target, area, None, False))

    def _drew(self, caller: FrameType, draw: Draw) -> None:
        file = caller.f_code.co_filename
        if file not in self._is_ours:
            self._is_ours[file] = is_plumbing(file)
        if not self._is_ours[file]:
            for listener in self.on_draw:
                listener(caller, draw)

    def _presented(self, surface: Surface, parts: list[Rect] | None) -> None:
        try:
            present = Present(surface, parts, self._observer.place_of(sys._getframe(), passes_hooks=True))
            for listener in self.on_present:
                listener(present)
        except Exception:
            self._observer.failed()
