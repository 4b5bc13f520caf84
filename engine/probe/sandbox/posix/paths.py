"""The rules for paths on Linux and macOS: case, devices, links and permissions."""

from __future__ import annotations

import contextlib
import errno
import os
import stat
import sys
from collections.abc import Callable
from typing import TypeVar

from .descriptors import path_of

T = TypeVar("T")

MAY_IGNORE_CASE = sys.platform == "darwin"
REPLACES_OPEN_FILES = True

_HARMLESS_DEVICES = ("/dev/null", "/dev/zero", "/dev/tty", "/dev/stdout", "/dev/stderr")
_DESCRIPTOR_FOLDERS = ("/dev/fd/", "/proc/self/fd/")
_PC_CASE_SENSITIVE = 11  # from macOS's <sys/unistd.h>


def fold(path: str) -> str:
    """Return the text that is the same for all the spellings which a disk here may take for one PATH."""
    if not MAY_IGNORE_CASE:
        return path
    if path.isascii():
        return path.lower()
    import unicodedata

    return unicodedata.normalize("NFD", path).lower()  # An accent may be written in two ways too.


def ignores_case(folder: str) -> bool:
    """Return whether the disk that FOLDER is on, or would be on, ignores the case of names."""
    if not MAY_IGNORE_CASE:
        return False
    try:
        return os.pathconf(folder, _PC_CASE_SENSITIVE) != 1
    except (OSError, ValueError):
        parent = os.path.dirname(folder)
        return parent == folder or ignores_case(parent)


def name_on_disk(path: str) -> str:
    """Return the last part of PATH as the disk spells it, or "" if that is not known or cannot differ."""
    if sys.platform == "darwin":
        with contextlib.suppress(OSError):
            descriptor = os.open(path, os.O_EVTONLY | os.O_SYMLINK | os.O_NONBLOCK)
            try:
                return os.path.basename(path_of(descriptor))
            finally:
                os.close(descriptor)
    return ""


def plain(path: str) -> str:
    """Return the absolute PATH without any prefix that only tells the system how to read it."""
    return path


def for_system(path: str) -> str:
    """Return the absolute PATH in a form that the system accepts however long it is."""
    return path


def resolve_links(path: str) -> str:
    """Return `os.path.realpath` of PATH, in its `plain` form."""
    return os.path.realpath(path)


def without_alias(path: str) -> str:
    """Return PATH, with its last part under its proper name if that is a second name which is not a link."""
    return path


def mirrored(path: str) -> str:
    """Return the absolute PATH as a relative one, for a folder that mirrors all the disks."""
    return path.lstrip("/")


def unmirrored(relative: str) -> str:
    """Undo `mirrored`."""
    return "/" + relative


def of_uri(path: str) -> str:
    """Return the file that the decoded PATH of a `file:` URI means."""
    return path


def is_device(path: str) -> bool:
    """Return whether the absolute PATH names a device or a pipe by its form alone, and so must not be examined."""
    return False


def is_harmless_device(path: str) -> bool:
    """Return whether the absolute PATH is a device, such as /dev/null, that a replay may really write to."""
    return path in _HARMLESS_DEVICES or path.startswith(_DESCRIPTOR_FOLDERS)


def is_link(status: os.stat_result) -> bool:
    """Return whether the result of `lstat` is that of a link."""
    return stat.S_ISLNK(status.st_mode)


def link_kind(status: os.stat_result) -> int:
    """Return what `make_link` needs to know of the link with this STATUS, besides its target."""
    return 0


def make_link(target: str, path: str, kind: int) -> None:
    """Make PATH a link of the given KIND to TARGET."""
    os.symlink(target, path)


def refuses_changes(path: str) -> bool:
    """Return whether the system is sure to refuse this user any change to PATH, whose folder exists."""
    if os.access(os.path.dirname(path), os.W_OK):
        return False
    return not os.path.lexists(path) or (os.lstat(path).st_uid != os.geteuid() and not os.access(path, os.W_OK))


def not_empty_error(path: str | bytes) -> OSError:
    """Return the error that `os.rmdir` raises for a folder with something in it."""
    return OSError(errno.ENOTEMPTY, os.strerror(errno.ENOTEMPTY), path)


def when_free(change: Callable[[], T]) -> T:
    """Call CHANGE, which renames or removes a file. If an open file prevents that, try again for a moment."""
    return change()


def unlink(path: str) -> None:
    """Remove the file or link PATH, even if it is read-only."""
    os.remove(path)


def make_private(folder: str) -> None:
    """Close FOLDER to other users."""
    os.chmod(folder, 0o700)


def change_time_ns(path: str, status: os.stat_result) -> int:
    """Return when the file PATH, which has STATUS, was last changed in any way, even if only by being renamed."""
    return status.st_ctime_ns
