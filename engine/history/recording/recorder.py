"""Writes the journal to a file as the game runs, so that it survives a segfault or a kill."""

import contextlib
import itertools
import os
import threading
import time
from pathlib import Path
from typing import Any, BinaryIO

from ...core.errors import FatalError
from ...core.journal.journal import Journal
from ...core.log import Log
from ...probe.sandbox.system import paths
from ...systems.storage.file_io import make_private_folder, private_opener, reason, remove_if_free
from .saved_files import OriginalFiles
from .writer import ENDING, FIRST_WORDS, LARGEST, Encoder

MAX_KEPT = {"crash": 10, "run": 3}

_ROOM_FOR_THE_END = 1 << 20


class Recorder:
    """Appends each row of a journal to a file, unbuffered. A failure to write only ends the recording."""

    def __init__(self, path: Path, originals: OriginalFiles, log: Log) -> None:
        self.path = path
        self._originals = originals
        self._log = log
        self._encoder = Encoder(originals)
        self._file: BinaryIO | None = None
        self._size = 0
        self._adding = threading.RLock()  # A native game's thread adds a row when it loads a module or a data file.

    def start(self, journal: Journal) -> None:
        """Write all of JOURNAL, and then each row as it is added. Raise `OSError` if the file cannot be made."""
        self.stop()
        if not self.path.parent.exists():
            make_private_folder(self.path.parent)
        self._file = open(self.path, "wb", buffering=0, opener=private_opener)  # noqa: SIM115 (`stop` closes it)
        self._encoder = Encoder(self._originals)
        self._size = 0
        self._write(self._encoder.start(journal))
        journal.on_record = self._add

    def finish(self) -> None:
        """Write the row that marks a whole recording, and close the file."""
        self._write(self._encoder.lines([["end"]]))
        self.stop()

    def stop(self) -> None:
        file, self._file = self._file, None
        if file is not None:
            with contextlib.suppress(OSError):
                file.close()

    def _add(self, row: list[Any]) -> None:
        with self._adding:
            if self._file is not None:
                self._write(self._encoder.lines([row]))

    def _write(self, data: bytes) -> None:
        self._size += len(data)
        try:
            if self._size > LARGEST - _ROOM_FOR_THE_END:
                raise OSError(f"it has reached the limit of {LARGEST >> 20} MiB")
            while data and self._file is not None:
                data = data[self._file.write(data) :]
        except OSError as error:
            if self._file is not None:
                self._log.warning(f"no more is written to {self.path}: {reason(error)}")
            self.stop()


def keep_previous_recording(path: Path) -> None:
    """Rename an earlier recording at PATH, since it may be of the very crash that is being looked for."""
    if not os.path.lexists(path) or (path.is_file() and not path.stat().st_size):
        return
    if not path.is_file() or not _begins_with(path, FIRST_WORDS.encode()):
        raise FatalError(f"{path} is there already and is not a recording, so it is not written over")
    names = (path.with_name(f"{path.stem}.{number}{path.suffix}") for number in itertools.count(1))
    unused = next(name for name in names if not os.path.lexists(name))
    paths.when_free(lambda: path.rename(unused))


def _begins_with(path: Path, words: bytes) -> bool:
    with path.open("rb") as file:
        return file.read(len(words)) == words


def new_crash_file(folder: Path) -> Path:
    """Return a new path in FOLDER. Every run is named as a crash until it has ended well."""
    stamp = time.strftime("%Y%m%d-%H%M%S")
    names = (folder / f"crash-{stamp}-{os.getpid()}-{number}{ENDING}" for number in itertools.count(1))
    return next(name for name in names if not name.exists() and not _as_run(name).exists())


def finish_crash_file(path: Path, is_kept: bool) -> None:
    """Rename or delete the crash file of a run that has ended well."""
    with contextlib.suppress(OSError):
        if is_kept:
            paths.when_free(lambda: path.rename(_as_run(path)))
        else:
            paths.when_free(path.unlink)


def prune(folder: Path) -> None:
    """Delete all but the newest few automatic recordings in FOLDER."""
    for kind, most in MAX_KEPT.items():
        with contextlib.suppress(OSError):
            for old in sorted(folder.glob(f"{kind}-*{ENDING}"), key=os.path.getmtime)[:-most]:
                remove_if_free(old)


def _as_run(path: Path) -> Path:
    return path.with_name(path.name.replace("crash", "run", 1))
