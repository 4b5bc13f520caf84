"""The program that `diagnose` starts. It replays another Framescope's history with the checks installed.

Its arguments are the folder that holds the job, and the id of the process that is waiting for the result.
"""

import contextlib
import os
import pickle
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import psutil

from framescope.engine.core.commands.parser import Statement
from framescope.engine.core.engine import Engine
from framescope.engine.core.journal.journal import Journal
from framescope.engine.history.seek import Seeker
from framescope.engine.problems.job import JOB_FILE, PROGRESS_FILE, RESULT_FILE, CheckJob, CheckResult
from framescope.engine.problems.replays import Replays
from framescope.engine.session.session import Session
from framescope.engine.session.settings import Settings
from framescope.engine.systems.storage.file_io import write_atomically

from .headless import wait_for
from .headless_gl import headless_context

_LOOK_SECONDS = 0.1
_MIN_HANG_SECONDS = 30  # The checks slow the game down, and so does a low priority.
_CVARS = {"com_rewind": "restart", "com_checkState": "0", "logFile": "0", "s_driver": "null"}


class _StoppedError(Exception):
    """Nobody is waiting for the result any more."""


class _Checker:
    """Ticks the engines of one job, and keeps in touch with the process that gave it."""

    def __init__(self, folder: Path, parent: int) -> None:
        self._folder = folder
        self._parent = psutil.Process(parent)
        self._job: CheckJob = pickle.loads((folder / JOB_FILE).read_bytes())
        self._looked_at = 0.0

    def run(self) -> None:
        try:
            result = Replays(self._job, self._open_engine, self._tick).run()
        except _StoppedError:
            return
        except Exception as error:
            result = CheckResult(error=f"a bug in Framescope: {error!r}")
        self._write(RESULT_FILE, pickle.dumps(result))

    @contextlib.contextmanager
    def _open_engine(self, journal: Journal) -> Iterator[tuple[Engine, Seeker]]:
        job = self._job
        cvars = job.cvars | _CVARS
        cvars["com_hangSeconds"] = str(max(_MIN_HANG_SECONDS, float(cvars.get("com_hangSeconds", 0))))
        sets = [(Statement(("set", *pair)), lambda reply: None) for pair in cvars.items()]
        settings = Settings(
            job.spec._replace(is_checked=True),
            journal.seed,
            job.start_folder,
            headless_context,
            headless=True,
            boot_sets=sets,
            recording=journal,
        )
        with contextlib.closing(Session(settings)) as session:
            session.engine.replay.versions = job.versions  # The game is not loaded until the first tick.
            yield session.engine, session.parts.history.seeker

    def _tick(self, engine: Engine, progress: float) -> None:
        if time.monotonic() > self._looked_at + _LOOK_SECONDS:
            self._looked_at = time.monotonic()
            if not (self._folder / JOB_FILE).exists() or not self._parent.is_running():
                raise _StoppedError
            self._write(PROGRESS_FILE, f"{progress:.3f}".encode())
        tick = engine.tick()
        if engine.boot.busy or engine.is_seeking_or_in_frame:
            wait_for(tick)

    def _write(self, name: str, data: bytes) -> None:
        with contextlib.suppress(OSError):
            if self._folder.exists():
                write_atomically(self._folder / name, data)


if __name__ == "__main__":
    _Checker(Path(sys.argv[1]), int(sys.argv[2])).run()
    os._exit(0)  # A native game may have left threads running.
