"""Tells the engine which images and sounds the game loads, and gives a replay each file as it was at that frame."""

from __future__ import annotations

import base64
import functools
import io
import os
from os import getcwd  # The real one, from before the sandbox hooks it.
from typing import Any, NamedTuple

from ..asset_stamp import MISSING, AssetStamp, asset_stamp
from ..frame_report import FrameReport, LoadedAsset
from ..sandbox.context import Context
from ..sandbox.file_hooks import redirected
from ..snapshots.special_parts import Chosen
from .connection import EngineConnection


class AssetFile(NamedTuple):
    """A file that the game is loading."""

    path: str
    data: bytes | None = None  # what to load in place of the file on disk


class AssetFiles:
    """Is told of each load by the toolkit's hooks."""

    def __init__(self, engine: EngineConnection, context: Context, unchanged_before_ns: int) -> None:
        """A file that was last changed before the time UNCHANGED_BEFORE_NS has had only one version in this run."""
        self._engine = engine
        self._context = context
        self._unchanged_before_ns = unchanged_before_ns
        self._reported: dict[str, AssetStamp] = {}
        self._new: list[LoadedAsset] = []
        self._recalled: dict[str, tuple[str, bytes]] = {}  # by path: the name and contents of the last version sent

    def open(self, source: Any) -> AssetFile | None:
        """Note that the game is loading SOURCE. Return None unless that is a file which the user may edit."""
        if type(source) is io.BufferedReader and not source.closed and source.seekable() and source.tell() == 0:
            source = source.name
        if not isinstance(source, (str, bytes, os.PathLike)) or self._context.is_worker:
            return None
        if not self._context.is_live and redirected(source) is not source:  # The game writes it.
            return None
        try:
            path = _absolute(getcwd(), os.fspath(source))
        except (OSError, TypeError):  # The loader is going to refuse it too.
            return None
        stamp = asset_stamp(path)
        if not self._context.is_live and (stamp == MISSING or max(stamp[:2]) >= self._unchanged_before_ns):
            self._reported.pop(path, None)  # The next live load may be of another version than this one.
            data = self._recall(path)
            if data is None:
                self._new.append({"path": path, "stamp": stamp})
            return AssetFile(path, data)
        if self._reported.get(path) != stamp:
            self._reported[path] = stamp
            self._new.append({"path": path, "stamp": stamp})
        return AssetFile(path)

    def kept_state(self) -> Chosen:
        """Return what a snapshot keeps of this."""
        return Chosen(self, ("_reported", "_recalled"))

    def report(self, report: FrameReport) -> None:
        """Add the files that are new, or have changed since they were last loaded, to REPORT."""
        if self._new:
            report["assets"], self._new = self._new, []

    def _recall(self, path: str) -> bytes | None:
        """Return PATH's contents at this frame of the history, or None if they are those on disk."""
        known, data = self._recalled.get(path, ("", b""))
        reply = self._engine.asset_version(path, known)
        if reply is None or not reply["version"]:
            return None
        if reply["version"] != known:
            data = base64.b64decode(reply["data"])
            self._recalled[path] = reply["version"], data
        return data


@functools.lru_cache(maxsize=1024)  # A game may load the same files in every frame.
def _absolute(folder: str, path: str | bytes) -> str:
    return os.path.normpath(os.path.join(folder, os.fsdecode(path)))
