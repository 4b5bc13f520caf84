"""A hosted game's checkpoints: a fork of its process, a snapshot in that, or the live process itself set aside."""

from typing import NamedTuple

from ..core.game import Checkpoint
from ..core.window_requests import WindowRequests
from ..probe.frame_report import SharedPicture
from .process.base import Fork, GameProcess
from .snapshots import ProcessSnapshots
from .sounds import SoundState


class SavedState(NamedTuple):
    """What the engine knew of the game when a checkpoint was taken."""

    title: str
    size: tuple[int, int]
    wait_ms: float | None
    budget_ms: float
    window_requests: WindowRequests
    has_open_resources: bool
    compiled: frozenset[str]  # the game's files that the process had compiled
    sounds: SoundState
    threads_line: int | None  # the number of the line of input that a thread was waiting for


class HostedCheckpoint(Checkpoint):
    """A fork of the game's process or a snapshot in it, with the engine's state that goes with it.

    The game takes the snapshot if it cannot fork. Which of the two this is, is known once the game has answered.
    """

    def __init__(self, fork: Fork | None, snapshots: ProcessSnapshots, number: int, state: SavedState) -> None:
        self.snapshots = snapshots
        self.number = number  # of the snapshot
        self.state = state
        self._fork = fork

    @property
    def fork(self) -> Fork | None:
        """The fork, unless there is none or it has gone."""
        if self._fork is not None and self._fork.is_lost:
            self._fork.discard()
            self._fork = None
        return self._fork

    @property
    def is_snapshot(self) -> bool:  # type: ignore[override]
        return self.fork is None and self.snapshots.has(self.number)

    @property
    def place(self) -> int:
        place = self.snapshots.place_of(self.number)
        return 0 if place is None else place["stack"] ^ place["set_up"]

    @property
    def why_unusable(self) -> str:
        return self.snapshots.why_not_restorable(self.number) if self.is_snapshot else ""

    @property
    def is_lost(self) -> bool:
        return self.fork is None and not self.snapshots.has(self.number)

    def weigh(self) -> int:
        weight = self.snapshots.weigh(self.number)
        return weight if self._fork is None else weight + self._fork.weigh()

    def discard(self) -> None:
        if self._fork is not None:
            self._fork.discard()
        self.snapshots.drop(self.number)


class SetAside(Checkpoint):
    """The live process itself, paused at the newest frame with its connections, while another replays the past."""

    def __init__(
        self,
        process: GameProcess,
        snapshots: ProcessSnapshots,
        state: SavedState,
        picture: SharedPicture | None,
        is_live: bool,
    ) -> None:
        self.is_live = is_live  # If not, it has come to its frame by a replay, and has yet to use the real files.
        self.process: GameProcess | None = process  # None once it has been restored or discarded
        self.snapshots = snapshots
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
            self.snapshots.lose_all()
            process.stop(is_parked=True)
