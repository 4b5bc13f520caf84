"""Keeps the entropy and the workers' results that each frame got, in a file that only the user can read.

A recording holds only each record's place. That includes a random tag, so it cannot point at other bytes.
"""

from __future__ import annotations

import marshal
import os
import struct
from os import urandom  # The real one, from before it is hooked.

from ..answer_rows import PRIVATE_PLACE
from ..sandbox.context import Context

MAX_FILE_BYTES = 256 << 20

_HEADER = struct.Struct("<8sI")  # the tag, and the length of what follows
_MARSHAL_VERSION = 4


class PrivateStore:
    """Appends records to this run's file, and reads them from any run's in the same folder."""

    def __init__(self, context: Context, path: str) -> None:
        self.path = path
        self._context = context

    def write(self, values: dict[str, bytes]) -> str:
        """Store VALUES, and return their place. Return "" if the file or the disk is full."""
        body = marshal.dumps(values, _MARSHAL_VERSION)
        tag = urandom(8)
        with self._context.unwatched():
            try:
                os.makedirs(os.path.dirname(self.path), 0o700, exist_ok=True)
                with open(self.path, "ab", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
                    offset = file.tell()
                    if offset + len(body) > MAX_FILE_BYTES:
                        return ""
                    file.write(_HEADER.pack(tag, len(body)) + body)
            except OSError:
                return ""
        return f"{os.path.basename(self.path)}:{offset}:{tag.hex()}"

    def read(self, place: str) -> dict[str, bytes]:
        """Return the values at PLACE, or none if they are not on this machine."""
        if not (found := PRIVATE_PLACE.fullmatch(place)):
            return {}
        with self._context.unwatched():
            try:
                with open(os.path.join(os.path.dirname(self.path), found[1]), "rb") as file:
                    file.seek(int(found[2]))
                    tag, length = _HEADER.unpack(file.read(_HEADER.size))
                    return dict(marshal.loads(file.read(length))) if tag.hex() == found[3] else {}
            except (OSError, EOFError, ValueError, TypeError, struct.error):
                return {}
