"""Steps and seeks on behalf of a command, and waits until the game has arrived."""

from ..core.cvars.variable import Variable
from ..core.engine import Engine
from ..core.errors import CommandError
from ..core.game import LOADING_TIMEOUT_FACTOR
from ..core.jobs import Job, Yield
from .seek import Seeker


class Transport:
    """Moves the game for a command. Each method raises `CommandError` if the game does not get where it was sent."""

    def __init__(self, engine: Engine, seeker: Seeker, hang_seconds: Variable) -> None:
        self._engine = engine
        self._seeker = seeker
        self._hang_seconds = hang_seconds

    def step(self, frames: int = 1) -> Job[None]:
        """Pause, and run FRAMES frames."""
        engine = self._engine
        control = self._engine.control
        if not (frames and self._is_hung_but_working()):
            engine.require_no_failure()
        control.step(0 if engine.state == "ended" else frames)
        engine.ignore_elapsed_time()
        earlier_divergence = engine.replay.divergence
        times_blocked = self._seeker.times_blocked
        try:
            yield from self._wait_for_hung_frame()
            while control.steps_left or engine.is_seeking_or_in_frame or engine.is_booting:
                yield Yield.WAITING
        except GeneratorExit:  # Whoever asked has left.
            control.drop_steps()
            raise
        self._seeker.require_not_blocked_since(times_blocked)
        if engine.replay.divergence not in (None, earlier_divergence):
            raise CommandError(str(engine.replay.divergence))
        engine.require_no_failure()

    def seek(self, frame: int) -> Job[None]:
        """Pause, and put the game at FRAME."""
        yield from self.until_booted()
        self.require_frame(frame)
        self._engine.halt("seek")
        self._seeker.go(frame)
        yield from self._seeker.arrival()
        self.require_true_frame(frame)

    def until_booted(self) -> Job[None]:
        while self._engine.boot.busy:
            self._engine.finish_loading()
            yield Yield.WAITING
        if self._engine.boot.failure:
            raise CommandError(self._engine.boot.failure)

    def require_frame(self, frame: int) -> None:
        """Check that the history has FRAME."""
        newest = self._engine.replay.history.newest
        if not 0 <= frame <= newest:
            raise CommandError(f"there is no frame {frame}: the history goes from 0 to {newest}")

    def require_true_frame(self, target: int) -> None:
        """Check that a seek to TARGET has not diverged, failed or ended early."""
        engine = self._engine
        if engine.replay.divergence is not None:
            raise CommandError(str(engine.replay.divergence))
        engine.require_no_failure()
        if engine.state == "ended" and engine.frame < target:
            raise CommandError(f"the game now ends at frame {engine.frame}, before frame {target}")

    def _is_hung_but_working(self) -> bool:
        return self._engine.state == "hung" and self._engine.control.has_open_frame

    def _wait_for_hung_frame(self) -> Job[None]:
        """Wait as long as for loading. If the frame is still not over by then, drop the steps."""
        engine = self._engine
        if not self._is_hung_but_working():
            return
        seconds = self._hang_seconds.value * LOADING_TIMEOUT_FACTOR
        engine.log.info(f"Frame {engine.frame + 1} is still running. Waiting up to {seconds:g} s more for it.")
        until_ms = engine.time.real_ms() + seconds * 1000
        while self._is_hung_but_working() and engine.control.steps_left:
            if engine.time.real_ms() >= until_ms:
                engine.control.drop_steps()
            yield Yield.WAITING
