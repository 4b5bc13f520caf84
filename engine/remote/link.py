"""Length-prefixed messages over a socket that never blocks."""

import socket
import struct
from typing import Any, Generic, TypeVar

import msgspec

from .messages import Message, encodable

Incoming = TypeVar("Incoming")

_LENGTH = struct.Struct("<I")
_CHUNK = 1 << 18


class LinkError(Exception):
    """The other end has closed the connection or broken the protocol. The link cannot be used again."""


class Link(Generic[Incoming]):
    """One end of a connection. It buffers what is sent, and checks the type of what is received."""

    def __init__(self, connection: socket.socket, incoming: Any, largest: int) -> None:
        connection.setblocking(False)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.connection = connection
        self.largest = largest  # of a message that comes in
        self._decoder = msgspec.msgpack.Decoder(incoming)
        self._received = bytearray()
        self._unsent = bytearray()

    @property
    def unsent(self) -> int:
        return len(self._unsent)

    def queue(self, message: Message, largest: int) -> None:
        """Add MESSAGE to what `flush` sends. Raise `ValueError` if it has more than LARGEST bytes."""
        try:
            body = msgspec.msgpack.encode(message)
        except (UnicodeEncodeError, OverflowError):
            body = msgspec.msgpack.encode(encodable(msgspec.to_builtins(message, builtin_types=[bytes])))
        if len(body) > largest:
            raise ValueError(f"it is larger than the limit of {largest >> 20} MiB")
        self._unsent += _LENGTH.pack(len(body))
        self._unsent += body

    def flush(self) -> bool:
        """Send as much as the socket takes. Return whether it took anything."""
        before = len(self._unsent)
        try:
            if self._unsent:
                del self._unsent[: self.connection.send(self._unsent)]
        except BlockingIOError:
            pass
        except OSError:
            raise LinkError("the connection was lost") from None
        return len(self._unsent) < before

    def receive(self) -> Incoming | None:
        """Return the next message, if all of it has arrived. This reads the socket once at most."""
        if self._whole_length() is None:
            try:
                chunk = self.connection.recv(min(_CHUNK, self.largest))
            except BlockingIOError:
                return None
            except OSError:
                chunk = b""
            if not chunk:
                raise LinkError("the connection was closed")
            self._received += chunk
        if (end := self._whole_length()) is None:
            return None
        body = self._received[_LENGTH.size : end]
        del self._received[:end]
        try:
            message: Incoming = self._decoder.decode(body)
        except (ValueError, RecursionError, msgspec.MsgspecError):
            raise LinkError("what came is not a Framescope message of this version") from None
        return message

    def _whole_length(self) -> int | None:
        if len(self._received) < _LENGTH.size:
            return None
        length: int = _LENGTH.unpack_from(self._received)[0]
        if length > self.largest:
            raise LinkError("what came is not a Framescope message, or is too large")
        return _LENGTH.size + length if len(self._received) >= _LENGTH.size + length else None
