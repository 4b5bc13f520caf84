"""Reads and writes the protocol's messages: a `Content-Length` header, an empty line, and that much JSON."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

LARGEST_MESSAGE = 1 << 20

Json = dict[str, Any]

# A JSON string ends with a quote before any line break, so no header is seen inside one.
_HEADER = re.compile(
    rb'Content-Length: *([^\r\n"]{0,100})\r?\n(?:[\w-]{1,100}:[^\r\n]{0,200}\r?\n){0,8}\r?\n', re.IGNORECASE
)
_OTHER_FIELDS = re.compile(rb"(?:\s*Content-[\w-]+:[^\r\n]*)*\s*", re.IGNORECASE)
_LONGEST_HEADER = 4096
_ENDS_KEPT = 200  # bytes at each end of an unreadable message, where its `seq` may be
_LARGEST_SEQ = 2**31 - 1


class Request(NamedTuple):
    """A request from the editor."""

    seq: int
    command: str
    arguments: Any


class Fault(NamedTuple):
    """Something that came in place of a request."""

    why: str
    seq: int | None = None  # if it can be made out
    command: str = ""


def encode(message: Json) -> bytes:
    body = json.dumps(message, separators=(",", ":")).encode()
    return b"Content-Length: %d\r\n\r\n%s" % (len(body), body)


def read_requests(read: Callable[[], bytes]) -> Iterator[Request | Fault]:
    """Yield what is in the chunks that READ returns, until it returns an empty one."""
    received = b""
    is_lost = False  # What comes before the next header has been reported.
    while True:
        header = _HEADER.search(received)
        skipped = received[: header.start()] if header else received[:-_LONGEST_HEADER]
        has_no_length = header is None and b"\r\n\r\n" in received.lstrip()
        if not is_lost and (has_no_length or not _OTHER_FIELDS.fullmatch(skipped)):
            is_lost = True
            yield Fault("a message must begin with a Content-Length header")
        if header is None:
            if not (chunk := read()):
                return
            received = received[-_LONGEST_HEADER:] + chunk
            continue
        received = received[header.end() :]
        is_lost = True
        if not header[1].strip().isdigit():
            yield Fault("a message's Content-Length must be a number")
        elif (length := int(header[1])) > LARGEST_MESSAGE:
            why = f"a message has at most {LARGEST_MESSAGE >> 20} MiB, and this one has {length:,} bytes"
            yield Fault(why)
            ends, received = _skip(received, length, read)
            if (fault := _fault_in(ends, why)).seq is not None:
                yield fault
        else:
            while len(received) < length:
                if not (chunk := read()):
                    return
                received += chunk
            # If the length is too great, the next message has begun within it.
            following = _HEADER.search(received)
            end = min(length, following.start()) if following else length
            body, received = received[:end], received[end:]
            message = _decode(body)
            is_lost = isinstance(message, Fault)
            yield message


def _skip(received: bytes, length: int, read: Callable[[], bytes]) -> tuple[bytes, bytes]:
    """Drop LENGTH bytes, or fewer if a header comes first. Return the two ends of those, and what follows them."""
    first = b""
    while not (header := _HEADER.search(received)) and len(received) < length and (chunk := read()):
        if (extra := len(received) - _LONGEST_HEADER) > _ENDS_KEPT:
            first = first or received[:_ENDS_KEPT]
            received = received[extra:]
            length -= extra
        received += chunk
    end = min(length, header.start() if header else len(received))
    return (first or received[: min(end, _ENDS_KEPT)]) + received[:end][-_ENDS_KEPT:], received[end:]


def _decode(body: bytes) -> Request | Fault:
    try:
        message = json.loads(body.decode())
    except (ValueError, RecursionError) as error:
        return _fault_in(body[:_ENDS_KEPT] + body[-_ENDS_KEPT:], f"a message is not valid JSON: {error}")
    fields = message if isinstance(message, dict) else {}
    seq, command = fields.get("seq"), fields.get("command")
    if type(seq) is not int or not 0 <= seq <= _LARGEST_SEQ:
        return Fault("a message must be an object with a number as its `seq`")
    if fields.get("type") != "request" or not isinstance(command, str):
        return Fault("a message must have the `type` request, and a `command`", seq)
    return Request(seq, command, fields.get("arguments"))


def _fault_in(text: bytes, why: str) -> Fault:
    """Return the fault for a message that cannot be parsed, with what TEXT shows of its `seq` and `command`."""
    seq = re.search(rb'"seq"\s*:\s*(\d{1,9})\D', text)
    command = re.search(rb'"command"\s*:\s*"(\w+)"', text)
    return Fault(why, int(seq[1]) if seq else None, command[1].decode() if command else "")
