"""The pipes and the shared memory between the engine and a game's process, on POSIX."""

import codecs
import contextlib
import mmap
import os
import select
import tempfile
from collections.abc import Callable

from ...core.log import Channel

_CHUNK_BYTES = 1 << 16  # what a pipe holds


class OutputPipes:
    """Reads the game's standard output and error without blocking."""

    def __init__(self, descriptors: dict[Channel, int]) -> None:
        self.open: dict[int, tuple[Channel, codecs.IncrementalDecoder]] = {}  # by descriptor
        self._readable = select.poll()
        for channel, descriptor in descriptors.items():
            self._readable.register(descriptor, select.POLLIN)
            self.open[descriptor] = channel, codecs.getincrementaldecoder("utf-8")("replace")

    def read(self, write: Callable[[Channel, str], None]) -> None:
        """Pass WRITE at most one pipeful from each stream."""
        for descriptor, _ in self._readable.poll(0):
            channel, decoder = self.open[descriptor]
            if data := os.read(descriptor, _CHUNK_BYTES):
                write(channel, decoder.decode(data))
            else:
                self._readable.unregister(descriptor)
                del self.open[descriptor]


class StackPipe:
    """Collects what `faulthandler` writes in the game's process."""

    def __init__(self) -> None:
        self._descriptor, self.write_end = os.pipe()
        os.set_blocking(self._descriptor, False)
        self._text = ""

    def read(self) -> str:
        """Return all that has been written since the last `clear`."""
        with contextlib.suppress(BlockingIOError):
            self._text += os.read(self._descriptor, _CHUNK_BYTES).decode(errors="replace")
        return self._text

    def clear(self) -> None:
        """Forget what has been read."""
        self._text = ""

    def close(self) -> None:
        os.close(self._descriptor)


class SharedPixels:
    """The memory that the game writes its pictures to. It has no name, so it cannot be left behind."""

    def __init__(self) -> None:
        if hasattr(os, "memfd_create"):
            self.descriptor = os.memfd_create("framescope-pixels")
        else:
            with tempfile.TemporaryFile() as file:
                self.descriptor = os.dup(file.fileno())
        self._memory: mmap.mmap | None = None

    def view(self, offset: int, length: int) -> memoryview:
        """Return a part of the memory, which the game may have enlarged since the last call."""
        if self._memory is None or len(self._memory) < offset + length:
            self._memory = mmap.mmap(self.descriptor, offset + length)
        return memoryview(self._memory)[offset : offset + length]

    def close(self) -> None:
        self._memory = None  # A picture that is still being shown keeps the mapping alive.
        os.close(self.descriptor)
