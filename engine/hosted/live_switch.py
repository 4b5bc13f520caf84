"""Decides when a hosted game's process changes from replaying to using the real files and the network."""

from ..core.engine import Engine
from ..probe.sandbox.sandbox import GoLiveRequest
from ..systems.storage.run_store import RunStore
from .checkpoints import SetAside


class LiveSwitch:
    """Tracks which process is the live one. There is never more than one."""

    def __init__(self, engine: Engine, store: RunStore) -> None:
        self.is_live = False  # whether the running process is
        self.is_flushing = False  # whether the last live process was given time to write out its buffers
        self.aside: SetAside | None = None  # the live process, while another replays the past
        self._engine = engine
        self._store = store

    def go_live_if_due(self, frame: int) -> GoLiveRequest | None:
        """Return how to go live if a replay has brought the process to the newest frame, and otherwise None."""
        if self.is_live or not self._engine.replay.may_write:
            return None
        self.discard_aside()
        how = self._store.go_live(frame, self.is_flushing)
        self.is_live = True
        self.is_flushing = False
        return how

    def discard_aside(self) -> None:
        """Stop the process that was set aside, if there is one."""
        if self.aside is not None:
            self.aside.discard()
