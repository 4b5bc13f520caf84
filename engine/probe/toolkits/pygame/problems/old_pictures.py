"""Checks for old pictures that stay on the screen, because it is not cleared or not updated there."""

from __future__ import annotations

import math
from collections import Counter
from types import FrameType
from typing import Any, NamedTuple

import pygame
from pygame import Rect, Surface

from ....problems.check import Check
from ....problems.observer import Observer, Place
from ..copying import to_bytes
from ..display import Display
from ..surface_flags import has_alpha, is_spoilt_by_reading
from .drawing import Draw, Drawing, Present

_MIN_PRESENTS = 6  # in a row, each of which has left something behind
_MIN_OVERWRITES = 2
_MAX_CALLS = 3000  # from one present to the next
_MAX_FOLLOWED = 10  # of one line's calls, or of the rectangles of an update
_GRID = [(across / 8, down / 8) for across in range(1, 8) for down in range(1, 8)]

_Calls = list[tuple[Place | None, Draw]]


class OldPictures(Check):
    """Follows what moves in a picture that is not drawn whole, and looks at the pixels where it has been."""

    kind = "old pictures left on the screen"
    why = "What has been shown stays until something replaces it, so anything that moves or changes leaves a trail."
    fix = "Fill the screen, or draw the background, at the start of each pass."

    def __init__(self, observer: Observer, drawing: Drawing) -> None:
        super().__init__(observer)
        self._canvas: Surface | None = None  # the surface that the game draws on, if the screen is only a copy of it
        self._scaled: tuple[Any, Any] = None, None  # the latest result of scaling, and its source
        self._screen_sources: list[Surface | None] = []  # of the first calls on the screen, if they covered it
        self._calls: _Calls = []  # on the canvas or the screen, since the last present
        self._is_covered = False
        self._calls_before: _Calls = []
        self._picture_before: Surface | None = None
        self._trails: dict[Place, tuple[int, int]] = {}  # how many presents in a row, and the first one's frame
        self._overwrites: Counter[Place] = Counter()
        self._is_button_down = False
        drawing.on_draw.append(self._drew)
        drawing.on_present.append(self._presented)
        observer.watch(pygame.event, "get", self._got)
        for name in ("scale", "smoothscale", "scale_by", "scale2x"):
            observer.watch(pygame.transform, name, self._was_scaled)

    def _got(self, caller: FrameType, events: list[Any], /, *_: Any, **named: Any) -> None:
        for event in events:
            if event.type in (pygame.MOUSEBUTTONDOWN, pygame.MOUSEBUTTONUP):
                self._is_button_down = event.type == pygame.MOUSEBUTTONDOWN

    def _was_scaled(self, caller: FrameType, result: Surface, /, *arguments: Any, **named: Any) -> None:
        self._scaled = result, arguments[0] if arguments else named["surface"]
        if result is pygame.display.get_surface():
            self._drew(caller, Draw(result, result.get_rect(), result, False))

    def _drew(self, caller: FrameType, draw: Draw) -> None:
        target, area, source, _ = draw
        screen = pygame.display.get_surface()
        if target is not screen and target is not self._canvas:
            return
        is_whole = area is None or area.size == Surface.get_size(target)
        if target is screen and len(self._screen_sources) < 2:
            source = self._scaled[1] if source is self._scaled[0] else source
            self._screen_sources.append(source if is_whole else None)
        if not self._is_covered and target is (self._canvas or screen):
            self._is_covered = is_whole or len(self._calls) > _MAX_CALLS
            self._calls.append((self.observer.place_of(caller), draw))

    def _presented(self, present: Present) -> None:
        if not (self._calls or self._screen_sources):
            return
        surface = self._canvas or present.surface
        calls, self._calls = self._calls, []
        sources, self._screen_sources = self._screen_sources, []
        canvas = sources[0] if len(sources) == 1 and sources[0] is not present.surface else None
        if self._is_covered or canvas is not self._canvas or is_spoilt_by_reading(surface):
            self._trails.clear()
            self._calls_before, self._picture_before = [], None
        elif calls:
            before = self._picture_before
            if before is not None and before.get_size() == surface.get_size() and not self._is_button_down:
                self._check_calls(calls, before, surface)  # With a button down, the player may be painting.
            self._calls_before, self._picture_before = calls, Surface.copy(surface)
        self._canvas = canvas
        self._is_covered = False

    def _check_calls(self, calls: _Calls, before: Surface, now: Surface) -> None:
        """Look for a call that has moved or changed, while nothing has drawn where it was."""
        areas = [draw.area or Rect(0, 0, 0, 0) for _, draw in calls]
        earlier: dict[Place | None, list[Draw]] = {}
        for place, draw in self._calls_before:
            if draw.area:
                earlier.setdefault(place, []).append(draw)
        background = _commonest_colour(now)
        verdicts: dict[Place, bool] = {}
        looked: Counter[Place | None] = Counter()
        for place, draw in calls:
            area = draw.area
            looked[place] += 1
            if place is None or not area or draw.is_patch or place not in earlier or looked[place] > _MAX_FOLLOWED:
                continue
            if any(area.contains(old.area) for other, olds in earlier.items() if other != place for old in olds):  # type: ignore[arg-type]
                continue  # It may be what erases another call.
            old = min(earlier[place], key=lambda old: math.dist(old.area.center, area.center))  # type: ignore[union-attr]
            assert old.area is not None
            if _is_same(before, now, area):
                continue
            if _is_rewritten(old, draw):
                if len(old.area.collidelistall(areas)) == 1 and _leaves_ink(old, draw):
                    self._overwrites[place] += 1
                    if self._overwrites[place] >= _MIN_OVERWRITES:
                        seen = "This line draws a new image over its old one, and nothing has cleared that away."
                        self.report(place, seen)
            elif _has_glided(old.area, area):
                others = [each for each in areas if each is not area]
                strips = _vacated(old.area, area)
                is_left = all(strip.collidelist(others) < 0 and _is_same(before, now, strip) for strip in strips)
                is_left = is_left and any(_has_other_colour(now, strip, background) for strip in strips)
                verdicts[place] = verdicts.get(place, False) or is_left
        for place, is_left in verdicts.items():
            count, first = self._trails.pop(place, (0, self.observer.frame))
            if is_left:
                self._trails[place] = count + 1, first
                if count + 1 >= self.observer.enough(_MIN_PRESENTS):
                    seen = "What this line draws has moved, and nothing has cleared the screen where it was."
                    self.report(place, seen, first)


