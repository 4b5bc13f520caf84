"""The engine's end of a forked checkpoint."""

import contextlib
import re
from pathlib import Path
from typing import Any

from ..core.game import Checkpoint
from ..probe.wire import Wire


class Dormant(Checkpoint):
    """A copy of the game's process. It exits when its socket closes, so it cannot outlive us."""

    def __init__(
        self, wire: Wire, known: dict[str, Any], restart_notes: dict[str, str], sounds: object, sources: frozenset[str]
    ) -> None:
        self.sources = sources  # the game's files that it has compiled
        self.known = known  # what the engine knew of the game just then
        self.restart_notes = restart_notes
        self.sounds = sounds
        self.wire = wire
        self._pid = 0

    def replace(self, wire: Wire) -> None:
        """Its process is being woken, and leaves a copy that WIRE leads to."""
        self.wire, self._pid = wire, 0

    @property
    def is_lost(self) -> bool:
        while self.wire.receive():
            pass
        while self.wire.inbox:
            self._pid = self.wire.inbox.popleft()["pid"]
        return self.wire.closed

    def weigh(self) -> int:
        """Its proportional set size: each page that it shares counts for its share."""
        with contextlib.suppress(OSError):
            text = "" if self.is_lost or not self._pid else Path(f"/proc/{self._pid}/smaps_rollup").read_text()
            if found := re.search(r"^Pss: +(\d+)", text, re.MULTILINE):
                return int(found[1]) << 10
        return 0

    def discard(self) -> None:
        self.wire.close()
