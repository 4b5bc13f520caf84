"""The messages of the attach protocol. They are MessagePack, and are checked against these types when read."""

import json
from typing import Any

import msgspec
from msgspec import Struct

from ..core.commands.registry import Source
from ..target.protocol import Continued, Display, LogLine, Output, Status, Stopped, TargetEvent

PROTOCOL = 3
LARGEST_HELLO = 8 << 10
LARGEST_REQUEST = 2 << 20
LARGEST_RESPONSE = 128 << 20


class Message(Struct, tag=True, omit_defaults=True):
    """The base of every message. The name of its class is its tag."""


class Payload(Struct):
    """A query or its result. It is decoded apart from its message, once its type is known."""

    data: bytes
    is_json: bool = False

    @classmethod
    def of(cls, value: object) -> "Payload":
        """Encode VALUE, as JSON if it has an integer or a string that MessagePack cannot hold."""
        try:
            return cls(msgspec.msgpack.encode(value))
        except (UnicodeEncodeError, OverflowError):
            return cls(json.dumps(msgspec.to_builtins(value, str_keys=True)).encode(), is_json=True)

    def decode(self, expected_type: Any) -> Any:
        """Return the value. Raise `ValueError` if it is not of EXPECTED_TYPE."""
        try:
            if self.is_json:
                return msgspec.convert(json.loads(self.data), expected_type, str_keys=True)
            return msgspec.msgpack.decode(self.data, type=expected_type)
        except (msgspec.MsgspecError, RecursionError) as error:
            raise ValueError(str(error)) from None


class Hello(Message):
    """A client's first message."""

    token: str
    protocol: int
    folder: bytes
    is_headless: bool


class Send(Message):
    """One command. With a `head` it is a +command, whose head has yet to be split."""

    id: int
    source: Source
    words: list[bytes]
    head: bytes | None = None


class Enter(Message):
    """A line that was typed in the console."""

    text: bytes


class Ask(Message):
    """One query."""

    id: int
    name: str  # of its class
    query: Payload


class Look(Message):
    """Asks for the next `View`. The server sends none unasked, so a client that stalls is sent nothing."""

    wants_picture: bool = False


Request = Hello | Send | Enter | Ask | Look


class Welcome(Message):
    """The server's answer to a `Hello` with the right token."""

    status: Status


class Goodbye(Message):
    """The server's last message."""

    reason: str  # empty if the client asked to leave


class Answer(Message):
    """The result of a query, or its error. With neither, the result equals the last one of that kind of query."""

    id: int
    result: Payload | None = None
    error: str | None = None


class CommandReply(Message):
    """The reply to a `Send`."""

    id: int
    reply: str  # JSON, which unlike MessagePack holds any integer and any string


class Texture(Struct):
    """An image that a drawing uses. Each is sent once."""

    id: int
    width: int
    height: int
    rgba: bytes


class Drawing(Struct, tag=True):
    """A native game's draw list. The client rasterises it, so the game needs no GL."""

    size: tuple[int, int]
    background: bytes
    quads: bytes
    marks: list[tuple[int, int | tuple[str, int, float]]]  # a texture's id, or a text
    new_textures: list[Texture]
    dead_textures: list[int]


class Pixels(Struct, tag=True):
    """A finished picture."""

    size: tuple[int, int]
    layout: str  # RGB or BGRX
    data: bytes


class Blank(Struct, tag=True):
    """Says that there is no picture."""


class Event(Struct, array_like=True):
    """A `TargetEvent`: `Output` if it has a line, `Stopped` if it has a stop, and otherwise `Continued`."""

    line: LogLine | None = None
    stop: Stopped | None = None

    @classmethod
    def of(cls, event: TargetEvent) -> "Event":
        if isinstance(event, Output):
            return cls(line=event.line)
        return cls(stop=event) if isinstance(event, Stopped) else cls()

    def decode(self) -> TargetEvent:
        if self.line is not None:
            return Output(self.line)
        return self.stop or Continued()


class View(Message):
    """The answer to a `Look`."""

    status: Status
    display: Display
    events: list[Event]  # since the last view
    picture: Drawing | Pixels | Blank | None = None  # None if it was not asked for, or has not changed


Response = Welcome | Goodbye | Answer | CommandReply | View


def to_wire(text: str) -> bytes:
    """Encode a user's words. They travel as bytes, because a file's name need not be valid Unicode."""
    return text.encode(errors="surrogatepass")


def from_wire(data: bytes) -> str:
    """Decode what `to_wire` encoded."""
    return data.decode(errors="surrogatepass")


def encodable(value: Any) -> Any:
    """Return builtin data with a near substitute for each value that MessagePack cannot hold."""
    if isinstance(value, str):
        return value.encode(errors="backslashreplace").decode()
    if isinstance(value, int) and not -(2**63) <= value < 2**64:
        return float(max(-1e308, min(value, 1e308)))
    if isinstance(value, dict):
        return {key: encodable(each) for key, each in value.items()}
    return [encodable(each) for each in value] if isinstance(value, list | tuple) else value
