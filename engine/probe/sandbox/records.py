"""Reads and writes a private, append-only file of rows, which several processes can use at once."""

from __future__ import annotations

import io
import marshal
import os
import struct
from typing import Any

from .system import descriptors

_LENGTH = struct.Struct("<I")
_MARSHAL_VERSION = 4  # All the Pythons that we support write and read this one.

# The game's version is hooked, and our own files must not go through the hooks.
_stat = os.stat


class RecordFile:
    """A file of rows, each a tuple of built-in values. No descriptor stays open, so a fork shares nothing."""

    def __init__(self, path: str) -> None:
        self.path = path
        self._offset = 0

    def append(self, *row: Any) -> int:
        """Add a row, and return the size of the file. Raise `OSError` if it cannot be written whole."""
        body = marshal.dumps(row, _MARSHAL_VERSION)
        data = _LENGTH.pack(len(body)) + body
        descriptor = descriptors.open_to_append(self.path)
        try:
            written = os.write(descriptor, data)
            size = os.fstat(descriptor).st_size
            if written < len(data):
                os.ftruncate(descriptor, size - written)
                raise OSError(f"the disk that holds {self.path} is full")
            return size
        finally:
            os.close(descriptor)

    def read_new(self) -> list[tuple[Any, ...]]:
        """Return the whole rows that have been added since the last call. Reading stops at a damaged one."""
        try:
            if _stat(self.path).st_size <= self._offset:
                return []
            with io.FileIO(descriptors.open_to_read(self.path)) as file:
                file.seek(self._offset)
                data = memoryview(file.read())
        except OSError:
            return []
        rows = []
        while len(data) >= _LENGTH.size:
            end = _LENGTH.size + _LENGTH.unpack_from(data)[0]
            try:
                rows.append(tuple(marshal.loads(data[_LENGTH.size : end])))
            except (EOFError, ValueError, TypeError):
                break
            data = data[end:]
            self._offset += end
        return rows
