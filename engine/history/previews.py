"""Makes the pictures that stand in for the game's own: thumbnails, what a seek shows, and a loop's ghost."""

import contextlib
import itertools
import math
from collections.abc import Callable
from typing import TYPE_CHECKING

from ..core.cvars.variable import CvarGroup
from ..core.engine import Engine
from ..core.errors import CommandError, FatalError
from ..core.game import Picture, Thumbnail
from ..core.service import Service
from .loop import Loop
from .seek import Seeker

if TYPE_CHECKING:
    from PIL.Image import Image

_THUMBNAIL_SIDE = 160
_MAX_THUMBNAILS = 256
_FIRST_INTERVAL = 15
_SHORT_SEEK = 30  # frames; the old picture stays up for one of these
_GHOST_BYTES = 128 << 20
_serials = itertools.count(-1, -1)  # A game's own are positive.


class Previews(Service):
    """Keeps thumbnails of the history, and chooses what the viewport shows when not the game's own picture."""

    def __init__(self, engine: Engine, loop: Loop, seeker: Seeker, is_watched: Callable[[], bool]) -> None:
        self._seeker = seeker
        self.instead: Callable[[], Picture | None] = lambda: None  # such as a frame that is only half drawn
        self._engine = engine
        self._loop = loop
        self._is_watched = is_watched
        self.cvars = CvarGroup("History")
        self._opacity = self.cvars.add(
            "com_ghost", 0.35, "How strongly the previous attempt shows through a loop.", limits=(0.0, 1.0)
        )
        self.reset()

    def reset(self) -> None:
        self.thumbnails: dict[int, Thumbnail] = {}
        self._interval = _FIRST_INTERVAL
        self._departure: Thumbnail | None = None  # the picture that a seek set out from, at full size
        self._cached: tuple[object, Picture] | None = None
        self._looped: tuple[int, int] | None = None
        self._attempts: dict[int, list[tuple[int, Image]]] = {}  # by frame: the last two that were shown

    def frame_settled(self) -> None:
        frame = self._engine.frame
        replay = self._engine.replay
        if frame % self._interval != 1 or frame in self.thumbnails or not self._is_watched():
            return
        replay.flush_hash()
        assert self._engine.game is not None
        step = math.ceil(max(self._engine.game.size) / _THUMBNAIL_SIDE)
        if replay.divergence is None and (taken := self._take(step)):
            self.thumbnails[frame] = taken
        if len(self.thumbnails) > _MAX_THUMBNAILS:
            self._interval *= 2
            self.thumbnails = {at: thumbnail for at, thumbnail in self.thumbnails.items() if at % self._interval == 1}

    def forget(self, frame: int) -> None:
        self.thumbnails = {at: thumbnail for at, thumbnail in self.thumbnails.items() if at <= frame}

    def leave(self) -> None:
        """Keep the current picture, to show during the seek that is about to begin."""
        self._departure = self._take(1) if self._is_watched() else None

    def thumbnail_near(self, frame: int) -> Thumbnail | None:
        """Return the thumbnail that is nearest to FRAME, if there is one."""
        nearest = round((frame - 1) / self._interval) * self._interval + 1
        previous = (frame - 1) // self._interval * self._interval + 1
        return self.thumbnails.get(nearest) or self.thumbnails.get(previous)

    def stand_in(self) -> Picture | None:
        """Return the picture to show in place of the game's own, or None."""
        engine = self._engine
        if engine.replay.loop != self._looped:
            self._looped = engine.replay.loop
            self._attempts = {}
        if engine.control.seek_target is not None:
            return self._during_seek(self._seeker.destination)
        if (instead := self.instead()) is not None:
            return instead
        is_looping = self._looped is not None and self._looped[0] <= engine.frame <= self._looped[1]
        return self._with_ghost() if is_looping and self._opacity.value else None

    def _take(self, step: int) -> Thumbnail | None:
        with contextlib.suppress(CommandError, FatalError):
            if self._engine.game is not None and step:
                return Thumbnail(self._engine.frame, *self._engine.game.thumbnail(step))
        return None

    def _during_seek(self, seek_target: int) -> Picture | None:
        from PIL import Image

        departure = self._departure
        if departure is None or departure.frame in self._attempts:  # A loop keeps its last picture up, ghost and all.
            return self._cached and self._cached[1]
        shown = departure
        if abs(seek_target - departure.frame) > _SHORT_SEEK:
            shown = self.thumbnail_near(seek_target) or departure
        if self._cached is None or self._cached[0] is not shown:
            image = Image.frombytes("RGB", (shown.width, shown.height), shown.rgb)
            self._cached = (
                shown,
                as_picture(image.resize((departure.width, departure.height), Image.Resampling.BILINEAR)),
            )
        return self._cached[1]

    def _with_ghost(self) -> Picture | None:
        """Return the game's picture, blended with the same frame of the loop's previous attempt."""
        from PIL import Image

        engine = self._engine
        attempt = self._loop.attempt
        assert self._looped is not None
        key = (engine.frame, engine.journal.revision if engine.control.paused else attempt, self._opacity.value)
        if self._cached is not None and self._cached[0] == key:
            return self._cached[1]
        if (taken := self._take(1)) is None:
            return None
        image = Image.frombytes("RGB", (taken.width, taken.height), taken.rgb)
        frames = self._looped[1] - self._looped[0] + 1
        shrink = math.ceil(math.sqrt(2 * frames * 4 * taken.width * taken.height / _GHOST_BYTES))
        earlier = [(number, ghost) for number, ghost in self._attempts.get(engine.frame, ()) if number != attempt]
        self._attempts[engine.frame] = [*earlier[-1:], (attempt, image.reduce(shrink))]
        if ghost := self._ghost_near(engine.frame, attempt):
            image = Image.blend(image, ghost.resize(image.size, Image.Resampling.NEAREST), self._opacity.value)
        self._cached = key, as_picture(image)
        return self._cached[1]

    def _ghost_near(self, frame: int, attempt: int) -> "Image | None":
        """Return FRAME's picture from before ATTEMPT. If that frame was never on screen, a neighbour's will do."""
        for nearby in (frame, frame - 1, frame + 1):
            for number, ghost in reversed(self._attempts.get(nearby, [])):
                if number != attempt:
                    return ghost
        return None


def as_picture(image: "Image") -> Picture:
    """Return IMAGE in the form that the viewport shows."""
    return Picture(*image.size, next(_serials), pixels=memoryview(bytearray(image.tobytes("raw", "BGRX"))))
