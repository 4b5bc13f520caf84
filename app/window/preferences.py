"""What the window remembers between runs."""

from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any

from framescope.engine.systems.storage.stored_files import StoredFile

FORMAT_VERSION = 1


@dataclass
class Remembered:
    theme: str = "dark"
    scaling: str = "fit"
    geometry: str = ""  # This and `docks` are Qt's own encodings, in base 64.
    docks: str = ""
    history: list[str] = field(default_factory=list)
    recent: list[list[str]] = field(default_factory=list)  # for each game its title, and then the words that open it


class Preferences:
    def __init__(self, home: Path) -> None:
        self.file = StoredFile(home / "window.json", FORMAT_VERSION, _is_sound)
        stored = self.file.read()
        self.values = Remembered(**{each.name: stored[each.name] for each in fields(Remembered) if each.name in stored})

    def save(self) -> None:
        self.file.write(asdict(self.values))


def _is_sound(contents: dict[str, Any]) -> bool:
    typed = all(isinstance(contents.get(name, default), type(default)) for name, default in vars(Remembered()).items())
    lists = [contents.get("history", []), *contents.get("recent", ())] if typed else []
    return typed and all(isinstance(each, list) and all(isinstance(text, str) for text in each) for each in lists)
