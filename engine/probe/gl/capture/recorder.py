"""Measures what a draw does to its target, and stores the pixels for the report."""

from __future__ import annotations

import base64
import zlib
from collections.abc import Callable
from typing import NamedTuple

from ...area import Area
from ...draw_report import AccessRecord, CallRecord, ImageRecord, SurfaceRecord
from ...profiling.usage import real_seconds
from ...transform import Transform
from . import pixels, targets
from .links import Picture, Placing, find_placing, sampled_textures
from .pixels import NOWHERE
from .targets import Coverage, Target, Targets, is_enabled

_MAX_SECONDS = 20  # of measuring. The frame would count as hung after 30.
_MAX_MARKS = 100  # of a target's draws, by which a copy of it is recognised


class Measurement(NamedTuple):
    """An area of a target, before and after a draw."""

    target: Target
    area: Area
    before: bytes
    after: bytes

    def bounds(self) -> Area:
        return pixels.difference_bounds(self.before, self.after, self.area)


class Recorder:
    """Keeps the targets and the images of a capture."""

    def __init__(self, window_size: Callable[[], tuple[int, int]]) -> None:
        self.targets = Targets(window_size)
        self.surfaces: list[SurfaceRecord] = []
        self.images: list[ImageRecord] = []
        self.accesses: dict[tuple[int, bool], AccessRecord] = {}  # the last for each surface, of either kind
        self._indexes: dict[tuple[tuple[int, ...], Area], int] = {}
        self._known: list[Target] = []  # for each surface
        self._marks: list[list[Area]] = []  # likewise
        self._read_early: set[int] = set()  # the textures that were sampled before the frame drew on them
        self._blobs: dict[bytes, int] = {}
        self.stored_bytes = 0
        self._deadline = real_seconds() + _MAX_SECONDS

    def blobs(self) -> list[str]:
        return [base64.b64encode(blob).decode() for blob in self._blobs]

    def surface_of(self, target: Target, may_read: bool = True) -> int:
        """Return the index of TARGET. Call this before it is first drawn on."""
        key = target.image, target.area
        if key not in self._indexes:
            self._indexes[key] = len(self.surfaces)
            self._known.append(target)
            self._marks.append([])
            self.surfaces.append(self._new_surface(target, may_read))
        return self._indexes[key]

    def note_access(self, what: str, surface: int, after: int, may_write: bool) -> None:
        self.accesses[surface, may_write] = {"what": what, "surface": surface, "after": after, "may_write": may_write}

    def read_before(self, target: Target, area: Area) -> bytes | None:
        """Return the pixels that a draw is about to change, or None if they cannot be read or time has run out."""
        if target.why_unreadable or real_seconds() > self._deadline:
            return None
        return self.targets.read(target, area)

    def describe_clear(self, record: CallRecord, measured: Measurement) -> bool:
        """Fill in RECORD if the draw has left all its area in one colour, and return whether it has."""
        target, area, before, after = measured
        if not area or after != after[:4] * (area.width * area.height):
            return False
        record["rect"] = record["solid"] = area.from_top(target.area.height)
        record["color"] = [after[2], after[1], after[0], 255]
        record["notes"]["pixels"] = pixels.differences(before, after, bool(target.framebuffer)).count(255)
        return True

    def describe_change(
        self, record: CallRecord, measured: Measurement, coverage: Coverage | None = None, is_sprite: bool = False
    ) -> None:
        """Fill in RECORD with the pixels that changed. COVERAGE adds those that were given the colour that they had."""
        target, whole, before, after = measured
        record["notes"]["pixels"] = 0
        area = measured.bounds() | (NOWHERE if coverage is None else coverage.bounds(whole))  # A mask is slow to make.
        if not area:
            return
        after = pixels.cropped(after, whole, area)
        drawn = changed = pixels.differences(pixels.cropped(before, whole, area), after, bool(target.framebuffer))
        record["notes"]["pixels"] = changed.count(255)
        opaque = None
        if coverage is not None:
            touched, opaque = coverage.masks(whole, area)
            if "source" in record or not is_tested():
                # With multisampling, a sprite's edge also tints pixels that an equal sprite would not count as hiding.
                drawn = touched if is_sprite and 255 in touched else pixels.either(touched, changed)
        if 255 not in drawn:
            return
        bounds = pixels.mask_bounds(drawn if "source" in record or 255 not in changed else changed, area)
        record["rect"] = bounds.from_top(target.area.height)
        record["at"] = area.from_top(target.area.height)[:2]
        record["image"] = len(self.images)
        self.images.append(
            {
                "how": "change",
                "size": (area.width, area.height),
                "blob": self._blob(pixels.as_rgba(after, drawn, area.height)),
                "opaque": None if opaque is None else self._blob(pixels.top_first(opaque, area.height)),
            }
        )
        self._marks[record["surface"]].append(bounds)

    def sources_of(self, target: Target, copied: int | None) -> list[int]:
        """Return the surfaces that a draw on TARGET has just read. COPIED is the framebuffer, if it was a copy."""
        if copied is not None:
            images = [self.targets.target(copied).image]
        else:
            images = [(targets.TEXTURE, name, 0) for name in sampled_textures()]
        known = {each.image: index for index, each in enumerate(self._known) if each.image != target.image}
        self._read_early.update(image[1] for image in images if image[:1] == (targets.TEXTURE,) and image not in known)
        return [known[image] for image in images if image in known]

    def link(self, record: CallRecord, target: Target, sources: list[int], areas: list[Area]) -> Placing | None:
        """Note in RECORD which of SOURCES the draw has put in one of AREAS. The one with the most draws comes first."""
        result = Picture(target.area, self.targets.read(target, target.area))
        for index in sorted(sources, key=lambda index: -len(self._marks[index])):
            source = self._known[index]
            # The game may have attached something else since.
            if source.why_unreadable or self.targets.target(source.framebuffer).image != source.image:
                continue
            picture = Picture(source.area, self.targets.read(source, source.area))
            if placing := find_placing(picture, result, [*areas, source.area], self._marks[index][-_MAX_MARKS:]):
                record["source"], record["back"] = index, placing.back(source.area, target.area)
                return placing
        return None

    def _new_surface(self, target: Target, may_read: bool) -> SurfaceRecord:
        _, _, width, height = area = target.area
        base = None
        if area and may_read and not target.why_unreadable:
            base = self._blob(pixels.as_rgba(self.targets.read(target, area), b"\xff" * (width * height), height))
        is_read_first = target.image[:1] == (targets.TEXTURE,) and target.image[1] in self._read_early
        name = f"a {width}x{height} framebuffer" + (target.why_unreadable and f" that {target.why_unreadable}")
        spaces = [Transform(1, -1, 0, height), Transform(), viewport_transform(area, area)]
        return {
            "size": (width, height),
            "base": base,
            "is_read_first": is_read_first,
            "name": name,
            "spaces": [(each.scale_x, each.scale_y, each.offset_x, each.offset_y) for each in spaces],
        }

    def _blob(self, data: bytes) -> int:
        packed = zlib.compress(data, 1)
        if packed not in self._blobs:
            self._blobs[packed] = len(self._blobs)
            self.stored_bytes += len(packed)
        return self._blobs[packed]


def is_tested() -> bool:
    """Return whether what was drawn earlier can keep a draw off a pixel."""
    return is_enabled(targets.DEPTH_TEST) or is_enabled(targets.STENCIL_TEST)


def viewport_transform(viewport: Area, whole: Area) -> Transform:
    """Return the map from clip space to pixels from the top left of a target whose area is WHOLE."""
    x, y, width, height = viewport.from_top(whole.height)
    return Transform(width / 2, -height / 2, x + width / 2, y + height / 2)
