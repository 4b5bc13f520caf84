"""Describes the files that this process has open or mapped into memory."""

from __future__ import annotations

import os
from typing import Any, NamedTuple

_DELETE_ON_CLOSE = getattr(os, "O_TEMPORARY", 0)


class OpenFile(NamedTuple):
    """An open descriptor for an ordinary file."""

    descriptor: int
    path: str  # empty if the file has no name
    flags: int  # its access mode, O_APPEND, and on Windows O_TEMPORARY
    offset: int

    @property
    def is_writable(self) -> bool:
        return bool(self.flags & (os.O_WRONLY | os.O_RDWR))

    @property
    def is_temporary(self) -> bool:
        """Whether the system removes the file once it is closed."""
        return bool(self.flags & _DELETE_ON_CLOSE)


class Mapping(NamedTuple):
    """A range of memory that is mapped to a file."""

    address: int
    length: int
    offset: int
    is_writable: bool
    path: str
    owner: Any = None  # its `mmap` object, if that is known
