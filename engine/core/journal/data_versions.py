"""The data files that a native game has read, as they were at each point of its history."""

import os
from collections.abc import Container
from typing import NamedTuple

_MAX_BYTES = 256 << 20


class DataFile(NamedTuple):
    """A file's contents, and where on the search path they were found."""

    where: str
    data: bytes


def _stamp(path: str) -> tuple[int, int] | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns


class DataVersions:
    """Stores each version of a file by its moment: 0 for loading, 2N in frame N, and 2N + 1 after it."""

    def __init__(self) -> None:
        self._versions: dict[str, list[tuple[int, DataFile]]] = {}  # by name: each from its moment on
        self._stamps: dict[str, tuple[int, int] | None] = {}  # of each file or archive, when it was last read
        self._bytes = 0

    def has(self, name: str) -> bool:
        return name in self._versions

    def recall(self, name: str, moment: int) -> DataFile | None:
        """Return the file NAME as it was at MOMENT, if it had been read by then."""
        return next((file for since, file in reversed(self._versions.get(name, ())) if since <= moment), None)

    def next_change(self, name: str, moment: int) -> int | None:
        """Return the first moment after MOMENT at which NAME was read with other contents, or None."""
        return next((since for since, _ in self._versions.get(name, ()) if since > moment), None)

    def keep(self, name: str, moment: int, file: DataFile, path: str) -> bool:
        """Store FILE, which was read at MOMENT from the file or archive PATH. Return whether there was room."""
        versions = [version for version in self._versions.pop(name, ()) if version[0] < moment]
        if not versions or versions[-1][1] != file:
            self._bytes += len(file.data)
            if self._bytes > _MAX_BYTES:
                return False
            versions.append((moment, file))
        self._versions[name] = versions
        self._stamps[path] = _stamp(path)
        return True

    def is_outdated(self, ignored: Container[str]) -> bool:
        """Whether a file that is not IGNORED has been edited since it was last read."""
        return any(_stamp(path) != stamp for path, stamp in self._stamps.items() if path not in ignored)
