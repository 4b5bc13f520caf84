"""A batch: frames of a seek that the game runs in one go, with no round trip and no picture but the last one's."""

from collections.abc import Callable
from dataclasses import dataclass

MIN_FRAMES = 3  # Fewer gain nothing.
DRAWN_FRAMES = 2  # at the end of a batch, since a game may present what its previous frame drew


@dataclass
class Batch:
    """The frames from FIRST to LAST. The services shorten it until none needs to see a frame before LAST."""

    first: int
    last: int
    skips_drawing: bool = False  # whether the game's own drawing is clipped away, except in the last two frames

    @property
    def frames(self) -> range:
        return range(self.first, self.last + 1)

    @property
    def is_too_short(self) -> bool:
        return self.last - self.first + 1 < MIN_FRAMES

    def end_by(self, frame: int) -> None:
        """Make it end at FRAME, unless it ends sooner."""
        self.last = min(self.last, frame)

    def end_at(self, is_needed: Callable[[int], bool]) -> None:
        """Make it end at the first frame that IS_NEEDED."""
        self.last = next(filter(is_needed, self.frames), self.last)

    def end_before(self, is_needed: Callable[[int], bool]) -> None:
        """Leave out the first frame that IS_NEEDED, and all after it."""
        self.last = next(filter(is_needed, self.frames), self.last + 1) - 1
