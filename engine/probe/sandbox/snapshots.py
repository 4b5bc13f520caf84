"""Holds the contents of the files that the game has written in memory, so that a checkpoint can restore them."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from .file_states import TAIL_BYTES, FileState, read_range, tail_before
from .ledger import Write

MAX_SNAPSHOT_BYTES = 64 << 20
# A snapshot may copy this much again, plus so much for each frame since the previous one.
_BASE_BUDGET_BYTES = 1 << 20
_BUDGET_BYTES_PER_FRAME = 64 << 10


class SnapshotTooSoon(Exception):
    """Raised when a snapshot would copy too much, this soon after the previous one."""


class Snapshot(NamedTuple):
    """The files that the game has changed so far, as they are between two frames."""

    states: dict[str, FileState]
    writes: dict[str, Write]
    applied_changes: frozenset[str]  # the keys of the external changes that the game has seen
    working_folder: str = ""


NO_FILES = Snapshot({}, {}, frozenset())


class SnapshotContents:
    """The written files as of the last snapshot. The next snapshot reads only what has changed since."""

    def __init__(self, states: dict[str, FileState]) -> None:
        self.states = dict(states)
        self._changed: dict[str, bool] = {}  # for each changed path, whether it was only appended to
        self._previous_frame: int | None = None  # of the last snapshot that copied anything

    def mark_changed(self, path: str, is_append: bool) -> None:
        """Have the next snapshot read PATH again."""
        self._changed[path] = self._changed.get(path, True) and is_append

    def changed_paths(self) -> list[str]:
        return list(self._changed)

    def update(
        self, changed: dict[str, FileState], locate: Callable[[str], str], originals: dict[str, FileState], frame: int
    ) -> None:
        """Read the CHANGED files into `states`. Raise `OSError` if they are too large, or `SnapshotTooSoon`."""
        starts = {path: self._bytes_unchanged(path, state, locate(path)) for path, state in changed.items()}
        self._require_affordable(changed, starts, frame)
        for path, state in changed.items():
            if state.kind == "file":
                old_chunks = self.states[path].chunks if starts[path] else ()
                state = state._replace(chunks=(*old_chunks, read_range(locate(path), starts[path], state.size)))
            self.states[path] = state
            if state.kind == "absent" and originals.get(path) == state:
                del self.states[path]  # A game may make a temporary file in every frame.
        if self._changed:
            self._previous_frame = frame
        self._changed = {}

    def _bytes_unchanged(self, path: str, current: FileState, place: str) -> int:
        """Return how much of PATH the last snapshot already has, so that a growing log is never copied twice."""
        previous = self.states.get(path)
        if not self._changed[path] or previous is None:
            return 0
        if previous.kind != "file" or current.kind != "file" or previous.size > current.size:
            return 0
        # A file that is open for appending can still be emptied, so check that the old end is still there.
        old_end = b"".join(chunk[-TAIL_BYTES:] for chunk in previous.chunks[-TAIL_BYTES:])[-TAIL_BYTES:]
        return previous.size if tail_before(place, previous.size).endswith(old_end) else 0

    def _require_affordable(self, changed: dict[str, FileState], starts: dict[str, int], frame: int) -> None:
        files = {path: state for path, state in changed.items() if state.kind == "file"}
        sizes = (state.size for state in (self.states | files).values() if state.kind == "file")
        if files and sum(sizes) > MAX_SNAPSHOT_BYTES:
            raise OSError(f"the game has written over {MAX_SNAPSHOT_BYTES >> 20} MiB of files")
        if self._previous_frame is not None:
            budget = _BASE_BUDGET_BYTES + _BUDGET_BYTES_PER_FRAME * (frame - self._previous_frame)
            if sum(state.size - starts[path] for path, state in files.items() if path in self.states) > budget:
                raise SnapshotTooSoon
