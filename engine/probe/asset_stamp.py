"""Tells one version of an asset's file from the next, in the same way for the engine and for the game's process."""

from __future__ import annotations

from os import stat  # The real one, from before the sandbox hooks it.

from .sandbox.system import paths

AssetStamp = tuple[int, int, int]  # the times of the last write and of the last change of any kind, and the size

MISSING: AssetStamp = (0, 0, -1)


def asset_stamp(path: str) -> AssetStamp:
    """Return the stamp of PATH. It also changes when another file with the same date is renamed to PATH."""
    try:
        status = stat(path)
    except (OSError, ValueError):
        return MISSING
    return status.st_mtime_ns, paths.change_time_ns(path, status), status.st_size
