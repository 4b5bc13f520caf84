"""Does what the interpreter does as it exits, for a game whose interpreter will not get that far."""

from __future__ import annotations

import atexit
import contextlib
import gc
import io
import threading


def finish_up() -> None:
    """Run the `atexit` functions, and flush the open files."""
    atexit._run_exitfuncs()
    flush_open_files()


def flush_open_files() -> None:
    """Flush every open file, so that a save that the game has left open is not lost."""
    for candidate in gc.get_objects():
        if type(candidate) in (io.TextIOWrapper, io.BufferedWriter, io.BufferedRandom):
            with contextlib.suppress(OSError, ValueError):
                candidate.flush()


def await_threads(seconds: float) -> None:
    """Wait up to SECONDS for the threads that are not daemons. One of them may still be writing a save."""

    def wind_down() -> None:
        for callback in reversed(getattr(threading, "_threading_atexits", ())):  # Such as the thread pools' own.
            callback()
        for thread in threading.enumerate():
            if not thread.daemon and thread is not threading.main_thread():
                thread.join()

    if threading.active_count() > 1:
        waiter = threading.Thread(target=wind_down, daemon=True)
        waiter.start()
        waiter.join(seconds)
