"""Checks for a transform that is fed its own result, and for drawing that costs far more than it need."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from functools import partial
from types import FrameType
from typing import Any, NamedTuple

import pygame
from pygame import Surface

from ....host.startup_log import asset_name
from ....patching.imports import after_import
from ....problems.check import Check, Streaks
from ....problems.observer import Observer, Place
from ..origins import Origins
from .drawing import Draw, Drawing

_LOSSY = ("rotate", "rotozoom", "scale", "smoothscale", "scale_by", "smoothscale_by")
_MIN_GENERATIONS = 4
_MANY_PIXELS = 250_000  # in one frame. That takes about a millisecond.
_MANY_DOTS = 10_000


class Origin(NamedTuple):
    """Where a surface's pixels came from."""

    file: str = ""  # if they are a file's, and have not been drawn on
    is_as_loaded: bool = False
    passes: tuple[tuple[Place, int, int], ...] = ()  # each line that has resampled them, how often, and its last frame


class Sources:
    """Follows surfaces from their files through copies and transforms."""

    def __init__(self, observer: Observer, drawing: Drawing) -> None:
        self.origins: Origins[Origin] = Origins()
        self.on_transform: list[Callable[[Place, str, Surface, Surface, tuple[Any, ...]], None]] = []
        self._observer = observer
        observer.watch(pygame.image, "load", self._loaded)
        for name in ("copy", "convert", "convert_alpha", "subsurface"):
            observer.watch(Surface, name, self._copied)
        observer.watch(pygame.transform, "flip", self._copied)
        for name in _LOSSY:
            observer.watch(pygame.transform, name, partial(self._transformed, name))
        drawing.on_draw.append(self._drew)

    def _loaded(self, caller: FrameType, image: Surface, /, *arguments: Any, **named: Any) -> None:
        self.origins.add(image, Origin(asset_name(next(iter((*arguments, *named.values())))), True))

    def _copied(self, caller: FrameType, copy: Surface, /, *arguments: Any, **named: Any) -> None:
        source = arguments[0] if arguments else named["surface"]
        if (origin := self.origins.of(source)) is not None:
            self.origins.add(copy, origin._replace(is_as_loaded=False))

    def _drew(self, caller: FrameType, draw: Draw) -> None:
        if (origin := self.origins.of(draw.target)) is not None and (origin.file or origin.passes):
            self.origins.add(draw.target, origin._replace(file="", passes=()))  # Its pixels may all be new.

    def _transformed(self, name: str, caller: FrameType, result: Surface, /, *arguments: Any, **named: Any) -> None:
        source = arguments[0] if arguments else named.pop("surface")
        settings = (*arguments[1:], *named.values())
        if (place := self._observer.place_of(caller)) is None:
            return
        origin = self.origins.of(source) or Origin()
        is_exact = settings[0] % 90 == 0 if name == "rotate" else name != "rotozoom" and _has_same_size(source, result)
        now = self._observer.frame
        passes = {at: (count, frame) for at, count, frame in origin.passes}
        count, frame = passes.get(place, (0, -1))
        if not is_exact and frame < now:  # Within one frame, a game may halve an image again and again to blur it.
            passes[place] = count + 1, now
        self.origins.add(result, origin._replace(passes=tuple((at, *each) for at, each in passes.items())))
        for listener in self.on_transform:
            listener(place, name, source, result, settings)


def _has_same_size(one: Surface, other: Surface) -> bool:
    return Surface.get_size(one) == Surface.get_size(other)


class TransformFedItself(Check):
    """Counts how often the pixels of a surface have been through the same line."""

    kind = "transform fed its own result"
    why = "Each pass loses detail, and each rotation makes the surface larger, until it is a smear or fills the memory."
    fix = "Keep the original image, and transform that by the whole angle or scale each time."

    def __init__(self, observer: Observer, sources: Sources) -> None:
        super().__init__(observer)
        self._origins = sources.origins
        sources.on_transform.append(self._transformed)

    def _transformed(self, place: Place, name: str, source: Surface, result: Surface, settings: Any) -> None:
        origin = self._origins.of(result) or Origin()
        count = next((count for at, count, _ in origin.passes if at == place), 0)
        if count >= self.observer.enough(_MIN_GENERATIONS):
            seen = f"This line gives `transform.{name}` a surface that it has already transformed {count - 1} times. "
            self.report(place, seen + "The result is {}x{}.".format(*Surface.get_size(result)))


