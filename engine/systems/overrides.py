"""Keeps the cvars that a user changed, for each game. Every change is written at once, so a kill loses none."""

import hashlib
import os
import re
from pathlib import Path
from typing import Any

from framescope import resources

from ..core.log import Log
from ..core.spec import GameSpec
from ..probe.ownership import is_installed
from .storage import StoredFile

FORMAT_VERSION = 1


def game_identity(spec: GameSpec) -> str:
    """A game is its entry file. An installed or bundled one is its name, so that a reinstall does not lose it."""
    file = spec.entry_file
    if file is not None and file.resolve().is_relative_to(resources.FOLDER):
        return "bundled:" + file.resolve().relative_to(resources.FOLDER).as_posix()
    if spec.module and (file is None or is_installed(str(file))):
        return " ".join(["module:" + spec.module, *(word for word in spec.arguments if word.endswith(".py"))])
    return str(file.resolve() if file else spec.name)


class StoredOverrides:
    def __init__(self, home: Path, spec: GameSpec, log: Log) -> None:
        self._identity = game_identity(spec)
        self._log = log
        self._warned = ""
        digest = hashlib.sha256(os.fsencode(self._identity)).hexdigest()[:12]
        folder = f"{re.sub(r'[^A-Za-z0-9_-]', '_', spec.name)[:40]}-{digest}"
        self.file = StoredFile(home / "games" / folder / "cvars.json", FORMAT_VERSION, _is_sound)

    def read(self) -> dict[str, str]:
        return dict(self.file.read().get("cvars", {}))

    def keep(self, name: str, text: str | None) -> None:
        """None forgets NAME. The file is read again first, since another window may have the same game open."""
        stored = self.read()
        if stored.get(name) == text:
            return
        stored = {other: value for other, value in {**stored, name: text}.items() if value is not None}
        if not self.file.write({"game": self._identity, "cvars": stored}) and self.file.problem != self._warned:
            self._warned = self.file.problem
            self._log.warning(f"this change will not be kept: {self.file.problem}")

    def rename(self, typed: str, name: str) -> None:
        """What was stored under a short name, before its cvar appeared, moves to the full one."""
        if (text := self.read().get(typed)) is not None:
            self.keep(name, text)
            self.keep(typed, None)


def _is_sound(contents: dict[str, Any]) -> bool:
    cvars = contents.get("cvars")
    return isinstance(cvars, dict) and all(isinstance(text, str) for text in cvars.values())
