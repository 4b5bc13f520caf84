"""What the system says of this process."""

from __future__ import annotations

import mmap
import os
import sys
from contextlib import suppress

try:
    from resource import RUSAGE_THREAD, getrusage
except ImportError:  # Only Linux has it.
    RUSAGE_THREAD = -1

_open, _read, _close = os.open, os.read, os.close  # from before the game's files were watched


def blocked_count() -> int:
    """How often this thread has given up the processor of its own accord, or -1 if that is not known."""
    return -1 if RUSAGE_THREAD < 0 else getrusage(RUSAGE_THREAD).ru_nvcsw


def memory() -> dict[str, float]:
    figures: dict[str, float] = {"Python objects": sys.getallocatedblocks()}
    with suppress(OSError):
        descriptor = _open("/proc/self/statm", os.O_RDONLY)
        try:
            figures["memory MB"] = round(int(_read(descriptor, 100).split()[1]) * mmap.PAGESIZE / 1e6, 1)
        finally:
            _close(descriptor)
    return figures
