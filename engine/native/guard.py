"""Runs a native game's code in its environment, and catches its exceptions and endless loops."""

import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from ..core.cvars.variable import Variable
from ..core.engine import Engine
from ..core.errors import FatalError, GameError
from ..core.game import LOADING_TIMEOUT_FACTOR, Failure, Outcome
from ..probe.debugging.tracebacks import describe, with_advice
from ..probe.host.launch_advice import Launch, launch_advice
from ..probe.sandbox.worker_stops import why_worker_stopped
from ..probe.watchdog import Hung, call_with_deadline
from ..render.canvas import Canvas
from .environment import Environment
from .probe_adapter import ProbeAdapter


class Guard:
    """Turns whatever the game's code does into an `Outcome`."""

    def __init__(
        self,
        engine: Engine,
        environment: Environment,
        adapter: ProbeAdapter,
        hang_seconds: Variable,
        gl_canvas: Callable[[], Canvas | None],
        launch: Launch,
    ) -> None:
        """GL_CANVAS returns a canvas only if the game makes GL calls of its own."""
        self._engine = engine
        self._environment = environment
        self._adapter = adapter
        self._hang_seconds = hang_seconds
        self._gl_canvas = gl_canvas
        self._launch = launch

    def run_long(self, work: Callable[[], object]) -> Outcome:
        """Run WORK with the time limit of loading."""

        def run_to_end() -> Outcome:
            work()
            return Outcome("ran")

        return self.run(run_to_end, LOADING_TIMEOUT_FACTOR)

    def run_ours(self, work: Callable[[], object]) -> Outcome:
        """Run work of our own that may call the game's code. If it fails, the stack of an earlier crash is kept."""
        at_crash = self._adapter.crashed_in
        outcome = self.run_long(work)
        self._adapter.crashed_in = at_crash
        return outcome

    def run(self, work: Callable[[], Outcome], timeout_factor: float = 1) -> Outcome:
        """Run WORK, for at most TIMEOUT_FACTOR times `com_hangSeconds`."""
        outcome = self._contain(work, timeout_factor)
        # The game may have caught the exception that was to stop it, or it may have been raised in a thread.
        why = self._environment.why_blocked
        self._environment.why_blocked = ""
        sandbox = self._environment.sandbox
        if not sandbox.context.is_live:
            why = why_worker_stopped(sandbox.files.ledger.scratch) or why
        return Outcome("blocked", Failure(why)) if why else outcome

    def _contain(self, work: Callable[[], Outcome], timeout_factor: float) -> Outcome:
        try:
            with self.as_game():
                return call_with_deadline(self._hang_seconds.value * timeout_factor, work)
        except SystemExit as request:
            if request.code is not None and not isinstance(request.code, int):
                self._engine.log.write("stderr", str(request.code))
            return Outcome("ended")
        except GameError as error:
            return Outcome("ran", error=str(error) or "the game reported an error")
        except FatalError as error:
            return Outcome("crashed", Failure(str(error)))
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            self._adapter.crashed_in = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
            crash = with_advice(describe(error), launch_advice(error, self._launch))
            return Outcome("hung" if isinstance(error, Hung) else "crashed", Failure.from_probe(crash))

    @contextmanager
    def as_game(self) -> Iterator[None]:
        """Enter the game's environment, with its GL framebuffer bound if it has one."""
        if (canvas := self._gl_canvas()) is not None:
            canvas.bind()
        try:
            with self._environment.entered():
                yield
        finally:
            if self._gl_canvas() is not None:
                self.blame_gl_errors()

    def blame_gl_errors(self) -> None:
        """Log the GL errors that the game has left, before our own next call can raise them."""
        from ..render.gl import drain_errors

        if errors := drain_errors():
            self._engine.log.warning(f"the game's GL calls left {', '.join(errors)}")
