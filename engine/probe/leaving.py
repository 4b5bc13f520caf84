"""What the interpreter does as it exits, for a game whose interpreter will not get that far."""

from __future__ import annotations

import atexit
import contextlib
import gc
import io


def finish_up() -> None:
    atexit._run_exitfuncs()
    flush_open_files()


def flush_open_files() -> None:
    """A save that the game left open must not be lost."""
    for candidate in gc.get_objects():
        if type(candidate) in (io.TextIOWrapper, io.BufferedWriter, io.BufferedRandom):
            with contextlib.suppress(OSError, ValueError):
                candidate.flush()
