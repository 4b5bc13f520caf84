"""Holds the live process of a hosted game while a fresh process replays its past."""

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
        self.is_live = is_live  # If not, it was replaying, and is kept only for its snapshots.
        self.checkpoints = checkpoints  # Its own. Restoring one of them ends it.
        self.has_open_resources = has_open_resources  # such as a connection, which ending it would lose

    def discard(self) -> None:
        self.checkpoints.drop_after(-1)
        self.entry.checkpoint.discard()
