"""The engine's messages and the game's own output, each line stamped with its frame."""

import itertools
from collections import deque
from collections.abc import Callable
from typing import Literal, NamedTuple

Channel = Literal["info", "notice", "warning", "error", "command", "result", "stdout", "stderr"]

KEPT_LINES = 5000
LONGEST_LINE = 4000


class LogLine(NamedTuple):
    """One line of the log. Serials count up through all runs."""

    serial: int
    frame: int
    channel: Channel
    text: str

    def is_outdated(self, outdated: tuple[tuple[int, int], ...]) -> bool:
        """Return whether the line comes from an earlier run, or from a future that has been replaced."""
        return any(self.serial <= serial and self.frame > frame for serial, frame in outdated)


class Log:
    """Keeps the latest lines, and passes each new one to its sinks."""

    def __init__(self, current_frame: Callable[[], int], is_muted: Callable[[], bool] = lambda: False) -> None:
        """IS_MUTED returns True while a replay makes the game print what the log already has."""
        self.outdated: tuple[tuple[int, int], ...] = ()  # The lines up to a serial, after a frame, no longer hold.
        self._is_muted = is_muted
        self.sinks: list[Callable[[LogLine], None]] = []
        self.cleared_at = 0
        self._current_frame = current_frame
        # The frame that the user sees while a background replay has the game elsewhere
        self.shown_frame: Callable[[], int | None] = lambda: None
        self._lines: deque[LogLine] = deque(maxlen=KEPT_LINES)
        self.serial = 0
        self._unfinished: dict[Channel, str] = {}

    def write(self, channel: Channel, text: str) -> None:
        shown = self.shown_frame() if channel in ("command", "result") else None
        frame = self._current_frame() if shown is None else shown
        for part in text.split("\n"):
            self.serial += 1
            line = LogLine(self.serial, frame, channel, part.rstrip("\r"))
            for sink in tuple(self.sinks):
                sink(line)
            if len(line.text) > LONGEST_LINE:
                line = line._replace(text=line.text[:LONGEST_LINE] + "...")
            self._lines.append(line)

    def info(self, text: str) -> None:
        self.write("info", text)

    def warning(self, text: str) -> None:
        self.write("warning", text)

    def error(self, text: str) -> None:
        self.write("error", text)

    def stream(self, channel: Channel, text: str) -> None:
        """Add a piece of the game's output. A line is logged once it is complete."""
        if self._is_muted():
            return
        whole, newline, rest = (self._unfinished.pop(channel, "") + text).rpartition("\n")
        if newline:
            self.write(channel, whole)
        if len(rest) > LONGEST_LINE:
            self.write(channel, rest)
        elif rest:
            self._unfinished[channel] = rest

    def finish_streams(self) -> None:
        """Log the game's output that has no line ending yet."""
        while self._unfinished:
            self.write(*self._unfinished.popitem())

    def outdate(self, after_frame: int) -> None:
        """Mark the lines so far that came after AFTER_FRAME as outdated."""
        earlier = [(serial, frame) for serial, frame in self.outdated[-50:] if frame < after_frame]
        self.outdated = (*earlier, (self.serial, after_frame))

    def since(self, serial: int) -> list[LogLine]:
        """Return the lines after SERIAL, oldest first."""
        newer = itertools.takewhile(lambda line: line.serial > serial, reversed(self._lines))
        return list(newer)[::-1]

    def last(self, count: int) -> list[LogLine]:
        """Return the last COUNT lines, oldest first."""
        return list(itertools.islice(reversed(self._lines), count))[::-1]

    def clear(self) -> None:
        self._lines.clear()
        self.serial += 1
        self.cleared_at = self.serial
