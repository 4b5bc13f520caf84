"""Makes a `FrameCapture` of what the probe saw a pygame game draw."""

import base64
import zlib
from functools import lru_cache, partial

import numpy as np

from ..probe.draw_report import CallRecord, Size, SurfaceDraws
from .model import Access, Area, DrawCall, Fragment, FrameCapture, Pixels, PlacedFragment, Surface, SurfaceLink

_INKS_KEPT = 128


def frame_of(seen: SurfaceDraws) -> FrameCapture:
    reader = _Reader(seen)
    surfaces = [
        Surface(
            Area(0, 0, *each["size"]),
            partial(reader.pixels, each["base"], each["size"]),
            each["base"] is not None,
            each["is_read_first"],
        )
        for each in seen["surfaces"]
    ]
    calls = [reader.call(number, each) for number, each in enumerate(seen["calls"], 1)]
    textures = [
        {
            "size": each["size"],
            "format": each["format"],
            "ms": round(each["ms"], 3),
            "is_unconverted": each.get("unlike") == seen["screen"],
        }
        for each in seen["textures"]
    ]
    presents = [(count, None if area is None else Area(*area)) for count, area in seen["presents"]]
    frame = FrameCapture(
        calls,
        surfaces,
        seen["screen"],
        seen["shown"],
        textures,
        presents,
        work=seen["work"],
        dots=seen["dots"],
        accesses=[Access(**access) for access in seen["accesses"]],
        hidden_by=seen["hidden_by"],
    )
    if seen["attribution"] is not None:
        frame.set_attribution(seen["attribution"])
    return frame


class _Reader:
    """Pixels stay compressed until they are needed."""

    def __init__(self, seen: SurfaceDraws) -> None:
        self._images, self._blobs = seen["images"], seen["blobs"]
        self._ink = lru_cache(_INKS_KEPT)(self._make_ink)

    def pixels(self, blob: int | None, size: Size) -> Pixels | None:
        return None if blob is None or not min(size) else self._read(blob, size)

    def call(self, number: int, seen: CallRecord) -> DrawCall:
        area = Area(*seen.get("solid", (0, 0, 0, 0)))
        if "image" in seen:
            area = Area(seen["at"][0], seen["at"][1], *self._images[seen["image"]]["size"])
        clip, ink = Area(*seen["clip"]), partial(self._ink_of, seen, area)
        return DrawCall(
            number, seen["kind"], seen["rect"], seen["file"], seen["line"], seen["surface"], clip, area & clip,
            lambda _: [PlacedFragment(area, ink())], partial(self._fault, seen), lambda: ink() if area else None,
            seen.get("texture"), SurfaceLink(seen["source"], tuple(seen["back"])) if "source" in seen else None,
        )  # fmt: skip

    def _read(self, blob: int, size: Size) -> Pixels:
        data = zlib.decompress(base64.b64decode(self._blobs[blob]))
        return np.frombuffer(data, np.uint8).reshape(size[1], size[0], -1)

    def _ink_of(self, seen: CallRecord, area: Area) -> Fragment:
        if "image" in seen:
            return self._ink(seen["image"], tuple(seen.get("color", ())))
        return Fragment.solid(seen["color"], area.width, area.height)

    def _make_ink(self, index: int, color: tuple[int, ...]) -> Fragment:
        image = self._images[index]
        pixels = self._read(image["blob"], image["size"])
        whole = Fragment.solid(color or (0, 0, 0, 0), *image["size"])
        if image["how"] == "mask":
            return Fragment(whole.color, pixels[..., 0])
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

    def _fault(self, seen: CallRecord) -> tuple[str, str] | None:
        if min(seen["rect"][2:]) <= 0:
            return "zero size", "has a size of {2}x{3}".format(*seen["rect"])
        if seen.get("color", [255])[-1] == 0:
            return "transparent", "has a colour whose alpha is 0"
        if "image" not in seen:
            return None
        image = self._images[seen["image"]]
        if image["how"] != "blit" or self._ink(seen["image"], ()).cover.any():
            return None
        if image["alpha"] == 0:
            return "transparent", "draws a surface whose alpha is 0"
        if seen.get("has_visible_pixels"):  # in the part of a large image that did not land
            return None
        if not self._read(image["blob"], image["size"])[..., 3].any():
            return "blank image", "draws an image in which every pixel has an alpha of 0"
        if image["key"] is not None:
            return "colour-keyed away", f"draws an image that is all its colour key, {tuple(image['key'])}"
        return "transparent", f"draws a surface whose alpha is {image['alpha']}"
