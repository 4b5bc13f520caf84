"""Keeps the data files that the game has loaded, and where in its code it loaded them."""

from __future__ import annotations

from collections.abc import Callable
from types import CodeType
from typing import Any, NamedTuple

from ..numbers.catalog import Amount
from ..numbers.numbers import Numbers
from .versions import DataVersion

_MOST_LOADS = 8  # that are kept for one file


class DataReply(NamedTuple):
    """What the engine says of a file that the game is loading."""

    is_save: bool = False  # The game has written it in an earlier run.
    data: bytes | None = None  # what a replay must load in place of the file on disk
    until: int | None = None  # the frame from which that may be another version


class CallSite(NamedTuple):
    """A call that the game's code was making."""

    code: CodeType
    line: int
    instruction: int
    callee: str  # the name of the function that it had entered


class Load(NamedTuple):
    """The latest load of one file from one place in the code."""

    version: DataVersion
    calls: tuple[CallSite, ...]  # innermost first
    frame: int


CallsKey = tuple[tuple[int, int], ...]  # the id of each call's code, and its instruction
LoadKey = tuple[str, CallsKey]  # with the file


class LoadedData:
    """The state of the game's data files at one moment. A checkpoint takes a `snapshot`, and copies `containers`."""

    def __init__(self, numbers: Numbers) -> None:
        self.is_written: Callable[[str], bool] = lambda path: False  # by the game, as a save is
        self.frame: Callable[[], int] = lambda: 0  # the one that is running, or between frames the next
        self.versions: dict[str, DataVersion] = {}  # by path: the one that was loaded last
        self.loads: dict[LoadKey, Load] = {}  # oldest first
        self.containers: dict[LoadKey, list[Any]] = {}  # what each load gave the game
        self.awaited: dict[str, Amount] = {}  # by name: the edits that a replay has made before their file's load
        self._numbers = numbers

    def tunable(self) -> list[DataVersion]:
        """Return the current version of each file that has numbers and that the game does not write."""
        return [
            version for version in list(self.versions.values()) if version.cells and not self.is_written(version.path)
        ]

    def source_of(self, path: str) -> bytes | None:
        version = self.versions.get(path)
        return None if version is None or self.is_written(path) else version.data

    def add(self, version: DataVersion, asks_for_values: bool) -> None:
        """Make VERSION the current one of its file. A tuned number that has been edited in it is tuned no more."""
        tuned = self._numbers.tuned
        numbers = version.numbers
        earlier = self.versions.get(version.path)
        self.versions[version.path] = version
        if earlier is not None:
            for setting, _ in set(earlier.numbers.written).difference(numbers.written):
                if setting in numbers.names:
                    tuned.pop(setting, None)
        if asks_for_values and not (earlier and earlier.cells):
            self._numbers.apply_starting_values(numbers)
        for name in [name for name in self.awaited if name in numbers.index_of]:
            tuned[numbers.written[numbers.index_of[name]].setting] = self.awaited.pop(name)

    def await_file(self, name: str, value: Amount) -> bool:
        """Keep VALUE until the file of the number NAME is loaded. Return False if NAME is of no data file."""
        is_data = ".json." in name.lower() or ".toml." in name.lower()
        if is_data:
            self.awaited[name] = value
        return is_data

    def note_load(self, version: DataVersion, calls: tuple[CallSite, ...], result: Any) -> None:
        """Note that CALLS have loaded VERSION, and that the game is getting RESULT."""
        key = version.path, tuple((id(call.code), call.instruction) for call in calls)
        if self.loads.pop(key, None) is None:
            for oldest in [other for other in self.loads if other[0] == version.path][: 1 - _MOST_LOADS]:
                del self.loads[oldest]
                self.containers.pop(oldest, None)
        self.containers[key] = version.containers_in(result)
        self.loads[key] = Load(version, calls, self.frame())

    def snapshot(self) -> object:
        return dict(self.versions), dict(self.loads), dict(self.awaited)

    def restore(self, snapshot: Any) -> None:
        self.versions, self.loads, self.awaited = map(dict, snapshot)

    def forget(self) -> None:
        """Drop all files, before the game is loaded again."""
        self.restore(({}, {}, {}))
        self.containers = {}
