"""A hosted game's picture, which lies in shared memory."""

import itertools
from collections.abc import Callable

import numpy as np
from zlib_ng import zlib_ng  # The same checksum as zlib's, many times as fast.

from ..core.errors import CommandError
from ..core.game import Picture
from ..core.kept_picture import KeptPixels, Pixels

_serials = itertools.count(1)


class _Checksum:
    """Computes a picture's checksum when it is first called."""

    def __init__(self, pixels: memoryview) -> None:
        self._pixels: memoryview | None = pixels
        self._value = 0

    def __call__(self) -> int:
        if self._pixels is not None:  # Frames with no present share it.
            self._value = zlib_ng.crc32(self._pixels)
            self._pixels = None
        return self._value


class HostedScreen:
    """Holds one picture of the game, or none."""

    def __init__(self, pixels: memoryview | None = None, width: int = 0, height: int = 0) -> None:
        self.picture = None if pixels is None else Picture(width, height, next(_serials), pixels=pixels)
        # Worked out while the game is busy with its next frame, which never writes over this picture.
        self.digest: Callable[[], int] = (lambda: 0) if pixels is None else _Checksum(pixels)

    def keep(self) -> KeptPixels | None:
        """Return the picture for keeping. It is not copied, since the game's next frame never writes over it."""
        picture = self.picture
        if picture is None or picture.pixels is None:
            return None
        return KeptPixels(Pixels((picture.width, picture.height), "BGRX", picture.pixels))

    def read(self, step: int = 1) -> tuple[int, int, bytes]:
        """Return the width, height and RGB bytes of the picture, with only every STEPth row and column."""
        from PIL import Image

        if self.picture is None or self.picture.pixels is None:
            raise CommandError("there is no picture, because the game has not opened a display")
        width = self.picture.width
        height = self.picture.height
        pixels = self.picture.pixels
        if step == 1:
            return width, height, Image.frombytes("RGB", (width, height), pixels, "raw", "BGRX").tobytes()
        sampled = np.frombuffer(pixels, np.uint8).reshape(height, width, 4)[::step, ::step, 2::-1]
        return sampled.shape[1], sampled.shape[0], sampled.tobytes()
