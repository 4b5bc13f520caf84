"""A hosted game's checkpoints: a fork of its process, or the live process itself set aside."""

from typing import NamedTuple

from ..core.game import Checkpoint
from ..core.window_requests import WindowRequests
from ..probe.frame_report import SharedPicture
from .process.base import Fork, GameProcess
from .sounds import SoundState


class SavedState(NamedTuple):
    """What the engine knew of the game when a checkpoint was taken."""

    title: str
    size: tuple[int, int]
    wait_ms: int | None
    budget_ms: int
    window_requests: WindowRequests
    has_open_resources: bool
    compiled: frozenset[str]  # the game's files that the process had compiled
    sounds: SoundState
    threads_line: int | None  # the number of the line of input that a thread was waiting for


class ForkCheckpoint(Checkpoint):
    """A fork of the game's process, with the engine's state that goes with it."""

    def __init__(self, fork: Fork, state: SavedState) -> None:
        self.fork = fork
        self.state = state

    @property
    def is_lost(self) -> bool:
        return self.fork.is_lost

    def weigh(self) -> int:
        return self.fork.weigh()

    def discard(self) -> None:
        self.fork.discard()


class SetAside(Checkpoint):
    """The live process itself, paused at the newest frame with its connections, while another replays the past."""

    def __init__(self, process: GameProcess, state: SavedState, picture: SharedPicture | None) -> None:
        self.process: GameProcess | None = process  # None once it has been restored or discarded
        self.state = state
        self.picture = picture

    @property
    def is_lost(self) -> bool:
        return self.process is None or self.process.exit_status() is not None

    def weigh(self) -> int:
        return 0

    def discard(self) -> None:
        process, self.process = self.process, None
        if process is not None:
            process.stop(is_parked=True)
