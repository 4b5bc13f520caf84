"""Writes a journal as a recording (.fsrec). docs/recordings.md describes the format."""

import json
import zlib
from collections.abc import Iterable
from typing import Any

from ...core.journal.journal import Journal
from .saved_files import OriginalFiles

FORMAT_VERSION = 4
FIRST_WORDS = "Framescope recording"
ENDING = ".fsrec"
LARGEST = 64 << 20

_as_json = json.JSONEncoder(separators=(",", ":")).encode


class Encoder:
    """Turns rows into lines. Each line's checksum continues the last, so none can be lost or moved unnoticed."""

    def __init__(self, originals: OriginalFiles) -> None:
        self._originals = originals
        self._checksum = 0

    def start(self, journal: Journal) -> bytes:
        """Return the first line, and the rows of JOURNAL so far."""
        first = f"{FIRST_WORDS} {FORMAT_VERSION}\n".encode()
        return first + self.lines([["run", journal.seed, journal.epoch_ms], *journal.rows()])

    def lines(self, rows: Iterable[list[Any]]) -> bytes:
        return b"".join(map(self._line, rows))

    def _line(self, row: list[Any]) -> bytes:
        if row[:2] == ["note", "files"]:
            row = [*row[:2], *self._originals.for_recording(*row[2:])]
        text = _as_json(row).encode()
        self._checksum = zlib.crc32(text, self._checksum)
        return b"%08x %s\n" % (self._checksum, text)


def whole_recording(journal: Journal, originals: OriginalFiles) -> bytes:
    """Return JOURNAL as a finished recording."""
    encoder = Encoder(originals)
    return encoder.start(journal) + encoder.lines([["end"]])
