"""Keeps the surfaces of a captured frame, and their pixels as they were when each call used them."""

from __future__ import annotations

import base64
import zlib
from collections.abc import Callable
from typing import Any

from pygame import Rect, Surface

from ....draw_report import ImageRecord, SurfaceRecord, TextureRecord
from ..copying import to_bytes
from ..surface_flags import has_alpha, is_encoded

MAX_BYTES = 400_000_000
_MAX_BASE_PIXELS = 4096 * 4096  # pixels
_GREYS = [(level, level, level) for level in range(256)]


class TooMuchError(Exception):
    """The capture has used up its room for pixels."""


def rgba_of(surface: Surface, area: Rect) -> bytes:
    """Return the pixels of AREA as they are stored, whatever the surface's colour key and alpha."""
    if not area.w or not area.h:
        return b""
    part = Surface.subsurface(surface, area)
    Surface.set_colorkey(part, None)
    data: bytes = to_bytes(part, "RGBA")
    if has_alpha(part) or data[3] == 255 or Surface.get_bitsize(part) != 32:
        return data
    opaque = bytearray(data)  # For some widths, upstream pygame gives such a surface an alpha of 0.
    opaque[3::4] = b"\xff" * (area.w * area.h)
    return bytes(opaque)


def whole(surface: Surface) -> Rect:
    return Rect((0, 0), Surface.get_size(surface))


def format_of(surface: Surface) -> str:
    """Describe SURFACE's pixel format for the user."""
    masks = Surface.get_masks(surface)
    alpha = Surface.get_alpha(surface)
    key = Surface.get_colorkey(surface)
    order = "".join(name for mask, name in sorted(zip((m & 0xFFFFFFFF for m in masks), "RGBA", strict=True)) if mask)
    notes = [f"{Surface.get_bitsize(surface)}-bit {order or 'palette'}"]
    if key is not None:
        notes.append("colour key")
    if alpha not in (None, 255):
        notes.append(f"alpha {alpha}")
    return ", ".join(notes)


def _identity(root: Surface) -> tuple[int, tuple[int, int]]:
    """Return a key for ROOT. Its id is not enough, since `set_mode` returns the same object at another size."""
    return id(root), Surface.get_size(root)


