"""The game's source files as they were at each point of its history.

A journal has only the hashes of the sources that were reloaded, since a recording holds no code.
"""

import base64
import contextlib
import hashlib
import os
import time
from collections.abc import Set
from pathlib import Path

from .asset_versions import Asset, AssetVersions
from .data_versions import DataVersions


class CodeVersions:
    """Stores the source of each file as first loaded and as reloaded, so that a replay has the code of its time."""

    def __init__(self) -> None:
        self.originals: dict[str, bytes] = {}  # by file: what the game first compiled. Replays compile this too.
        self.data = DataVersions()
        self.assets = AssetVersions()
        self.began_ns = time.time_ns()
        self._assets_before_trial = self.assets
        self._reloaded: dict[str, tuple[str, bytes]] = {}  # by hash: the file and the source
        self._latest: dict[str, bytes] = {}  # by file: what the last reload put in force
        self._written_by_game: set[str] = set()
        self._before_trial: tuple[dict[str, bytes], dict[str, tuple[str, bytes]], dict[str, bytes]] | None = None

    def note_loaded(self, file: str, source: bytes) -> None:
        """Note that the game has compiled FILE from SOURCE. Replays are given the first source of each file."""
        if os.path.realpath(file) not in self._written_by_game:
            self.originals.setdefault(file, source)

    def note_written(self, path: str) -> None:
        """Note that the game writes PATH. If it also imports that, it must get what it wrote, so no source is kept."""
        self._written_by_game.add(path := os.path.realpath(path))
        if path.endswith(".py"):
            self.originals = {file: text for file, text in self.originals.items() if os.path.realpath(file) != path}

    @property
    def written_by_game(self) -> Set[str]:
        """The real paths that the game has written in this run."""
        return self._written_by_game

    def is_written_by_game(self, path: str) -> bool:
        return os.path.realpath(path) in self._written_by_game

    def editable_assets(self) -> list[Asset]:
        """Return the images and sounds that the game has loaded, but for those that it writes itself."""
        assets = self.assets.by_path.values()
        if not self._written_by_game:
            return list(assets)
        return [asset for asset in assets if asset.real_path not in self._written_by_game]

    def is_edited(self, file: str, source: bytes) -> bool:
        """Whether SOURCE is not what FILE began as, or FILE has been reloaded."""
        return file in self._latest or self.originals.get(file, source) != source

    def is_unseen(self, file: str, source: bytes) -> bool:
        """Whether SOURCE differs from what was last loaded or reloaded from FILE."""
        return self._latest.get(file, self.originals.get(file, source)) != source

    def keep(self, sources: dict[str, bytes]) -> list[str]:
        """Store the SOURCES of a reload, and return their hashes."""
        by_digest = {
            hashlib.sha256(os.fsencode(file) + b"\0" + source).hexdigest()[:16]: (file, source)
            for file, source in sources.items()
        }
        self._reloaded |= by_digest
        self._latest |= sources
        return list(by_digest)

    def recall(self, digests: list[str]) -> dict[str, bytes]:
        """Return the sources that `keep` stored under DIGESTS, by file."""
        return dict(self._reloaded[digest] for digest in digests if digest in self._reloaded)

    def all(self) -> list[tuple[str, bytes]]:
        """Return every version of every file that a replay may run, each with its file's name."""
        return [*self.originals.items(), *self._reloaded.values()]

    @property
    def has_reloads(self) -> bool:
        return bool(self._reloaded) or self.assets.has_changes

    def is_outdated(self) -> bool:
        """Whether a file has been edited since it was last loaded or reloaded."""
        for file in self.originals:
            with contextlib.suppress(OSError):
                if self.is_unseen(file, Path(file).read_bytes()):
                    return True
        if any(self.assets.on_disk(asset) is not asset.newest for asset in self.editable_assets()):
            return True
        return self.data.is_outdated(ignored=self._written_by_game)

    @property
    def is_on_trial(self) -> bool:
        return self._before_trial is not None

    def begin_trial(self) -> None:
        """Make the next replay from the start use the files as they are now, and skip its reloads."""
        if self._before_trial is None:
            self._before_trial = self.originals, self._reloaded, self._latest
            self._assets_before_trial = self.assets
        self.data = DataVersions()
        self.assets = AssetVersions()
        self.originals = {}
        self._reloaded = {}
        self._latest = {}

    def end_trial(self, has_loaded: bool) -> None:
        """Keep the new code if it HAS_LOADED. If not, go back to the old, so that the history can still be replayed."""
        if self._before_trial is not None and not has_loaded:
            self.originals, self._reloaded, self._latest = self._before_trial
            self.assets = self._assets_before_trial
        self._assets_before_trial = self.assets
        self._before_trial = None


def encoded(sources: dict[str, bytes]) -> dict[str, str]:
    """Return SOURCES in base64, as the probe takes them."""
    return {file: base64.b64encode(source).decode() for file, source in sources.items()}
