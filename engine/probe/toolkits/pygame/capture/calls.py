"""Makes each of pygame's drawing calls, and describes what it did."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from pygame import SRCALPHA, Rect, Surface

from ....profiling.usage import real_seconds
from .arguments import bounds_of, channels_of, color_of, gfx_bounds_of, point_of
from .pixels import Store, is_spoilt_by_reading, rgba_of, whole

Call = dict[str, Any]
Real = Callable[..., Any]

_LARGEST_KEPT_WHOLE = 256 * 256  # Of a larger image, only the part that lands is kept.
_SHAPE_ARGUMENTS = {
    "rect": ("rect", "width"), "ellipse": ("rect",), "arc": ("rect",), "circle": ("center", "radius"),
    "aacircle": ("center", "radius"), "line": ("start_pos", "end_pos"), "aaline": ("start_pos", "end_pos"),
    "lines": ("closed", "points"), "aalines": ("closed", "points"), "polygon": ("points",),
}  # fmt: skip


class Describer:
    """Makes draw calls and describes them. Each method returns the call's own result, and then its description.

    In a description, `place` and `drawn` are still objects.
    """

    def __init__(self, store: Store) -> None:
        self._store = store

    def blit(self, real: Real, target: Surface, /, *given: Any, **named: Any) -> tuple[Any, Call]:
        asked = dict(zip(("source", "dest", "area", "special_flags"), given, strict=False)) | named
        source, dest, store = asked["source"], asked.get("dest", (0, 0)), self._store
        x, y = point_of(dest)
        area = whole(source)
        if asked.get("area") is not None:
            wanted = Rect(asked["area"])
            area = wanted.clip(area) if min(wanted.size) > 0 else Rect(wanted.topleft, (0, 0))
            x, y = x + area.x - wanted.x, y + area.y - wanted.y
        rect, drawn_on = Rect(x, y, area.w, area.h), store.drawn_on(source)
        call, lands = self._begin(target, rect), rect.clip(Surface.get_clip(target))
        call.update(place=dest, drawn=source, texture=store.texture(source))
        if drawn_on is not None:
            left, top = Surface.get_abs_offset(source)
            call.update(
                source=drawn_on, back=[1, 0, left + area.x - call["rect"][0], 0, 1, top + area.y - call["rect"][1]]
            )
        before = rgba_of(target, lands) if asked.get("special_flags") or is_spoilt_by_reading(source) else None
        kept = rect if rect.w * rect.h <= _LARGEST_KEPT_WHOLE else lands
        if before is None and kept.w and kept.h:
            self._put(call, target, kept, store.image(source, kept.move(area.x - x, area.y - y)))
            if kept != rect and store.has_ink(source, area):
                call["has_ink"] = True
        began = real_seconds()
        result = real(target, *given, **named)
        texture = store.textures[call["texture"]]
        texture["ms"] += (real_seconds() - began) * 1000
        is_unlike = Surface.get_masks(source)[:3] != Surface.get_masks(target)[:3] or Surface.get_bitsize(source) == 24
        if is_unlike and id(source) not in store.texts:  # Converting what is used once would save nothing.
            texture["unlike"] = call["surface"]
        if before:
            self._put(call, target, lands, store.copy(target, lands, before))
        return result, call

    def fill(self, real: Real, target: Surface, /, *given: Any, **named: Any) -> tuple[Any, Call]:
        asked = dict(zip(("color", "rect", "special_flags"), given, strict=False)) | named
        rect = whole(target) if asked.get("rect") is None else Rect(asked["rect"])
        call, clip = self._begin(target, rect), Surface.get_clip(target)
        # Some versions move a rectangle that begins outside, rather than cut it.
        reach = rect.union(Rect(max(0, rect.x), max(0, rect.y), rect.w, rect.h)).clip(clip)
        before = rgba_of(target, reach) if asked.get("special_flags") else None
        result = real(target, *given, **named)
        call["place"] = asked.get("rect")
        if before:
            self._put(call, target, reach, self._store.copy(target, reach, before))
        elif before is None and min(rect.size) > 0:
            call.update(color=color_of(target, asked["color"]), solid=_moved(target, result.clip(clip)))
        return result, call

    def shape(self, name: str, real: Real, /, *given: Any, **named: Any) -> tuple[Any, Call]:
        asked = dict(zip(("surface", "color", *_SHAPE_ARGUMENTS.get(name, ())), given, strict=False)) | named
        target, store = asked["surface"], self._store
        store.target(target)
        if name not in _SHAPE_ARGUMENTS:  # Such as a flood fill, which depends on what is there.
            before = rgba_of(target, clip := Surface.get_clip(target))
            call = self._begin(target, result := real(*given, **named))
            self._put(call, target, clip, store.copy(target, clip, before))
            return result, call
        rect, others = bounds_of(asked), {key: each for key, each in named.items() if key not in ("surface", "color")}
        color, result = color_of(target, asked["color"]), real(*given, **named)
        call = self._begin(target, rect.union(result) if result and ("points" in asked or "end_pos" in asked) else rect)
        call.update(color=color, place=asked.get("rect", asked.get("center")))
        if name == "rect" and len(given) + len(named) == 3:
            call["solid"] = _moved(target, result)
        else:
            area, image = store.shape(target, lambda scratch: real(scratch, (255, 255, 255), *given[2:], **others))
            self._put(call, target, area, image)
        return result, call

    def gfx_shape(self, name: str, real: Real, target: Surface, /, *given: Any) -> tuple[Any, Call]:
        """Draw a `gfxdraw` shape. Unlike `pygame.draw`, these blend by alpha, and do not say where they drew."""
        call, store = self._begin(target, rect := gfx_bounds_of(name, given[:-1])), self._store
        reach = rect.inflate(4, 4).clip(Surface.get_clip(target))  # for smoothed edges
        if name == "textured_polygon":
            before = rgba_of(target, reach)
            result = real(target, *given)
            self._put(call, target, reach, store.copy(target, reach, before))
            return result, call
        *rgb, alpha = channels_of(given[-1])
        result = real(target, *given)
        call.update(color=[*rgb, 255 * bool(alpha)], place=given[0] if name in ("box", "rectangle") else None)

        def draw(scratch: Surface) -> Rect:
            real(scratch, *given[:-1], (255, 255, 255, alpha))
            return reach

        self._put(call, target, *store.shape(target, draw, blends=True))
        return result, call

    def set_at(self, real: Real, target: Surface, place: Any, color: Any, /) -> tuple[Any, Call]:
        call = self._begin(target, Rect(point_of(place), (1, 1)))
        call.update(place=place, color=color_of(target, color), solid=call["rect"])
        return real(target, place, color), call

    def scroll(self, real: Real, target: Surface, /, *given: Any, **named: Any) -> tuple[Any, Call]:
        asked = dict(zip(("dx", "dy", "scroll_flag"), given, strict=False)) | named
        (dx, dy), clip = point_of((asked.get("dx", 0), asked.get("dy", 0))), Surface.get_clip(target)
        area = clip if asked.get("scroll_flag") else clip.move(dx, dy).clip(clip)  # A flag fills the rest too.
        call, result = self._begin(target, area), real(target, *given, **named)
        call.update(source=call["surface"], back=[1, 0, -dx, 0, 1, -dy])
        self._put(call, target, area, self._store.copy(target, area))
        return result, call

    def array(self, real: Real, target: Surface, /, *given: Any) -> tuple[Any, Call]:
        call = self._begin(target, area := whole(target)) | {"clip": _moved(target, area)}  # It heeds none.
        result = real(target, *given)
        self._put(call, target, area, self._store.copy(target, area))
        return result, call

    def text(self, real: Real, font: Any, /, *given: Any, **named: Any) -> tuple[Any, Call]:
        """Draw `freetype` text, and draw it again on a clear surface for a picture of the text alone."""
        asked = dict(zip(("surf", "dest"), given, strict=False)) | named
        target, others = asked.pop("surf"), {key: each for key, each in named.items() if key not in ("surf", "dest")}
        self._store.target(target)
        result = real(font, *given, **named)
        (x, y), (width, height) = point_of(asked["dest"]), result.size
        margin = 2 * max(result.size) if font.origin else 0  # DEST is then on the baseline.
        sheet = Surface((width + 2 * margin, height + 2 * margin), SRCALPHA)
        self._store.texts[id(sheet)] = sheet  # Kept alive, as the store knows an image by its id.
        real(font, sheet, (margin, margin), *given[2:], **others)
        area = (sheet.get_bounding_rect() if margin else None) or whole(sheet)
        call = self._begin(target, rect := area.move(x - margin, y - margin)) | {"place": asked["dest"]}
        self._put(call, target, rect, self._store.image(sheet, area) if area.w and area.h else None)
        return result, call

    def derived(self, name: str, source: Surface, made: Surface, asked: dict[str, Any]) -> Call:
        """Note that MADE is a copy of SOURCE, perhaps scaled, flipped or turned."""
        store, area = self._store, whole(made)
        drawn_on, (width, height) = store.drawn_on(source), Surface.get_size(source)
        store.target(made, is_new=True)
        call: Call = {**self._begin(made, area), "drawn": source, "clip": _moved(made, area)}  # It heeds none.
        if not area.w or not area.h:
            return call
        self._put(call, made, area, store.copy(made, area))
        across, down, turn = width / area.w, height / area.h, 0.0
        if name == "flip":
            across, down = (-1 if asked.get(flag) else 1 for flag in ("flip_x", "flip_y"))
        elif name in ("rotate", "rotozoom"):
            across = down = 1 / (asked.get("scale", 1) or 1)
            turn = math.radians(asked["angle"])
        a, b, d, e = across * math.cos(turn), -across * math.sin(turn), down * math.sin(turn), down * math.cos(turn)
        (left, top), (x, y) = (
            Surface.get_abs_offset(source),
            (call["rect"][0] + area.w / 2, call["rect"][1] + area.h / 2),
        )
        back = [a, b, left + width / 2 - a * x - b * y, d, e, top + height / 2 - d * x - e * y]
        return call if drawn_on is None or not width * height else call | {"source": drawn_on, "back": back}

    def _begin(self, target: Surface, rect: Rect) -> Call:
        clip = _moved(target, Surface.get_clip(target))
        return {"surface": self._store.target(target), "rect": _moved(target, rect), "clip": clip}

    def _put(self, call: Call, target: Surface, area: Rect, image: int | None) -> None:
        if image is not None:
            call.update(image=image, at=_moved(target, area)[:2])


def _moved(target: Surface, rect: Rect) -> list[int]:
    """Convert RECT from a subsurface's coordinates to its parent's."""
    left, top = Surface.get_abs_offset(target)
    return [rect.x + left, rect.y + top, rect.w, rect.h]
