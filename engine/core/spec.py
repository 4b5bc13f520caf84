"""Says which game to run. It imports little, because a native game's interpreter starts again after reading it."""

from pathlib import Path
from typing import NamedTuple

from .capabilities import CAPABILITIES, Capabilities, GameKind

VERSION = "0.1.0"  # Looking it up in the metadata would slow every start.


class GameSpec(NamedTuple):
    """How to start a game: a script, a module, or a function in a module."""

    kind: GameKind
    cwd: Path
    python: Path
    script: Path | None = None
    module: str = ""
    function: str = ""
    entry_file: Path | None = None  # None for a module that only the game's own interpreter can find
    arguments: tuple[str, ...] = ()
    unsupported_toolkit: str = ""  # one that it is written for, and that cannot be hosted
    is_checked: bool = False  # whether it is loaded with the checks behind `diagnose`, which cannot be removed

    @property
    def capabilities(self) -> Capabilities:
        return CAPABILITIES[self.kind]

    @property
    def folder(self) -> Path:
        return self.entry_file.parent if self.entry_file else self.cwd

    @property
    def name(self) -> str:
        if self.script is None:
            return self.module.rpartition(".")[2]
        return self.script.parent.name if self.script.stem in ("main", "__main__") else self.script.stem
