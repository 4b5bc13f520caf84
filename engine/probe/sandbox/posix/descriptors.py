"""Lists the files that this process has open or mapped, and points them at other files without the game noticing."""

from __future__ import annotations

import contextlib
import fcntl
import os
import stat
import sys
from collections.abc import Iterator
from typing import Any

from ..descriptors import Mapping, OpenFile

LISTS_LIBRARIES_FILES = True  # whether `open_files` includes those that C libraries have opened
LISTS_MAPPINGS = sys.platform == "linux"
MMAP_PARAMETERS = ("fileno", "length", "flags", "prot", "access", "offset")

_PROT_READ = 1
_PROT_WRITE = 2
_MAP_SHARED = 1
_MAP_FIXED = 0x10

_open = os.open  # The game's version is hooked.


def note_descriptor(descriptor: int, place: Any, flags: int) -> None:
    """Note that the game has opened PLACE with `os.open`. This system lists such files itself."""


def note_file(file: Any, place: Any) -> None:
    """Note that the game has opened FILE at PLACE, or with None from a descriptor. This system lists it itself."""


def all_descriptors() -> Iterator[tuple[int, os.stat_result]]:
    """Yield each open descriptor with its status."""
    for name in os.listdir("/dev/fd"):
        with contextlib.suppress(OSError):  # The listing's own descriptor is closed by now.
            yield int(name), os.fstat(int(name))


def path_of(descriptor: int) -> str:
    """Return the path of DESCRIPTOR's file. Raise `OSError` if the system cannot say."""
    if sys.platform == "darwin":
        return os.fsdecode(fcntl.fcntl(descriptor, fcntl.F_GETPATH, bytes(1024)).partition(b"\0")[0])
    return os.readlink(f"/proc/self/fd/{descriptor}")


def open_files() -> list[OpenFile]:
    """Return the ordinary files that are open."""
    found = []
    for descriptor, status in all_descriptors():
        if stat.S_ISREG(status.st_mode):
            with contextlib.suppress(OSError):  # Another thread has closed it.
                flags = fcntl.fcntl(descriptor, fcntl.F_GETFL) & (os.O_ACCMODE | os.O_APPEND)
                path = path_of(descriptor) if status.st_nlink else ""
                found.append(OpenFile(descriptor, path, flags, os.lseek(descriptor, 0, os.SEEK_CUR)))
    return found


def point_at(file: OpenFile, path: str, at_end: bool = False) -> None:
    """Make FILE's descriptor refer to PATH, at the same offset or else AT_END."""
    fresh = os.open(path, file.flags)
    try:
        if at_end:
            os.lseek(fresh, 0, os.SEEK_END)
        else:
            os.lseek(fresh, file.offset, os.SEEK_SET)
        os.dup2(fresh, file.descriptor, os.get_inheritable(file.descriptor))
    finally:
        os.close(fresh)


def let_go_of(path: str, copy: str) -> None:
    """Point the game's descriptors for PATH at its COPY, if they would keep it from being removed. Here they do not."""


def open_to_read(path: str) -> int:
    """Open PATH for a read of our own, which must work whoever else has it open."""
    return _open(path, os.O_RDONLY)


def open_to_write(path: str) -> int:
    """Open or create PATH for a write of our own, which must work whoever else has it open. It is not emptied."""
    return _open(path, os.O_WRONLY | os.O_CREAT, 0o666)


def open_to_append(path: str) -> int:
    """Open or create the private file PATH, so that each write goes whole to its end, whoever else is writing."""
    return _open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)


def listed_mappings() -> list[Mapping]:
    """Return the mappings whose writes reach their files. Call this only if `LISTS_MAPPINGS`."""
    found = []
    with open("/proc/self/maps", "rb") as lines:
        for line in lines:
            span, access, offset, _, _, *path = line.rstrip(b"\n").split(maxsplit=5)
            if access.endswith(b"s") and path:
                start, end = (int(address, 16) for address in span.split(b"-"))
                found.append(Mapping(start, end - start, int(offset, 16), b"w" in access, os.fsdecode(path[0])))
    return found


def map_instead(mapping: Mapping, path: str) -> None:
    """Map PATH at the address of MAPPING, in the place of its file."""
    import ctypes

    mmap = ctypes.CDLL(None, use_errno=True).mmap
    mmap.restype = ctypes.c_void_p
    mmap.argtypes = [ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int, ctypes.c_int, ctypes.c_int, ctypes.c_long]
    descriptor = os.open(path, os.O_RDWR if mapping.is_writable else os.O_RDONLY)
    try:
        access = _PROT_READ | _PROT_WRITE if mapping.is_writable else _PROT_READ
        flags = _MAP_SHARED | _MAP_FIXED
        if mmap(mapping.address, mapping.length, access, flags, descriptor, mapping.offset) != mapping.address:
            raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()), path)
    finally:
        os.close(descriptor)
