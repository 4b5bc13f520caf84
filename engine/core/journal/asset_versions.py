"""Stores each version of the images and sounds that a game has loaded. A journal has only the versions' names."""

import itertools
import os
import stat
import zlib
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from ...probe.asset_stamp import MISSING, AssetStamp, asset_stamp

_MAX_FILE_BYTES = 128 << 20
_MAX_KEPT_BYTES = 256 << 20
_PREFIX = os.urandom(4).hex()  # Drawn once, since inside a native game it would use up the game's random numbers.
_serials = itertools.count()


def _new_name() -> str:
    """Return a name that no recording of another run has."""
    return f"{_PREFIX}-{next(_serials)}"


@dataclass(eq=False)
class AssetVersion:
    """One version of a file."""

    data: bytes | None  # None if it was missing or too large, or was replaced before it could be read
    stamp: AssetStamp  # of the file, when it last had these contents
    name: str = field(default_factory=_new_name)

    @property
    def digest(self) -> str:
        """A short hash that is the same on any machine."""
        return "" if self.data is None else f"{zlib.crc32(self.data):08x}{len(self.data):x}"


@dataclass(eq=False)
class Asset:
    """A file that the game has loaded."""

    path: str
    name: str  # relative to the game's folder
    original: AssetVersion
    newest: AssetVersion  # the last to be loaded live, or reloaded
    versions: dict[str, AssetVersion]  # by name

    @cached_property
    def real_path(self) -> str:
        return os.path.realpath(self.path)


class AssetSwap(NamedTuple):
    """All that a replay needs to reload a file again."""

    asset: Asset
    version: AssetVersion
    earlier: tuple[AssetVersion, ...]  # those that the game's objects may hold by then, the likeliest first


class AssetVersions:
    """The assets of one run."""

    def __init__(self) -> None:
        self.by_path: dict[str, Asset] = {}
        self.swaps: dict[str, AssetSwap] = {}  # by the value of their edit
        self._bytes = 0

    @property
    def has_changes(self) -> bool:
        """Whether the history has more than one version of any file."""
        return any(len(asset.versions) > 1 for asset in self.by_path.values())

    def add(self, path: str, name: str, stamp: AssetStamp) -> Asset:
        """Store the file PATH, which the game has first loaded when it had STAMP."""
        version = _read(path) if self._has_room_for(stamp) else AssetVersion(None, stamp)
        if version.stamp != stamp:
            version = AssetVersion(None, stamp)
        asset = self.by_path[path] = Asset(path, name, version, version, {})
        self.keep(asset, version)
        return asset

    def on_disk(self, asset: Asset) -> AssetVersion:
        """Return ASSET's file as it is now: a version that is stored already, or else a new one."""
        if asset_stamp(asset.path) == asset.newest.stamp:
            return asset.newest
        version = _read(asset.path)
        for known in asset.versions.values():
            if known.data is not None and known.data == version.data:
                known.stamp = version.stamp
                return known
        return version

    def keep(self, asset: Asset, version: AssetVersion) -> None:
        """Store VERSION as the newest that the game has had."""
        if version.name not in asset.versions:
            self._bytes += len(version.data or b"")
        asset.newest = asset.versions[version.name] = version

    def keep_if_room(self, asset: Asset, version: AssetVersion) -> bool:
        """Like `keep`, for a file that another program may rewrite without end. Return whether it is stored."""
        has_room = version.name in asset.versions or self._has_room_for(version.stamp)
        if has_room:
            self.keep(asset, version)
        return has_room

    def keep_swap(self, swap: AssetSwap) -> str:
        """Store SWAP, and return the value for its edit."""
        self.keep(swap.asset, swap.version)
        key = _new_name()
        self.swaps[key] = swap
        return key

    def _has_room_for(self, stamp: AssetStamp) -> bool:
        return self._bytes + stamp[2] <= _MAX_KEPT_BYTES


def _read(path: str) -> AssetVersion:
    stamp = asset_stamp(path)
    try:
        if stamp == MISSING or stamp[2] > _MAX_FILE_BYTES or not stat.S_ISREG(os.stat(path).st_mode):
            return AssetVersion(None, stamp)
        with open(path, "rb") as file:
            return AssetVersion(file.read(_MAX_FILE_BYTES), stamp)
    except OSError:
        return AssetVersion(None, stamp)
