"""Stores every cvar that a user changed in the inspector, in one file for each game."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple, NotRequired, TypedDict

from ...core.cvars.number_file import NumberPlace, stored_places
from ...core.log import Log
from ...core.spec import GameSpec
from ..storage.stored_files import StoredFile, conforms_to, game_folder, game_identity

FORMAT_VERSION = 1


class _Contents(TypedDict):
    cvars: dict[str, str]  # the text of each cvar, by name
    places: NotRequired[dict[str, NumberPlace]]  # for those that are numbers in the source
    expressions: NotRequired[dict[str, int]]  # for a hosted game's constants: a hash of what the source assigns


class StoredValue(NamedTuple):
    text: str
    place: NumberPlace | None
    expression: int


class StoredOverrides:
    """Collects changes to cvars, and merges them into cvars.json."""

    def __init__(self, home: Path, spec: GameSpec, log: Log, describe: Callable[[str, str], StoredValue]) -> None:
        """DESCRIBE takes a cvar's name and its text, and returns what to store."""
        self._identity = game_identity(spec)
        self._log = log
        self._describe = describe
        self._last_warning = ""
        self._pending: dict[str, StoredValue | None] = {}
        self._on_disk: dict[str, StoredValue] | None = None  # as it was last read; None after a write
        self.file = StoredFile(game_folder(home, spec) / "cvars.json", FORMAT_VERSION, conforms_to(_Contents))

    def read(self) -> dict[str, StoredValue]:
        """Return each cvar in the file, with the pending changes applied."""
        contents = self.file.read()
        places = stored_places(contents.get("places", {}))
        expressions = contents.get("expressions", {})
        self._on_disk = {
            name: StoredValue(text, places.get(name), expressions.get(name, 0))
            for name, text in contents.get("cvars", {}).items()
        }
        merged = {**self._on_disk, **self._pending}
        return {name: value for name, value in merged.items() if value is not None}

    def names(self) -> list[str]:
        return list(self.read())

    def keep(self, name: str, text: str | None) -> None:
        """Store TEXT for NAME at the next flush. None removes NAME."""
        self._pending[name] = None if text is None else self._describe(name, text)

    def rename(self, names: Mapping[str, str | None]) -> None:
        """Move what is stored under each key of NAMES to its value, or remove it if that is None."""
        if names and self._on_disk is None:
            self.read()
        on_disk = self._on_disk or {}
        moved = {old: value for old in names if (value := self._pending.get(old, on_disk.get(old))) is not None}
        self._pending.update(dict.fromkeys(moved))
        for old, value in moved.items():
            if (new := names[old]) is not None:
                self.keep(new, value.text)

    def flush(self) -> None:
        """Write the pending changes. The file is read first, since another window may have the same game open."""
        if not self._pending:
            return
        updated = self.read()
        self._pending = {}
        if updated == self._on_disk:
            return
        self._on_disk = None
        contents = {"game": self._identity, "cvars": {name: value.text for name, value in updated.items()}}
        places = {name: value.place for name, value in updated.items() if value.place is not None}
        expressions = {name: value.expression for name, value in updated.items() if value.expression}
        optional = {key: table for key, table in (("places", places), ("expressions", expressions)) if table}
        if not self.file.write({**contents, **optional}) and self.file.problem != self._last_warning:
            self._last_warning = self.file.problem
            self._log.warning(f"this change will not be kept: {self.file.problem}")
