"""Makes the pictures that stand in for the game's own: thumbnails, and what a seek shows."""

import contextlib
import itertools
import math
from collections.abc import Callable
from typing import TYPE_CHECKING

from ..core.batch import Batch
from ..core.engine import Engine
from ..core.errors import CommandError, FatalError
from ..core.game import Picture, Thumbnail
from ..core.service import Service
from .seek import Seeker

if TYPE_CHECKING:
    from PIL.Image import Image

_THUMBNAIL_SIDE = 160
_MAX_THUMBNAILS = 256
_FIRST_INTERVAL = 15
_SHORT_SEEK = 30  # frames; the old picture stays up for one of these
_serials = itertools.count(-1, -1)  # A game's own are positive.


class Previews(Service):
    """Keeps thumbnails of the history, and chooses what the viewport shows when not the game's own picture."""

    def __init__(self, engine: Engine, seeker: Seeker, is_watched: Callable[[], bool]) -> None:
        self._seeker = seeker
        self.instead: Callable[[], Picture | None] = lambda: None  # such as a frame that is only half drawn
        self.with_ghost: Callable[[], Picture | None] = lambda: None  # in a loop that has an earlier attempt
        self.is_watched = is_watched
        self._engine = engine
        self.reset()

    def reset(self) -> None:
        self.thumbnails: dict[int, Thumbnail] = {}
        self._interval = _FIRST_INTERVAL
        self._departure: Thumbnail | None = None  # the picture that a seek set out from, at full size
        self._cached: tuple[object, Picture] | None = None
        self._ghosted: Picture | None = None  # the last picture that was shown, if it had a ghost

    def plan_batch(self, batch: Batch) -> None:
        if self.is_watched():
            batch.end_at(self._lacks_thumbnail)

    def frame_settled(self) -> None:
        frame = self._engine.frame
        replay = self._engine.replay
        if not self._lacks_thumbnail(frame) or not self.is_watched():
            return
        replay.flush_hash()
        assert self._engine.game is not None
        step = math.ceil(max(self._engine.game.size) / _THUMBNAIL_SIDE)
        if replay.divergence is None and (taken := self.take(step)):
            self.thumbnails[frame] = taken
        if len(self.thumbnails) > _MAX_THUMBNAILS:
            self._interval *= 2
            self.thumbnails = {at: thumbnail for at, thumbnail in self.thumbnails.items() if at % self._interval == 1}

    def forget(self, frame: int) -> None:
        self.thumbnails = {at: thumbnail for at, thumbnail in self.thumbnails.items() if at <= frame}

    def leave(self) -> None:
        """Keep the current picture, to show during the seek that is about to begin."""
        self._departure = self.take(1) if self.is_watched() else None

    def thumbnail_near(self, frame: int) -> Thumbnail | None:
        """Return the thumbnail that is nearest to FRAME, if there is one."""
        nearest = round((frame - 1) / self._interval) * self._interval + 1
        previous = (frame - 1) // self._interval * self._interval + 1
        return self.thumbnails.get(nearest) or self.thumbnails.get(previous)

    def stand_in(self) -> Picture | None:
        """Return the picture to show in place of the game's own, or None."""
        if self._engine.control.seek_target is not None:
            return self._during_seek(self._seeker.destination)
        if (instead := self.instead()) is not None:
            return instead
        self._ghosted = self.with_ghost()
        return self._ghosted

    def take(self, step: int) -> Thumbnail | None:
        """Return one in STEP of the pixels of the game's picture, each way, if it has a picture."""
        with contextlib.suppress(CommandError, FatalError):
            if self._engine.game is not None and step:
                return Thumbnail(self._engine.frame, *self._engine.game.thumbnail(step))
        return None

    def _lacks_thumbnail(self, frame: int) -> bool:
        return frame % self._interval == 1 and frame not in self.thumbnails

    def _during_seek(self, seek_target: int) -> Picture | None:
        from PIL import Image

        departure = self._departure
        is_looping = self._engine.replay.loop is not None  # A loop keeps its last picture up, ghost and all.
        if departure is None or (is_looping and self._ghosted):
            return self._ghosted
        shown = departure
        if abs(seek_target - departure.frame) > _SHORT_SEEK and not is_looping:
            shown = self.thumbnail_near(seek_target) or departure
        if self._cached is None or self._cached[0] is not shown:
            image = Image.frombytes("RGB", (shown.width, shown.height), shown.rgb)
            self._cached = (
                shown,
                as_picture(image.resize((departure.width, departure.height), Image.Resampling.BILINEAR)),
            )
        return self._cached[1]


def as_picture(image: "Image") -> Picture:
    """Return IMAGE in the form that the viewport shows."""
    return Picture(*image.size, next(_serials), pixels=memoryview(bytearray(image.tobytes("raw", "BGRX"))))
