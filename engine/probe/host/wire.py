"""Length-prefixed messages, mostly in JSON, over a socket, for both ends of a hosted game."""

from __future__ import annotations

import json
import marshal
import os
import select
import socket
import struct
import threading
from collections import deque
from time import perf_counter
from typing import Any

Message = dict[str, Any]

_LENGTH = struct.Struct("<I")
_PLAIN, _MARSHAL_VERSION = b"\0", 4  # All the Pythons that we support write and read this one.


class Wire:
    """Works on a blocking socket (the game's end) and on a non-blocking one (the engine's)."""

    def __init__(self, connection: socket.socket) -> None:
        self.connection = connection
        self.closed = False
        self.inbox: deque[Message] = deque()
        self.descriptors: deque[int] = deque()  # Each comes no later than the message that it goes with.
        self._enclosures: list[socket.socket] = []
        self._received = bytearray()
        self._unsent = bytearray()
        self._sending = threading.RLock()

    def send(self, kind: str, **fields: Any) -> None:
        self._send(json.dumps({"kind": kind, **fields}).encode())

    def send_plain(self, message: Message) -> None:
        """Much quicker, for one that holds only built-in numbers, texts and collections. A tuple stays a tuple."""
        self._send(_PLAIN + marshal.dumps(message, _MARSHAL_VERSION))

    def _send(self, body: bytes) -> None:
        with self._sending:  # Any of a game's threads may have to report that a replay is blocked.
            self._unsent += _LENGTH.pack(len(body)) + body
            self.flush()

    def enclose(self, connection: socket.socket) -> None:
        """Hand over CONNECTION with the next message."""
        self._enclosures.append(connection)

    def move_to(self, connection: socket.socket) -> None:
        """In a fork. What has come and not been read is the other process's."""
        self.connection.close()
        while self.descriptors:
            os.close(self.descriptors.pop())
        self.connection, self.inbox, self._received = connection, deque(), bytearray()

    def close(self) -> None:
        self.closed = True
        for connection in (self.connection, *self._enclosures):
            connection.close()

    def flush(self) -> None:
        try:
            if self._enclosures and self._unsent:
                numbers = [each.fileno() for each in self._enclosures]
                del self._unsent[: socket.send_fds(self.connection, [self._unsent[:1]], numbers)]
                while self._enclosures:
                    self._enclosures.pop().close()
            while self._unsent:
                del self._unsent[: self.connection.send(self._unsent)]
        except BlockingIOError:
            pass
        except OSError:
            self._unsent.clear()  # The other end is gone; `receive` finds that out after its last words.

    def await_briefly(self, seconds: float) -> None:
        """Until something has come, without sleeping."""
        watcher, deadline = select.poll(), perf_counter() + seconds
        watcher.register(self.connection, select.POLLIN)
        while not watcher.poll(0) and perf_counter() < deadline:
            os.sched_yield()  # With one core, the other end needs it.

    def receive(self) -> bool:
        """Read once, moving whole messages to `inbox`. Say whether anything came."""
        try:
            chunk, descriptors, _, _ = socket.recv_fds(self.connection, 1 << 16, 16)
            self.descriptors += descriptors
        except BlockingIOError:
            return False
        except OSError:
            chunk = b""
        if not chunk:
            self.closed = True
            return False
        self._received += chunk
        while len(self._received) >= _LENGTH.size:
            end = _LENGTH.size + _LENGTH.unpack_from(self._received)[0]
            if len(self._received) < end:
                break
            body = self._received[_LENGTH.size : end]
            self.inbox.append(marshal.loads(body[1:]) if body.startswith(_PLAIN) else json.loads(body.decode()))
            del self._received[:end]
        return True
