"""The game's end of the shared memory that carries its picture."""

from __future__ import annotations

import mmap
import os
import sys

from ..frame_report import SharedPicture


class PixelWriter:
    """Writes pictures to the shared memory. It avoids the published one, which the engine may be showing."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self._memory: mmap.mmap | None = None
        self._published: SharedPicture | None = None
        self._written: SharedPicture | None = None

    @property
    def size(self) -> tuple[int, int] | None:
        """The width and height of the published picture, if there is one."""
        return None if self._published is None else (self._published["width"], self._published["height"])

    def claim(self, width: int, height: int) -> int:
        """Reserve room for the next picture, and return its offset. The caller fills `claimed()` with BGRX rows."""
        length = width * height * 4
        offset = 0
        for start, end in self._extents_in_use():
            if start < offset + length:
                offset = max(offset, end)
        if self._memory is None or len(self._memory) < offset + length:
            # It never shrinks: another copy of this process may have made it larger, and the engine may be reading.
            if sys.platform != "win32":  # There a mapped file cannot be resized, and a larger mapping makes it grow.
                os.ftruncate(self._descriptor, max(offset + length, os.fstat(self._descriptor).st_size))
            self._memory = mmap.mmap(self._descriptor, offset + length)
        self._written = {"offset": offset, "width": width, "height": height}
        return offset

    def claimed(self) -> memoryview:
        """Return the memory of the newest picture. It stays valid for any later one of that size and offset."""
        picture = self._written or self._published
        if picture is None or self._memory is None:
            return memoryview(b"")
        return memoryview(self._memory)[slice(*extent(picture))]

    def write(self, pixels: bytes | memoryview, width: int, height: int) -> None:
        """Make PIXELS the newest picture."""
        self.claim(width, height)
        self.claimed()[:] = pixels

    def newest(self) -> bytes:
        """Return a copy of the newest picture."""
        return self.claimed().tobytes()

    def publish(self) -> SharedPicture | None:
        """Describe the picture written since the last call, if there is one."""
        written, self._written = self._written, None
        self._published = written or self._published
        return written

    def _extents_in_use(self) -> list[tuple[int, int]]:
        """Return the parts of the memory that another process may be reading, in order."""
        return [] if self._published is None else [extent(self._published)]


def extent(picture: SharedPicture) -> tuple[int, int]:
    """Return the offsets at which PICTURE starts and ends."""
    return picture["offset"], picture["offset"] + picture["width"] * picture["height"] * 4
