"""Describes what a path holds at one moment, recreates it, and detects that it has changed."""

from __future__ import annotations

import os
import shutil
import stat
from typing import Literal, NamedTuple

TAIL_BYTES = 256


class Stamp(NamedTuple):
    """The metadata by which a change to a file is noticed."""

    mtime_ns: int
    size: int
    inode: int


class FileState(NamedTuple):
    """What a path holds. An `unknown` file's contents could not be saved, so its `copy`, if any, is only a guess."""

    kind: Literal["absent", "folder", "file", "link", "unknown"]
    mode: int = 0o600
    mtime_ns: int = 0
    size: int = 0
    chunks: tuple[bytes, ...] = ()  # a file's contents, if they are in memory
    copy: str = ""  # the path of a copy that has them, if they are not
    detail: str = ""  # a link's target, or why the contents are unknown


ABSENT = FileState("absent")


class Fingerprint(NamedTuple):
    """Shows later whether a file has changed, and whether it has only grown."""

    stamp: Stamp | None  # None if there was no file
    tail: bytes  # the last bytes, if the file was being appended to


def stamp(path: str) -> Stamp | None:
    """Return the stamp of PATH, or None if there is nothing there."""
    status = _status(path)
    return status and Stamp(status.st_mtime_ns, status.st_size, status.st_ino)


def _status(path: str) -> os.stat_result | None:
    """Return `lstat` of the resolved PATH. Return None if it is gone, or a folder in it has become a link."""
    try:
        status = os.lstat(path)
    except (OSError, ValueError):
        return None
    folder = os.path.dirname(path)
    return status if os.path.realpath(folder) == folder else None


def read_range(path: str, start: int, end: int) -> bytes:
    """Return the bytes of PATH from START up to END."""
    with open(path, "rb") as file:
        file.seek(start)
        return file.read(end - start)


def tail_before(path: str, size: int) -> bytes:
    """Return the last few of the first SIZE bytes of PATH, or nothing if it cannot be read."""
    try:
        return read_range(path, max(0, size - TAIL_BYTES), size)
    except OSError:
        return b""


def describe(path: str) -> FileState:
    """Return the state of PATH, without a file's contents."""
    if (status := _status(path)) is None:
        return ABSENT
    mode = stat.S_IMODE(status.st_mode)
    if stat.S_ISLNK(status.st_mode):
        return FileState("link", detail=os.readlink(path))
    if stat.S_ISDIR(status.st_mode):
        return FileState("folder", mode)
    if not stat.S_ISREG(status.st_mode):
        return FileState("unknown", mode, detail="it is not an ordinary file")
    return FileState("file", mode, status.st_mtime_ns, status.st_size)


def recreate(state: FileState, place: str) -> None:
    """Create PLACE, which must not exist, as STATE describes it. An unknown file becomes a sparse file of zeros."""
    if state.kind == "absent":
        return
    os.makedirs(os.path.dirname(place), exist_ok=True)
    if state.kind == "link":
        os.symlink(state.detail, place)
        return
    if state.kind == "folder":
        os.makedirs(place, exist_ok=True)
        os.chmod(place, state.mode | stat.S_IRWXU)  # We have yet to fill it.
        return
    try:
        os.close(private_opener(place, os.O_WRONLY | os.O_CREAT))  # Nobody else may read it before it has its mode.
        if state.copy:
            shutil.copyfile(state.copy, place)
        else:
            with open(place, "wb") as file:
                file.writelines(state.chunks)
                file.truncate(state.size)
    except OSError:
        remove(place)  # Half a file must not pass for the whole.
        raise
    os.chmod(place, state.mode)
    if state.mtime_ns:
        os.utime(place, ns=(state.mtime_ns, state.mtime_ns))


def private_opener(path: str, flags: int) -> int:
    """An opener for `open` that creates files which only the user can read."""
    return os.open(path, flags, 0o600)


def remove(path: str) -> None:
    """Remove a file or a link, if there is one."""
    if os.path.lexists(path):
        os.remove(path)


def require_room(folder: str, size: int) -> None:
    """Raise `OSError` unless SIZE bytes fit with room to spare. Our copies must never fill the game's disk."""
    disk = shutil.disk_usage(folder)
    if disk.free < 2 * size + min(64 << 20, disk.total // 10):
        raise OSError(f"the disk that holds {folder} is nearly full")
