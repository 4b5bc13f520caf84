r"""The rules for paths on Windows: case, drives and shares, the `\\?\` prefix, devices, junctions and permissions."""

from __future__ import annotations

import sys

assert sys.platform == "win32"

import _winapi
import contextlib
import functools
import os
import stat
from collections.abc import Callable
from time import sleep
from typing import TypeVar

from . import kernel

T = TypeVar("T")

MAY_IGNORE_CASE = True
REPLACES_OPEN_FILES = False

_LITERAL = "\\\\?\\"  # A path with this prefix is taken as it is, and may be of any length.
_LITERAL_SHARE = "\\\\?\\UNC\\"
_DEVICE = "\\\\.\\"
_MIRRORED_SHARES = "UNC\\"
_LONGEST_PLAIN = 235  # A folder's limit is 247 characters, and SQLite adds endings to a name.
_HARMLESS_DEVICES = {_DEVICE + name for name in ("nul", "con", "conin$", "conout$")}
_RETRY_SECONDS = (0.002, 0.01, 0.02, 0.05, 0.1)

_FILE_LINK = 0
_FOLDER_LINK = 1
_JUNCTION = 2

fold = os.path.normcase
_final_path: Callable[[str], str] = sys.modules["nt"]._getfinalpathname


def ignores_case(folder: str) -> bool:
    return True


def name_on_disk(path: str) -> str:
    return os.path.basename(resolve_links(path))


def plain(path: str) -> str:
    if path.startswith((_LITERAL, _DEVICE)):
        if path[5:7] == ":\\":
            return path[4:]
        if path[4:8].upper() == "UNC\\":
            return "\\\\" + path[8:]
    return path


def literal(path: str) -> str:
    r"""Return the absolute PATH with the `\\?\` prefix."""
    if path.startswith((_LITERAL, _DEVICE)):
        return path
    return _LITERAL_SHARE + path[2:] if path.startswith("\\\\") else _LITERAL + path


def for_system(path: str) -> str:
    # Only where it is needed, since not every program and library understands the prefix.
    return literal(path) if len(path) > _LONGEST_PLAIN else path


def resolve_links(path: str) -> str:
    path = plain(os.path.abspath(path))
    try:
        return plain(_final_path(for_system(path)))  # `realpath` would ask twice, and this is called in every frame.
    except (OSError, ValueError):
        folder, name = os.path.split(path)
    with contextlib.suppress(OSError, ValueError):
        if is_link(os.lstat(for_system(path))):  # Its target is missing.
            return plain(os.path.realpath(for_system(path)))
    return os.path.join(resolve_links(folder), name) if name else path


def without_alias(path: str) -> str:
    # A drive may stand for a folder or a share, and a name such as RUNNER~1 for a longer one.
    folder, name = os.path.split(path)
    if not name:
        return _resolve_drive(path)
    if "~" in name and os.path.dirname(fold(resolved := resolve_links(path))) == fold(folder):
        return resolved
    return path


_resolve_drive = functools.cache(resolve_links)


def mirrored(path: str) -> str:
    if path.startswith("\\\\"):
        return _MIRRORED_SHARES + path[2:].replace("?", "%3F", 1)  # A volume with no letter begins with `\\?\`.
    return path[0].upper() + path[2:]


def unmirrored(relative: str) -> str:
    if relative.startswith(_MIRRORED_SHARES):
        share = relative.removeprefix(_MIRRORED_SHARES)
        return "\\\\" + (share.replace("%3F", "?", 1) if share.startswith("%3F\\") else share)
    return relative[:1] + ":" + (relative[1:] or "\\")


def of_uri(path: str) -> str:
    return path[1:] if path[:1] == "/" and path[2:3] == ":" else path


def is_device(path: str) -> bool:
    return path.startswith(_DEVICE) or (path.startswith("\\\\") and fold(path).split("\\")[3:4] == ["pipe"])


def is_harmless_device(path: str) -> bool:
    return path.startswith(_DEVICE) and path.lower() in _HARMLESS_DEVICES


def is_link(status: os.stat_result) -> bool:
    return stat.S_ISLNK(status.st_mode) or status.st_reparse_tag == stat.IO_REPARSE_TAG_MOUNT_POINT


def link_kind(status: os.stat_result) -> int:
    if not stat.S_ISLNK(status.st_mode):
        return _JUNCTION
    return _FOLDER_LINK if status.st_file_attributes & stat.FILE_ATTRIBUTE_DIRECTORY else _FILE_LINK


def make_link(target: str, path: str, kind: int) -> None:
    if kind == _JUNCTION:  # Unlike a symbolic link, it needs no privilege.
        _winapi.CreateJunction(plain(target), path)
    else:
        os.symlink(plain(target), path, target_is_directory=kind == _FOLDER_LINK)


def refuses_changes(path: str) -> bool:
    # `os.access` ignores access control lists, which are what protect a game in Program Files.
    rights = [kernel.FILE_WRITE_DATA, kernel.FILE_APPEND_DATA]
    if os.path.lexists(for_system(path)):
        return all(_is_denied(path, right) for right in (kernel.FILE_WRITE_ATTRIBUTES, kernel.DELETE, *rights))
    return all(_is_denied(os.path.dirname(path), right) for right in rights)


def _is_denied(path: str, right: int) -> bool:
    try:
        kernel.close(kernel.open_shared(for_system(path), right, flags=kernel.FILE_FLAG_BACKUP_SEMANTICS))
    except OSError as error:
        return error.winerror == kernel.ERROR_ACCESS_DENIED
    return False


def not_empty_error(path: str | bytes) -> OSError:
    return kernel.error_for(kernel.ERROR_DIR_NOT_EMPTY, path)


def when_free(change: Callable[[], T]) -> T:
    # A virus scanner or an indexer opens each new file for a moment, and a process that was killed lets go late.
    for seconds in _RETRY_SECONDS:
        try:
            return change()
        except PermissionError:
            sleep(seconds)
    return change()


def unlink(path: str) -> None:
    status = os.lstat(path)
    if is_link(status) or status.st_mode & stat.S_IWRITE:
        os.remove(path)
        return
    os.chmod(path, stat.S_IWRITE)
    try:
        os.remove(path)
    except OSError:
        os.chmod(path, stat.S_IREAD)
        raise


def make_private(folder: str) -> None:
    from .privacy import restrict_to_user  # Most processes never need it.

    with contextlib.suppress(OSError):  # A disk such as FAT has no owners.
        restrict_to_user(for_system(folder))


def change_time_ns(path: str, status: os.stat_result) -> int:
    # `st_ctime` is when it was created, and a file that replaces another is even given that one's.
    try:
        return kernel.change_time_ns(for_system(path))
    except OSError:
        return status.st_mtime_ns
