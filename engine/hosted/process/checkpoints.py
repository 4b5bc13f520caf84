"""The engine's end of a hosted game's checkpoints: a forked copy of its process, or the live process set aside."""

import contextlib
import re
from pathlib import Path
from typing import Any, NamedTuple

from ...core.game import Checkpoint
from ...probe.host.wire import Wire
from .posix import GameProcess


class Known(NamedTuple):
    """What the engine knew of the game when the checkpoint was taken."""

    attributes: dict[str, Any]
    restart_notes: dict[str, str]
    sounds: object
    threads_line: int | None  # the number of the line of input that a thread was waiting for


class ForkCheckpoint(Checkpoint):
    """A copy of the game's process. It exits when its socket closes, so it cannot outlive us."""

    def __init__(self, wire: Wire, known: Known) -> None:
        self.known = known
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


class SetAside(Checkpoint):
    """The live process itself, paused at the newest frame with its connections, while another replays the past."""

    def __init__(self, process: GameProcess, known: Known, picture: dict[str, int] | None) -> None:
        self.process: GameProcess | None = process  # None once it has been taken back or discarded
        self.known = known
        self.picture = picture

    @property
    def is_lost(self) -> bool:
        return self.process is None or self.process.exit_status() is not None

    def weigh(self) -> int:
        return 0

    def discard(self) -> None:
        process, self.process = self.process, None
        if process is not None:
            process.stop(is_parked=True)