class _Stale(NamedTuple):
    """A rectangle that was updated once."""

    area: Rect
    frame: int  # in which it was
    age: int  # for how many frames the window has differed from the screen surface there


class OldPicturesInWindow(Check):
    """Follows the rectangles of `display.update`, and compares the window with the screen surface where they were."""

    kind = OldPictures.kind
    why = "The window changes only inside the rectangles that are updated, so anything that moves leaves a trail."
    fix = "Also update the rectangle that the object has left, or present the whole screen with `flip()`."

    def __init__(self, observer: Observer, drawing: Drawing, display: Display) -> None:
        super().__init__(observer)
        self._display = display
        self._followed: list[_Stale] = []
        self._stale: list[_Stale] = []  # of those, as of this frame's latest update
        self._parts: list[tuple[Rect, Place | None]] = []  # that this frame has updated
        self._places: dict[tuple[int, ...], Place | None] = {}  # of the update that left out each followed one
        drawing.on_present.append(self._presented)

    def frame_ended(self) -> None:
        parts, self._parts = self._parts, []
        if not parts:
            return
        self._followed = []
        places, self._places = self._places, {}
        for area, frame, age in self._stale:
            # A game may hold a picture back on purpose, as in a wipe. So something must have moved on from there.
            moves = (place for part, place in parts if _is_alike_and_near(area, part))
            place = places.get(tuple(area)) if age else next(moves, None)
            if place is not None and age + 2 >= self.observer.enough(_MIN_PRESENTS):
                seen = "This line updates only some rectangles, and the window still shows an old picture "
                self.report(place, seen + f"at {area.x}, {area.y}, which has since been drawn over.", frame + 1)
            elif place is not None:
                self._followed.append(_Stale(area, frame, age + 1))
                self._places[tuple(area)] = place
        self._followed += [_Stale(part, self.observer.frame, 0) for part, _ in parts[:_MAX_FOLLOWED]]

    def _presented(self, present: Present) -> None:
        if present.parts is None:
            self._followed, self._stale, self._parts = [], [], []
        elif len(self._parts) < _MAX_CALLS:
            window, screen = self._display.shown(), present.surface
            followed = self._stale if self._parts else self._followed  # A later update in a pass can only mend some.
            self._stale = [each for each in followed if not _is_same(window, screen, each.area)]
            self._parts += [(part, present.place) for part in present.parts if part]


