"""Runs a native game's code in its surroundings, and contains its exceptions and endless loops."""

import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from ..core.cvars.variable import Variable
from ..core.engine import Engine
from ..core.errors import FatalError, GameError
from ..core.game import LOADING_TIMEOUT_FACTOR, Failure, Outcome
from ..probe.debugging.tracebacks import describe, with_advice
from ..probe.debugging.watchdog import Hung, call_with_deadline
from ..probe.host.launch_advice import Launch, launch_advice
from ..probe.sandbox.worker_stops import why_worker_stopped
from ..render.canvas import Canvas
from .environment import Environment
from .probe_adapter import ProbeAdapter


class Guard:
    def __init__(
        self,
        engine: Engine,
        environment: Environment,
        subject: ProbeAdapter,
        hang_seconds: Variable,
        gl_canvas: Callable[[], Canvas | None],
        launch: Launch,
    ) -> None:
        """There is a GL_CANVAS if the game makes GL calls of its own."""
        self._engine = engine
        self._environment = environment
        self._adapter = subject
        self._hang_seconds = hang_seconds
        self._gl_canvas = gl_canvas
        self._launch = launch

    def patiently(self, work: Callable[[], object]) -> Outcome:
        return self.run(lambda: (work(), Outcome("ran"))[1], LOADING_TIMEOUT_FACTOR)

    def quietly(self, work: Callable[[], object]) -> Outcome:
        """Our own work, which may run the game's code, and whose failure is no crash."""
        at_crash = self._adapter.crashed_in
        outcome = self.patiently(work)
        self._adapter.crashed_in = at_crash
        return outcome

    def run(self, work: Callable[[], Outcome], patience: float = 1) -> Outcome:
        outcome = self._contain(work, patience)
        # The game may have caught the exception that was to stop it, or it may have been raised in a thread.
        why, self._environment.why_blocked = self._environment.why_blocked, ""
        if not (sandbox := self._environment.sandbox).context.is_live:
            why = why_worker_stopped(sandbox.files.ledger.scratch) or why
        return Outcome("blocked", Failure(why)) if why else outcome

    def _contain(self, work: Callable[[], Outcome], patience: float) -> Outcome:
        try:
            with self.as_game():
                return call_with_deadline(self._hang_seconds.value * patience, work)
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
        if (canvas := self._gl_canvas()) is not None:
            canvas.bind()
        try:
            with self._environment.entered():
                yield
        finally:
            if self._gl_canvas() is not None:
                self.blame_gl_errors()

    def blame_gl_errors(self) -> None:
        """Before our own next call can be the one that reports them."""
        from ..render.gl import drain_errors

        if errors := drain_errors():
            self._engine.log.warning(f"the game's GL calls left {', '.join(errors)}")
