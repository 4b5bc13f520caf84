"""Leave for a hosted game to begin its next frame unasked, which saves a long step a round trip in each frame.

A ticket lies in a pipe that both processes read. So either the game takes it or the engine takes it back, never both.
"""

from __future__ import annotations

import os
import struct
import sys

if sys.platform == "linux":
    from fcntl import ioctl
    from termios import FIONREAD

_DT_MS = struct.Struct("<q")


def _take(counter: int) -> int | None:
    try:
        ticket = os.read(counter, _DT_MS.size)
    except BlockingIOError:
        return None
    return _DT_MS.unpack(ticket)[0] if ticket else None


class TicketOffice:
    """The engine's end."""

    def __init__(self) -> None:
        self.counter, self._slot = os.pipe()
        os.set_blocking(self.counter, False)
        self._issued: int | None = None

    def issue(self, dt_ms: int) -> None:
        self._issued = dt_ms
        os.write(self._slot, _DT_MS.pack(dt_ms))

    def withdraw(self) -> int | None:
        """If the game has taken one since the last call, the length of the frame that it was for."""
        issued, self._issued = self._issued, None
        return issued if issued is not None and _take(self.counter) is None else None

    def close(self) -> None:
        self._issued = None
        os.close(self.counter)
        os.close(self._slot)


class Tickets:
    """The game's end."""

    def __init__(self, counter: int) -> None:
        self._counter, self._unread = counter, bytearray(4)
        self._outputs = os.dup(1), os.dup(2)  # The game may put other files in their place.

    def take(self) -> int | None:
        """The length of the next frame. None while output is unread, or the engine could not tell its frame."""
        if sys.platform != "linux":  # Elsewhere the writer of a pipe cannot ask what is in it.
            return None
        for output in self._outputs:
            ioctl(output, FIONREAD, self._unread)
            if any(self._unread):
                return None
        return _take(self._counter)
