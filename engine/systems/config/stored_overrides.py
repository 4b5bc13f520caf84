"""The inspector keeps every cvar that a user changed, for each game."""

from pathlib import Path
from typing import Any

from ...core.log import Log
from ...core.spec import GameSpec
from ..storage.stored_files import StoredFile, game_folder, game_identity

FORMAT_VERSION = 1


class StoredOverrides:
    def __init__(self, home: Path, spec: GameSpec, log: Log) -> None:
        self._identity = game_identity(spec)
        self._log = log
        self._warned = ""
        self._unwritten: dict[str, str | None] = {}
        self.file = StoredFile(game_folder(home, spec) / "cvars.json", FORMAT_VERSION, _is_sound)

    def read(self) -> dict[str, str]:
        merged = {**self.file.read().get("cvars", {}), **self._unwritten}
        return {name: text for name, text in merged.items() if text is not None}

    def names(self) -> list[str]:
        return list(self.read())

    def keep(self, name: str, text: str | None) -> None:
        """None forgets NAME."""
        self._unwritten[name] = text

    def rename(self, typed: str, name: str) -> None:
        """What was stored under a short name, before its cvar appeared, moves to the full one."""
        if (text := self.read().get(typed)) is not None:
            self.keep(name, text)
            self.keep(typed, None)

    def flush(self) -> None:
        """The file is read again first, since another window may have the same game open."""
        if not self._unwritten:
            return
        wanted, self._unwritten = self.read(), {}
        if wanted == self.read():
            return
        if not self.file.write({"game": self._identity, "cvars": wanted}) and self.file.problem != self._warned:
            self._warned = self.file.problem
            self._log.warning(f"this change will not be kept: {self.file.problem}")


def _is_sound(contents: dict[str, Any]) -> bool:
    cvars = contents.get("cvars")
    return isinstance(cvars, dict) and all(isinstance(text, str) for text in cvars.values())
