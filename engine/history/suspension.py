"""Holds a game, with its checkpoints, while a fresh load of it replays its past."""

from typing import NamedTuple

from ..core.engine import Engine
from .checkpoint_scheduler import CheckpointScheduler
from .checkpoint_store import CheckpointEntry, CheckpointStore


class _SuspendedGame(NamedTuple):
    """A game that waits at the frame where a restart left it."""

    entry: CheckpointEntry
    checkpoints: CheckpointStore  # Its own. Restoring one of them ends it.
    has_open_resources: bool  # such as a connection, which ending it would lose
    is_live: bool  # If not, it is kept only for its checkpoints.


class Suspension:
    """Sets the game aside for a restart, and later takes it or its checkpoints back. It holds at most one game.

    The live game may have a connection, or a past, that no replay can make again. So a seek that returns to its frame
    hands back to it, and the process that replayed is thrown away.
    """

    def __init__(self, engine: Engine, scheduler: CheckpointScheduler) -> None:
        self._engine = engine
        self._scheduler = scheduler
        self._game: _SuspendedGame | None = None

    @property
    def entry(self) -> CheckpointEntry | None:
        """The checkpoint that stands for the suspended game itself, if there is one."""
        return None if self._game is None else self._game.entry

    @property
    def live_frame(self) -> int | None:
        """The frame at which the live game is waiting, if it is."""
        game = self._game
        return game.entry.frame if game is not None and game.is_live else None

    @property
    def would_lose_live_game(self) -> bool:
        """Whether restoring one of the suspended game's checkpoints would leave no way back to the live state."""
        game = self._game
        return game is not None and game.is_live and not game.checkpoints.has_one_at(game.entry.frame)

    # Setting the game aside

    @property
    def is_at_live_end(self) -> bool:
        """Whether the running game is the live one, at the newest frame."""
        replay = self._engine.replay
        return replay.mode == "live" and not (replay.is_behind or replay.is_foreign) and self._game is None

    def is_live_game_irreplaceable(self, restored: CheckpointEntry | None) -> bool:
        """Whether it has an open connection, or has passed a frame that no replay can and no checkpoint follows.

        A snapshot that follows such a frame does not count if RESTORED is a fork, since it ends with the live process.
        """
        game = self._engine.require_game()
        if game.has_open_resources or not (self._scheduler.has_unrepeatable and game.capabilities.has_own_process):
            return game.has_open_resources
        is_fork = restored is not None and not restored.checkpoint.is_snapshot
        return bool(game.why_no_checkpoints) or (is_fork and game.takes_snapshots)

    def before_restart(self, keeps_live_game: bool) -> None:
        """Set the running game aside if KEEPS_LIVE_GAME, or if its checkpoints are worth keeping."""
        game = self._engine.require_game()
        if (keeps_live_game or self._has_checkpoints_to_keep()) and (aside := game.set_aside()) is not None:
            entry = self._scheduler.entry_for(aside, has_edits=True)
            checkpoints = self._scheduler.checkpoints.hand_over()
            self._game = _SuspendedGame(entry, checkpoints, game.has_open_resources, keeps_live_game)

    def _has_checkpoints_to_keep(self) -> bool:
        """Whether a restart would lose checkpoints that may be the only way back to their frames."""
        engine = self._engine
        replay = engine.replay
        if self._game is not None or replay.changed_code or replay.versions.is_on_trial:
            return False
        kept = [entry.checkpoint for entry in self._scheduler.checkpoints.entries if not entry.checkpoint.is_lost]
        if not engine.require_game().capabilities.has_own_process:
            return bool(kept)
        if engine.control.end_state is not None:  # A snapshot cannot bring its stack back.
            return not all(checkpoint.is_snapshot for checkpoint in kept)
        return bool(kept) and replay.mode != "live"

    # Going back to it

    def live_entry_at(self, frame: int) -> CheckpointEntry | None:
        """Return `entry` if the live game is waiting at FRAME. A game that no longer fits the journal is dropped."""
        replay = self._engine.replay
        entry = self.entry
        if entry is not None and (not entry.is_valid_for(replay.journal) or replay.changed_code):
            self.drop()
        return entry if self.live_frame == frame and replay.loop is None else None

    def best_for(self, frame: int) -> CheckpointEntry | None:
        """Return the suspended game's last usable checkpoint up to FRAME, unless that would cost it a connection."""
        game = self._game
        if game is None or game.has_open_resources:
            return None
        return game.checkpoints.best_for(frame, self._engine.journal)

    def resume(self) -> None:
        """Note that the suspended game is running again. The checkpoints of the process that replayed go with that."""
        game, self._game = self._game, None
        if game is not None:
            self._scheduler.checkpoints.replace_with(game.checkpoints)

    # Letting it go

    def forget(self, frame: int) -> None:
        """Drop all that is later than FRAME."""
        if self._game is not None and frame < self._game.entry.frame:
            self.drop()
        elif self._game is not None:
            self._game.checkpoints.drop_after(frame)

    def drop_if_useless(self, is_replay_true: bool) -> None:
        """Drop a game whose code is out of date, or that is only kept for its checkpoints once a replay has caught up.

        IS_REPLAY_TRUE says that the running game has neither failed nor diverged.
        """
        if self._game is None:
            return
        engine = self._engine
        is_at_rest = engine.control.seek_target is None and not engine.require_game().is_awaiting_answer
        has_caught_up = engine.replay.mode == "live" and is_at_rest and is_replay_true
        if engine.replay.changed_code or (has_caught_up and not self._game.is_live):
            self.drop()

    def drop(self) -> None:
        game, self._game = self._game, None
        if game is not None:
            game.checkpoints.drop_after(-1)
            game.entry.checkpoint.discard()
