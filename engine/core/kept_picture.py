"""A frame's picture, kept so that it can be shown while a seek is on its way to that frame."""

from abc import ABC, abstractmethod
from typing import Literal, NamedTuple

import numpy as np
from zlib_ng import zlib_ng


class Pixels(NamedTuple):
    """A picture's rows, top first."""

    size: tuple[int, int]
    layout: Literal["RGB", "BGRX"]
    data: bytes | memoryview


class KeptPicture(ABC):
    """One picture, in whatever form is cheapest to keep. If it `needs_packing`, nothing else works before `pack`."""

    weight = 0  # in bytes
    needs_packing = False

    def pack(self) -> None:  # noqa: B027
        """Do the slow part of keeping it. This is called in another thread."""

    @abstractmethod
    def digest(self) -> int | None:
        """Return the hash that a frame with this picture has in the journal, or None if it can no longer be shown."""

    @abstractmethod
    def unpack(self) -> Pixels: ...


class KeptPixels(KeptPicture):
    """Compressed pixels. If they are overwritten before they are packed, they do not match their frame's hash."""

    needs_packing = True

    def __init__(self, pixels: Pixels) -> None:
        self._pixels = pixels
        self._digest: int | None = None

    def pack(self) -> None:
        data = np.frombuffer(self._pixels.data, np.uint8).copy().data  # This and the next two release the GIL.
        self._digest = zlib_ng.crc32(data)
        self._pixels = self._pixels._replace(data=zlib_ng.compress(data, 1))
        self.weight = len(self._pixels.data)

    def digest(self) -> int | None:
        return self._digest

    def unpack(self) -> Pixels:
        return self._pixels._replace(data=zlib_ng.decompress(self._pixels.data))
