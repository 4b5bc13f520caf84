"""The engine's end of a game's output, its stack dumps and its pictures."""

import codecs
import mmap
import os
import sys
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping

from ...core.log import Channel

CHUNK_BYTES = 1 << 16  # what a pipe holds
_MAX_DUMP_LENGTH = 1 << 20


class TextPipe(ABC):
    """A pipe from the game, which is read as UTF-8 without blocking."""

    def __init__(self, descriptor: int, write_end: int) -> None:
        self.descriptor = descriptor
        self.write_end = write_end
        self.has_ended = False
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._held_back = ""

    def read(self) -> str:
        """Return at most one pipeful, with each CRLF turned into LF."""
        data = None if self.has_ended else self._read_bytes()
        if data is None:
            return ""
        self.has_ended = not data
        text = self._held_back + self._decoder.decode(data, final=self.has_ended)
        self._held_back = "\r" if text.endswith("\r") and not self.has_ended else ""  # Its LF may yet come.
        return text.removesuffix(self._held_back).replace("\r\n", "\n")

    def close_write_end(self) -> None:
        """Close the engine's copy of the game's end."""
        if self.write_end >= 0:
            os.close(self.write_end)
            self.write_end = -1

    def close(self) -> None:
        self.close_write_end()
        self.has_ended = True
        os.close(self.descriptor)

    @abstractmethod
    def _read_bytes(self) -> bytes | None:
        """Read up to `CHUNK_BYTES`. Return None if nothing is waiting, and b"" at the end."""


class GameOutput:
    """The game's standard output and error."""

    def __init__(self, stdout: TextPipe, stderr: TextPipe) -> None:
        self.pipes: Mapping[Channel, TextPipe] = {"stdout": stdout, "stderr": stderr}
        self.is_flooded = False  # whether the last `read` found so much that a pipe may soon be full

    def read(self, write: Callable[[Channel, str], None]) -> None:
        """Pass WRITE at most one pipeful from each stream."""
        self.is_flooded = False
        for channel, pipe in self.pipes.items():
            if text := pipe.read():
                self.is_flooded |= len(text) > CHUNK_BYTES // 8
                write(channel, text)


class StackDumps:
    """Collects what `faulthandler` writes in the game's process."""

    def __init__(self, pipe: TextPipe) -> None:
        self.pipe = pipe
        self._text = ""

    def read(self) -> str:
        """Return what has been written since the last `clear`."""
        if more := self.pipe.read():
            self._text = (self._text + more)[-_MAX_DUMP_LENGTH:]
        return self._text

    def clear(self) -> None:
        """Forget all that has been written."""
        self.pipe.read()
        self._text = ""


class SharedPixels:
    """The memory that the game writes its pictures to. It is gone with its last user, even one that is killed."""

    def __init__(self) -> None:
        self.descriptor = _nameless_file()
        self._memory: mmap.mmap | None = None

    def view(self, offset: int, length: int) -> memoryview:
        """Return a part of the memory, which the game may have enlarged since the last call."""
        if self._memory is None or len(self._memory) < offset + length:
            self._memory = mmap.mmap(self.descriptor, offset + length)
        return memoryview(self._memory)[offset : offset + length]

    def close(self) -> None:
        self._memory = None  # A picture that is still being shown keeps the mapping alive.
        os.close(self.descriptor)


def _nameless_file() -> int:
    """Return a descriptor of an empty file, which the system keeps in memory if it can."""
    if hasattr(os, "memfd_create"):
        return os.memfd_create("framescope-pixels")
    if sys.platform == "win32":
        path = os.path.join(tempfile.gettempdir(), f"framescope-pixels-{os.urandom(8).hex()}")
        # Without O_SHORT_LIVED, Windows would keep writing the pictures to the disk.
        return os.open(path, os.O_RDWR | os.O_CREAT | os.O_EXCL | os.O_BINARY | os.O_TEMPORARY | os.O_SHORT_LIVED)
    with tempfile.TemporaryFile() as file:
        return os.dup(file.fileno())