def _is_same(one: Surface, other: Surface, area: Rect) -> bool:
    area = area.clip(Surface.get_rect(one)).clip(Surface.get_rect(other))
    return not area or to_bytes(Surface.subsurface(one, area), "RGB") == to_bytes(
        Surface.subsurface(other, area), "RGB"
    )


def _commonest_colour(surface: Surface) -> bytes:
    width, height = Surface.get_size(surface)
    colours = (Surface.get_at(surface, (int(across * width), int(down * height))) for across, down in _GRID)
    return Counter(bytes(tuple(colour)[:3]) for colour in colours).most_common(1)[0][0]


def _has_other_colour(surface: Surface, area: Rect, colour: bytes) -> bool:
    return to_bytes(Surface.subsurface(surface, area), "RGB") != colour * (area.w * area.h)


def _is_alike_and_near(old: Rect, new: Rect) -> bool:
    """Whether NEW may be the thing that was at OLD. A dot or a hairline is a pen's."""
    is_alike = abs(new.w - old.w) <= old.w // 4 and abs(new.h - old.h) <= old.h // 4
    is_near = math.dist(old.center, new.center) <= 4 * max(old.size)
    return is_alike and is_near and min(old.size) > 2 and not new.contains(old)


def _has_glided(old: Rect, new: Rect) -> bool:
    """Whether NEW is OLD a little further on. A step of just its own size lays tiles, as a snake or a typist does."""
    across, down = abs(new.centerx - old.centerx), abs(new.centery - old.centery)
    is_tile = (not down and old.w <= across <= old.w * 1.25) or (not across and old.h <= down <= old.h * 1.25)
    return _is_alike_and_near(old, new) and not is_tile


def _vacated(old: Rect, new: Rect) -> list[Rect]:
    """Return the parts of OLD that are outside NEW."""
    kept = old.clip(new)
    if not kept:
        return [old]
    sides = [
        Rect(old.x, old.y, kept.x - old.x, old.h),
        Rect(kept.right, old.y, old.right - kept.right, old.h),
        Rect(old.x, old.y, old.w, kept.y - old.y),
        Rect(old.x, kept.bottom, old.w, old.bottom - kept.bottom),
    ]
    return [side for side in sides if side]


def _is_rewritten(old: Draw, new: Draw) -> bool:
    """Whether NEW is another image at the place of OLD, as a new score is."""
    if old.source is None or new.source is None or old.source is new.source or old.area is None or new.area is None:
        return False
    return old.area.topleft == new.area.topleft or old.area.center == new.area.center


def _leaves_ink(old: Draw, new: Draw) -> bool:
    """Whether some of OLD's pixels show through NEW."""
    assert old.source and new.source and old.area and new.area  # noqa: PT018
    is_clear = has_alpha(new.source) or Surface.get_colorkey(new.source) is not None
    if not is_clear or is_spoilt_by_reading(old.source) or is_spoilt_by_reading(new.source):
        return False
    ink = pygame.mask.from_surface(old.source)
    offset = new.area.x - old.area.x, new.area.y - old.area.y
    return ink.overlap_area(pygame.mask.from_surface(new.source), offset) < ink.count() * 0.98
