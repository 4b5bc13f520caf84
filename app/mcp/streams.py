"""Guards the SDK's input. By itself it has no limit on a line's length, and does not answer one that is not JSON."""

import contextlib
import json
import re
import threading
from typing import IO, BinaryIO, cast

import anyio
from mcp.types import INVALID_REQUEST, PARSE_ERROR

LARGEST_MESSAGE = 1 << 20

# Clients put a request's id either before its method or after its parameters.
_ID = rb'"id"\s*:\s*(-?\d{1,18}|"[\w.:-]{0,100}")\s*'
_ID_AT_START = re.compile(rb"\s*\{[^{]{0,200}?" + _ID + b",")
_ID_AT_END = re.compile(rb",\s*" + _ID + rb"(?:,[^{}]{0,100})?\}\s*\Z")
_END_BYTES = 300


def message_file(reader: BinaryIO, writer: BinaryIO) -> anyio.AsyncFile[str]:
    """Return the file that the SDK is to read its requests from, and write its responses to."""
    return _UnbufferedFile(cast(IO[str], _MessageStreams(reader, writer)))


class _UnbufferedFile(anyio.AsyncFile[str]):
    """Saves each response a trip to a worker thread, since writing it has flushed it already."""

    async def flush(self) -> None:
        pass


class _MessageStreams:
    """Stands in for a text file in each direction. `readline` gives only lines that hold a JSON-RPC message."""

    def __init__(self, reader: BinaryIO, writer: BinaryIO) -> None:
        self._reader = reader
        self._writer = writer
        self._writing = threading.Lock()  # The SDK reads in one thread and writes in another.

    def readline(self) -> str:
        """Return the next message, or "" once the client has gone. Answer each bad line before it with an error."""
        while line := self._reader.readline(LARGEST_MESSAGE + 1):
            if len(line) > LARGEST_MESSAGE:
                limit = f"the message is larger than the limit of {LARGEST_MESSAGE >> 20} MiB"
                self._refuse(_id_in(line, self._skip_rest(line)), INVALID_REQUEST, limit)
            elif line.strip() and (text := self._checked(line)):
                return text
        return ""

    def write(self, text: str) -> int:
        """Send whole lines at once. A client that has gone is noticed by `readline`."""
        with self._writing, contextlib.suppress(OSError):
            self._writer.write(text.encode())
            self._writer.flush()
        return len(text)

    def _checked(self, line: bytes) -> str:
        try:
            text = line.decode("utf-8-sig")
            message = json.loads(text)
        except (ValueError, RecursionError):
            self._refuse(None, PARSE_ERROR, "the line is not JSON in UTF-8")
            return ""
        if isinstance(message, dict):
            # The SDK answers a faulty request itself. A notification or a response must never be answered.
            is_notification = isinstance(message.get("method"), str) and message.get("jsonrpc") == "2.0"
            if is_notification or {"id", "method"} <= message.keys() or not {"result", "error"}.isdisjoint(message):
                return text
        self._refuse(_id_in(line, line), INVALID_REQUEST, "expected one JSON-RPC 2.0 message, with a method")
        return ""

    def _skip_rest(self, start: bytes) -> bytes:
        """Read on to the end of the line that has this START, and return its last few bytes."""
        end = start[-_END_BYTES:]
        while not end.endswith(b"\n") and (more := self._reader.readline(LARGEST_MESSAGE)):
            end = (end + more)[-_END_BYTES:]
        return end

    def _refuse(self, id: int | str | None, code: int, message: str) -> None:
        self.write(json.dumps({"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": message}}) + "\n")


def _id_in(start: bytes, end: bytes) -> int | str | None:
    """Return the id of the message that has this START and END, so that its sender need not wait for ever."""
    found = _ID_AT_START.match(start) or _ID_AT_END.search(end[-_END_BYTES:])
    if found is None:
        return None
    return found[1][1:-1].decode() if found[1].startswith(b'"') else int(found[1])
