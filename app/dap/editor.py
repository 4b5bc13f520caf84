"""The editor's end of the adapter: what is sent to it, and how it spells lines and paths."""

import itertools
import os
from pathlib import Path
from typing import BinaryIO
from urllib.parse import urlsplit
from urllib.request import url2pathname

from framescope.engine.core.errors import CommandError

from .arguments import Initialize
from .wire import Json, encode

THREAD = 1  # Only the thread of the game's loop is shown.


class Editor:
    """Sends responses and events."""

    def __init__(self, stream: BinaryIO) -> None:
        self.abilities = Initialize()
        self.has_left = False
        self._stream = stream
        self._seqs = itertools.count(1)
        self._spellings: dict[str, str] = {}  # how it has named each file, by the file's real path

    def respond(self, seq: int, command: str, body: Json | None) -> None:
        response = {"type": "response", "request_seq": seq, "command": command, "success": True}
        self._send(response if body is None else {**response, "body": body})

    def refuse(self, seq: int, command: str, why: str) -> None:
        # Braces in a `format` stand for variables. A failed launch is the one error that no view has a place for.
        error = {"id": 1, "format": "{why}", "variables": {"why": why}, "showUser": command in ("launch", "attach")}
        if "{" not in why:
            error["format"] = why
        response = {"type": "response", "request_seq": seq, "command": command, "success": False}
        self._send({**response, "message": why, "body": {"error": error}})

    def event(self, name: str, body: Json | None = None) -> None:
        self._send({"type": "event", "event": name, "body": body or {}})

    def output(self, category: str, text: str) -> None:
        """Show TEXT as a line of the debug console."""
        self.event("output", {"category": category, "output": text + "\n"})

    def line_to_ours(self, line: int) -> int:
        return line + (not self.abilities.lines_start_at1)

    def line_to_theirs(self, line: int) -> int:
        return line - (not self.abilities.lines_start_at1)

    def path_to_ours(self, path: str) -> str:
        file = path
        if self.abilities.path_format == "uri" and path.startswith("file:"):
            file = url2pathname(urlsplit(path).path)
        if "\0" in file:
            raise CommandError("a path cannot have a null character")
        self._spellings[os.path.realpath(file)] = path
        return file

    def source(self, file: str) -> Json:
        """Return the protocol's `Source` for FILE. A second spelling of its path would open a second tab."""
        path = Path(file).as_uri() if self.abilities.path_format == "uri" and os.path.isabs(file) else file
        return {"name": os.path.basename(file), "path": self._spellings.get(os.path.realpath(file), path)}

    def _send(self, message: Json) -> None:
        try:
            self._stream.write(encode({"seq": next(self._seqs), **message}))
            self._stream.flush()
        except OSError:
            self.has_left = True