class _CostlyLines(Check):
    """Adds up what each line does in a frame, and reports those that do too much in many frames in a row."""

    limit: int

    def __init__(self, observer: Observer) -> None:
        super().__init__(observer)
        self._amounts: Counter[Place] = Counter()
        self._texts: dict[Place, str] = {}
        self._streaks = Streaks(observer, frames=10)

    def frame_ended(self) -> None:
        for place, amount in self._amounts.items():
            if amount >= self.limit and (since := self._streaks.note(place)):
                self.report(place, f"{self._texts[place]}: {amount:,} pixels in every frame.", since)
        self._amounts.clear()

    def _add(self, place: Place | None, amount: int, text: str) -> None:
        if place is not None:
            self._amounts[place] += amount
            self._texts[place] = text


class TransformRedone(_CostlyLines):
    """Looks for a file's image that goes through the same transform as in the frame before."""

    kind = "transform redone"
    why = "The result is the same each time, and making it takes time from every frame."
    fix = "Transform it once, when it is loaded, and keep the result."
    limit = _MANY_PIXELS

    def __init__(self, observer: Observer, sources: Sources) -> None:
        super().__init__(observer)
        self._origins = sources.origins
        self._done: dict[tuple[Place, int, str], Surface] = {}  # It keeps each source alive, so that its id holds.
        self._done_before = self._done
        sources.on_transform.append(self._transformed)

    def frame_ended(self) -> None:
        super().frame_ended()
        self._done_before, self._done = self._done, {}

    def _transformed(self, place: Place, name: str, source: Surface, result: Surface, settings: Any) -> None:
        if (origin := self._origins.of(source)) is not None and origin.file:
            key = place, id(source), repr([value for value in settings if not isinstance(value, Surface)])
            self._done[key] = source
            # Given a destination, it is how the game draws.
            if key in self._done_before and not any(isinstance(value, Surface) for value in settings):
                width, height = Surface.get_size(result)
                self._add(place, width * height, f"This line redoes the same `transform.{name}` of {origin.file}")


class UnconvertedImage(_CostlyLines):
    """Looks for an image that is blitted as it was loaded, in another format than its target's."""

    kind = "unconverted surface"
    why = "Every blit converts each pixel again, which takes several times as long as a copy."
    fix = "Call `convert()` or `convert_alpha()` on the image once, when it is loaded."
    limit = _MANY_PIXELS

    def __init__(self, observer: Observer, drawing: Drawing, sources: Sources) -> None:
        super().__init__(observer)
        self._origins = sources.origins
        drawing.on_draw.append(self._drew)

    def _drew(self, caller: FrameType, draw: Draw) -> None:
        target, area, source, _ = draw
        if source is None or area is None or (origin := self._origins.of(source)) is None or not origin.is_as_loaded:
            return
        if _format_of(source) != _format_of(target):
            text = f"This line blits {origin.file or 'an image'}, which is not in the screen's format"
            self._add(self.observer.place_of(caller), area.w * area.h, text)


def _format_of(surface: Surface) -> tuple[int, ...]:
    return Surface.get_bitsize(surface), *Surface.get_masks(surface)[:3]


class PixelByPixel(_CostlyLines):
    """Counts the calls that set a single pixel."""

    kind = "pixel by pixel"
    why = "A call from Python for each pixel takes hundreds of times as long as writing them all at once."
    fix = "Build the pixels in an array and write them with `surfarray`, or draw them once and keep the surface."
    limit = _MANY_DOTS

    def __init__(self, observer: Observer) -> None:
        super().__init__(observer)
        observer.watch(Surface, "set_at", self._set)
        after_import("pygame.gfxdraw", lambda module: observer.watch(module, "pixel", self._set))

    def _set(self, caller: FrameType, /, *_: Any, **named: Any) -> None:
        self._add(self.observer.place_of(caller), 1, "This line sets one pixel at a time")
