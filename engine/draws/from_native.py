"""Turns the draw list of a native game into a `FrameCapture`."""

import bisect
import math
from collections.abc import Iterator
from functools import cached_property, lru_cache, partial
from typing import Any, NamedTuple

import numpy as np

from ..render.batches import batches_of
from ..render.draw import DISC, QUAD, SOLID, TEXTURED, DrawList, Text
from ..render.image import Sheet
from ..render.text import ATLAS, Quads
from .model import Area, DrawCall, Fragment, FrameCapture, PlacedFragment, Surface

_LARGEST_KEPT = 128 * 128  # pixels; a larger quad is worked out only where it is wanted
_FAR = 1e9


class Noted(NamedTuple):
    """One call of a `Draw` method, and the quads that it added."""

    kind: str
    file: str
    line: int
    drawn: DrawList
    first: int
    end: int
    source: Sheet | Text | None
    rect: tuple[float, ...] | None = None  # for a call that has no quads


class Shapes:
    """One call's quads, with a text as its glyphs."""

    def __init__(self, runs: list[tuple[Sheet | None, Quads]], edges: list[float] | None = None) -> None:
        self.runs = runs
        if edges is None:
            every = np.concatenate([np.zeros((0, 4)), *self._edges])
            edges = [*every[:, :2].min(axis=0), *every[:, 2:].max(axis=0)] if len(every) else [0, 0, 0, 0]
        left, top, right, bottom = map(float, edges)
        self.rect = [_tidy(each) for each in (left, top, right - left, bottom - top)]
        self.reach = Area(math.floor(left) - 1, math.floor(top) - 1, int(right - left) + 4, int(bottom - top) + 4)

    @cached_property
    def _edges(self) -> list[Any]:
        return [edges_of(quads) for _, quads in self.runs]

    def stamps(self, area: Area) -> Iterator[PlacedFragment]:
        for index, (sheet, quads) in enumerate(self.runs):
            if len(quads) > 1:
                left, top, right, bottom = self._edges[index].T
                is_across = (right > area.x - 1) & (left < area.x + area.width + 1)
                quads = quads[is_across & (bottom > area.y - 1) & (top < area.y + area.height + 1)]
            columns = (quads[name].tolist() for name in ("centre", "size", "uv", "angle", "shape", "color"))
            yield from filter(None, map(partial(_stamp, sheet, area), *columns))

    def fault(self) -> tuple[str, str] | None:
        if not any(quads["size"].all(axis=1).any() for _, quads in self.runs):
            return "zero size", "has a size of {2}x{3}".format(*self.rect)
        if not any(quads["color"][:, 3].any() for _, quads in self.runs):
            return "transparent", "has a colour whose alpha is 0"
        if len(self.runs) == 1 and (ink := self.preview()) is not None and not ink.cover.any():
            return "blank image", "draws an image in which every pixel has an alpha of 0"
        return None

    def preview(self) -> Fragment | None:
        if not self.runs or (sheet := self.runs[0][0]) is None or not len(quads := self.runs[0][1]):
            return None
        left, top, right, bottom = np.round(quads[0]["uv"] * (sheet.pixels.shape[1::-1] * 2)).astype(int)
        pixels = sheet.pixels[top:bottom, left:right]
        return Fragment(pixels, pixels[..., 3])


def edges_of(quads: Quads) -> Any:
    """The left, top, right and bottom of each. One that is nowhere, for a NaN, is put far away."""
    with np.errstate(all="ignore"):
        turn, sides = (
            np.radians(quads["angle"], dtype=float),
            abs(quads["size"]) - 2 * (quads["shape"] == DISC)[:, None],
        )
        half = (abs(np.cos(turn))[:, None] * sides + abs(np.sin(turn))[:, None] * sides[:, ::-1]) / 2
        edges = np.hstack([quads["centre"] - half, quads["centre"] + half])
        return np.nan_to_num(edges, nan=-_FAR).clip(-_FAR, _FAR)


