"""Keeps a table of the files that the game has open, and points them at other files without the game noticing.

Windows cannot list them safely, since even asking about a pipe may block. So the hooks note each one as it is opened.
"""

from __future__ import annotations

import sys

assert sys.platform == "win32"

import contextlib
import ctypes
import errno
import msvcrt
import os
import weakref
from collections.abc import Callable
from typing import Any

from ..descriptors import Mapping, OpenFile
from . import kernel, paths

LISTS_LIBRARIES_FILES = False
LISTS_MAPPINGS = False
MMAP_PARAMETERS = ("fileno", "length", "tagname", "access", "offset")

_KEPT_FLAGS = os.O_WRONLY | os.O_RDWR | os.O_APPEND | os.O_TEMPORARY

# The game's versions of these are hooked.
_open = os.open
_close = os.close
_dup2 = os.dup2
_full_path = sys.modules["nt"]._getfullpathname


class _Entry:
    """What is known of one open descriptor."""

    def __init__(self, place: str, flags: int) -> None:
        self.place = place  # absolute, but not resolved until it is asked for, since most files are soon closed
        self.is_resolved = False
        self.flags = flags & _KEPT_FLAGS
        self.owner: Callable[[], Any] | None = None  # the raw file that will close it
        self.inode = 0  # if it has no owner, to tell it from a later descriptor with the same number

    @property
    def path(self) -> str:
        if not self.is_resolved:
            self.place = paths.resolve_links(self.place)
            self.is_resolved = True
        return self.place

    def is_open(self, descriptor: int) -> bool:
        if self.owner is not None:
            return (raw := self.owner()) is not None and not raw.closed
        try:
            return os.fstat(descriptor).st_ino == self.inode
        except OSError:
            return False


_entries: dict[int, _Entry] = {}


def _add(descriptor: int, place: Any, flags: int) -> _Entry | None:
    absolute = paths.plain(_full_path(os.fsdecode(place)))
    if paths.is_device(absolute):
        note_closed(descriptor)
        return None
    entry = _entries[descriptor] = _Entry(absolute, flags)
    return entry


def note_descriptor(descriptor: int, place: Any, flags: int) -> None:
    if (entry := _add(descriptor, place, flags)) is not None:
        entry.inode = os.fstat(descriptor).st_ino


def note_file(file: Any, place: Any) -> None:
    buffer = getattr(file, "buffer", file)
    raw = getattr(buffer, "raw", buffer)
    entry = _entries.get(raw.fileno()) if place is None else _add(raw.fileno(), place, _flags_of(raw.mode))
    if entry is not None and entry.owner is None and raw.closefd:
        entry.owner = weakref.ref(raw)


def note_duplicate(descriptor: int, duplicate: int) -> None:
    """Note that the game has made DUPLICATE from DESCRIPTOR."""
    if descriptor == duplicate:
        return
    note_closed(duplicate)
    if (entry := _entries.get(descriptor)) is not None and entry.is_open(descriptor):
        note_descriptor(duplicate, entry.place, entry.flags)


def note_closed(descriptor: int) -> None:
    """Note that the game is closing DESCRIPTOR."""
    _entries.pop(descriptor, None)


def _flags_of(mode: str) -> int:
    access = os.O_RDWR if "+" in mode else os.O_RDONLY if "r" in mode else os.O_WRONLY
    return access | (os.O_APPEND if "a" in mode else 0)


def path_of(descriptor: int) -> str:
    if (entry := _entries.get(descriptor)) is None or not entry.is_open(descriptor):
        raise OSError(errno.EBADF, os.strerror(errno.EBADF))
    return entry.path


def open_files() -> list[OpenFile]:
    found = []
    for descriptor, entry in list(_entries.items()):
        if entry.is_open(descriptor):
            with contextlib.suppress(OSError):  # Another thread has closed it.
                found.append(OpenFile(descriptor, entry.path, entry.flags, os.lseek(descriptor, 0, os.SEEK_CUR)))
    return found


def point_at(file: OpenFile, path: str, at_end: bool = False) -> None:
    descriptor = file.descriptor
    previous = _entries.get(descriptor)
    owner = previous.owner if previous is not None and previous.is_open(descriptor) else None
    fresh = _open(paths.for_system(path), file.flags | os.O_BINARY | os.O_NOINHERIT)
    try:
        if at_end:
            os.lseek(fresh, 0, os.SEEK_END)
        else:
            os.lseek(fresh, file.offset, os.SEEK_SET)
        translation = msvcrt.setmode(descriptor, os.O_BINARY)  # `os.open` gives text mode unless told not to.
        _dup2(fresh, descriptor, os.get_inheritable(descriptor))
        msvcrt.setmode(descriptor, translation)
    finally:
        _close(fresh)
    note_descriptor(descriptor, path, file.flags)
    _entries[descriptor].owner = owner


def let_go_of(path: str, copy: str) -> None:
    for file in open_files():
        if not file.is_writable and paths.fold(file.path) == paths.fold(path):
            point_at(file, copy)


def open_to_read(path: str) -> int:
    # `os.open` cannot open a temporary file that the game has open.
    return _open_shared(path, kernel.GENERIC_READ, kernel.OPEN_EXISTING)


def open_to_write(path: str) -> int:
    return _open_shared(path, kernel.GENERIC_WRITE | kernel.FILE_READ_ATTRIBUTES, kernel.OPEN_ALWAYS)


def open_to_append(path: str) -> int:
    # O_APPEND is a seek and then a write, between which another process may write.
    return _open_shared(path, kernel.FILE_APPEND_DATA | kernel.FILE_READ_ATTRIBUTES, kernel.OPEN_ALWAYS)


def _open_shared(path: str, access: int, disposition: int) -> int:
    return msvcrt.open_osfhandle(kernel.open_shared(paths.for_system(path), access, disposition), os.O_NOINHERIT)


def listed_mappings() -> list[Mapping]:
    return []


class _MmapFields(ctypes.Structure):
    """The first fields of CPython's `mmap_object`, after its header."""

    _fields_ = (
        ("data", ctypes.c_void_p),
        ("size", ctypes.c_ssize_t),
        ("pos", ctypes.c_ssize_t),
        ("offset", ctypes.c_longlong),
        ("exports", ctypes.c_ssize_t),
        ("map_handle", ctypes.c_void_p),
        ("file_handle", ctypes.c_void_p),
    )


def map_instead(mapping: Mapping, path: str) -> None:
    # The object's own handles are replaced too. They would keep the old file locked, and `resize` would go back to it.
    fields = _MmapFields.from_address(id(mapping.owner) + object.__basicsize__)
    if (fields.data, fields.size, fields.offset) != (mapping.address, mapping.length, mapping.offset):
        raise OSError("this Python's memory maps cannot be moved")
    view = mapping.address, mapping.length, mapping.offset, mapping.is_writable
    access = kernel.GENERIC_READ | (kernel.GENERIC_WRITE if mapping.is_writable else 0)
    with contextlib.ExitStack() as unused:
        file = kernel.open_shared(paths.for_system(path), access)
        unused.callback(kernel.close, file)
        section = kernel.new_section(file, mapping.offset + mapping.length, mapping.is_writable)
        unused.callback(kernel.close, section)
        try:
            kernel.map_view(section, *view)
        except OSError:
            kernel.map_view(fields.map_handle, *view)
            raise
        unused.pop_all()
    kernel.close(fields.map_handle)
    kernel.close(fields.file_handle)
    fields.map_handle = section
    fields.file_handle = file
