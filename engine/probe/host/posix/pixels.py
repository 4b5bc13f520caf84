"""Lets a forked checkpoint take its screen from the shared memory, so that the game need not copy those pages."""

from __future__ import annotations

import contextlib
import ctypes
import fcntl
import mmap
from collections.abc import Callable, Iterator

from ...frame_report import SharedPicture
from ..pixels import PixelWriter, extent

_MADV_WIPEONFORK = 18
_MADV_KEEPONFORK = 19
_MADV_POPULATE_WRITE = 23


class ForkPixelWriter(PixelWriter):
    """Also avoids the pictures that new checkpoints are still reading. Each reader holds a shared lock."""

    def __init__(self, descriptor: int) -> None:
        super().__init__(descriptor)
        self._being_read: list[SharedPicture] = []

    def is_published(self, screen: memoryview) -> bool:
        """Return whether SCREEN holds exactly the published picture."""
        if self._published is None or self._memory is None:
            return False
        start, end = extent(self._published)
        length = end - start
        if len(screen) != length or not length:
            return False
        # Views are compared an item at a time, which takes milliseconds for a large screen.
        starts = ctypes.c_char.from_buffer(self._memory, start), ctypes.c_char.from_buffer(screen)
        is_same: bool = ctypes.pythonapi.memcmp(*map(ctypes.byref, starts), ctypes.c_size_t(length)) == 0
        return is_same

    @contextlib.contextmanager
    def excluded_from_fork(self, screen: memoryview) -> Iterator[Callable[[], None]]:
        """Leave SCREEN, which `is_published`, blank in a fork. Yield the function with which the copy refills it.

        After a fork each page is copied as it is next written, which for a large screen makes a frame late.
        """
        assert self._published is not None and self._memory is not None  # noqa: PT018
        self._check_readers(waits=False)
        self._being_read.append(self._published)
        offset = self._published["offset"]
        memory = self._memory
        with open(f"/proc/self/fd/{self._descriptor}", "rb", 0) as lock:
            fcntl.flock(lock, fcntl.LOCK_SH)
            address = ctypes.addressof(ctypes.c_char.from_buffer(screen))
            first = address + -address % mmap.PAGESIZE
            end = (address + len(screen)) // mmap.PAGESIZE * mmap.PAGESIZE
            pages = ctypes.c_void_p(first), ctypes.c_size_t(max(0, end - first))

            def refill() -> None:
                ctypes.pythonapi.madvise(*pages, _MADV_POPULATE_WRITE)  # Quicker than a fault for each page.
                screen[:] = memoryview(memory)[offset : offset + len(screen)]
                lock.close()

            ctypes.pythonapi.madvise(*pages, _MADV_WIPEONFORK)
            try:
                yield refill
            finally:
                ctypes.pythonapi.madvise(*pages, _MADV_KEEPONFORK)

    def start_from(self, shown: SharedPicture | None) -> None:
        """Take SHOWN, which the engine has, as the published picture. A checkpoint calls this when it wakes."""
        self._published = shown
        self._written = None
        self._check_readers(waits=True)  # It cannot know which pictures the later checkpoints are reading.

    def _extents_in_use(self) -> list[tuple[int, int]]:
        if self._being_read:  # Avoiding more than one such picture would take ever more memory.
            self._check_readers(waits=len(self._being_read) > 1)
        return sorted(map(extent, filter(None, (self._published, *self._being_read))))

    def _check_readers(self, waits: bool) -> None:
        """Empty `_being_read` if no checkpoint holds its lock any more."""
        with contextlib.suppress(BlockingIOError):
            fcntl.flock(self._descriptor, fcntl.LOCK_EX | (0 if waits else fcntl.LOCK_NB))
            fcntl.flock(self._descriptor, fcntl.LOCK_UN)
            self._being_read = []
