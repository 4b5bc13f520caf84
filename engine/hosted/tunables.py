"""Keeps the engine's cvars and a hosted game's variables in step, by asking it between its frames."""

from collections.abc import Callable
from typing import Any

from ..core.cvars.variable import Variable
from ..core.engine import Engine
from ..core.jobs import Job
from ..probe.protocol import ReadTunables, TunablesRead, TunableWritten, WriteTunable
from .mirror import CvarMirror
from .requests import Requests


class HostedTunables:
    """Sends the user's values to the game, and reads back those that the game may have changed."""

    def __init__(
        self, engine: Engine, requests: Requests, hang_seconds: Variable, is_loaded: Callable[[], bool]
    ) -> None:
        self.mirror = CvarMirror(engine.cvars, self.write)
        self.restart_notes: dict[str, str] = {}
        self.is_stale = True
        self._engine = engine
        self._log = engine.log
        self._requests = requests
        self._hang_seconds = hang_seconds
        self._is_loaded = is_loaded
        self._needs_everything = False  # The process is another, so what it last reported is not what we last heard.
        self._warned_of_stale = False
        self._pending_read: int | None = None

    def start_again(self, restart_notes: dict[str, str]) -> None:
        """Prepare for another process, whose tunables may all differ."""
        self.restart_notes = dict(restart_notes)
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

    def write(self, name: str, value: Any, warns: bool = True) -> None:
        """Send a new value to the game. With WARNS, log it if the value has not reached all of the game."""
        if not self._requests.can_be_answered:
            return  # The override applies at the next restart.

        def check(response: TunableWritten) -> None:
            if response["error"]:
                self._log.warning(f"the game refused a new value for {name}: {response['error']}")
            elif not response["stale_uses"] or value == self.mirror.at_start.get(name):
                self.restart_notes.pop(name, None)
            elif name not in self.restart_notes:
                first, *others = response["stale_uses"]
                note = f"{first} (and {len(others)} more)" if others else first
                self.restart_notes[name] = note
                if warns:
                    self._log.warning(
                        f"{name} has not changed everywhere: {note}. `restart` applies it from the start."
                    )

        self._requests.send(
            WriteTunable(kind="write_tunable", id=self._requests.new_id(), name=name, value=value), check
        )
        self.is_stale = True

    def _take_changes(self, response: TunablesRead) -> None:
        self.mirror.update(response["tunables"], self._needs_everything)
        self._pending_read = None
        self._needs_everything = False
        if response["tunables"]:
            self._engine.views_changed()
