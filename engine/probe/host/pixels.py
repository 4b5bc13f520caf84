"""The game's end of the shared memory that carries its picture."""

from __future__ import annotations

import contextlib
import ctypes
import fcntl
import mmap
import os
from collections.abc import Callable, Iterator
from typing import Any

_MADV_WIPEONFORK, _MADV_KEEPONFORK, _MADV_POPULATE_WRITE = 18, 19, 23


class PixelWriter:
    """Never writes over the published picture, which the engine may be showing while the next frame runs."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self._memory: mmap.mmap | None = None
        self._published: dict[str, int] | None = None
        self._written: dict[str, int] | None = None
        self._being_read: list[dict[str, int]] = []  # by new checkpoints: see `sparing`

    def claim(self, width: int, height: int) -> int:
        """The offset of room for the next picture. The caller fills it with BGRX rows, top first, without padding."""
        length, offset = width * height * 4, 0
        if self._being_read:  # Avoiding more than one such picture would take ever more memory.
            self._note_readers(waits=len(self._being_read) > 1)
        for start, end in sorted(map(_extent, filter(None, (self._published, *self._being_read)))):
            if start < offset + length:
                offset = max(offset, end)
        if self._memory is None or len(self._memory) < offset + length:
            # It never shrinks: another copy of this process may have made it larger, and the engine may be reading.
            os.ftruncate(self._descriptor, max(offset + length, os.fstat(self._descriptor).st_size))
            self._memory = mmap.mmap(self._descriptor, offset + length)
        self._written = {"offset": offset, "width": width, "height": height}
        return offset

    def claimed(self) -> memoryview:
        """The room for the newest picture. It stays good for any later one of that size and offset."""
        picture = self._written or self._published
        if picture is None or self._memory is None:
            return memoryview(b"")
        return memoryview(self._memory)[slice(*_extent(picture))]

    def write(self, pixels: Any, width: int, height: int) -> None:
        self.claim(width, height)
        self.claimed()[:] = pixels

    def newest(self) -> bytes:
        return self.claimed().tobytes()

    def holds(self, pixels: Any) -> bool:
        """Whether the published picture is just what the buffer PIXELS has."""
        picture = self._published
        if picture is None or self._memory is None:
            return False
        start, end = _extent(picture)
        length = end - start
        with memoryview(pixels) as view:
            if len(view) != length or not length:
                return False
            # Views are compared an item at a time, which takes milliseconds for a large screen.
            starts = ctypes.c_char.from_buffer(self._memory, start), ctypes.c_char.from_buffer(view)
            is_same: bool = ctypes.pythonapi.memcmp(*map(ctypes.byref, starts), ctypes.c_size_t(length)) == 0
            del starts  # The view cannot be released while it is held.
            return is_same

    @contextlib.contextmanager
    def sparing(self, pixels: Any) -> Iterator[Callable[[], None]]:
        """Round a fork, for a buffer that `holds` the picture. Yield what the copy must call.

        After a fork each page is copied as it is next written, which for a large screen makes a frame late. So the
        copy gets those pages blank, and fills them from the shared memory in its own time.
        """
        assert self._published is not None and self._memory is not None  # noqa: PT018
        self._note_readers(waits=False)
        self._being_read.append(self._published)
        offset, memory = self._published["offset"], self._memory
        with memoryview(pixels) as view, open(f"/proc/self/fd/{self._descriptor}", "rb", 0) as lock:
            fcntl.flock(lock, fcntl.LOCK_SH)
            address = ctypes.addressof(ctypes.c_char.from_buffer(view))
            first, end = address + -address % mmap.PAGESIZE, (address + len(view)) // mmap.PAGESIZE * mmap.PAGESIZE
            pages = ctypes.c_void_p(first), ctypes.c_size_t(max(0, end - first))

            def fill_in() -> None:
                ctypes.pythonapi.madvise(*pages, _MADV_POPULATE_WRITE)  # Quicker than a fault for each page.
                view[:] = memoryview(memory)[offset : offset + len(view)]
                lock.close()

            ctypes.pythonapi.madvise(*pages, _MADV_WIPEONFORK)
            try:
                yield fill_in
            finally:
                ctypes.pythonapi.madvise(*pages, _MADV_KEEPONFORK)

    @property
    def size(self) -> tuple[int, int] | None:
        return None if self._published is None else (self._published["width"], self._published["height"])

    def start_from(self, shown: dict[str, int] | None) -> None:
        """A checkpoint has woken, and SHOWN is the picture that the engine has."""
        self._published, self._written = shown, None
        self._note_readers(waits=True)  # It cannot know which pictures the later checkpoints are reading.

    def publish(self) -> dict[str, int] | None:
        """Describe the picture written since the last call, if there is one."""
        written, self._written = self._written, None
        self._published = written or self._published
        return written

    def _note_readers(self, waits: bool) -> None:
        """Each holds a shared lock until it is done."""
        with contextlib.suppress(BlockingIOError):
            fcntl.flock(self._descriptor, fcntl.LOCK_EX | (0 if waits else fcntl.LOCK_NB))
            fcntl.flock(self._descriptor, fcntl.LOCK_UN)
            self._being_read = []


def _extent(picture: dict[str, int]) -> tuple[int, int]:
    return picture["offset"], picture["offset"] + picture["width"] * picture["height"] * 4
