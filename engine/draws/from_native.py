"""Turns the draw list of a native game into a `FrameCapture`."""

import bisect
import math
from collections.abc import Iterator
from functools import cached_property, lru_cache, partial
from typing import Any, NamedTuple

import numpy as np

from ..probe.area import Area
from ..probe.draw_report import StackLine
from ..render.batches import batches_of
from ..render.draw import DISC, QUAD, SOLID, TEXTURED, DrawList, Text
from ..render.image import Sheet
from ..render.text import ATLAS, Quads
from .model import DrawCall, Fragment, FrameCapture, PlacedFragment, Surface

_MAX_CACHED_PIXELS = 128 * 128  # A larger quad is rasterised only where it is needed.
_FAR = 1e9


class RecordedCall(NamedTuple):
    """One call of a `Draw` method, and the quads that it added."""

    kind: str
    stack: list[StackLine]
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
        self.rect = [_tidy(number) for number in (left, top, right - left, bottom - top)]
        self.reach = Area(math.floor(left) - 1, math.floor(top) - 1, int(right - left) + 4, int(bottom - top) + 4)

    @cached_property
    def _edges(self) -> list[Any]:
        return [edges_of(quads) for _, quads in self.runs]

    def stamps(self, area: Area) -> Iterator[PlacedFragment]:
        """Yield the pixels of each quad that may overlap AREA."""
        for index, (sheet, quads) in enumerate(self.runs):
            if len(quads) > 1:
                left, top, right, bottom = self._edges[index].T
                is_across = (right > area.x - 1) & (left < area.x + area.width + 1)
                quads = quads[is_across & (bottom > area.y - 1) & (top < area.y + area.height + 1)]
            columns = (quads[name].tolist() for name in ("centre", "size", "uv", "angle", "shape", "color"))
            yield from filter(None, map(partial(_stamp, sheet, area), *columns))

    def fault(self) -> tuple[str, str] | None:
        """Return a verdict and its detail if the quads could leave no mark anywhere."""
        if not any(quads["size"].all(axis=1).any() for _, quads in self.runs):
            return "zero size", "has a size of {2}x{3}".format(*self.rect)
        if not any(quads["color"][:, 3].any() for _, quads in self.runs):
            return "transparent", "has a colour whose alpha is 0"
        if len(self.runs) == 1 and (ink := self.preview()) is not None and not ink.cover.any():
            return "blank image", "draws an image in which every pixel has an alpha of 0"
        return None

    def preview(self) -> Fragment | None:
        """Return the image of the first quad, if it has one."""
        if not self.runs or (sheet := self.runs[0][0]) is None or not len(quads := self.runs[0][1]):
            return None
        left, top, right, bottom = np.round(quads[0]["uv"] * (sheet.pixels.shape[1::-1] * 2)).astype(int)
        pixels = sheet.pixels[top:bottom, left:right]
        return Fragment(pixels, pixels[..., 3])


def edges_of(quads: Quads) -> Any:
    """Return each quad's left, top, right and bottom. One with a NaN is put far away."""
    with np.errstate(all="ignore"):
        turn = np.radians(quads["angle"], dtype=float)
        sides = abs(quads["size"]) - 2 * (quads["shape"] == DISC)[:, None]
        half = (abs(np.cos(turn))[:, None] * sides + abs(np.sin(turn))[:, None] * sides[:, ::-1]) / 2
        edges = np.hstack([quads["centre"] - half, quads["centre"] + half])
        return np.nan_to_num(edges, nan=-_FAR).clip(-_FAR, _FAR)


