"""The commands that pause, step and restart the game."""

from ..core.commands.registry import Call, Source, command
from ..core.engine import Engine
from ..core.errors import CommandError
from ..core.game import LOADING_TIMEOUT_FACTOR
from ..core.jobs import Job, Yield
from ..core.spec import GameKind
from .seek import Seeker


class TransportCommands:
    def __init__(self, engine: Engine, kind: GameKind, seeker: Seeker) -> None:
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
        self._engine.paused, self._engine.steps_left = False, 0

    @command("step", at_line=True)
    def step(self, frames: int = 1) -> Job[None]:
        """Pause, then run FRAMES frames as fast as they go, each one tick long. It stops early if the game does."""
        engine = self._engine
        if frames < 0:
            raise CommandError(f"step FRAMES: expected 0 or more, got {frames}")
        if not (frames and self._is_hung_but_working()):
            engine.require_no_failure()
        engine.paused = True
        engine.skip_gap()
        if engine.state != "ended":
            engine.steps_left += frames
        earlier, blocks = engine.replay.divergence, self._seeker.blocks
        try:
            yield from self._wait_for_hung_frame()
            while engine.steps_left or engine.is_on_its_way:
                yield Yield.WAITING
        except GeneratorExit:  # Whoever asked has left.
            engine.steps_left = 0
            raise
        self._seeker.require_not_blocked_since(blocks)
        if engine.replay.divergence not in (None, earlier):
            raise CommandError(str(engine.replay.divergence))
        self._engine.require_no_failure()

    @command("wait", at_line=True)
    def wait(self, call: Call, frames: int = 1) -> Job[None]:
        """Hold the commands behind this one until FRAMES more frames have run. Headless, it is `step`."""
        engine, run = self._engine, self._engine.run
        if frames < 0:
            raise CommandError(f"wait FRAMES: expected 0 or more, got {frames}")
        is_script = call.client is not None and call.client.is_headless
        # What a bind or the game set off must not add frames to a script's own.
        if (is_script and engine.paused) or not (engine.real_time or call.source in (Source.BINDS, Source.GAME)):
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

    @command("cancel", interrupts=True)
    def cancel(self) -> None:
        """Stop the commands that are under way, and drop those that wait behind them."""
        self._engine.steps_left = 0
        self._seeker.stop()
        self._engine.buffer.cancel_waiting()

    @command("status", any_time=True, show=lambda status: "{state} ({kind})".format(**status))
    def status(self) -> dict[str, str]:
        """Say whether the game is running, paused, ended, crashed or hung, and which kind it is."""
        return {"state": self._engine.state, "kind": self._kind}

    def _is_hung_but_working(self) -> bool:
        return self._engine.state == "hung" and self._engine.is_still_trying

    def _wait_for_hung_frame(self) -> Job[None]:
        """Wait as long as for loading. If the frame is still not over by then, drop the steps."""
        engine = self._engine
        if not self._is_hung_but_working():
            return
        seconds = engine.cvars.require("framescope.com_hangSeconds").value * LOADING_TIMEOUT_FACTOR
        engine.log.info(f"Frame {engine.frame + 1} is still running. Waiting up to {seconds:g} s more for it.")
        until_ms = engine.time.real_ms() + seconds * 1000
        while self._is_hung_but_working() and engine.steps_left:
            if engine.time.real_ms() >= until_ms:
                engine.steps_left = 0
            yield Yield.WAITING

    def _start_again(self, call: Call, reload: bool) -> Job[None]:
        engine = self._engine
        if call.source is Source.CONFIG:
            raise CommandError("a config that runs at boot cannot begin boot again")
        engine.restart(reload)
        while engine.boot.busy:
            yield Yield.WAITING
        if engine.boot.failure:
            raise CommandError(engine.boot.failure)
