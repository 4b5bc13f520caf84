"""Sends what a native game prints to the log."""

import io

from ..core.log import Channel, Log


class _Bytes(io.RawIOBase):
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
        """The log outlives whatever the game wraps this in."""


def log_stream(log: Log, channel: Channel) -> io.TextIOWrapper:
    """A real text stream, since games call `reconfigure` and use `buffer`."""
    return io.TextIOWrapper(_Bytes(log, channel), "utf-8", "backslashreplace", "\n", write_through=True)
