"""The sources that hot reloads put in force. A journal has only their hashes, since a recording holds no code."""

import base64
import contextlib
import hashlib
import os
from pathlib import Path


class CodeVersions:
    def __init__(self) -> None:
        self.originals: dict[str, bytes] = {}  # by file: what it was at frame 0, for a replay from the start
        self.edited: set[str] = set()  # the files that have been seen to differ from that
        self._reloaded: dict[str, tuple[str, bytes]] = {}

    def note_loaded(self, file: str, source: bytes) -> None:
        """The game has compiled FILE from SOURCE. The first source of each file is what replays are given."""
        self.originals.setdefault(file, source)

    def keep(self, sources: dict[str, bytes]) -> list[str]:
        kept = {
            hashlib.sha256(os.fsencode(file) + b"\0" + source).hexdigest()[:16]: (file, source)
            for file, source in sources.items()
        }
        self._reloaded |= kept
        return list(kept)

    def recall(self, digests: list[str]) -> dict[str, bytes]:
        return dict(self._reloaded[each] for each in digests if each in self._reloaded)

    def clear_if_outdated(self) -> None:
        """If a file has been edited since it was last reloaded, then it is the edit that is to be tried."""
        for file, original in self.originals.items():
            with contextlib.suppress(OSError):
                source = Path(file).read_bytes()
                is_untouched = source == original and file not in self.edited
                if not is_untouched and (file, source) not in self._reloaded.values():
                    self.clear()
                    return

    def clear(self) -> None:
        """The next replay from the start has the files as they are now, and its reloads do nothing."""
        self.originals = {}
        self.edited = set()
        self._reloaded = {}


def encoded(sources: dict[str, bytes]) -> dict[str, str]:
    """As the probe takes them."""
    return {file: base64.b64encode(source).decode() for file, source in sources.items()}
