"""Sends what a native game prints to the log."""

import io

from ..core.log import Channel, Log


class _Bytes(io.RawIOBase):
    """A raw stream that writes to one channel of the log."""

    def __init__(self, log: Log, channel: Channel) -> None:
        self.name = f"<{channel}>"
        self._log = log
        self._channel = channel

    def writable(self) -> bool:
        return True

    def write(self, data: bytes) -> int:  # type: ignore[override]
        self._log.stream(self._channel, bytes(data).decode(errors="replace"))
        return len(data)

    def fileno(self) -> int:
        return 1 if self._channel == "stdout" else 2

    def close(self) -> None:
        """Do nothing, because the log outlives whatever the game wraps this in."""


def log_stream(log: Log, channel: Channel) -> io.TextIOWrapper:
    """Return a stand-in for stdout or stderr. It is a real text stream, since games use `reconfigure` and `buffer`."""
    return io.TextIOWrapper(_Bytes(log, channel), "utf-8", "backslashreplace", "\n", write_through=True)
