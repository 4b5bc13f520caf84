"""Builds a captured frame's picture call by call, and counts how often each pixel was drawn."""

import base64
import math
from typing import Any

import numpy as np
import numpy.typing as npt
from PIL import Image, ImageDraw

from ..probe.area import Area
from ..probe.questions import EncodedPicture
from .model import DrawCall, Fragment, FrameCapture, Pixels

# By the number of calls that touched a pixel; the last stands for any more.
HEAT = ((0, 0, 0), (28, 52, 120), (32, 140, 110), (210, 200, 60), (235, 130, 40), (220, 50, 50), (255, 255, 255))

_MAX_CACHED = 12  # pictures to go on from, so that going back need not begin again
_SMALL_INK = 128 * 128  # pixels
_MAX_INKS = 512
_MAX_PIXELS = 8192 * 8192
_OUTLINE = (0, 255, 255)
_OTHER_OUTLINE = (255, 0, 0)  # for a background that is too like the usual colour
_MIN_CONTRAST = 150


class _Brush:
    """Paints on an image that stands for AREA. A frame uses a few small inks many times, so it converts each once."""

    def __init__(self, image: Image.Image, area: Area) -> None:
        self._image = image
        self._area = area
        self._converted: dict[int, tuple[Fragment, Any, Image.Image]] = {}

    def paint(self, call: DrawCall) -> None:
        for (x, y, width, height), ink in call.stamps(self._area):
            if (converted := self._converted.get(id(ink))) is None:
                color = Image.fromarray(ink.color) if any(ink.color.strides[:2]) else tuple(ink.color[0, 0].tolist())
                converted = ink, color, Image.fromarray(ink.cover)
                if ink.cover.size <= _SMALL_INK:
                    self._converted = self._converted if len(self._converted) < _MAX_INKS else {}
                    self._converted[id(ink)] = converted
            x, y = x - self._area.x, y - self._area.y
            self._image.paste(converted[1], (x, y, x + width, y + height), converted[2])


