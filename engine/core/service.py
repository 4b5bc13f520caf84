"""How a subsystem takes a turn in the loop."""

import math
from typing import Any


class Service:
    """Override what is needed. No method may wait."""

    wait_ms = math.inf  # how soon it wants the next tick

    def tick_began(self) -> None:
        pass

    def frame_settled(self) -> None:
        """The game stands just after a frame, or after loading, and no edit has followed yet."""

    def needs_game_after(self, frame: int) -> bool:
        """Whether the game must wait for us when FRAME, which it is in, is over."""
        return False

    def frame_looked_at(self, seen: dict[str, Any] | None) -> None:
        """A frame has been counted, and SEEN is what its plan asked for."""

    def frame_measured(self, frame: int, cost: dict[str, Any]) -> None:
        """As it first ran, or was worked out again. A hosted game may be busy with the next."""

    def game_changed(self, is_ready: bool) -> None:
        """By loading, going back or an edit. Unless it IS_READY, the change may not be complete yet."""

    def between_frames(self) -> None:
        """Before and after the commands of a tick, unless the game is busy."""

    def frame_ended(self, stepped: bool) -> None:
        pass

    def tick_ended(self) -> None:
        pass

    def descriptors(self) -> tuple[int, ...]:
        """Those that become readable when it wants a tick."""
        return ()
