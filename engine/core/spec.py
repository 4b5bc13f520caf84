"""Says which game to run. It imports little, because a native game's interpreter starts again after reading it."""

import sys
from pathlib import Path
from typing import NamedTuple

from .capabilities import CAPABILITIES, Capabilities, GameKind

BUNDLED_PACKAGE = "framescope.resources.games"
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
    is_toolkit_named: bool = False  # by --toolkit
    is_checked: bool = False  # whether it is loaded with the checks behind `diagnose`, which cannot be removed
    archive: Path | None = None  # the file that `script` has been unpacked from
    unpacked_in: Path | None = None  # the folder that has the archive's files

    @property
    def capabilities(self) -> Capabilities:
        return CAPABILITIES[self.kind]

    @property
    def folder(self) -> Path:
        return self.entry_file.parent if self.entry_file else self.cwd

    @property
    def name(self) -> str:
        if self.archive is not None:
            return self.archive.stem
        if self.script is None:
            return self.module.rpartition(".")[2]
        return self.script.parent.name if self.script.stem in ("main", "__main__") else self.script.stem

    def command_line(self, *options: str | Path) -> list[str | Path]:
        """Return the words that open this game from any folder, with OPTIONS. Those that are paths are `Path`s."""
        if self.module.startswith(BUNDLED_PACKAGE):
            return ["-m", self.module, *options]
        words: list[str | Path] = ["-m", self.module]
        if self.script or self.function:
            words = [self.archive or self.script or f"{self.module}:{self.function}"]
        words += ["--cwd", self.cwd]
        if self.capabilities.has_own_process and self.python != Path(sys.executable):
            words += ["--python", self.python]
        if self.is_toolkit_named:
            words += ["--toolkit", self.kind]
        return [*words, *options, *(("--", *self.arguments) if self.arguments else ())]
