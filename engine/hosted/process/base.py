"""What the engine needs from the operating system in order to run a game in another process."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable
from pathlib import Path

from ...core.log import Channel
from ...core.spec import GameSpec
from ...probe.host.wire import Wire
from ...probe.protocol import ToEngine, ToGame, Wake
from ...probe.toolkit_table import TOOLKITS

LAUNCHER = Path(__file__).resolve().parents[2] / "probe" / "launch.py"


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

    @abstractmethod
    def descriptors(self) -> tuple[int, ...]:
        """Return the descriptors that an event loop can wait on for a message or for output."""

    @abstractmethod
    def read_output(self, write: Callable[[Channel, str], None]) -> None:
        """Pass WRITE all that the game printed before its last message, but only a bounded part of a flood."""

    @abstractmethod
    def pixels(self, offset: int, length: int) -> memoryview:
        """Return a part of the shared memory that holds the game's pictures."""

    @abstractmethod
    def poll_stack(self) -> str | None:
        """Ask a stuck game for a `faulthandler` dump. Return None until it has come, or has had time to."""

    @abstractmethod
    def cancel_stack_request(self) -> None:
        """Make the next `poll_stack` ask again, because the game has moved on."""

    @abstractmethod
    def exit_status(self) -> int | None:
        """Return the exit status, or None while the process runs."""

    @abstractmethod
    def describe_exit(self, status: int) -> tuple[str, str]:
        """Return words such as "exited with status 1", and the `faulthandler` dump if the process crashed."""

    @abstractmethod
    def take_fork(self) -> Fork | None:
        """Ask a parked game to save its state. Return None if this system has no way to."""

    @abstractmethod
    def restore(self, fork: Fork, wake: Wake, may_flush: bool) -> None:
        """Replace the running game by FORK. With MAY_FLUSH, the running one gets time to write out its files."""

    def restored(self, pid: int) -> None:
        """Take note that the restored game has answered, from the process PID."""
        self.pid = pid

    @abstractmethod
    def stop(self, is_parked: bool) -> None:
        """End the process and its forks. A parked game first gets a moment to write out its files."""


def game_environment(spec: GameSpec, seed: int) -> dict[str, str]:
    """Return the environment variables for the game's process."""
    return {
        **os.environ,
        **TOOLKITS[spec.kind].environment,
        "PYTHONHASHSEED": str(seed),
        "PYTHONIOENCODING": "utf-8:backslashreplace",
    }
