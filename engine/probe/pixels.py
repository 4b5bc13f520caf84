"""The game's end of the shared memory that carries its picture."""

from __future__ import annotations

import mmap
import os
from typing import Any


class PixelWriter:
    """Never writes over the published picture, which the engine may be showing while the next frame runs."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self._memory: mmap.mmap | None = None
        self._published: dict[str, int] | None = None
        self._written: dict[str, int] | None = None

    def write(self, pixels: Any, width: int, height: int) -> None:
        """PIXELS is a buffer of BGRX rows, top first, without padding."""
        length, offset = width * height * 4, 0
        if self._published is not None and self._published["offset"] < length:
            offset = self._published["offset"] + self._published["width"] * self._published["height"] * 4
        if self._memory is None or len(self._memory) < offset + length:
            # It never shrinks: another copy of this process may have made it larger, and the engine may be reading.
            os.ftruncate(self._descriptor, max(offset + length, os.fstat(self._descriptor).st_size))
            self._memory = mmap.mmap(self._descriptor, offset + length)
        self._memory[offset : offset + length] = pixels
        self._written = {"offset": offset, "width": width, "height": height}

    def newest(self) -> bytes:
        picture = self._written or self._published
        if picture is None or self._memory is None:
            return b""
        return self._memory[picture["offset"] : picture["offset"] + picture["width"] * picture["height"] * 4]

    def keep(self) -> tuple[bytes, int, int] | None:
        """For a checkpoint, since the memory is shared with the process that runs on."""
        return (self._published and (self.newest(), self._published["width"], self._published["height"])) or None

    def put_back(self, kept: tuple[bytes, int, int] | None, shown: dict[str, int] | None) -> None:
        """SHOWN is the picture that the engine has."""
        self._published, self._written = shown, None
        if kept is None:
            self._published = None
        else:
            self.write(*kept)

    def publish(self) -> dict[str, int] | None:
        """Describe the picture written since the last call, if there is one."""
        written, self._written = self._written, None
        self._published = written or self._published
        return written
