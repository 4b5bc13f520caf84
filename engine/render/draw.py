"""The drawing API that a native game's `render` calls. It records a draw list, and touches no GL.

Every shape is one quad, so that a whole frame is one array and a batch ends only where the texture changes.
"""

import math
import struct
import zlib
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, Literal, NamedTuple

import numpy as np
import numpy.typing as npt

from ..core.cvars.value_types import parse_color
from ..systems.machine.simd import VectorPath
from .image import Image, Sheet

ColorLike = str | Sequence[float]

QUAD = np.dtype(
    [("centre", "f4", 2), ("size", "f4", 2), ("uv", "f4", 4), ("angle", "f4"), ("shape", "f4"), ("color", "u1", 4)]
)
SOLID = 0
TEXTURED = 1
DISC = 2
LARGEST_TEXT = 256
LONGEST_TEXT = 10_000

_PACKED = struct.Struct("=10f4s")
_HASHABLE = (str, tuple)
_ALIGNMENTS = {"left": 0.0, "center": 0.5, "right": 1.0}


class Text(NamedTuple):
    """A string to draw. Its alignment is 0 for left, 0.5 for centre and 1 for right."""

    text: str
    size: int
    alignment: float


class Mark(NamedTuple):
    """From quad number `first` on, textured quads use `source`. For a text, that quad stands for all its glyphs."""

    first: int
    source: Sheet | Text


class DrawList:
    """All that one frame draws: a background, packed quads, and marks that say which texture they use."""

    def __init__(self) -> None:
        self.background = b"\0\0\0\xff"
        self.quads = bytearray()
        self.marks: list[Mark] = []
        self._sources = 0

    def use(self, source: Sheet | Text, identity: bytes) -> None:
        """Make the quads that follow use SOURCE. IDENTITY stands for it in the digest."""
        if not self.marks or self.marks[-1].source is not source:
            first = len(self.quads) // QUAD.itemsize
            self.marks.append(Mark(first, source))
            self._sources = zlib.crc32(first.to_bytes(4) + identity, self._sources)

    def digest(self) -> int:
        """Return a hash of the list. It is the same on any GPU, since no pixel is involved."""
        return zlib.crc32(self.quads, zlib.crc32(self.background, self._sources))


