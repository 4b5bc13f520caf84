"""Makes a `FrameCapture` of what the probe saw a hosted game draw."""

import base64
import zlib
from functools import lru_cache, partial

import numpy as np

from ..probe.area import Area
from ..probe.draw_report import CallRecord, Size, SurfaceDraws
from ..probe.transform import Transform
from .model import Access, DrawCall, Fragment, FrameCapture, Pixels, PlacedFragment, Surface, SurfaceLink

_CACHED_FRAGMENTS = 128


def frame_of(report: SurfaceDraws) -> FrameCapture:
    """Convert the probe's REPORT."""
    reader = _Reader(report)
    surfaces = [
        Surface(
            Area(0, 0, *surface["size"]),
            partial(reader.pixels, surface["base"], surface["size"]),
            surface["base"] is not None,
            surface["is_read_first"],
            surface.get("name", ""),
            [Transform(*space) for space in surface.get("spaces", [()])],
        )
        for surface in report["surfaces"]
    ]
    calls = [reader.call(number, record) for number, record in enumerate(report["calls"], 1)]
    textures = [
        {
            "size": texture["size"],
            "format": texture["format"],
            "ms": round(texture["ms"], 3),
            "is_unconverted": texture.get("unlike") == report["screen"],
        }
        for texture in report["textures"]
    ]
    presents = [(count, None if area is None else Area(*area)) for count, area in report["presents"]]
    frame = FrameCapture(calls, surfaces, report["screen"], report["shown"], textures, presents)
    for index, records in report.get("parts", ()):
        frame.parts[index] = tuple(reader.call(index + 1, record) for record in records)
    frame.work = report["work"]
    frame.owners = report["owners"]
    frame.dots = report["dots"]
    frame.accesses = [Access(**access) for access in report["accesses"]]
    frame.hidden_by = report["hidden_by"]
    if report["attribution"] is not None:
        frame.set_attribution(report["attribution"])
    return frame


class _Reader:
    """Converts call records to `DrawCall`s. Their pixels stay compressed until they are needed."""

    def __init__(self, report: SurfaceDraws) -> None:
        self._stacks = report["stacks"]
        self._images = report["images"]
        self._blobs = report["blobs"]
        self._ink = lru_cache(_CACHED_FRAGMENTS)(self._make_ink)

    def pixels(self, blob: int | None, size: Size) -> Pixels | None:
        return None if blob is None or not min(size) else self._read(blob, size)

    def call(self, number: int, record: CallRecord) -> DrawCall:
        area = Area(*record.get("solid", (0, 0, 0, 0)))
        if "image" in record:
            area = Area(record["at"][0], record["at"][1], *self._images[record["image"]]["size"])
        clip = Area(*record["clip"])
        ink = partial(self._ink_of, record, area)
        return DrawCall(
            number,
            record["kind"],
            record["rect"],
            self._stacks[record["stack"]],
            record["surface"],
            clip,
            area & clip,
            lambda _: [PlacedFragment(area, ink())],
            partial(self._fault, record),
            lambda: ink() if area else None,
            record.get("texture"),
            SurfaceLink(record["source"], tuple(record["back"])) if "source" in record else None,
            record.get("notes", {}),
            record.get("may_hide", False),
            record.get("has_depth", False),
        )

    def _read(self, blob: int, size: Size) -> Pixels:
        data = zlib.decompress(base64.b64decode(self._blobs[blob]))
        return np.frombuffer(data, np.uint8).reshape(size[1], size[0], -1)

    def _ink_of(self, record: CallRecord, area: Area) -> Fragment:
        if "image" in record:
            ink = self._ink(record["image"], tuple(record.get("color", ())))
            return ink._replace(hides=False) if record.get("may_hide") else ink
        return Fragment.solid(record["color"], area.width, area.height)

    def _make_ink(self, index: int, color: tuple[int, ...]) -> Fragment:
        image = self._images[index]
        pixels = self._read(image["blob"], image["size"])
        whole = Fragment.solid(color or (0, 0, 0, 0), *image["size"])
        if image["how"] == "mask":
            return Fragment(whole.color, pixels[..., 0])
        if image["how"] == "change":
            hides = True if image["opaque"] is None else self._read(image["opaque"], image["size"])[..., 0] > 0
            return Fragment(pixels, pixels[..., 3], hides)
        if image["how"] == "copy":
            if image["before"] is None:
                return Fragment(pixels, whole.cover)
            differs = pixels.view(np.uint32) != self._read(image["before"], image["size"]).view(np.uint32)
            return Fragment(pixels, differs[..., 0] * np.uint8(255), hides=False)
        cover = whole.cover if image["alpha"] is None else pixels[..., 3]
        if image["alpha"] not in (None, 255):
            cover = ((cover * np.uint16(image["alpha"]) + 127) // 255).astype(np.uint8)
        opaque = pixels.copy()
        opaque[..., 3] = 255
        if image["unkeyed"] is not None:
            cover = cover * (self._read(image["unkeyed"], image["size"])[..., 0] > 0)
        elif image["key"] is not None:
            cover = cover * (opaque.view(np.uint32)[..., 0] != np.array([*image["key"], 255], np.uint8).view(np.uint32))
        return Fragment(opaque, cover)

    def _fault(self, record: CallRecord) -> tuple[str, str] | None:
        """Return a verdict and its detail if the call could leave no mark anywhere."""
        if "fault" in record:
            return record["fault"][0], record["fault"][1]
        if min(record["rect"][2:]) <= 0:
            return "zero size", "has a size of {2}x{3}".format(*record["rect"])
        if record.get("color", [255])[-1] == 0:
            return "transparent", "has a colour whose alpha is 0"
        if "image" not in record:
            return None
        image = self._images[record["image"]]
        if image["how"] != "blit" or self._ink(record["image"], ()).cover.any():
            return None
        if image["alpha"] == 0:
            return "transparent", "draws a surface whose alpha is 0"
        if record.get("has_visible_pixels"):  # in the part of a large image that did not land
            return None
        if not self._read(image["blob"], image["size"])[..., 3].any():
            return "blank image", "draws an image in which every pixel has an alpha of 0"
        if image["key"] is not None:
            return "colour-keyed away", f"draws an image that is all its colour key, {tuple(image['key'])}"
        return "transparent", f"draws a surface whose alpha is {image['alpha']}"