class DrawListReader:
    """Converts the recorded calls and their quads to `DrawCall`s."""

    def __init__(self, recorded: list[RecordedCall], size: tuple[int, int]) -> None:
        self._recorded = recorded
        self._screen = Area(0, 0, *size)
        lists = {entry.drawn for entry in recorded}
        self._quads = {drawn: np.frombuffer(bytes(drawn.quads), QUAD) for drawn in lists}
        self._edges = {drawn: edges_of(quads) for drawn, quads in self._quads.items()}
        self._sheets: dict[Sheet, int] = {}
        self.calls = [self._call(index, entry) for index, entry in enumerate(recorded)]

    def part(self, index: int, x: float, y: float) -> tuple[DrawCall, DrawCall]:
        """Split a call that drew many sprites into the sprite nearest to X and Y, and those after it."""
        recorded = self._recorded[index]
        edges = self._edges[recorded.drawn][recorded.first : recorded.end]
        distances = (abs(at - (x, y)).max(axis=1) for at in (edges[:, :2], (edges[:, :2] + edges[:, 2:]) / 2))
        first = recorded.first + int(np.minimum(*distances).argmin())
        own = recorded._replace(first=first, end=first + 1)
        rest = recorded._replace(first=first + 1)
        return self._call(index, own), self._call(index, rest)

    def frame(self, drawn: DrawList) -> FrameCapture:
        """Return the capture, with the batches of DRAWN, which is the list that was shown."""
        last = [(entry, call) for entry, call in zip(self._recorded, self.calls, strict=True) if entry.drawn is drawn]
        last = [(entry, call) for entry, call in last if entry.end > entry.first]
        firsts = [entry.first for entry, _ in last]
        batches = []
        for number, batch in enumerate(batches_of(drawn) if last else (), 1):
            within = last[max(0, bisect.bisect_right(firsts, batch.first) - 1) : bisect.bisect_left(firsts, batch.end)]
            calls = [call for _, call in within]
            for call in calls:
                call.notes.setdefault("batch", number)
            if calls:
                if batch.reason:
                    calls[0].notes["batch_reason"] = batch.reason
                texture = self._sheets[batch.sheet] + 1 if batch.sheet in self._sheets else None
                row = {"number": number, "calls": [calls[0].number, calls[-1].number], "quads": batch.end - batch.first}
                batches.append(row | {"texture": texture, "reason": batch.reason})
        textures = [{"size": list(sheet.pixels.shape[1::-1]), "format": "32-bit RGBA"} for sheet in self._sheets]
        shown = len(self.calls)
        return FrameCapture(self.calls, [Surface(self._screen)], 0, shown, textures, [(shown, None)], batches=batches)

    def _call(self, index: int, recorded: RecordedCall) -> DrawCall:
        screen = self._screen
        source = recorded.source
        new_call = partial(DrawCall, index + 1, recorded.kind, stack=recorded.stack, surface=0, clip=screen)
        if recorded.kind == "clear":
            ink = Fragment.solid([*recorded.drawn.background[:3], 255], screen.width, screen.height)
            stamps = [PlacedFragment(screen, ink)]
            return new_call(list(screen), reach=screen, stamp=lambda _: stamps, fault=lambda: None, preview=lambda: ink)
        quads = self._quads[recorded.drawn][recorded.first : recorded.end]
        texture = None
        if isinstance(source, Text):
            shapes = Shapes([(page, _placed(glyphs, quads[0])) for page, glyphs in ATLAS.layout(source)])
        else:
            edges = self._edges[recorded.drawn][recorded.first].tolist() if len(quads) == 1 else None
            shapes = Shapes([(source, quads)], edges)
            texture = None if source is None else self._sheets.setdefault(source, len(self._sheets))
        is_empty_text = isinstance(source, Text) and not any(shapes.rect)
        rect = (*quads[0]["centre"], 0, 0) if is_empty_text else recorded.rect
        call = new_call(
            [*map(_tidy, rect)] if rect else shapes.rect,
            reach=shapes.reach & screen,
            stamp=shapes.stamps,
            fault=shapes.fault,
            preview=(lambda: None) if texture is None else shapes.preview,
            texture=texture,
        )
        call.notes = {"count": len(quads)} if recorded.kind == "sprites" else {}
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
    sheet: Sheet | None, needed: Area, centre: Any, size: Any, uv: Any, angle: float, shape: float, color: Any
) -> PlacedFragment | None:
    """Rasterise one quad. Of a large one, only the part in NEEDED is made."""
    (x, y) = centre
    (width, height) = size
    if not (width and height and math.isfinite(x + y + width + height + angle)):
        return None
    cos = abs(math.cos(math.radians(angle)))
    sin = abs(math.sin(math.radians(angle)))
    across = (cos * abs(width) + sin * abs(height)) / 2
    down = (sin * abs(width) + cos * abs(height)) / 2
    # A pixel is in a quad if its centre is. GL's rows go upwards, so a tie goes the other way there.
    left, top = math.ceil(x - across - 0.5), math.floor(y - down + 0.5)
    area = Area(left, top, math.ceil(x + across - 0.5) - left, math.floor(y + down + 0.5) - top)
    is_small = area.width * area.height <= _MAX_CACHED_PIXELS
    if not (area := area if is_small else area & needed):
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
        cos = math.cos(math.radians(angle))
        sin = math.sin(math.radians(angle))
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
