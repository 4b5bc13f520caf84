"""What the engine needs from the operating system in order to run a game in another process."""

import contextlib
import math
import os
import subprocess
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from ...core.errors import FatalError
from ...core.log import Channel
from ...core.spec import GameSpec
from ...probe.host.wire import Wire
from ...probe.protocol import TakeSnapshot, ToEngine, ToGame, Wake
from ...probe.toolkit_table import TOOLKITS
from ...systems.storage.file_io import reason
from ..stack_dump import is_whole
from .channels import GameOutput, SharedPixels, StackDumps, TextPipe

LAUNCHER = Path(__file__).resolve().parents[2] / "probe" / "launch.py"

# How often to look at what an event loop cannot wait on: in general, and while data is moving.
POLL_MS = 15.0
SOON_MS = 1.0

_FLUSH_TIMEOUT_SECONDS = 0.5  # A parked game takes a few milliseconds to write out its files.
_STACK_TIMEOUT_SECONDS = 1


class Fork(ABC):
    """A waiting copy of the game's process, which can be restored any number of times."""

    @property
    @abstractmethod
    def is_lost(self) -> bool:
        """Whether it was refused, or has died."""

    @abstractmethod
    def weigh(self) -> int:
        """Return the bytes of memory that it takes up."""

    @abstractmethod
    def discard(self) -> None: ...


class GameProcess(ABC):
    """A hosted game's process and its channels. Neither it nor its children outlive the engine, even a killed one.

    Only `stop` may block.
    """

    wire: Wire[ToGame, ToEngine]
    pid: int  # It is 0 from `restore` until `restored`.

    def __init__(self, spec: GameSpec, seed: int, new_pipe: Callable[[], TextPipe]) -> None:
        """Start the interpreter that will host the game. It waits for a `launch` message."""
        self._stack_deadline: float | None = None  # in real seconds
        with contextlib.ExitStack() as resources:
            self._pixels = resources.enter_context(contextlib.closing(SharedPixels()))
            pipes = [resources.enter_context(contextlib.closing(new_pipe())) for _ in range(3)]
            self._stack = StackDumps(pipes[0])
            self._output = GameOutput(*pipes[1:])
            self._start(spec, seed, resources)
            for pipe in pipes:
                pipe.close_write_end()
            self._resources = resources.pop_all()

    @abstractmethod
    def descriptors(self) -> tuple[int, ...]:
        """Return the descriptors that an event loop can wait on for a message or for output."""

    def poll_ms(self, is_busy: bool) -> float:
        """Return how soon to look again, for what `descriptors` cannot show. IS_BUSY if the game's code may run."""
        if self.wire.has_unsent:  # The socket is full.
            return SOON_MS if self.wire.is_draining else POLL_MS
        return math.inf if self._stack_deadline is None or time.perf_counter() > self._stack_deadline else POLL_MS

    def read_output(self, write: Callable[[Channel, str], None]) -> None:
        """Pass WRITE all that the game printed before its last message, but only a bounded part of a flood."""
        self._output.read(write)

    def pixels(self, offset: int, length: int) -> memoryview:
        """Return a part of the shared memory that holds the game's pictures."""
        return self._pixels.view(offset, length)

    def poll_stack(self) -> str | None:
        """Ask a stuck game for a `faulthandler` dump. Return None until it has come, or has had time to."""
        if self._stack_deadline is None:
            self._stack.clear()
            self._stack_deadline = time.perf_counter() + _STACK_TIMEOUT_SECONDS
            self._request_stack()
        dump = self._stack.read()
        return dump if is_whole(dump) or time.perf_counter() >= self._stack_deadline else None

    def cancel_stack_request(self) -> None:
        """Make the next `poll_stack` ask again, because the game has moved on."""
        self._stack_deadline = None

    @abstractmethod
    def exit_status(self) -> int | None:
        """Return the exit status, or None while the process runs."""

    @abstractmethod
    def describe_exit(self, status: int) -> tuple[str, str]:
        """Return words such as "exited with status 1", and the `faulthandler` dump if the process crashed."""

    def take_fork(self, fallback: TakeSnapshot) -> Fork | None:
        """Ask a parked game to fork, or else for FALLBACK. If this system cannot fork, ask nothing and return None."""
        return None

    def restore(self, fork: Fork, wake: Wake, may_flush: bool) -> None:
        """Replace the running game by FORK. With MAY_FLUSH, the running one gets time to write out its files."""
        raise TypeError("this process has taken no forks")

    def restored(self, pid: int) -> None:
        """Take note that the restored game has answered, from the process PID."""
        self.pid = pid

    def stop(self, is_parked: bool) -> None:
        """End the process and all that it has started. A parked game first gets a moment to write out its files."""
        self.wire.close()
        deadline = time.perf_counter() + (_FLUSH_TIMEOUT_SECONDS if is_parked else 0)
        while self.pid and self.exit_status() is None and time.perf_counter() < deadline:
            time.sleep(0.001)
        self._resources.close()

    @abstractmethod
    def _start(self, spec: GameSpec, seed: int, resources: contextlib.ExitStack) -> None:
        """Call `_spawn`, set `wire` and `pid`, and add to RESOURCES what ends the process."""

    @abstractmethod
    def _request_stack(self) -> None:
        """Make the game's process dump its stack, whatever it is doing."""

    def _spawn(self, spec: GameSpec, seed: int, channels: Iterable[int], **options: Any) -> "subprocess.Popen[bytes]":
        """Run the launcher with the numbers of its CHANNELS. OPTIONS are for `Popen`."""
        try:
            return subprocess.Popen(
                [spec.python, "-u", LAUNCHER, *map(str, channels)],
                cwd=spec.cwd,
                env=game_environment(spec, seed),
                stdout=self._output.pipes["stdout"].write_end,
                stderr=self._output.pipes["stderr"].write_end,
                **options,
            )
        except OSError as error:
            raise FatalError(f"cannot run {spec.python}: {reason(error)}. Choose another with --python.") from None


def game_environment(spec: GameSpec, seed: int) -> dict[str, str]:
    """Return the environment variables for the game's process."""
    return {
        **os.environ,
        **TOOLKITS[spec.kind].environment,
        "PYTHONHASHSEED": str(seed),
        "PYTHONIOENCODING": "utf-8:backslashreplace",
    }
