"""A hosted game's standard streams. They have no buffer, so that each line arrives in the frame that printed it."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any


def finish_short_writes() -> None:
    """Make writes to standard output and error complete.

    A signal, such as the profiler's, ends a long write to a pipe early. Without a buffer, Python would drop the rest.
    """
    for stream in (sys.stdout, sys.stderr):
        vars(stream.buffer)["write"] = _writing_all(stream.buffer.write)


def _writing_all(write_some: Callable[[Any], int | None]) -> Callable[[Any], int | None]:
    def write(data: Any, /) -> int | None:
        if not (done := write_some(data)):
            return done
        whole = memoryview(data).cast("B")
        while done < len(whole) and (more := write_some(whole[done:])):
            done += more
        return done

    return write
