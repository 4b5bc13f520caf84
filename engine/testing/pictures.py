"""Compares a game's picture with a stored one."""

import io
from pathlib import Path

import numpy as np
from PIL import Image, ImageChops

from ..core.errors import CommandError
from ..systems.storage.file_io import read_bytes

_MAX_FILE_BYTES = 256 << 20
_GAP = 8  # pixels, between the three parts of a diff


def read_picture(path: Path) -> Image.Image:
    """Return the picture in the file PATH, as RGB. Raise `CommandError` if it cannot be read."""
    data = read_bytes(path, _MAX_FILE_BYTES)
    try:
        return Image.open(io.BytesIO(data)).convert("RGB")
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        raise CommandError(f"{path} is not a picture, or is damaged; `screenshot` writes one") from None


class Difference:
    """The pixels in which two pictures differ by more than a tolerance. One that only the larger has differs too."""

    def __init__(self, stored: Image.Image, current: Image.Image, tolerance: int) -> None:
        self._stored = stored
        self._current = current
        self._size = max(stored.width, current.width), max(stored.height, current.height)
        common = np.asarray(ImageChops.difference(stored, current)).max(axis=2)  # of the part that both have
        levels = np.full(self._size[::-1], 255, np.uint8)
        levels[: common.shape[0], : common.shape[1]] = common
        self._mask = Image.fromarray(levels > tolerance)
        self.pixels = int((levels > tolerance).sum())
        self.largest = int(levels.max())  # in one channel, from 0 to 255

    @property
    def rect(self) -> list[int] | None:
        """The left, top, width and height of the area that has all the differing pixels."""
        box = self._mask.getbbox()
        return None if box is None else [box[0], box[1], box[2] - box[0], box[3] - box[1]]

    def as_png(self) -> bytes:
        """Return three pictures side by side: the stored one, the current one, and the differing pixels in red."""
        width, height = self._size
        marked = Image.new("RGB", self._size)
        marked.paste(self._current.convert("L").point(lambda level: level // 3))
        marked.paste("red", mask=self._mask)
        sheet = Image.new("RGB", (3 * width + 2 * _GAP, height), "gray")
        for index, part in enumerate((self._stored, self._current, marked)):
            sheet.paste(part, (index * (width + _GAP), 0))
        encoded = io.BytesIO()
        sheet.save(encoded, "PNG")
        return encoded.getvalue()
