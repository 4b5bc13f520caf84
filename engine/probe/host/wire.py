"""Sends and receives length-prefixed messages over a socket, at both ends of a hosted game."""

from __future__ import annotations

import json
import marshal
import socket
import struct
import threading
from collections import deque
from typing import Generic, TypeVar

from ..protocol import ToEngine, ToGame

Sent = TypeVar("Sent", ToGame, ToEngine)
Received = TypeVar("Received", ToGame, ToEngine)

CHUNK_BYTES = 1 << 16

_LENGTH = struct.Struct("<I")
_MARSHAL_PREFIX = b"\0"  # No JSON text begins with this.
_MARSHAL_VERSION = 4  # Every supported Python writes and reads this one.


class Wire(Generic[Sent, Received]):
    """One end of the connection. The game's socket blocks, and the engine's does not."""

    def __init__(self, connection: socket.socket) -> None:
        self.connection = connection
        self.closed = False
        self.is_draining = False  # whether the last `flush` sent anything
        self.inbox: deque[Received] = deque()
        self._received = bytearray()
        self._unsent = bytearray()
        self._sending = threading.RLock()

    @property
    def has_unsent(self) -> bool:
        """Whether `flush` has yet to send a part of a message."""
        return bool(self._unsent)

    def send(self, message: Sent) -> None:
        """Send MESSAGE as JSON, which turns tuples into lists and subclasses into their built-in types."""
        self._send(json.dumps(message).encode())

    def send_plain(self, message: Sent) -> None:
        """Send a message that holds only built-in numbers, texts and collections. This is much quicker than `send`."""
        try:
            body = marshal.dumps(message, _MARSHAL_VERSION)  # type: ignore[arg-type]
        except ValueError:  # The game has passed an instance of its own subclass of `str` or `int`.
            self.send(message)
        else:
            self._send(_MARSHAL_PREFIX + body)

    def flush(self) -> None:
        """Send as much of what is waiting as the socket takes."""
        self.is_draining = False
        try:
            while self._unsent:
                del self._unsent[: self._write()]
                self.is_draining = True
        except BlockingIOError:
            pass
        except OSError:
            self._unsent.clear()  # The other end is gone. `receive` finds that out after the last message.

    def receive(self) -> bool:
        """Read once, and move whole messages to `inbox`. Return whether any bytes came."""
        try:
            chunk = self._read()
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
            is_marshalled = body.startswith(_MARSHAL_PREFIX)
            self.inbox.append(marshal.loads(body[1:]) if is_marshalled else json.loads(body.decode()))
            del self._received[:end]
        return True

    def close(self) -> None:
        self.closed = True
        self.connection.close()

    def _send(self, body: bytes) -> None:
        with self._sending:  # Any of a game's threads may have to report that a replay is blocked.
            self._unsent += _LENGTH.pack(len(body)) + body
            self.flush()

    def _write(self) -> int:
        return self.connection.send(self._unsent)

    def _read(self) -> bytes:
        return self.connection.recv(CHUNK_BYTES)
