"""Turns text into quads, with glyphs that are rasterised once into shared pages."""

import importlib.util
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import numpy.typing as npt

from .draw import QUAD, TEXTURED, Text
from .image import Sheet

if TYPE_CHECKING:
    from PIL.ImageFont import FreeTypeFont

Quads = npt.NDArray[Any]

_PAGE_SIDE = 512
_MAX_PAGES = 16
_MAX_LAYOUTS = 2048
_LINE_SPACING = 1.25


class _Glyph(NamedTuple):
    page: Sheet | None  # None for white space
    left: int
    top: int
    size: tuple[int, int]
    uv: tuple[float, ...]
    advance: float


@lru_cache(maxsize=32)
def _font(size: int) -> "FreeTypeFont":
    from PIL import ImageFont

    package = importlib.util.find_spec("font_roboto")
    assert package is not None
    path = Path(str(package.origin)).with_name("files") / "Roboto-Medium.ttf"
    return ImageFont.truetype(path, size, layout_engine=ImageFont.Layout.BASIC)


class GlyphAtlas:
    """Caches rasterised glyphs on texture pages, and the layouts of recent texts."""

    def __init__(self) -> None:
        self.forget()

    def begin_frame(self) -> None:
        """Empty a cache that has grown too large. That is safe only between draw lists."""
        if len(self._pages) > _MAX_PAGES:
            self.forget()
        elif len(self._layouts) > _MAX_LAYOUTS:
            self._layouts.clear()

    def layout(self, text: Text) -> list[tuple[Sheet, Quads]]:
        """Return the text's quads for each page, placed as if it were drawn at (0, 0)."""
        if text not in self._layouts:
            by_page: dict[Sheet, list[tuple[Any, ...]]] = {}
            for row, line in enumerate(text.text.expandtabs(4).splitlines()):
                glyphs = [self._glyph(character, text.size) for character in line]
                pen = -text.alignment * sum(glyph.advance for glyph in glyphs)
                for glyph in glyphs:
                    x, y = round(pen) + glyph.left, round(row * text.size * _LINE_SPACING) + glyph.top
                    if glyph.page is not None:
                        centre = (x + glyph.size[0] / 2, y + glyph.size[1] / 2)
                        by_page.setdefault(glyph.page, []).append((centre, glyph.size, glyph.uv, 0, TEXTURED, 0))
                    pen += glyph.advance
            self._layouts[text] = [(page, np.array(rows, QUAD)) for page, rows in by_page.items()]
        return self._layouts[text]

    def forget(self) -> None:
        """Drop all the pages, glyphs and layouts."""
        self._pages: list[Sheet] = []
        self._glyphs: dict[tuple[str, int], _Glyph] = {}
        self._layouts: dict[Text, list[tuple[Sheet, Quads]]] = {}
        self._x = self._y = self._row_height = 0

    def _glyph(self, character: str, size: int) -> _Glyph:
        if (character, size) not in self._glyphs:
            self._glyphs[character, size] = self._rasterise(character if character.isprintable() else " ", size)
        return self._glyphs[character, size]

    def _rasterise(self, character: str, size: int) -> _Glyph:
        font = _font(size)
        mask, (left, top) = font.getmask2(character, "L")
        width, height = mask.size
        if not (0 < width <= _PAGE_SIDE and 0 < height <= _PAGE_SIDE):
            return _Glyph(None, 0, 0, (0, 0), (), font.getlength(character))
        page, x, y = self._place(width, height)
        page.pixels[y : y + height, x : x + width, 3] = np.frombuffer(bytes(mask), np.uint8).reshape(height, width)
        page.version += 1
        uv = tuple(edge / _PAGE_SIDE for edge in (x, y, x + width, y + height))
        return _Glyph(page, left, top, (width, height), uv, font.getlength(character))

    def _place(self, width: int, height: int) -> tuple[Sheet, int, int]:
        if self._x + width > _PAGE_SIDE:
            self._x = 0
            self._y += self._row_height
            self._row_height = 0
        if not self._pages or self._y + height > _PAGE_SIDE:
            pixels = np.full((_PAGE_SIDE, _PAGE_SIDE, 4), 255, np.uint8)
            pixels[..., 3] = 0
            self._pages.append(Sheet(pixels))
            self._x = self._y = self._row_height = 0
        x = self._x
        self._x += width
        self._row_height = max(self._row_height, height)
        return self._pages[-1], x, self._y


# One for the process, so that whoever lists a frame's batches finds its glyphs on the pages that were drawn.
ATLAS = GlyphAtlas()