class Draw:
    """Draws shapes, text and sprites.

    Positions are in game pixels from the top left. Angles are in degrees, clockwise. A colour is a CSS name, "#rrggbb",
    "#rrggbbaa", or three or four numbers from 0 to 255.
    """

    def __init__(self) -> None:
        self._list = DrawList()
        self._bulk = VectorPath()

    def clear(self, color: ColorLike = "black") -> None:
        """Start again from a background of COLOR."""
        background = _rgba(color)
        self._list = DrawList()
        self._list.background = background

    def rect(
        self, x: float, y: float, width: float, height: float, color: ColorLike = "white", *, angle: float = 0
    ) -> None:
        """Draw a filled rectangle. X and Y are its top left before it is turned about its centre."""
        self._list.quads += _quad(x + width / 2, y + height / 2, width, height, 0, 0, 0, 0, angle, SOLID, _rgba(color))

    def circle(self, x: float, y: float, radius: float, color: ColorLike = "white") -> None:
        """Draw a filled circle whose centre is at X and Y."""
        if radius > 0:
            side = 2 * radius + 2  # With a pixel all round for the smooth edge.
            self._list.quads += _quad(x, y, side, side, radius, 0, 0, 0, 0, DISC, _rgba(color))

    def line(self, x1: float, y1: float, x2: float, y2: float, color: ColorLike = "white", width: float = 1) -> None:
        """Draw a line, including both of its ends."""
        angle = math.degrees(math.atan2(y2 - y1, x2 - x1))
        length = math.hypot(x2 - x1, y2 - y1) + 1
        x, y = (x1 + x2 + 1) / 2, (y1 + y2 + 1) / 2  # A pixel's centre is half a pixel in.
        self._list.quads += _quad(x, y, length, width, 0, 0, 0, 0, angle, SOLID, _rgba(color))

    def text(
        self,
        text: object,
        x: float,
        y: float,
        color: ColorLike = "white",
        *,
        size: float = 16,
        align: Literal["left", "center", "right"] = "left",
    ) -> None:
        """Draw TEXT. Y is the top of the first line, and ALIGN says which part of each line is at X."""
        quad = _quad(x, y, 0, 0, 0, 0, 0, 0, 0, TEXTURED, _rgba(color))
        if align not in _ALIGNMENTS:
            raise ValueError(f"align is left, center or right, got {align!r}")
        source = Text(str(text), round(size), _ALIGNMENTS[align])
        if not 1 <= source.size <= LARGEST_TEXT:
            raise ValueError(f"a text's size is from 1 to {LARGEST_TEXT}, got {size}")
        if len(source.text) > LONGEST_TEXT:
            raise ValueError(f"a text has at most {LONGEST_TEXT:,} characters, got {len(source.text):,}")
        self._list.use(source, ascii(source).encode())
        self._list.quads += quad

    def sprite(
        self,
        image: Image,
        x: float,
        y: float,
        *,
        scale: float | tuple[float, float] = 1,
        angle: float = 0,
        flip_x: bool = False,
        color: ColorLike = "white",
    ) -> None:
        """Draw IMAGE. X and Y are its top left before it is turned about its centre. COLOR tints it."""
        self._use(image)
        scale_x, scale_y = scale if isinstance(scale, tuple) else (scale, scale)
        width, height = image.width * scale_x, image.height * scale_y
        signed_width = -width if flip_x else width
        self._list.quads += _quad(
            x + width / 2, y + height / 2, signed_width, height, *image._uv, angle, TEXTURED, _rgba(color)
        )

    def sprites(
        self,
        image: Image,
        positions: npt.ArrayLike,
        *,
        scale: npt.ArrayLike = 1,
        angle: npt.ArrayLike = 0,
        color: ColorLike | npt.ArrayLike = "white",
    ) -> None:
        """Draw IMAGE at each row of POSITIONS (N x 2). The others take one value for all, or one for each."""
        corners = np.asarray(positions, np.float32)
        if corners.size == 0:
            return
        if corners.ndim != 2 or corners.shape[1] != 2:
            raise ValueError(f"positions must have the shape (N, 2), got {corners.shape}")
        self._use(image)
        packed = bytearray(_quad(0, 0, 0, 0, *image._uv, 0, TEXTURED, b"\xff" * 4)) * len(corners)
        quads = np.frombuffer(packed, QUAD)
        scales = np.asarray(scale, np.float32).reshape(-1, 1)
        centres, sizes = self._bulk.place(corners, scales, (image.width, image.height))
        _fill(quads["centre"], centres)
        _fill(quads["size"], sizes)
        quads["angle"] = angle
        if isinstance(color, str) or np.ndim(color) == 1:
            _fill(quads["color"], np.frombuffer(_rgba(color), np.uint8)[None])
        else:
            tints = np.clip(np.asarray(color), 0, 255)
            quads["color"][:, : tints.shape[1]] = tints
        self._list.quads += packed

    def _use(self, image: Image) -> None:
        if not isinstance(image, Image):
            raise TypeError(f"a sprite needs an Image, such as engine.image('hero.png'); got {type(image).__name__}")
        self._list.use(image._sheet, image._sheet.digest.to_bytes(4))


def _fill(field: npt.NDArray[Any], rows: npt.NDArray[Any]) -> None:
    """Do `field[:] = rows` with each row as one number, because numpy is several times slower at many short rows."""
    if len(rows) in (1, len(field)):
        whole = f"u{field[0].nbytes}"
        field, rows = field.view(whole), np.ascontiguousarray(rows, field.dtype).view(whole)
    field[:] = rows


def _quad(*fields: Any) -> bytes:
    try:
        return _PACKED.pack(*fields)
    except (struct.error, OverflowError):
        raise TypeError("positions, sizes and angles must be numbers within the range of a 32-bit float") from None


def _rgba(color: Any) -> bytes:
    return _convert_color(color if isinstance(color, _HASHABLE) or not hasattr(color, "__iter__") else tuple(color))


@lru_cache(maxsize=4096)
def _convert_color(color: Any) -> bytes:
    if isinstance(color, str):
        return bytes(parse_color(color))
    if not isinstance(color, tuple) or len(color) not in (3, 4):
        raise ValueError(f"expected a colour name, #rrggbb, or 3 or 4 numbers from 0 to 255, got {color!r}")
    return bytes(min(255, max(0, round(float(channel)))) for channel in (*color, 255)[:4])