class Reader:
    def __init__(self, noted: list[Noted], size: tuple[int, int]) -> None:
        self._noted, self._screen = noted, Area(0, 0, *size)
        lists = {each.drawn for each in noted}
        self._quads = {drawn: np.frombuffer(bytes(drawn.quads), QUAD) for drawn in lists}
        self._edges = {drawn: edges_of(quads) for drawn, quads in self._quads.items()}
        self._sheets: dict[Sheet, int] = {}
        self.calls = [self._call(index, each) for index, each in enumerate(noted)]

    def part(self, index: int, x: float, y: float) -> tuple[DrawCall, DrawCall]:
        """Of a call that drew many sprites, the one that is nearest to a place, and those after it."""
        noted = self._noted[index]
        edges = self._edges[noted.drawn][noted.first : noted.end]
        distances = (abs(at - (x, y)).max(axis=1) for at in (edges[:, :2], (edges[:, :2] + edges[:, 2:]) / 2))
        first = noted.first + int(np.minimum(*distances).argmin())
        own, rest = noted._replace(first=first, end=first + 1), noted._replace(first=first + 1)
        return self._call(index, own), self._call(index, rest)

    def frame(self, drawn: DrawList) -> FrameCapture:
        """DRAWN is the list that was shown."""
        last = [(each, call) for each, call in zip(self._noted, self.calls, strict=True) if each.drawn is drawn]
        last = [(each, call) for each, call in last if each.end > each.first]
        firsts, batches = [each.first for each, _ in last], []
        for number, batch in enumerate(batches_of(drawn) if last else (), 1):
            within = last[max(0, bisect.bisect_right(firsts, batch.first) - 1) : bisect.bisect_left(firsts, batch.end)]
            calls = [call for _, call in within]
            for call in calls:
                call.notes.setdefault("batch", number)
            if calls:
                calls[0].notes |= {"batch_reason": batch.reason} if batch.reason else {}
                texture = self._sheets[batch.sheet] + 1 if batch.sheet in self._sheets else None
                row = {"number": number, "calls": [calls[0].number, calls[-1].number], "quads": batch.end - batch.first}
                batches.append(row | {"texture": texture, "reason": batch.reason})
        textures = [{"size": list(sheet.pixels.shape[1::-1]), "format": "32-bit RGBA"} for sheet in self._sheets]
        shown = len(self.calls)
        return FrameCapture(self.calls, [Surface(self._screen)], 0, shown, textures, [(shown, None)], batches=batches)

    def _call(self, index: int, noted: Noted) -> DrawCall:
        screen, source = self._screen, noted.source
        begun = partial(DrawCall, index + 1, noted.kind, file=noted.file, line=noted.line, surface=0, clip=screen)
        if noted.kind == "clear":
            ink = Fragment.solid([*noted.drawn.background[:3], 255], screen.width, screen.height)
            stamps = [PlacedFragment(screen, ink)]
            return begun(list(screen), reach=screen, stamp=lambda _: stamps, fault=lambda: None, preview=lambda: ink)
        quads, texture = self._quads[noted.drawn][noted.first : noted.end], None
        if isinstance(source, Text):
            shapes = Shapes([(page, _placed(glyphs, quads[0])) for page, glyphs in ATLAS.layout(source)])
        else:
            edges = self._edges[noted.drawn][noted.first].tolist() if len(quads) == 1 else None
            shapes = Shapes([(source, quads)], edges)
            texture = None if source is None else self._sheets.setdefault(source, len(self._sheets))
        is_empty_text = isinstance(source, Text) and not any(shapes.rect)
        rect = (*quads[0]["centre"], 0, 0) if is_empty_text else noted.rect
        call = begun(
            [*map(_tidy, rect)] if rect else shapes.rect, reach=shapes.reach & screen, stamp=shapes.stamps,
            fault=shapes.fault, preview=(lambda: None) if texture is None else shapes.preview, texture=texture,
        )  # fmt: skip
        call.notes = {"count": len(quads)} if noted.kind == "sprites" else {}
        return call


def _tidy(number: float) -> float:
    number = round(float(number), 2) if math.isfinite(number) else -_FAR
    return int(number) if number.is_integer() else number


def _placed(glyphs: Quads, quad: Any) -> Quads:
    glyphs = glyphs.copy()
    glyphs["centre"] += np.round(quad["centre"])
    glyphs["color"] = quad["color"]
    return glyphs


def _stamp(
    sheet: Sheet | None, wanted: Area, centre: Any, size: Any, uv: Any, angle: float, shape: float, color: Any
) -> PlacedFragment | None:
    (x, y), (width, height) = centre, size
    if not (width and height and math.isfinite(x + y + width + height + angle)):
        return None
    cos, sin = abs(math.cos(math.radians(angle))), abs(math.sin(math.radians(angle)))
    across, down = (cos * abs(width) + sin * abs(height)) / 2, (sin * abs(width) + cos * abs(height)) / 2
    # A pixel is in a quad if its centre is. GL's rows go upwards, so a tie goes the other way there.
    left, top = math.ceil(x - across - 0.5), math.floor(y - down + 0.5)
    area = Area(left, top, math.ceil(x + across - 0.5) - left, math.floor(y + down + 0.5) - top)
    is_small = area.width * area.height <= _LARGEST_KEPT
    if not (area := area if is_small else area & wanted):
        return None
    offset = round((area.x - x) * 16) / 16, round((area.y - y) * 16) / 16
    if shape == SOLID and not angle:
        offset = 0, 0
    quad = width, height, tuple(uv), angle, shape, tuple(color)
    return PlacedFragment(
        area, (_small_ink if is_small else _ink)(sheet if shape == TEXTURED else None, area[2:], offset, quad)
    )


def _ink(sheet: Sheet | None, size: tuple[int, ...], offset: tuple[float, float], quad: Any) -> Fragment:
    width, height, uv, angle, shape, color = quad
    plain = Fragment.solid([*color[:3], 255], size[0], size[1], color[3])
    if shape == SOLID and not angle:
        return plain
    x, y = np.arange(size[0])[None] + offset[0] + 0.5, np.arange(size[1])[:, None] + offset[1] + 0.499
    cover: Any = float(color[3])
    if angle:
        cos, sin = math.cos(math.radians(angle)), math.sin(math.radians(angle))
        x, y = cos * x + sin * y, cos * y - sin * x
        cover = cover * ((abs(x) <= abs(width) / 2) & (abs(y) <= abs(height) / 2))
    if sheet is None:
        cover = cover * (np.clip(uv[0] + 0.5 - np.hypot(x, y), 0, 1) if shape == DISC else 1)
        return Fragment(plain.color, (cover + 0.5).astype(np.uint8))
    left, top, right, bottom = (edge * side for edge, side in zip(uv, sheet.pixels.shape[1::-1] * 2, strict=True))
    columns = np.clip(left + (x / width + 0.5) * (right - left), left + 0.5, right - 0.5).astype(int)
    rows = np.clip(top + (y / height + 0.5) * (bottom - top), top + 0.5, bottom - 0.5).astype(int)
    texels = sheet.pixels[rows, columns]
    tinted = (texels * np.array(color, np.uint16) // 255).astype(np.uint8)
    tinted[..., 3] = 255
    return Fragment(tinted, (cover * texels[..., 3] / 255 + 0.5).astype(np.uint8))


_small_ink = lru_cache(1024)(_ink)
