"""Starts a Framescope that serves one client, and makes sure that it ends with that client."""

import contextlib
import json
import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from framescope.engine.core.errors import CommandError

if sys.platform == "win32":
    from framescope.engine.hosted.process.windows.job import CREATE_SUSPENDED, JobObject

    _CREATION_FLAGS = CREATE_SUSPENDED
else:
    _CREATION_FLAGS = 0

QUIT_TIMEOUT_SECONDS = 5  # It has this long to write out its files, and is then killed.
_KEPT_ERROR_BYTES = 4000


class Order(NamedTuple):
    """What the child is to run. It is the first line of the child's standard input, as JSON."""

    words: list[str]  # a `framescope` command line
    seed: int
    real_time: bool
    configures: bool
    stdin: str  # all that the game finds on its standard input
    variables: dict[str, str]  # for the game's environment. The child starts without them, as PYTHONPATH may harm it.
    scratch: str  # a temporary folder of the client's, or "". The child removes it, since the client may be killed.


class Child:
    """The child's process. Its standard input stays open while we live, and it quits when that closes."""

    def __init__(self, order: Order, folder: Path, hashes_by_seed: bool, home: Path | None = None) -> None:
        """Start it in FOLDER. HASHES_BY_SEED is for a native game, which shares the child's interpreter.

        With a HOME it keeps its stored files there, and not among the user's.
        """
        environment = dict(os.environ)
        if hashes_by_seed:
            environment["PYTHONHASHSEED"] = str(order.seed)
        if home is not None:
            environment["FRAMESCOPE_HOME"] = str(home)
        with contextlib.ExitStack() as resources:
            self._errors = resources.enter_context(tempfile.TemporaryFile("a+b"))
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "framescope.app.clients.served"],
                cwd=folder,
                env=environment,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._errors,
                start_new_session=True,  # On POSIX, so that it and what a native game starts are one group.
                creationflags=_CREATION_FLAGS,
            )
            resources.enter_context(self._process)
            if sys.platform == "win32":
                resources.callback(self._process.kill)  # It would stay suspended if the job refused it.
                resources.enter_context(contextlib.closing(JobObject())).add_and_resume(self._process.pid)
            resources.callback(self._end)
            assert self._process.stdin is not None
            with contextlib.suppress(OSError):  # If it has died already, `read_address` says why.
                self._process.stdin.write(json.dumps(order).encode() + b"\n")
                self._process.stdin.flush()
            self._resources = resources.pop_all()

    @property
    def pid(self) -> int:
        return self._process.pid

    def read_address(self) -> tuple[int, str]:
        """Wait until the child listens, and return its port and token. Raise `CommandError` if it cannot start."""
        assert self._process.stdout is not None
        line = self._process.stdout.readline()
        if not line:
            raise CommandError(self.errors().removeprefix("framescope: ") or "Framescope exited as it started")
        port, token = line.split()
        return int(port), token.decode()

    def errors(self) -> str:
        """Return the end of what the child has printed, such as the stack of a native game's segfault."""
        if self._errors.closed:
            return ""
        self._errors.seek(max(0, os.fstat(self._errors.fileno()).st_size - _KEPT_ERROR_BYTES))
        return self._errors.read().decode(errors="replace").strip()

    def close(self) -> None:
        """End the child and all that it has started, and wait until they are gone."""
        self._resources.close()

    def _end(self) -> None:
        assert self._process.stdin is not None
        with contextlib.suppress(OSError):
            self._process.stdin.close()
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(QUIT_TIMEOUT_SECONDS)
        if sys.platform != "win32":
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)
        self._process.kill()
