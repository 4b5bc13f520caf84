"""Stores the results of the live game's calls on the outside world, and reads them back for a replay.

Each unbroken run of live frames writes a private file of its own. A recording holds only the names of those files.
"""

from __future__ import annotations

import contextlib
import os
import sys
from collections.abc import Sequence
from typing import Any, NamedTuple

from .context import Context
from .records import RecordFile
from .system import paths

# The operations that have a special meaning. Any other string is an operation too.
OPEN = ""  # A channel's first row. Its value is the channel's subject.
SEND = "send"  # Only a send that failed or was cut short has a row.
REQUEST = "request"  # Its value is a checksum of all that was sent before the first read.
READ = "read"

_NOT_RECORDED = "use a connection or a program", "its replies could not be recorded"
_MAX_FILE_BYTES = 256 << 20
_SIMPLE_TYPES = (int, float, str, bytes, type(None))


class ReplyFile(NamedTuple):
    """The file that holds the replies of one unbroken run of live frames."""

    path: str
    last_frame: int  # Rows after it belong to a future that has been replaced.


class Reply(NamedTuple):
    """The recorded outcome of one call."""

    frame: int
    sends: int  # how many the channel recorded made by then
    value: Any
    error: tuple[Any, ...] | None  # the exception's module, name and arguments

    def result(self) -> Any:
        """Return the value that the live call returned, or raise the exception that it raised."""
        if self.error is None:
            return self.value
        module, name, arguments = self.error
        kind = getattr(sys.modules.get(module), name, None)
        is_known = isinstance(kind, type) and issubclass(kind, Exception)
        raise (kind if is_known else OSError)(*arguments)  # type: ignore[misc]


class ReplyLog:
    """Appends replies to the live file, and looks them up in the files of the history."""

    def __init__(self, context: Context) -> None:
        self.live_file = ""
        self.files: list[ReplyFile] = []  # what a replay reads
        self._context = context
        self._is_full = False
        self._rows: dict[tuple[str, str], list[Reply]] | None = None  # by channel key and operation; loaded on demand
        self._by_subject: dict[str, list[tuple[str, int]]] = {}

    def read_from(self, files: Sequence[Sequence[Any]]) -> None:
        """Look replies up in FILES, each of which is a path and a last frame."""
        self.files = [ReplyFile(*file) for file in files]
        self._rows = None

    def write_to(self, file: str) -> None:
        """Append replies to FILE from here on."""
        self.live_file = file
        self._is_full = False
        self._rows = None

    def write(self, key: str, operation: str, sends: int, value: Any, error: tuple[Any, ...] | None) -> None:
        """Append a reply, if the game is live. If it cannot be stored, mark the frame as unrepeatable."""
        context = self._context
        if not context.is_live:
            return
        if self._is_full:
            context.note_unrepeatable(*_NOT_RECORDED)
            return
        with context.unwatched():
            try:
                if not os.path.isdir(folder := os.path.dirname(self.live_file)):
                    os.makedirs(folder, 0o700, exist_ok=True)
                    paths.make_private(folder)
                size = RecordFile(self.live_file).append(context.frame, key, operation, sends, value, error)
                self._is_full = size > _MAX_FILE_BYTES
            except (OSError, ValueError):  # With a row missing, the later ones would answer the wrong calls.
                self._is_full = True
                context.note_unrepeatable(*_NOT_RECORDED)

    def rows(self, key: str, operation: str) -> list[Reply]:
        """Return the replies to OPERATION on the channel KEY, oldest first."""
        return self._load().get((key, operation), [])

    def channels(self, subject: str) -> list[tuple[str, int]]:
        """Return the key and the opening frame of each recorded channel for SUBJECT, oldest first."""
        self._load()
        return self._by_subject.get(subject, [])

    def _load(self) -> dict[tuple[str, str], list[Reply]]:
        if self._rows is not None:
            return self._rows
        rows: dict[tuple[str, str], list[Reply]] = {}
        by_subject: dict[str, list[tuple[str, int]]] = {}
        with self._context.unwatched():
            for file in self.files:
                for frame, key, operation, sends, value, error in RecordFile(file.path).read_new():
                    if frame > file.last_frame:
                        continue
                    if operation == OPEN:
                        by_subject.setdefault(value, []).append((key, frame))
                    else:
                        rows.setdefault((key, operation), []).append(Reply(frame, sends, value, error))
        self._by_subject = by_subject
        self._rows = rows
        return rows


def serialize_error(error: Exception) -> tuple[Any, ...]:
    """Return ERROR's module, class name and arguments as built-in values, for `Reply.error`."""
    arguments = error.args
    if isinstance(error, OSError) and error.filename is not None:
        with contextlib.suppress(TypeError):
            arguments = (error.errno, error.strerror, os.fspath(error.filename))
            if (number := getattr(error, "winerror", None)) is not None:
                arguments += (number,)
    simple = tuple(argument if type(argument) in _SIMPLE_TYPES else str(argument) for argument in arguments)
    return type(error).__module__, type(error).__name__, simple
