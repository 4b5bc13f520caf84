"""Lists the files that this process has open or mapped, and points them at other files without the game noticing."""

from __future__ import annotations

import contextlib
import os
import stat
import sys
from collections.abc import Callable, Iterator
from typing import NamedTuple

if sys.platform != "win32":
    import fcntl

_PROT_READ = 1
_PROT_WRITE = 2
_MAP_SHARED = 1
_MAP_FIXED = 0x10


class OpenFile(NamedTuple):
    """An open descriptor for an ordinary file."""

    descriptor: int
    path: str  # empty if the file has no name
    flags: int  # its access mode, and O_APPEND
    offset: int

    @property
    def is_writable(self) -> bool:
        return bool(self.flags & (os.O_WRONLY | os.O_RDWR))


class Mapping(NamedTuple):
    """A range of memory that is mapped to a file."""

    address: int
    length: int
    offset: int
    is_writable: bool
    path: str


def all_descriptors() -> Iterator[tuple[int, os.stat_result]]:
    """Yield each open descriptor with its status. Windows cannot list them."""
    if sys.platform == "win32":
        return
    for name in os.listdir("/dev/fd"):
        with contextlib.suppress(OSError):  # The listing's own descriptor is closed by now.
            yield int(name), os.fstat(int(name))


def path_of(descriptor: int) -> str:
    """Return the path of DESCRIPTOR's file. Raise `OSError` if the system cannot say."""
    if sys.platform == "darwin":
        return os.fsdecode(fcntl.fcntl(descriptor, fcntl.F_GETPATH, bytes(1024)).rstrip(b"\0"))
    return os.readlink(f"/proc/self/fd/{descriptor}")


def open_files() -> list[OpenFile]:
    """Return the ordinary files that are open. Windows cannot list them."""
    found = []
    for descriptor, status in all_descriptors():
        if sys.platform != "win32" and stat.S_ISREG(status.st_mode):
            with contextlib.suppress(OSError):  # Another thread has closed it.
                flags = fcntl.fcntl(descriptor, fcntl.F_GETFL) & (os.O_ACCMODE | os.O_APPEND)
                path = path_of(descriptor) if status.st_nlink else ""
                found.append(OpenFile(descriptor, path, flags, os.lseek(descriptor, 0, os.SEEK_CUR)))
    return found


def point_at(file: OpenFile, path: str, at_end: bool = False) -> None:
    """Make FILE's descriptor refer to PATH, at the same offset or else AT_END."""
    fresh = os.open(path, file.flags | getattr(os, "O_BINARY", 0))
    try:
        if at_end:
            os.lseek(fresh, 0, os.SEEK_END)
        else:
            os.lseek(fresh, file.offset, os.SEEK_SET)
        os.dup2(fresh, file.descriptor, os.get_inheritable(file.descriptor))
    finally:
        os.close(fresh)


def shared_mappings() -> list[Mapping]:
    """Return the mappings whose writes reach their files. Only Linux lists them."""
    if sys.platform != "linux":
        return []
    found = []
    with open("/proc/self/maps", "rb") as lines:
        for line in lines:
            span, access, offset, _, _, *path = line.rstrip(b"\n").split(maxsplit=5)
            if access.endswith(b"s") and path:
                start, end = (int(address, 16) for address in span.split(b"-"))
                found.append(Mapping(start, end - start, int(offset, 16), b"w" in access, os.fsdecode(path[0])))
    return found


def remap(moved: Callable[[str], str | None]) -> None:
    """Map MOVED(path) at the address of each mapped file for which it returns a path."""
    for mapping in shared_mappings():
        if (path := moved(mapping.path)) is None:
            continue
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
