"""Turns --replay and --record into settings."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from framescope.engine.core.errors import CommandError
from framescope.engine.core.spec import GameSpec

from .arguments import Arguments, UsageError

if TYPE_CHECKING:
    from framescope.engine.core.journal.journal import Journal


def choose_seed(arguments: Arguments) -> int:
    """Return the seed that the recording was made with, or else that of --seed, or else the default."""
    if arguments.replay is not None:
        return _read(Path.cwd(), arguments.replay, only_its_start=True).seed
    if arguments.seed is not None:
        return arguments.seed
    return 0 if arguments.headless else int.from_bytes(os.urandom(4))


def recording_settings(arguments: Arguments, spec: GameSpec, start_folder: Path) -> dict[str, Any]:
    """Return the fields of `Settings` that --replay and --record fill."""
    record_to = None if arguments.record is None else _path(start_folder, arguments.record)
    if arguments.replay is None:
        return {"record_to": record_to}
    recording = _read(start_folder, arguments.replay)
    about = recording.tables["about"]
    game = about.get("game", spec.name)
    kind = about.get("kind", spec.kind)
    if kind != spec.kind or (game != spec.name and arguments.game is None and arguments.module is None):
        raise UsageError(
            f"{arguments.replay} is a recording of a {kind[:20]} game called {game[:60]!r}. "
            "Name that game: framescope GAME --replay FILE."
        )
    return {"record_to": record_to, "recording": recording}


def _path(folder: Path, file: str) -> Path:
    from framescope.engine.systems.storage.file_io import user_path

    try:
        return user_path(folder, file)
    except CommandError as error:
        raise UsageError(str(error)) from None


def _read(folder: Path, file: str, only_its_start: bool = False) -> "Journal":
    from framescope.engine.history.recording.reader import read_recording

    try:
        return read_recording(_path(folder, file), only_its_start)
    except CommandError as error:
        raise UsageError(f"{error}.") from None