class Store:
    """Stores the surfaces and images of a capture. It keeps each surface alive, so that no two have the same id."""

    def __init__(self) -> None:
        self.surfaces: list[SurfaceRecord] = []  # those that were drawn on; a subsurface counts as its parent
        self.textures: list[TextureRecord] = []  # those that were drawn from
        self.images: list[ImageRecord] = []
        self.origins: dict[int, tuple[Any, ...]] = {}  # a surface that was made in this frame, and what from
        self.texts: dict[int, Surface] = {}  # those that a font rendered in this frame
        self._blobs: dict[bytes, int] = {}
        self._bytes = 0
        self._targets: dict[Any, tuple[int, Surface]] = {}
        self._sources: dict[int, tuple[int, Surface]] = {}
        self._cache: dict[Any, int] = {}
        self._versions: dict[int, int] = {}
        self._read: dict[Any, Surface] = {}  # those that were copied from
        self._bases: dict[Any, int] = {}
        self._scratches: dict[int, Surface] = {}  # by depth

    def blobs(self) -> list[str]:
        return [base64.b64encode(blob).decode() for blob in self._blobs]

    def target(self, surface: Surface, is_new: bool = False) -> int:
        """Register SURFACE before it is drawn on."""
        root = Surface.get_abs_parent(surface)
        if (known := _identity(root)) not in self._targets:
            base = None if is_new else self.store_base(root)
            self._targets[known] = len(self.surfaces), root
            self.surfaces.append({"size": Surface.get_size(root), "base": base, "is_read_first": known in self._read})
        return self._targets[known][0]

    def store_base(self, root: Surface) -> int | None:
        """Store ROOT's pixels before the frame changes them, unless it is too large. Return their blob."""
        area = whole(root)
        known = _identity(root)
        if known not in self._bases and area.w * area.h <= _MAX_BASE_PIXELS:
            self._bases[known] = self.blob(rgba_of(root, area))
        return self._bases.get(known)

    def note_read(self, surface: Surface) -> None:
        root = Surface.get_abs_parent(surface)
        self._read[_identity(root)] = root

    def roots(self) -> list[Surface]:
        return [root for _, root in self._targets.values()]

    def index_of(self, root: Surface) -> int | None:
        """Return ROOT's index, if it was drawn on. This does not touch the surface, whose display may be closed."""
        return next((index for index, each in self._targets.values() if each is root), None)

    def changed(self, index: int) -> None:
        self._versions[index] = self._versions.get(index, 0) + 1

    def drawn_on(self, surface: Surface) -> int | None:
        """Return the index of SURFACE, or of its parent, if this frame has drawn on it."""
        known = self._targets.get(_identity(Surface.get_abs_parent(surface)))
        return None if known is None else known[0]

    def texture(self, surface: Surface) -> int:
        """Register SURFACE as one that is drawn from, and return its index."""
        if id(surface) not in self._sources:
            self.note_read(surface)
            self._sources[id(surface)] = len(self.textures), surface
            self.textures.append({"size": Surface.get_size(surface), "format": format_of(surface), "ms": 0.0})
        return self._sources[id(surface)][0]

    def image(self, surface: Surface, area: Rect) -> int:
        """Store that part of SURFACE as a blit would use it at present."""
        alpha = Surface.get_alpha(surface)
        color = Surface.get_colorkey(surface)
        bits = Surface.get_bitsize(surface)
        key = None if color is None else tuple(color)[:3]
        if alpha == 255 and has_alpha(surface) and is_encoded(surface):  # SDL then ignores the key.
            key = None
        palette = tuple(map(int, Surface.get_palette(surface))) if bits == 8 else None
        known = *self._state(surface, area), alpha, key, palette
        if known not in self._cache:
            unkeyed = None
            if key and bits <= 16 and not has_alpha(surface):  # Its key is a pixel's value, which no colour tells.
                unkeyed = self.blob(to_bytes(Surface.subsurface(surface, area), "RGBA")[3::4])
            blob = self.blob(rgba_of(surface, area))
            self._cache[known] = self._add(
                {"how": "blit", "size": area.size, "blob": blob, "alpha": alpha, "key": key, "unkeyed": unkeyed}
            )
        return self._cache[known]

    def has_visible_pixels(self, surface: Surface, area: Rect) -> bool:
        """Whether any pixel of that part is neither transparent nor of the colour key."""
        known = *self._state(surface, area), "ink"
        if known not in self._cache:
            self._cache[known] = Surface.get_bounding_rect(Surface.subsurface(surface, area)).w
        return bool(self._cache[known])

    def copy(self, surface: Surface, area: Rect, before: bytes | None = None) -> int | None:
        """Store pixels that replace others. Given the pixels from BEFORE, only those that differ count."""
        if not area.w or not area.h:
            return None
        earlier = None if before is None else self.blob(before)
        blob = self.blob(rgba_of(surface, area))
        return self._add({"how": "copy", "size": area.size, "blob": blob, "before": earlier})

    def shape(self, target: Surface, draw: Callable[[Surface], Rect], blends: bool = False) -> tuple[Rect, int | None]:
        """Store which of TARGET's pixels DRAW touches. Comparing pixels would miss those that had its colour."""
        scratch = self._scratch_for(target, 32 if blends else 8)  # Blending searches a palette for each pixel.
        scratch.set_clip(clip := Surface.get_clip(target))
        area = draw(scratch).clip(clip)
        if not area.w or not area.h:
            return area, None
        part = scratch.subsurface(area)
        mask = to_bytes(part, "RGBA")[::4] if blends else to_bytes(part, "P")
        scratch.fill(0, area)
        known = area.size, self.blob(mask)
        if known not in self._cache:
            self._cache[known] = self._add({"how": "mask", "size": area.size, "blob": known[1]})
        return area, self._cache[known]

    def blob(self, data: bytes) -> int:
        """Store DATA once, compressed, and return its index."""
        self._bytes += len(data)
        if self._bytes > MAX_BYTES:
            raise TooMuchError(f"its calls use more than {MAX_BYTES // 10**6} MB of pixels")
        return self._blobs.setdefault(zlib.compress(data, 1), len(self._blobs))

    def _scratch_for(self, target: Surface, depth: int) -> Surface:
        size = Surface.get_size(target)
        current = self._scratches[depth].get_size() if depth in self._scratches else (-1, -1)
        if current[0] < size[0] or current[1] < size[1]:
            self._scratches[depth] = Surface((max(current[0], size[0]), max(current[1], size[1])), 0, depth)
            if depth == 8:
                self._scratches[depth].set_palette(_GREYS)
        return self._scratches[depth]

    def _state(self, surface: Surface, area: Rect) -> tuple[Any, ...]:
        drawn_on = self.drawn_on(surface)
        return id(surface), *area, drawn_on is not None and self._versions.get(drawn_on)

    def _add(self, image: ImageRecord) -> int:
        self.images.append(image)
        return len(self.images) - 1
