"""Stores every cvar that a user changed in the inspector, in one file for each game."""

from pathlib import Path
from typing import TypedDict

from ...core.log import Log
from ...core.spec import GameSpec
from ..storage.stored_files import StoredFile, conforms_to, game_folder, game_identity

FORMAT_VERSION = 1


class _Contents(TypedDict):
    cvars: dict[str, str]  # the text of each cvar, by name


class StoredOverrides:
    """Collects changes to cvars, and merges them into cvars.json."""

    def __init__(self, home: Path, spec: GameSpec, log: Log) -> None:
        self._identity = game_identity(spec)
        self._log = log
        self._last_warning = ""
        self._pending: dict[str, str | None] = {}
        self._on_disk: dict[str, str] | None = None  # as it was last read; None after a write
        self.file = StoredFile(game_folder(home, spec) / "cvars.json", FORMAT_VERSION, conforms_to(_Contents))

    def read(self) -> dict[str, str]:
        """Return the text of each cvar in the file, with the pending changes applied."""
        self._on_disk = dict(self.file.read().get("cvars", {}))
        merged = {**self._on_disk, **self._pending}
        return {name: text for name, text in merged.items() if text is not None}

    def names(self) -> list[str]:
        return list(self.read())

    def keep(self, name: str, text: str | None) -> None:
        """Store TEXT for NAME at the next flush. None removes NAME."""
        self._pending[name] = text

    def rename(self, typed: str, name: str) -> None:
        """Move a value that was stored under the short name TYPED to its cvar's full NAME."""
        if self._on_disk is None:
            self.read()
        assert self._on_disk is not None
        text = self._pending.get(typed, self._on_disk.get(typed))
        if text is not None:
            self.keep(name, text)
            self.keep(typed, None)

    def flush(self) -> None:
        """Write the pending changes. The file is read first, since another window may have the same game open."""
        if not self._pending:
            return
        updated = self.read()
        self._pending = {}
        if updated == self._on_disk:
            return
        self._on_disk = None
        if not self.file.write({"game": self._identity, "cvars": updated}) and self.file.problem != self._last_warning:
            self._last_warning = self.file.problem
            self._log.warning(f"this change will not be kept: {self.file.problem}")
