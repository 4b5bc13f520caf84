"""Stores the window's layout, theme, console history and recent games between runs."""

from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any

from framescope.engine.systems.storage.stored_files import StoredFile, conforms_to

FORMAT_VERSION = 1


@dataclass
class StoredValues:
    """The contents of window.json."""

    theme: str = "dark"
    scaling: str = "auto"
    geometry: str = ""  # This and `docks` are Qt's own encodings, in base 64.
    docks: str = ""
    history: list[str] = field(default_factory=list)
    recent: list[list[str]] = field(default_factory=list)  # for each game: its title, then its command line


class Preferences:
    """Reads window.json into `values`, and writes them back."""

    def __init__(self, home: Path) -> None:
        self.file = StoredFile(home / "window.json", FORMAT_VERSION, conforms_to(StoredValues))
        self.values = StoredValues(**_known_fields(self.file.read()))

    def save(self) -> None:
        """Write the values to the file."""
        self.file.write(asdict(self.values))


def _known_fields(contents: dict[str, Any]) -> dict[str, Any]:
    return {known.name: contents[known.name] for known in fields(StoredValues) if known.name in contents}
