"""A hosted game's standard input. Each line comes from the engine, which asks the user and journals the answer."""

from __future__ import annotations

import io
import queue
import sys
from collections.abc import Callable, Sequence
from typing import Any

from ..frame_report import FrameReport
from ..snapshots.special_parts import Chosen
from .lockstep import Lockstep


class TypedInput(io.RawIOBase):
    """Is the raw stream behind the game's `sys.stdin`."""

    name = "<stdin>"

    def __init__(self, lockstep: Lockstep, ask: Callable[[int], str]) -> None:
        """ASK waits for the line of that number, with its line break. An empty one is the end of the input."""
        self._lockstep = lockstep
        self._ask = ask
        self._lines_read = 0
        self._unread = b""
        self._is_thread_waiting = False
        self._for_thread: queue.SimpleQueue[str] = queue.SimpleQueue()

    def install(self) -> None:
        """Replace `sys.stdin`."""
        stream = io.TextIOWrapper(io.BufferedReader(self), "utf-8", "surrogateescape")
        vars(stream)["mode"] = "r"
        vars(sys).update(stdin=stream, __stdin__=stream)

    def kept_state(self) -> Chosen:
        """Return what a snapshot keeps of this."""
        return Chosen(self, ("_lines_read", "_unread"))

    def report(self, report: FrameReport) -> None:
        """Add to REPORT that another thread is waiting for a line. That line comes with a later frame."""
        if self._is_thread_waiting:
            report["wants_line"] = self._lines_read

    def deliver(self, lines: Sequence[str]) -> None:
        """Pass LINES to the thread that is waiting."""
        for line in lines:
            self._is_thread_waiting = False
            self._for_thread.put(line)

    def readable(self) -> bool:
        return True

    def fileno(self) -> int:
        return 0

    def readinto(self, buffer: Any) -> int:
        if not self._unread:
            self._unread = self._next_line().encode("utf-8", "surrogateescape")
        size = min(len(buffer), len(self._unread))
        buffer[:size] = self._unread[:size]
        self._unread = self._unread[size:]
        return size

    def _next_line(self) -> str:
        if self._lockstep.may_end_frame:
            line = self._ask(self._lines_read)
        elif self._lockstep.is_game_thread:  # In an `eval`, which must not wait.
            return ""
        else:
            self._is_thread_waiting = True
            line = self._for_thread.get()
        self._lines_read += 1
        return line
