"""The engine's end of the forked copies that serve as checkpoints on Linux."""

import contextlib
import ctypes
import re
import weakref
from pathlib import Path

from ....probe.host.posix.wire import PosixWire
from ....probe.protocol import ProtocolError, ToEngine, ToGame
from ..base import Fork, GameProcess

_PR_SET_CHILD_SUBREAPER = 36

_processes_with_forks: weakref.WeakSet[GameProcess] = weakref.WeakSet()


class PosixFork(Fork):
    """A waiting copy of the game's process. It exits when its socket closes, so it cannot outlive the engine."""

    def __init__(self, wire: PosixWire[ToGame, ToEngine]) -> None:
        self.wire = wire
        self._pid = 0

    def replace(self, wire: PosixWire[ToGame, ToEngine]) -> None:
        """Switch to the new copy at WIRE, which this fork's process leaves behind as it is woken."""
        self.wire = wire
        self._pid = 0

    @property
    def is_lost(self) -> bool:
        while self.wire.receive():
            pass
        while self.wire.inbox:
            message = self.wire.inbox.popleft()
            if message["kind"] != "checkpoint_ready":
                raise ProtocolError(f"a checkpoint sent `{message['kind']}` before it was woken")
            self._pid = message["pid"]
        return self.wire.closed

    def weigh(self) -> int:
        """Return the proportional set size, in which a shared page is divided among the processes that share it."""
        if self.is_lost or not self._pid:
            return 0
        with contextlib.suppress(OSError):
            found = re.search(r"^Pss: +(\d+)", Path(f"/proc/{self._pid}/smaps_rollup").read_text(), re.MULTILINE)
            if found:
                return int(found[1]) << 10
        return 0

    def discard(self) -> None:
        self.wire.close()


def adopt_orphans(process: GameProcess, adopts: bool) -> None:
    """Start or stop adopting the orphaned copies of PROCESS.

    Only a parent learns how a process died, and a fork outlives the process that forked it.
    """
    if adopts:
        _processes_with_forks.add(process)
    else:
        _processes_with_forks.discard(process)
    ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, int(bool(_processes_with_forks)), 0, 0, 0)
