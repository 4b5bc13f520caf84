"""A wire that can also pass sockets to the other process, so that each checkpoint gets a connection of its own."""

from __future__ import annotations

import os
import socket
from collections import deque

from ..wire import CHUNK_BYTES, Received, Sent, Wire

_MAX_DESCRIPTORS = 16  # in one read


class PosixWire(Wire[Sent, Received]):
    """Passes descriptors along with messages, over a Unix socket."""

    def __init__(self, connection: socket.socket) -> None:
        super().__init__(connection)
        self.descriptors: deque[int] = deque()  # Each arrives no later than the message that it goes with.
        self._attachments: list[socket.socket] = []

    def attach(self, connection: socket.socket) -> None:
        """Hand over CONNECTION with the next message."""
        self._attachments.append(connection)

    def move_to(self, connection: socket.socket) -> None:
        """Switch a forked copy to its own CONNECTION. What has arrived so far is for the parent, and is dropped."""
        self.connection.close()
        while self.descriptors:
            os.close(self.descriptors.pop())
        self.connection = connection
        self.inbox = deque()
        self._received = bytearray()

    def close(self) -> None:
        super().close()
        for connection in self._attachments:
            connection.close()

    def _write(self) -> int:
        if not self._attachments:
            return self.connection.send(self._unsent)
        descriptors = [connection.fileno() for connection in self._attachments]
        sent = socket.send_fds(self.connection, [self._unsent[:1]], descriptors)
        while self._attachments:
            self._attachments.pop().close()
        return sent

    def _read(self) -> bytes:
        chunk, descriptors, _, _ = socket.recv_fds(self.connection, CHUNK_BYTES, _MAX_DESCRIPTORS)
        self.descriptors += descriptors
        return chunk
