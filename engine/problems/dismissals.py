"""The problems that the user does not want to see again, and the file in which they are stored."""

import os
from pathlib import Path
from typing import TypedDict

from ..core.log import Log
from ..probe.problem_report import Finding
from ..systems.storage.stored_files import StoredFile, conforms_to

FORMAT_VERSION = 1


class _Dismissal(TypedDict):
    kind: str
    file: str  # relative to the game's folder, if it is in that
    anchor: str  # the text of the line, so that it holds when lines are added above


class _Contents(TypedDict):
    dismissed: list[_Dismissal]


class Dismissals:
    """Holds the dismissals of one game."""

    def __init__(self, game_folder: Path, log: Log) -> None:
        self._game_folder = game_folder
        self._log = log
        self._file: StoredFile | None = None
        self._dismissed: list[_Dismissal] | None = None  # until they are first needed

    def store_in(self, folder: Path) -> None:
        """Keep them in FOLDER between runs."""
        self._file = StoredFile(folder / "problems.json", FORMAT_VERSION, conforms_to(_Contents))

    def has(self, finding: Finding) -> bool:
        return self._entry_for(finding) in self._entries()

    def set(self, finding: Finding, is_dismissed: bool) -> None:
        entry = self._entry_for(finding)
        self._dismissed = [other for other in self._entries() if other != entry] + [entry] * is_dismissed
        if self._file is not None and not self._file.write({"dismissed": self._dismissed}):
            self._log.warning(self._file.problem)

    def _entries(self) -> list[_Dismissal]:
        if self._dismissed is None:
            self._dismissed = [] if self._file is None else self._file.read().get("dismissed", [])
            if self._file is not None and self._file.problem:
                self._log.warning(self._file.problem)
        return self._dismissed

    def _entry_for(self, finding: Finding) -> _Dismissal:
        file = finding["file"].removeprefix(f"{self._game_folder}{os.sep}").replace(os.sep, "/")
        return _Dismissal(kind=finding["kind"], file=file, anchor=finding["anchor"])
