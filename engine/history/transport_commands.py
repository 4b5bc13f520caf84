"""The commands that pause, step and restart the game."""

from ..core.capabilities import GameKind
from ..core.commands.registry import Call, Source, command
from ..core.engine import Engine
from ..core.errors import CommandError
from ..core.jobs import Job, Yield
from .seek import Seeker
from .transport import Transport


class TransportCommands:
    """The commands that change or report the run state."""

    def __init__(self, engine: Engine, kind: GameKind, seeker: Seeker, transport: Transport) -> None:
        self._transport = transport
        self._seeker = seeker
        self._engine = engine
        self._kind = kind

    @command("pause", interrupts=True)
    def pause(self) -> Job[None]:
        """Stop running frames. This also ends a `step` or a `seek` that is under way."""
        self._engine.halt()
        if self._engine.replay.loop is None:  # A loop's seeks are short, and would otherwise end on any frame.
            self._seeker.stop()
        yield from self._seeker.arrival()

    @command("resume", at_line=True)
    def resume(self) -> None:
        """Run in real time again. Headless, frames still run only when they are stepped."""
        self._engine.require_no_failure()
        self._engine.control.resume()

    @command("step", at_line=True)
    def step(self, frames: int = 1) -> Job[None]:
        """Pause, then run FRAMES frames as fast as they go, each one tick long. It stops early if the game does."""
        if frames < 0:
            raise CommandError(f"step FRAMES: expected 0 or more, got {frames}")
        yield from self._transport.step(frames)

    @command("wait", at_line=True)
    def wait(self, call: Call, frames: int = 1) -> Job[None]:
        """Hold the commands behind this one until FRAMES more frames have run. Headless, it is `step`."""
        engine = self._engine
        run = self._engine.run
        if frames < 0:
            raise CommandError(f"wait FRAMES: expected 0 or more, got {frames}")
        is_script = call.client is not None and call.client.is_headless
        # What a bind or the game set off must not add frames to a script's own.
        if (is_script and engine.control.paused) or not (
            engine.real_time or call.source in (Source.BINDS, Source.GAME)
        ):
            yield from self.step(frames)
            return
        until = engine.frames_seen + frames
        while engine.frames_seen < until and engine.state in ("running", "paused") and engine.run == run:
            yield Yield.WAIT_FRAMES
        if is_script:
            self._engine.require_no_failure()

    @command("restart", interrupts=True)
    def restart(self, call: Call) -> Job[None]:
        """Load the game again from its files, with the same seed and the cvars that you changed."""
        return self._start_again(call, reload=False)

    @command("reloadEngine", interrupts=True)
    def reload_engine(self, call: Call) -> Job[None]:
        """Like `restart`, and also run the configs again and reopen the sound device."""
        return self._start_again(call, reload=True)

    @command("beginLoading", any_time=True)
    def begin_loading(self) -> Job[None]:
        """Load a game that is waiting for an editor's breakpoints. The debug adapter does this."""
        self._engine.waits_to_load = False
        self._engine.tick_soon()
        return self._until_loaded()

    @command("cancel", interrupts=True)
    def cancel(self) -> None:
        """Stop the commands that are under way, and drop those that wait behind them."""
        self._engine.control.drop_steps()
        self._seeker.stop()
        self._engine.buffer.cancel_waiting()

    @command("status", any_time=True, show=lambda status: "{state} ({kind})".format(**status))
    def status(self) -> dict[str, str]:
        """Say whether the game is running, paused, ended, crashed or hung, and which kind it is."""
        return {"state": self._engine.state, "kind": self._kind}

    def _start_again(self, call: Call, reload: bool) -> Job[None]:
        engine = self._engine
        if call.source is Source.CONFIG:
            raise CommandError("a config that runs at boot cannot begin boot again")
        engine.restart(reload)
        yield from self._until_loaded()

    def _until_loaded(self) -> Job[None]:
        engine = self._engine
        while engine.is_booting:
            yield Yield.WAITING
        if engine.boot.failure:
            raise CommandError(engine.boot.failure)
