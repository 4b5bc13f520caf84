"""Remembers from run to run which files a game writes, so that the numbers in its saves are not offered as cvars."""

from collections.abc import Collection
from pathlib import Path
from typing import TypedDict

from ...core.spec import GameSpec
from ..storage.stored_files import StoredFile, conforms_to, game_folder

FORMAT_VERSION = 1

_MOST_FILES = 2000


class _Contents(TypedDict):
    files: list[str]  # real paths, oldest first


class WrittenFiles:
    """Reads and adds to written.json."""

    def __init__(self, home: Path, spec: GameSpec) -> None:
        self._file = StoredFile(game_folder(home, spec) / "written.json", FORMAT_VERSION, conforms_to(_Contents))
        self.at_start = frozenset(self._read())
        self._stored = set(self.at_start)

    def keep(self, paths: Collection[str]) -> None:
        """Store those of PATHS that are new. The file is read first, since another window may have the game open."""
        if not self._stored.issuperset(paths):
            self._stored.update(paths)
            self._file.write({"files": list(dict.fromkeys([*self._read(), *sorted(paths)]))[-_MOST_FILES:]})

    def _read(self) -> list[str]:
        return list(self._file.read().get("files", ()))
