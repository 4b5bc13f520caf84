"""Handles recoverable errors, and has the commands that provoke each kind of fault."""

import time
from collections.abc import Callable

from ..core.commands.registry import command
from ..core.cvars.variable import Variable
from ..core.engine import Engine
from ..core.errors import CommandError
from ..core.service import Service
from ..probe.watchdog import Hung, call_with_deadline
from ..render.graphics import Graphics

_CHAIN_GAP_MS = 100
_FATAL_CHAIN = 5
_MAX_STALL_SECONDS = 60


class ErrorRecovery(Service):
    """Decides whether an error is recovered from or is fatal, as Doom 3 does."""

    def __init__(
        self, engine: Engine, graphics: Graphics, hang_seconds: Variable, recover: Callable[[str], None]
    ) -> None:
        """RECOVER stops the level or the game, and shows the message that it is given."""
        self._recover = recover
        self._engine = engine
        self._graphics = graphics
        self._hang_seconds = hang_seconds
        self._chain = 0
        self._last_ms = 0.0
        self._is_recovering = False

    def game_erred(self, message: str) -> None:
        self.report(message)

    def report(self, message: str, is_logged: bool = False) -> None:
        """Recover from the error MESSAGE, or stop the engine if that is not safe."""
        engine = self._engine
        now_ms = self._engine.time.real_ms()
        self._chain = self._chain + 1 if now_ms - self._last_ms < _CHAIN_GAP_MS else 1
        self._last_ms = now_ms
        engine.note_failure()
        reasons = {
            "it came during boot": engine.boot.busy,
            "it came during another error": self._is_recovering,
            "there is no GL to show it with": self._graphics.is_off,
            f"it is the {_FATAL_CHAIN}th in quick succession": self._chain >= _FATAL_CHAIN,
        }
        if why := next((why for why, holds in reasons.items() if holds), ""):
            self._chain = 0
            engine.fail(f"{message} (fatal because {why})")
            return
        if not is_logged:
            engine.log.error(message)
        self._is_recovering = True
        try:
            self._recover(message)
        finally:
            self._is_recovering = False

    @command("error")
    def error(self, *message: str) -> None:
        """Provoke a recoverable error: the game goes to its main menu, or else pauses. The engine goes on."""
        text = " ".join(message) or "an error was asked for"
        if self._engine.state in ("running", "paused"):
            self.report(text, is_logged=True)
        raise CommandError(text)

    @command("crash")
    def crash(self, *message: str) -> None:
        """Provoke a fatal error: no frame runs until `restart`, and a standalone game exits."""
        self._engine.fail(" ".join(message) or "a crash was asked for")
        raise CommandError("the engine has stopped; `restart` starts it again")

    @command("freeze")
    def freeze(self, seconds: float = 1) -> None:
        """Hold up everything but the async tic for SECONDS. Beyond com_hangSeconds, that is reported as a hang."""
        try:
            call_with_deadline(self._hang_seconds.value, _stall, seconds)
        except Hung as hang:
            self._engine.fail(f"{hang} (see com_hangSeconds)", "hung")
            raise CommandError("the engine has hung; `restart` starts it again") from None

    @command("hitch")
    def hitch(self, ms: float = 100) -> None:
        """Make the current frame MS milliseconds longer."""
        _stall(ms / 1000)


def _stall(seconds: float) -> None:
    if not 0 <= seconds <= _MAX_STALL_SECONDS:
        raise CommandError(f"expected from 0 to {_MAX_STALL_SECONDS} seconds, got {seconds:g}")
    time.sleep(seconds)
