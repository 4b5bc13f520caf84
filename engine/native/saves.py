"""Saved games: the map, the random generator and the game's own state, as versioned JSON."""

import json
import random
import re
from pathlib import Path
from typing import Any, NamedTuple, TypedDict

from ..core.errors import CommandError, near_matches, quoted
from ..systems.content.search_path import SearchPath
from ..systems.storage.file_io import read_text, reason, write_atomically

FORMAT_VERSION = 1
LARGEST_SAVE = 16 << 20

_NAME = re.compile(r"\w[\w \-]{0,63}")
_ENDING = ".save"


class Save(NamedTuple):
    map: str
    random: tuple[Any, ...]
    state: Any


class _Version(TypedDict):
    version: int


class _StoredSave(TypedDict):
    map: str
    random: tuple[int, tuple[int, ...], float | None]
    state: Any


def as_save(contents: Any) -> Save:
    """Return the save that the JSON value CONTENTS holds. Raise `ValueError` or `OverflowError` if it is none."""
    import msgspec  # It is slow to import, and most runs load no save.

    save = Save(**msgspec.convert(contents, _StoredSave))
    random.Random(0).setstate(save.random)
    return save


def as_plain_data(state: object) -> Any:
    """Return STATE as it would come back from a file. Raise `CommandError` if something would be lost."""
    try:
        text = json.dumps(state)
    except (TypeError, ValueError, RecursionError) as error:
        raise CommandError(f"save_state must return what JSON can hold: {error}") from None
    waiting = [state]
    while waiting:
        value = waiting.pop()
        if isinstance(value, dict) and (odd := [key for key in value if not isinstance(key, str)]):
            raise CommandError(f"save_state must return what JSON can hold: the key {odd[0]!r} is not a string")
        if isinstance(value, dict):
            waiting += value.values()
        elif isinstance(value, list | tuple):
            waiting += value
    return json.loads(text)


class Saves:
    """The saved games in one game's folder. Their names ignore case."""

    def __init__(self, files: SearchPath) -> None:
        self._files = files

    def names(self) -> list[str]:
        return sorted(path.stem for path in self._folder().glob("*" + _ENDING))

    def write(self, name: str, save: Save) -> Path:
        path = self._path(name)
        data = json.dumps({"version": FORMAT_VERSION, **save._asdict()}).encode() + b"\n"
        if len(data) > LARGEST_SAVE:
            raise CommandError(f"the save would be larger than the limit of {LARGEST_SAVE >> 20} MiB")
        try:
            write_atomically(path, data, durably=True)
        except OSError as error:
            raise CommandError(f"cannot write {path}: {reason(error)}") from None
        return path

    def read(self, name: str) -> Save:
        import msgspec

        path = self._path(name)
        if path.stem not in self.names():
            raise CommandError(f"there is no saved game named {name}{near_matches(name, self.names())}")
        try:
            contents = json.loads(read_text(path, LARGEST_SAVE))
            if msgspec.convert(contents, _Version)["version"] > FORMAT_VERSION:
                raise CommandError(f"{path} is from a newer Framescope")
            return as_save(contents)
        except (ValueError, OverflowError, RecursionError):
            raise CommandError(f"{path} is damaged, or is not a saved game") from None

    def _folder(self) -> Path:
        return self._files.save_folder / "savegames"

    def _path(self, name: str) -> Path:
        if not _NAME.fullmatch(name):
            raise CommandError(f"a saved game's name is up to 64 letters, digits, spaces, _ and -; got {quoted(name)}")
        spelt = next((known for known in self.names() if known.lower() == name.lower()), name.lower())
        return self._folder() / (spelt + _ENDING)
