"""Describes what a path holds at one moment, recreates it, and detects that it has changed."""

from __future__ import annotations

import contextlib
import os
import shutil
import stat
from typing import BinaryIO, Literal, NamedTuple

from .spellings import respelled
from .system import descriptors, paths

TAIL_BYTES = 256
_BLOCK_BYTES = 1 << 20


class Stamp(NamedTuple):
    """The metadata by which a change to a file is noticed."""

    mtime_ns: int
    size: int
    inode: int


class FileState(NamedTuple):
    """What a path holds. An `unknown` file's contents could not be saved, so its `copy`, if any, is only a guess."""

    kind: Literal["absent", "folder", "file", "link", "unknown"]
    mode: int = 0o600  # or a link's kind
    mtime_ns: int = 0
    size: int = 0
    chunks: tuple[bytes, ...] = ()  # a file's contents, if they are in memory
    copy: str = ""  # the path of a copy that has them, if they are not
    detail: str = ""  # a link's target, or why the contents are unknown
    name: str = ""  # its last part as it is spelled, on a disk that ignores case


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
        status = os.lstat(paths.for_system(path))
    except (OSError, ValueError):
        return None
    folder = os.path.dirname(paths.plain(path))
    return status if paths.fold(paths.resolve_links(folder)) == paths.fold(folder) else None


def is_link(path: str) -> bool:
    """Return whether PATH is a symbolic link or a junction."""
    try:
        return paths.is_link(os.lstat(paths.for_system(path)))
    except (OSError, ValueError):
        return False


def reading(path: str) -> BinaryIO:
    """Open PATH to read it, even if the game has it open."""
    return open(path, "rb", opener=lambda name, _: descriptors.open_to_read(name))


def read_range(path: str, start: int, end: int) -> bytes:
    """Return the bytes of PATH from START up to END."""
    with reading(path) as file:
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
    if paths.is_link(status):
        return FileState("link", paths.link_kind(status), detail=os.readlink(paths.for_system(path)))
    if stat.S_ISDIR(status.st_mode):
        return FileState("folder", mode, name=paths.name_on_disk(path))
    if not stat.S_ISREG(status.st_mode):
        return FileState("unknown", mode, detail="it is not an ordinary file")
    return FileState("file", mode, status.st_mtime_ns, status.st_size, name=paths.name_on_disk(path))


def recreate(state: FileState, place: str) -> None:
    """Create PLACE, which must not exist, as STATE describes it. An unknown file becomes a sparse file of zeros."""
    if state.kind == "absent":
        return
    place = paths.for_system(respelled(place, state.name))
    os.makedirs(os.path.dirname(place), exist_ok=True)
    if state.kind == "link":
        paths.make_link(state.detail, place, state.mode)
        return
    if state.kind == "folder":
        os.makedirs(place, exist_ok=True)
        os.chmod(place, state.mode | stat.S_IRWXU)  # We have yet to fill it.
        return
    try:
        with open(place, "wb", opener=private_opener) as file:  # Nobody else may read it before it has its mode.
            if state.copy:
                with reading(state.copy) as source:
                    shutil.copyfileobj(source, file, _BLOCK_BYTES)
            else:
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
    if os.path.lexists(path := paths.for_system(path)):
        paths.when_free(lambda: paths.unlink(path))


def remove_tree(folder: str) -> None:
    """Remove as much as can be of FOLDER and what is in it. A replay may have made some of its copies read-only."""
    folder = paths.for_system(folder)
    with contextlib.suppress(OSError):
        os.chmod(folder, stat.S_IRWXU)
        for name in os.listdir(folder):
            path = paths.for_system(os.path.join(folder, name))
            if os.path.isdir(path) and not is_link(path):
                remove_tree(path)
            else:
                with contextlib.suppress(OSError):
                    paths.unlink(path)
        os.rmdir(folder)


def have_same_contents(first: str, second: str) -> bool:
    """Return whether two files hold the same bytes."""
    with reading(first) as one, reading(second) as other:
        while (block := one.read(_BLOCK_BYTES)) == other.read(_BLOCK_BYTES):
            if not block:
                return True
    return False


def overwrite(source: str, path: str) -> None:
    """Copy SOURCE over PATH in place, since other programs may have it open.

    The file is grown first, so that a full disk leaves it as it was.
    """
    with reading(source) as new, open(paths.for_system(path), "r+b", buffering=0) as raw:
        old_size = os.fstat(raw.fileno()).st_size
        new_size = os.fstat(new.fileno()).st_size
        try:
            missing = new_size - raw.seek(0, os.SEEK_END)
            while missing > 0:
                missing -= raw.write(bytes(min(missing, _BLOCK_BYTES)))
        except OSError:
            raw.truncate(old_size)
            raise
        raw.seek(0)
        shutil.copyfileobj(new, raw)
        raw.truncate(new_size)


def require_room(folder: str, size: int) -> None:
    """Raise `OSError` unless SIZE bytes fit with room to spare. Our copies must never fill the game's disk."""
    disk = shutil.disk_usage(folder)
    if disk.free < 2 * size + min(64 << 20, disk.total // 10):
        raise OSError(f"the disk that holds {folder} is nearly full")
