"""Everything that enters a frame: the seed, one time for each frame, input and edits.

Giving a game the same journal gives the same frames, and each frame's hash shows whether it did.
"""

from array import array
from collections.abc import Callable
from typing import Any, Literal, NamedTuple

from .events import Event


class FrameInput(NamedTuple):
    number: int
    dt_ms: int
    time_ms: int
    events: tuple[Event, ...]
    mouse_over: bool
    fps: int  # a game can read it, so it counts as input


class Edit(NamedTuple):
    """Something done to the game between two frames, as data."""

    kind: Literal["set", "focus", "close", "map", "load", "menu", "decls", "language", "pads"]
    name: str = ""
    value: Any = None


class Journal:
    def __init__(self, seed: int, epoch_ms: int) -> None:
        self.seed = seed
        self.epoch_ms = epoch_ms
        self.boot_edits: list[Edit] = []
        self.edits: dict[int, list[Edit]] = {}  # by the frame that they follow
        self.events: dict[int, tuple[Event, ...]] = {}  # only for the frames that had any
        self._hashes = array("I")
        self._unhashed: Callable[[], int] | None = None
        self._times_ms = array("Q", [0])
        self._fps = array("I")
        self._mouse_over = bytearray()

    def __len__(self) -> int:
        return len(self._fps)

    @property
    def hashes(self) -> "array[int]":
        """Of frame 1 onwards. A frame that crashed has its input, but no hash."""
        self.settle()
        return self._hashes

    def record_hash(self, digest: Callable[[], int]) -> None:
        """It is worked out at the next `settle`, so that a hosted game can be busy with its next frame meanwhile."""
        self.settle()
        self._unhashed = digest

    def settle(self) -> None:
        digest, self._unhashed = self._unhashed, None
        if digest is not None:
            self._hashes.append(digest())

    def record_input(self, entered: FrameInput) -> None:
        self._times_ms.append(entered.time_ms)
        self._fps.append(entered.fps)
        self._mouse_over.append(entered.mouse_over)
        if entered.events:
            self.events[entered.number] = entered.events

    def record_edit(self, after_frame: int | None, edit: Edit) -> None:
        """AFTER_FRAME is None for an edit that applies while the game loads."""
        (self.boot_edits if after_frame is None else self.edits.setdefault(after_frame, [])).append(edit)

    def time_ms(self, frame: int) -> int:
        return self._times_ms[frame]

    def input_of(self, frame: int) -> FrameInput:
        time_ms = self._times_ms[frame]
        events, mouse_over = self.events.get(frame, ()), bool(self._mouse_over[frame - 1])
        return FrameInput(frame, time_ms - self._times_ms[frame - 1], time_ms, events, mouse_over, self._fps[frame - 1])

    def last_events(self, count: int) -> list[tuple[int, int, Event]]:
        """The newest COUNT events with their frames and their places in those, oldest first."""
        found: list[tuple[int, int, Event]] = []
        for frame in reversed(self.events):
            if len(found) >= count:
                break
            found += [(frame, index, event) for index, event in enumerate(self.events[frame])][::-1]
        return found[:count][::-1]
