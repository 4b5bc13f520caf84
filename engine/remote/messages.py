"""All that crosses the socket. It is MessagePack, checked against these types as it is read: only ever data."""

from typing import Any

from msgspec import Struct

from ..core.commands.registry import Source
from ..target.protocol import (
    CvarView,
    DeclView,
    Display,
    EventsView,
    FileView,
    FrameTiming,
    LogLine,
    Span,
    Status,
    SubsystemView,
    TimelineView,
)

PROTOCOL = 2
LARGEST_HELLO = 8 << 10
LARGEST_REQUEST = 2 << 20
LARGEST_RESPONSE = 128 << 20


class Message(Struct, tag=True, omit_defaults=True):
    pass


class Hello(Message):
    token: str
    protocol: int
    folder: bytes
    is_headless: bool


class Send(Message):
    """One command. With a `head` it is a +command, whose head is still to be split."""

    id: int
    source: Source
    words: list[bytes]
    head: bytes | None = None


class Enter(Message):
    text: bytes


class Complete(Message):
    id: int
    text: bytes


class Ask(Message):
    id: int
    question: str
    fields: str  # JSON


class Look(Message):
    """Asks for the next `View`. The server sends none unasked, so a client that stalls is sent nothing."""

    parts: set[str]
    log_after: int
    most_events: int = 0
    span: Span | None = None


Request = Hello | Send | Enter | Complete | Ask | Look


class Welcome(Message):
    status: Status
    log_serial: int


class Goodbye(Message):
    reason: str  # empty if the client asked to leave


class Answer(Message):
    id: int
    reply: str  # JSON, which unlike MessagePack holds any integer and any string


class Texture(Struct):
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
    size: tuple[int, int]
    layout: str  # RGB or BGRX
    data: bytes


class Blank(Struct, tag=True):
    pass


class View(Message):
    """A part is None if it was not asked for, or has not changed."""

    revision: int
    status: Status
    display: Display
    cleared_at: int
    log: list[LogLine]
    picture: Drawing | Pixels | Blank | None = None
    timings: list[FrameTiming] | None = None
    cvars: list[CvarView] | None = None
    subsystems: list[SubsystemView] | None = None
    events: EventsView | None = None
    files: list[FileView] | None = None
    decls: list[DeclView] | None = None
    timeline: TimelineView | None = None


Response = Welcome | Goodbye | Answer | View


def to_wire(text: str) -> bytes:
    """A user's words travel as bytes, since a file's name need not be valid Unicode."""
    return text.encode(errors="surrogatepass")


def from_wire(data: bytes) -> str:
    return data.decode(errors="surrogatepass")


def encodable(value: Any) -> Any:
    """Builtin data, with what MessagePack cannot hold made into something that it can."""
    if isinstance(value, str):
        return value.encode(errors="backslashreplace").decode()
    if isinstance(value, int) and not -(2**63) <= value < 2**64:
        return float(max(-1e308, min(value, 1e308)))
    if isinstance(value, dict):
        return {key: encodable(each) for key, each in value.items()}
    return [encodable(each) for each in value] if isinstance(value, list | tuple) else value
