"""Makes each of pygame's drawing calls, and describes what it did."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, NamedTuple

from pygame import SRCALPHA, Rect, Surface

from ....draw_report import CallRecord
from ....profiling.usage import real_seconds
from ..surface_flags import is_spoilt_by_reading
from .arguments import bounds_of, channels_of, color_of, gfx_bounds_of, point_of
from .pixels import Store, rgba_of, whole

Real = Callable[..., Any]

_MAX_PIXELS_STORED_WHOLE = 256 * 256  # Of a larger image, only the part that lands is kept.
_SHAPE_ARGUMENTS = {
    "rect": ("rect", "width"), "ellipse": ("rect",), "arc": ("rect",), "circle": ("center", "radius"),
    "aacircle": ("center", "radius"), "line": ("start_pos", "end_pos"), "aaline": ("start_pos", "end_pos"),
    "lines": ("closed", "points"), "aalines": ("closed", "points"), "polygon": ("points",),
}  # fmt: skip


class Description(NamedTuple):
    """One draw call's record, with the objects that can link it to one of the game's."""

    call: CallRecord
    place: Any = None  # the object that was passed as the position
    drawn: Surface | None = None


class Describer:
    """Makes draw calls and describes them. Each method is given the REAL function, and calls it on the target once."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def blit(self, real: Real, target: Surface, /, *given: Any, **named: Any) -> Description:
        passed = dict(zip(("source", "dest", "area", "special_flags"), given, strict=False)) | named
        source = passed["source"]
        dest = passed.get("dest", (0, 0))
        store = self._store
        x, y = point_of(dest)
        area = whole(source)
        if passed.get("area") is not None:
            requested = Rect(passed["area"])
            area = requested.clip(area) if min(requested.size) > 0 else Rect(requested.topleft, (0, 0))
            x, y = x + area.x - requested.x, y + area.y - requested.y
        rect = Rect(x, y, area.w, area.h)
        drawn_on = store.drawn_on(source)
        call = self._begin(target, rect)
        lands = rect.clip(Surface.get_clip(target))
        call["texture"] = store.texture(source)
        if drawn_on is not None:
            left, top = Surface.get_abs_offset(source)
            call["source"] = drawn_on
            call["back"] = [1, 0, left + area.x - call["rect"][0], 0, 1, top + area.y - call["rect"][1]]
        before = rgba_of(target, lands) if passed.get("special_flags") or is_spoilt_by_reading(source) else None
        stored = rect if rect.w * rect.h <= _MAX_PIXELS_STORED_WHOLE else lands
        if before is None and stored.w and stored.h:
            self._put(call, target, stored, store.image(source, stored.move(area.x - x, area.y - y)))
            if stored != rect and store.has_visible_pixels(source, area):
                call["has_visible_pixels"] = True
        began = real_seconds()
        real(target, *given, **named)
        texture = store.textures[call["texture"]]
        texture["ms"] += (real_seconds() - began) * 1000
        is_unlike = Surface.get_masks(source)[:3] != Surface.get_masks(target)[:3] or Surface.get_bitsize(source) == 24
        if is_unlike and id(source) not in store.texts:  # Converting what is used once would save nothing.
            texture["unlike"] = call["surface"]
        if before:
            self._put(call, target, lands, store.copy(target, lands, before))
        return Description(call, dest, source)

    def fill(self, real: Real, target: Surface, /, *given: Any, **named: Any) -> Description:
        passed = dict(zip(("color", "rect", "special_flags"), given, strict=False)) | named
        rect = whole(target) if passed.get("rect") is None else Rect(passed["rect"])
        call = self._begin(target, rect)
        clip = Surface.get_clip(target)
        # Some versions move a rectangle that begins outside, rather than cut it.
        reach = rect.union(Rect(max(0, rect.x), max(0, rect.y), rect.w, rect.h)).clip(clip)
        before = rgba_of(target, reach) if passed.get("special_flags") else None
        result = real(target, *given, **named)
        if before:
            self._put(call, target, reach, self._store.copy(target, reach, before))
        elif before is None and min(rect.size) > 0:
            call["color"] = color_of(target, passed["color"])
            call["solid"] = _moved(target, result.clip(clip))
        return Description(call, passed.get("rect"))

    def shape(self, name: str, real: Real, /, *given: Any, **named: Any) -> Description:
        passed = dict(zip(("surface", "color", *_SHAPE_ARGUMENTS.get(name, ())), given, strict=False)) | named
        target = passed["surface"]
        store = self._store
        store.target(target)
        if name not in _SHAPE_ARGUMENTS:  # Such as a flood fill, which depends on what is there.
            clip = Surface.get_clip(target)
            before = rgba_of(target, clip)
            call = self._begin(target, real(*given, **named))
            self._put(call, target, clip, store.copy(target, clip, before))
            return Description(call)
        rect = bounds_of(passed)
        others = {key: value for key, value in named.items() if key not in ("surface", "color")}
        color = color_of(target, passed["color"])
        result = real(*given, **named)
        call = self._begin(
            target, rect.union(result) if result and ("points" in passed or "end_pos" in passed) else rect
        )
        call["color"] = color
        if name == "rect" and len(given) + len(named) == 3:
            call["solid"] = _moved(target, result)
        else:
            area, image = store.shape(target, lambda scratch: real(scratch, (255, 255, 255), *given[2:], **others))
            self._put(call, target, area, image)
        return Description(call, passed.get("rect", passed.get("center")))

    def gfx_shape(self, name: str, real: Real, target: Surface, /, *given: Any) -> Description:
        """Draw a `gfxdraw` shape. Unlike `pygame.draw`, these blend by alpha, and do not say where they drew."""
        rect = gfx_bounds_of(name, given[:-1])
        call = self._begin(target, rect)
        store = self._store
        reach = rect.inflate(4, 4).clip(Surface.get_clip(target))  # for smoothed edges
        if name == "textured_polygon":
            before = rgba_of(target, reach)
            real(target, *given)
            self._put(call, target, reach, store.copy(target, reach, before))
            return Description(call)
        *rgb, alpha = channels_of(given[-1])
        real(target, *given)
        call["color"] = [*rgb, 255 if alpha else 0]

        def draw(scratch: Surface) -> Rect:
            real(scratch, *given[:-1], (255, 255, 255, alpha))
            return reach

        self._put(call, target, *store.shape(target, draw, blends=True))
        return Description(call, given[0] if name in ("box", "rectangle") else None)

    def set_at(self, real: Real, target: Surface, place: Any, color: Any, /) -> Description:
        call = self._begin(target, Rect(point_of(place), (1, 1)))
        call["color"] = color_of(target, color)
        call["solid"] = call["rect"]
        real(target, place, color)
        return Description(call, place)

    def scroll(self, real: Real, target: Surface, /, *given: Any, **named: Any) -> Description:
        passed = dict(zip(("dx", "dy", "scroll_flag"), given, strict=False)) | named
        dx, dy = point_of((passed.get("dx", 0), passed.get("dy", 0)))
        clip = Surface.get_clip(target)
        area = clip if passed.get("scroll_flag") else clip.move(dx, dy).clip(clip)  # A flag fills the rest too.
        call = self._begin(target, area)
        real(target, *given, **named)
        call["source"] = call["surface"]
        call["back"] = [1, 0, -dx, 0, 1, -dy]
        self._put(call, target, area, self._store.copy(target, area))
        return Description(call)

    def array(self, real: Real, target: Surface, /, *given: Any) -> Description:
        area = whole(target)
        call = self._begin(target, area)
        call["clip"] = _moved(target, area)  # It ignores the clip area.
        real(target, *given)
        self._put(call, target, area, self._store.copy(target, area))
        return Description(call)

    def text(self, real: Real, font: Any, /, *given: Any, **named: Any) -> Description:
        """Draw `freetype` text, and draw it again on a clear surface for a picture of the text alone."""
        passed = dict(zip(("surf", "dest"), given, strict=False)) | named
        target = passed.pop("surf")
        others = {key: value for key, value in named.items() if key not in ("surf", "dest")}
        self._store.target(target)
        result = real(font, *given, **named)
        (x, y) = point_of(passed["dest"])
        (width, height) = result.size
        margin = 2 * max(result.size) if font.origin else 0  # DEST is then on the baseline.
        sheet = Surface((width + 2 * margin, height + 2 * margin), SRCALPHA)
        self._store.texts[id(sheet)] = sheet  # Kept alive, as the store knows an image by its id.
        real(font, sheet, (margin, margin), *given[2:], **others)
        area = (sheet.get_bounding_rect() if margin else None) or whole(sheet)
        rect = area.move(x - margin, y - margin)
        call = self._begin(target, rect)
        self._put(call, target, rect, self._store.image(sheet, area) if area.w and area.h else None)
        return Description(call, passed["dest"])

    def derived(self, name: str, source: Surface, made: Surface, passed: dict[str, Any]) -> Description:
        """Note that MADE is a copy of SOURCE, perhaps scaled, flipped or turned."""
        store = self._store
        area = whole(made)
        drawn_on = store.drawn_on(source)
        width, height = Surface.get_size(source)
        store.target(made, is_new=True)
        call = self._begin(made, area)
        call["clip"] = _moved(made, area)  # It ignores the clip area.
        if not area.w or not area.h:
            return Description(call, drawn=source)
        self._put(call, made, area, store.copy(made, area))
        across = width / area.w
        down = height / area.h
        turn = 0.0
        if name == "flip":
            across, down = (-1 if passed.get(flag) else 1 for flag in ("flip_x", "flip_y"))
        elif name in ("rotate", "rotozoom"):
            across = down = 1 / (passed.get("scale", 1) or 1)
            turn = math.radians(passed["angle"])
        a = across * math.cos(turn)
        b = -across * math.sin(turn)
        d = down * math.sin(turn)
        e = down * math.cos(turn)
        left, top = Surface.get_abs_offset(source)
        x, y = call["rect"][0] + area.w / 2, call["rect"][1] + area.h / 2
        if drawn_on is not None and width and height:
            call["source"] = drawn_on
            call["back"] = [a, b, left + width / 2 - a * x - b * y, d, e, top + height / 2 - d * x - e * y]
        return Description(call, drawn=source)

    def _begin(self, target: Surface, rect: Rect) -> CallRecord:
        """Start the record of a call. The capture fills in its kind, file and line."""
        clip = _moved(target, Surface.get_clip(target))
        surface = self._store.target(target)
        return {"kind": "", "stack": 0, "surface": surface, "rect": _moved(target, rect), "clip": clip}

    def _put(self, call: CallRecord, target: Surface, area: Rect, image: int | None) -> None:
        if image is not None:
            call["image"] = image
            call["at"] = _moved(target, area)[:2]


def _moved(target: Surface, rect: Rect) -> list[int]:
    """Convert RECT from a subsurface's coordinates to its parent's."""
    left, top = Surface.get_abs_offset(target)
    return [rect.x + left, rect.y + top, rect.w, rect.h]