class Painter:
    """Paints a captured frame up to any call. It caches a few pictures, so that going back is quick."""

    def __init__(self, frame: FrameCapture) -> None:
        self._frame = frame
        self._cache: dict[tuple[int, int], Image.Image] = {}  # by surface and number of calls
        self._spacing = max(200, len(frame.calls) // (_MAX_CACHED - 2))
        self._counts: tuple[int, npt.NDArray[np.uint16]] | None = None

    def surface_after(self, surface: int, count: int) -> Image.Image:
        """Return SURFACE as it is after the frame's first COUNT calls."""
        area, base, *_ = self._frame.surfaces[surface]
        start = max((at for cached, at in self._cache if cached == surface and at <= count), default=0)
        if (surface, start) in self._cache:
            image = self._cache[surface, start].copy()
        elif (pixels := base()) is not None:
            image = Image.fromarray(pixels).copy()
        else:
            image = Image.new("RGBA", area[2:] if area.width * area.height <= _MAX_PIXELS else (1, 1), (0, 0, 0, 255))
        brush = _Brush(image, area)
        for call in self._frame.calls[start:count]:
            if call.surface == surface:
                brush.paint(call)
            if call.number % self._spacing == 0 or call.number == count:
                self._add_to_cache(surface, call.number, image)
        return image

    def part_after(self, surface: int, area: Area, calls: list[DrawCall]) -> Pixels:
        """Return one AREA of SURFACE, once CALLS have been made."""
        whole, base, *_ = self._frame.surfaces[surface]
        if (pixels := base()) is None:
            image = Image.new("RGBA", area[2:], (0, 0, 0, 255))
        else:
            image = Image.fromarray(pixels[area.within(whole)].copy()).copy()
        brush = _Brush(image, area)
        for call in calls:
            if call.surface == surface:
                brush.paint(call)
        return np.asarray(image)

    def picture(self, count: int, overdraw: bool) -> Image.Image:
        """Return the screen after COUNT calls with the last one outlined, or else a map of the OVERDRAW.

        If the last call drew on another surface, that is laid over the screen and any surfaces on its way there.
        """
        frame = self._frame
        if overdraw:
            heat = np.array(HEAT, np.uint8)[np.minimum(self.overdraw(min(count, frame.shown)), len(HEAT) - 1)]
            return Image.fromarray(heat)
        screen = self.surface_after(frame.screen, count).convert("RGB")
        if not count:
            return screen
        call = frame.calls[count - 1]
        x, y, width, height = call.rect
        if call.surface != frame.screen and (whole := frame.surfaces[call.surface].area):
            copies, _ = frame.route(call.surface, whole, count) or ([], None)
            drawn_on = {earlier.surface for earlier in frame.calls[:count]} - {frame.screen}
            for surface in reversed([copy.surface for copy in copies if copy.surface in drawn_on]):
                self._lay(screen, surface, count)
            if place := self._lay(screen, call.surface, count):
                across = whole.width / place.width
                down = whole.height / place.height
                x, y, width, height = place.x + x / across, place.y + y / down, width / across, height / down
        box = [min(max(edge, -2), 1 << 15) for edge in (x - 1, y - 1, x + max(0, width), y + max(0, height))]
        corner = min(max(0, int(box[0])), screen.width - 1), min(max(0, int(box[1])), screen.height - 1)
        behind: Any = screen.getpixel(corner)
        is_lost = math.dist(behind, _OUTLINE) < _MIN_CONTRAST
        ImageDraw.Draw(screen).rectangle(box, outline=_OTHER_OUTLINE if is_lost else _OUTLINE)
        return screen

    def _lay(self, screen: Image.Image, surface: int, count: int) -> Area | None:
        """Paint SURFACE, as it is after COUNT calls, where it will reach the SCREEN. Return that place, if any."""
        frame = self._frame
        whole = frame.surfaces[surface].area
        place = frame.on_screen(surface, whole, count) or whole
        if not (both := place & frame.surfaces[frame.screen].area):
            return None
        across = whole.width / place.width
        down = whole.height / place.height
        view = across, 0, (both.x - place.x) * across, 0, down, (both.y - place.y) * down
        laid = self.surface_after(surface, count).transform(both[2:], Image.Transform.AFFINE, view)
        screen.paste(laid, both[:2], laid)
        return place

    def overdraw(self, count: int) -> npt.NDArray[np.uint16]:
        """Return, for each pixel of the screen, how many of the first COUNT calls drew on it."""
        frame = self._frame
        screen = frame.surfaces[frame.screen].area
        if self._counts is None or self._counts[0] > count:
            self._counts = 0, np.zeros((screen.height, screen.width), np.uint16)
        start, counts = self._counts
        for call in frame.calls[start:count]:
            if call.surface == frame.screen:
                for area, ink in call.stamps(screen):
                    counts[area.within(screen)] += ink.cover > 0
        self._counts = count, counts
        return counts

    def _add_to_cache(self, surface: int, count: int, image: Image.Image) -> None:
        if len(self._cache) >= _MAX_CACHED:
            del self._cache[min(self._cache, key=lambda key: key[1] % self._spacing == 0)]
        self._cache[surface, count] = image.copy()


def preview_of(call: DrawCall, side: int) -> EncodedPicture | None:
    """Return a picture of what CALL drew, of at most SIDE pixels each way."""
    if (ink := call.preview()) is not None:
        pixels = ink.color.copy()
        pixels[..., 3] = ink.cover
    elif area := call.reach:
        pixels = np.zeros((area.height, area.width, 4), np.uint8)
        for part, ink in call.stamps():
            place = pixels[part.within(area)]
            place[..., :3], place[..., 3] = ink.color[..., :3], np.maximum(place[..., 3], ink.cover)
    else:
        return None
    image = Image.fromarray(pixels)
    image.thumbnail((side, side))
    return *image.size, base64.b64encode(image.tobytes()).decode()
