"""Calls the Windows file functions that Python does not offer."""

from __future__ import annotations

import sys

assert sys.platform == "win32"

import ctypes
from ctypes import wintypes

GENERIC_READ = 0x8000_0000
GENERIC_WRITE = 0x4000_0000
DELETE = 0x1_0000
FILE_WRITE_DATA = 0x2  # For a folder, it is the right to add a file.
FILE_APPEND_DATA = 0x4  # For a folder, it is the right to add a folder.
FILE_READ_ATTRIBUTES = 0x80
FILE_WRITE_ATTRIBUTES = 0x100
OPEN_EXISTING = 3
OPEN_ALWAYS = 4
FILE_FLAG_BACKUP_SEMANTICS = 0x0200_0000  # It lets a folder be opened.

ERROR_ACCESS_DENIED = 5
ERROR_SHARING_VIOLATION = 32
ERROR_DIR_NOT_EMPTY = 145

_SHARE_ALL = 0x7
_INVALID_HANDLE = wintypes.HANDLE(-1).value
_PAGE_READONLY = 0x2
_PAGE_READWRITE = 0x4
_FILE_MAP_WRITE = 0x2
_FILE_MAP_READ = 0x4
_FILE_BASIC_INFO = 0
_TICKS_UNTIL_1970 = 116_444_736_000_000_000  # A tick is 100 ns, and they are counted from 1601.

_DWORD = wintypes.DWORD
_POINTER = ctypes.c_void_p

_kernel32 = ctypes.WinDLL("kernel32", use_last_error=True)  # Our own, so that these types do not reach the game's.
_kernel32.CreateFileW.argtypes = [wintypes.LPCWSTR, _DWORD, _DWORD, _POINTER, _DWORD, _DWORD, _POINTER]
_kernel32.CreateFileW.restype = _POINTER
_kernel32.CreateFileMappingW.argtypes = [_POINTER, _POINTER, _DWORD, _DWORD, _DWORD, wintypes.LPCWSTR]
_kernel32.CreateFileMappingW.restype = _POINTER
_kernel32.MapViewOfFileEx.argtypes = [_POINTER, _DWORD, _DWORD, _DWORD, ctypes.c_size_t, _POINTER]
_kernel32.MapViewOfFileEx.restype = _POINTER
_kernel32.UnmapViewOfFile.argtypes = [_POINTER]
_kernel32.GetFileInformationByHandleEx.argtypes = [_POINTER, ctypes.c_int, _POINTER, _DWORD]
_kernel32.CloseHandle.argtypes = [_POINTER]


def error_for(number: int, path: str | bytes | None = None) -> OSError:
    """Return the `OSError` that Python raises for the Windows error NUMBER."""
    return OSError(0, ctypes.FormatError(number).rstrip(". \r\n"), path, number)


def open_shared(path: str, access: int, disposition: int = OPEN_EXISTING, flags: int = 0) -> int:
    """Return a handle for PATH that leaves others free to read, write and remove it."""
    handle: int = _kernel32.CreateFileW(path, access, _SHARE_ALL, None, disposition, flags, None)
    if handle == _INVALID_HANDLE:
        raise error_for(ctypes.get_last_error(), path)
    return handle


def close(handle: int) -> None:
    _kernel32.CloseHandle(handle)


def new_section(file: int, size: int, is_writable: bool) -> int:
    """Return a file mapping object for the first SIZE bytes of the handle FILE."""
    protection = _PAGE_READWRITE if is_writable else _PAGE_READONLY
    section: int | None = _kernel32.CreateFileMappingW(file, None, protection, size >> 32, size & 0xFFFF_FFFF, None)
    if not section:
        raise error_for(ctypes.get_last_error())
    return section


def map_view(section: int, address: int, length: int, offset: int, is_writable: bool) -> None:
    """Map SECTION at ADDRESS, in the place of any view that is there."""
    _kernel32.UnmapViewOfFile(address)
    access = _FILE_MAP_WRITE if is_writable else _FILE_MAP_READ
    if not _kernel32.MapViewOfFileEx(section, access, offset >> 32, offset & 0xFFFF_FFFF, length, address):
        raise error_for(ctypes.get_last_error())


def change_time_ns(path: str) -> int:
    """Return the time of the last change to the contents or the metadata of PATH, counted from 1970."""
    handle = open_shared(path, FILE_READ_ATTRIBUTES, flags=FILE_FLAG_BACKUP_SEMANTICS)
    times = (ctypes.c_longlong * 5)()  # a FILE_BASIC_INFO, whose fourth field is ChangeTime
    try:
        if not _kernel32.GetFileInformationByHandleEx(handle, _FILE_BASIC_INFO, times, ctypes.sizeof(times)):
            raise error_for(ctypes.get_last_error(), path)
    finally:
        close(handle)
    return int(times[3] - _TICKS_UNTIL_1970) * 100
