"""Holds a game, with its checkpoints, while a fresh load of it replays its past."""

from .checkpoint_store import CheckpointEntry, CheckpointStore


class SuspendedGame:
    """The live game, waiting at the newest frame.

    It may have a connection, or a past, that no replay can make again. So a seek that returns to its frame hands back
    to it, and the process that replayed is thrown away.
    """

    def __init__(
        self, entry: CheckpointEntry, checkpoints: CheckpointStore, has_open_resources: bool, is_live: bool
    ) -> None:
        self.entry = entry
        self.is_live = is_live  # If not, it is kept only for its checkpoints.
        self.checkpoints = checkpoints  # Its own. Restoring one of them ends it.
        self.has_open_resources = has_open_resources  # such as a connection, which ending it would lose

    @property
    def would_lose_live_game(self) -> bool:
        """Whether restoring one of its checkpoints would leave no way back to the live game's state."""
        return self.is_live and not self.checkpoints.has_one_at(self.entry.frame)

    def discard(self) -> None:
        self.checkpoints.drop_after(-1)
        self.entry.checkpoint.discard()
