"""Makes each of pygame's drawing calls, and describes what it did."""

from __future__ import annotations

import math
from collections.abc import Callable
from time import perf_counter
from typing import Any

from pygame import Color, Rect, Surface

from .capture_pixels import Store, has_alpha, is_spoilt_by_reading, rgba_of, whole

Call = dict[str, Any]
Real = Callable[..., Any]

_LARGEST_KEPT_WHOLE = 256 * 256  # Of a larger image, only the part that lands is kept.
_FAR = 10**9  # Rect's own sums overflow not far beyond it.
_SHAPE_ARGUMENTS = {
    "rect": ("rect", "width"), "ellipse": ("rect",), "arc": ("rect",), "circle": ("center", "radius"),
    "aacircle": ("center", "radius"), "line": ("start_pos", "end_pos"), "aaline": ("start_pos", "end_pos"),
    "lines": ("closed", "points"), "aalines": ("closed", "points"), "polygon": ("points",),
}  # fmt: skip


class Describer:
    """Each method gives the call's own result, and then its description, in which `place` and `drawn` are objects."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def blit(self, real: Real, target: Surface, /, *given: Any, **named: Any) -> tuple[Any, Call]:
        asked = dict(zip(("source", "dest", "area", "special_flags"), given, strict=False)) | named
        source, dest, store = asked["source"], asked.get("dest", (0, 0)), self._store
        x, y = _point(dest)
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
        began = perf_counter()
        result = real(target, *given, **named)
        texture = store.textures[call["texture"]]
        texture["ms"] += (perf_counter() - began) * 1000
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
            call.update(color=_color(target, asked["color"]), solid=_moved(target, result.clip(clip)))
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
        rect, others = _bounds(asked), {key: each for key, each in named.items() if key not in ("surface", "color")}
        color, result = _color(target, asked["color"]), real(*given, **named)
        call = self._begin(target, rect.union(result) if result and ("points" in asked or "end_pos" in asked) else rect)
        call.update(color=color, place=asked.get("rect", asked.get("center")))
        if name == "rect" and len(given) + len(named) == 3:
            call["solid"] = _moved(target, result)
        else:
            area, image = store.shape(target, lambda scratch: real(scratch, (255, 255, 255), *given[2:], **others))
            self._put(call, target, area, image)
        return result, call

    def derived(self, name: str, source: Surface, made: Surface, asked: dict[str, Any]) -> Call:
        """MADE is a copy of SOURCE, perhaps scaled, flipped or turned."""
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
    """From a subsurface to its parent."""
    left, top = Surface.get_abs_offset(target)
    return [rect.x + left, rect.y + top, rect.w, rect.h]


def _point(value: Any) -> tuple[int, int]:
    """As pygame reads it, for which a NaN is far away. Of a rectangle, its top left."""
    try:
        x, y = Rect(value, (0, 0)).topleft
    except TypeError:
        x, y = Rect(value).topleft
    return max(-_FAR, min(x, _FAR)), max(-_FAR, min(y, _FAR))


def _color(target: Surface, color: Any) -> list[int]:
    if isinstance(color, tuple) and len(color) == 1:  # As after `RED = (255, 0, 0),`.
        color = color[0]
    if isinstance(color, int):
        color = Surface.unmap_rgb(target, color)
    red, green, blue, alpha = Color(color) if isinstance(color, (str, Color)) else (*map(int, color), 255)[:4]
    return [red & 255, green & 255, blue & 255, alpha & 255 if has_alpha(target) else 255]


def _bounds(asked: dict[str, Any]) -> Rect:
    """From its arguments, since pygame gives only the part that landed."""
    if "rect" in asked:
        rect = Rect(asked["rect"])
        rect.normalize()
        return rect
    if "radius" in asked:
        (x, y), radius = _point(asked["center"]), max(0, _point((asked["radius"], 0))[0])
        return Rect(x - radius, y - radius, 2 * radius, 2 * radius)
    points = asked["points"] if "points" in asked else (asked["start_pos"], asked["end_pos"])
    across, down = zip(*map(_point, points), strict=True)
    return Rect(min(across), min(down), max(across) - min(across) + 1, max(down) - min(down) + 1)
