"""Keeps the engine's cvars and a hosted game's variables in step, by asking it between its frames."""

from collections.abc import Callable

from ..core.cvars.variable import Variable
from ..core.engine import Engine
from ..core.jobs import Job
from ..probe.protocol import ReadTunables, TunablesRead
from .mirror import CvarMirror
from .requests import Requests


class HostedTunables:
    """Reads back the constants and class attributes that the game may have changed."""

    def __init__(
        self, engine: Engine, requests: Requests, hang_seconds: Variable, is_loaded: Callable[[], bool]
    ) -> None:
        self.mirror = CvarMirror(engine.cvars, engine.tuning.write, engine.tuning.overrides.follow_constant)
        self.is_stale = True
        self._engine = engine
        self._log = engine.log
        self._requests = requests
        self._hang_seconds = hang_seconds
        self._is_loaded = is_loaded
        self._needs_everything = False  # The process is another, so what it last reported is not what we last heard.
        self._warned_of_stale = False
        self._pending_read: int | None = None

    def start_again(self) -> None:
        """Prepare for another process, whose tunables may all differ."""
        self._pending_read = None
        self.is_stale = self._needs_everything = True

    def sync(self) -> Job[None]:
        """Wait until the cvars show the game's present values, or the game cannot answer."""
        self.refresh()
        while self._pending_read is not None and self._requests.can_be_answered:
            yield from self._requests.wait_for(self._pending_read, self._hang_seconds.value)
            self.refresh()
        if self._is_loaded() and self.is_stale and not self._requests.can_be_answered and not self._warned_of_stale:
            self._warned_of_stale = True
            self._log.warning("the game cannot answer, so its cvars are shown as they were last read")

    def refresh(self) -> None:
        """Ask for the values that have changed, if any may have, without waiting."""
        if self.is_stale and self._pending_read is None and self._is_loaded() and self._requests.can_be_answered:
            self.is_stale = False
            self._pending_read = self._requests.new_id()
            request = ReadTunables(kind="read_tunables", id=self._pending_read, everything=self._needs_everything)
            self._requests.send(request, self._take_changes)

    def _take_changes(self, response: TunablesRead) -> None:
        self.mirror.update(response["tunables"], self._needs_everything)
        self._pending_read = None
        self._needs_everything = False
        if response["tunables"]:
            self._engine.views_changed()
