"""Pixels to draw as sprites. An image needs no GL: it becomes a texture when it is first rasterised."""

import copy
import os
import warnings
import zlib
from typing import BinaryIO

import numpy as np
import numpy.typing as npt

from ..core.window_requests import LARGEST_SIDE


class Sheet:
    """The pixels of one texture, as RGBA rows with the top one first. Several images may share it."""

    def __init__(self, pixels: npt.NDArray[np.uint8], digest: int = 0) -> None:
        self.pixels = pixels
        self.digest = digest  # of an image's pixels
        self.version = 0


class Image:
    """A picture to draw as a sprite. It copies an array of height x width x 3 (RGB) or 4 (RGBA) values, 0 to 255."""

    _has_regions = False

    def __init__(self, pixels: npt.ArrayLike) -> None:
        given = np.asarray(pixels)
        if given.ndim != 3 or given.shape[2] not in (3, 4) or given.dtype.kind not in "iuf":
            raise ValueError(f"an image is an array of height x width x 3 or 4 numbers, got shape {given.shape}")
        self.height, self.width = int(given.shape[0]), int(given.shape[1])
        _check_size(self.width, self.height)
        rgba = np.full((self.height, self.width, 4), 255, np.uint8)
        rgba[..., : given.shape[2]] = given if given.dtype == np.uint8 else np.clip(given, 0, 255)
        self._sheet = Sheet(rgba, zlib.crc32(rgba.data))
        self._corner = (0, 0)
        self._uv = (0.0, 0.0, 1.0, 1.0)

    def region(self, x: int, y: int, width: int, height: int) -> "Image":
        """Return a part of this image. Parts of one image are drawn in one batch."""
        if min(x, y) < 0 or min(width, height) < 1 or x + width > self.width or y + height > self.height:
            raise ValueError(f"({x}, {y}, {width}, {height}) is not inside a {self.width}x{self.height} image")
        part = copy.copy(self)
        part._has_regions = False
        self._has_regions = True
        left, top = part._corner = (self._corner[0] + x, self._corner[1] + y)
        rows, columns = self._sheet.pixels.shape[:2]
        part.width, part.height = width, height
        part._uv = (left / columns, top / rows, (left + width) / columns, (top + height) / rows)
        return part

    def __repr__(self) -> str:
        return f"<Image {self.width}x{self.height}>"


def with_own_sheet(image: Image) -> Image:
    """Return a copy of IMAGE that can be refilled without changing IMAGE."""
    twin = copy.copy(image)
    twin._sheet = Sheet(image._sheet.pixels, image._sheet.digest)
    return twin


def refill(image: Image, source: Image) -> None:
    """Give IMAGE, and every region of it, the pixels of SOURCE, which has the same size."""
    sheet = image._sheet
    if sheet.pixels is not source._sheet.pixels:
        sheet.pixels = source._sheet.pixels
        sheet.digest = source._sheet.digest
        sheet.version += 1


def load_image(path: str | os.PathLike[str] | BinaryIO) -> Image:
    """Read an image file in any format that Pillow knows."""
    from PIL import Image as Pillow

    with warnings.catch_warnings(action="ignore"), Pillow.open(path) as opened:
        _check_size(*opened.size)  # Before it is decoded.
        return Image(np.asarray(opened.convert("RGBA")))


def _check_size(width: int, height: int) -> None:
    if not (0 < width <= LARGEST_SIDE and 0 < height <= LARGEST_SIDE):
        raise ValueError(f"an image's sides must be from 1 to {LARGEST_SIDE} pixels, got {width}x{height}")
