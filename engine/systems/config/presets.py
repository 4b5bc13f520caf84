"""Stores named sets of a game's cvars, in one file for each game."""

from pathlib import Path
from typing import Any, NotRequired, TypedDict

from ...core.cvars.number_file import NumberPlace, stored_places
from ...core.errors import CommandError, near_matches, quoted
from ..storage.stored_files import StoredFile, conforms_to

FORMAT_VERSION = 1
LONGEST_NAME = 64


class _Contents(TypedDict):
    presets: dict[str, dict[str, str]]  # for each preset, the text of each cvar
    places: NotRequired[
        dict[str, dict[str, NumberPlace]]
    ]  # for each preset, of the cvars that are numbers in the source


class Presets:
    """Reads and writes presets.json, and knows which presets were used last. Names ignore case."""

    def __init__(self, folder: Path) -> None:
        self.recent: tuple[str, ...] = ()  # the preset in use, and the one before it
        self._file = StoredFile(folder / "presets.json", FORMAT_VERSION, conforms_to(_Contents))

    def read(self) -> dict[str, dict[str, str]]:
        """Return the cvars of each preset. Raise `CommandError` if the file is unusable."""
        self._file.problem = ""
        presets = dict(self._file.read().get("presets", {}))
        if self._file.problem:
            raise CommandError(self._file.problem)
        return presets

    def places(self) -> dict[str, dict[str, NumberPlace]]:
        return {preset: stored_places(places) for preset, places in self._file.read().get("places", {}).items()}

    def mark_used(self, name: str) -> None:
        """Make NAME the preset in use."""
        others = [other for other in self.recent if other != name]
        self.recent = (name, *others[:1])

    def find(self, name: str) -> tuple[str, dict[str, str]]:
        """Return a preset's name as it is stored, and its cvars."""
        presets = self.read()
        if (stored_name := _stored_name(name, presets)) not in presets:
            raise CommandError(f"no preset named {name}{near_matches(name, presets)}")
        return stored_name, presets[stored_name]

    def store(self, name: str, values: dict[str, str] | None, places: dict[str, NumberPlace]) -> str:
        """Save VALUES as a preset, or delete it if they are None. Return its name as it is stored."""
        if not name.strip() or not name.isprintable() or len(name) > LONGEST_NAME:
            raise CommandError(f"a preset's name is 1 to {LONGEST_NAME} printable characters; got {quoted(name)}")
        presets = self.read()
        stored_name = _stored_name(name, presets)
        updated = {preset: cvars for preset, cvars in {**presets, stored_name: values}.items() if cvars is not None}
        all_places = {preset: found for preset, found in {**self.places(), stored_name: places}.items() if found}
        if not self._file.write({"presets": updated, "places": all_places} if all_places else {"presets": updated}):
            raise CommandError(self._file.problem)
        return stored_name


def _stored_name(name: str, presets: dict[str, Any]) -> str:
    return next((known for known in presets if known.lower() == name.lower()), name)
