"""Answers the probe when the game loads a JSON or TOML file: whether it is a save, and which version a replay gets."""

from collections.abc import Callable, Set

from ..probe.data.loaded import DataReply
from ..probe.source.instrument import portable_digest
from .journal.data_versions import DataFile
from .journal.replay import Replay
from .number_overrides import NumberOverrides


class DataFiles:
    """Keeps each version of the data files in the history, and keeps tuned values out of saves."""

    def __init__(self, overrides: NumberOverrides, replay: Callable[[], Replay]) -> None:
        self.saves: frozenset[str] = frozenset()  # the real paths that the game has written in earlier runs
        self._written: Set[str] = frozenset()  # in this run
        self._overrides = overrides
        self._replay = replay

    def begin_run(self) -> None:
        """Count what the previous run has written among the saves. They stay the same for a run, as replays need."""
        self.saves |= self._written
        self._written = self._replay().versions.written_by_game

    def all_written(self) -> Set[str]:
        """Return the real paths that the game has written, in this run or an earlier one."""
        return self.saves | self._written

    def on_load(self, path: str, module: str, data: bytes) -> DataReply:
        """Note that the game has read DATA from PATH. The names of its numbers begin with MODULE."""
        replay = self._replay()
        if path in self.saves and not (replay.is_foreign and _is_tuned_in_journal(replay, module)):
            if not replay.is_foreign:
                self._overrides.drop_those_in(path, "the game writes that file")
            return DataReply(is_save=True)
        versions = replay.versions.data
        name = f"data {module}"
        moment = replay.moment
        if replay.mode != "live" and versions.recall(name, moment) is None:
            moment = versions.next_change(name, moment) or moment  # A thread may come to it sooner than it did live.
        if replay.mode != "live" and (earlier := versions.recall(name, moment)) is not None:
            change = versions.next_change(name, moment)
            return DataReply(False, None if earlier.data == data else earlier.data, change and change // 2)
        is_first = not versions.has(name)
        is_in_history = replay.mode == "live" or replay.is_running  # An `eval` in the past is not.
        if is_in_history and versions.keep(name, moment, DataFile(path, data), path) and is_first:
            is_older_recording = replay.is_foreign and name not in replay.journal.tables["code"]
            if not is_older_recording:
                replay.note_code(name, path, portable_digest(data))
        return DataReply(until=None if is_in_history else 0)


def _is_tuned_in_journal(replay: Replay, module: str) -> bool:
    """Return whether a recording sets a number of MODULE, as it may if nobody knew yet that the file is a save."""
    edited = (edit.name for edits in replay.journal.edits.values() for edit in edits if edit.kind == "set")
    return any(name.startswith(module + ".") for name in (*replay.journal.tables["starting"], *edited))
