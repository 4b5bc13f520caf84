"""Tracks whether a hosted game's process is running, waiting, hung or dead, and explains the last two."""

from pathlib import Path

from ..core.cvars.variable import Variable
from ..core.engine import Engine
from ..core.game import LOADING_TIMEOUT_FACTOR, Failure, Outcome
from .process.base import GameProcess
from .stack_dump import failure_with_stack


class Health:
    """The state of the process, as far as its messages and its silences show it."""

    def __init__(self, engine: Engine, hang_seconds: Variable, python: Path) -> None:
        self.busy_since_ms: float | None = None  # None while the game is waiting for the engine
        self.extra_seconds = 0.0  # that the running frame may take before it counts as hung
        self.has_said_hello = False
        self._engine = engine
        self._hang_seconds = hang_seconds
        self._python = python
        self.reset()

    def reset(self) -> None:
        """Start afresh, for another process."""
        self.is_loaded = False
        self.is_finished = False  # Its loop has ended or crashed, though the process may still answer.
        self.is_dead = False
        self.is_hung = False  # in a frame
        self.is_stuck = False  # in a question

    @property
    def can_answer(self) -> bool:
        return not self.is_dead and not self.is_hung

    @property
    def is_parked(self) -> bool:
        """Whether the game is waiting for a message."""
        return self.busy_since_ms is None and not self.is_stuck

    @property
    def why_no_restore(self) -> str:
        """Why the process cannot be set back to one of its snapshots, or "" if it can be."""
        if self.is_dead or self.is_finished:
            return "the game had stopped, and a snapshot cannot bring back its stack"
        return "the game hung" if self.is_hung or self.is_stuck else ""

    def check_for_hang(self, process: GameProcess) -> Outcome | None:
        """Return the outcome, once, if the game has been busy for too long."""
        if self.is_hung or self.busy_since_ms is None:
            return None
        seconds = self._hang_seconds.value * (1 if self.is_loaded else LOADING_TIMEOUT_FACTOR) + self.extra_seconds
        if self._engine.time.real_ms() - self.busy_since_ms < seconds * 1000:
            return None
        if process.wire.closed:
            self.is_dead = True
            why = "the game's process has left Framescope, as `os.execv` does; `restart` it"
            return Outcome("crashed", Failure(why))
        dump = process.poll_stack()
        if dump is None:
            return None
        self.is_hung = True
        self.is_dead = not self.is_loaded
        progress = "finished a frame" if self.is_loaded else "read input or waited"
        summary = f"the game has not {progress} in {seconds:g} s (see com_hangSeconds)"
        return Outcome("hung", failure_with_stack(summary, dump, is_fatal=False))

    def exited(self, process: GameProcess, status: int) -> Outcome | None:
        """Take note that the process has exited. Return the outcome, unless the game had already finished."""
        self.is_dead = True
        if self.is_finished:
            return None
        if status == 0 and self.has_said_hello:
            self._engine.log.write("notice", "The game's process left at once, with status 0, as `os._exit` does.")
            return Outcome("ended")
        how, dump = process.describe_exit(status)
        summary = f"the game's process {how}"
        if not self.has_said_hello:
            summary += f" before the game was reached. Check that {self._python} is Python 3.10 or later"
        return Outcome("crashed", failure_with_stack(summary, dump, is_fatal=True))
