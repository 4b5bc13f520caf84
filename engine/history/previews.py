"""Makes the pictures that stand in for the game's own: thumbnails, and what a seek shows."""

import contextlib
import itertools
import math
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from ..core.batch import Batch
from ..core.engine import Engine
from ..core.errors import CommandError, FatalError
from ..core.game import Picture, Thumbnail
from ..core.kept_picture import KeptPicture
from ..core.service import Service
from .kept_pictures import KeptPictures
from .seek import Seeker

if TYPE_CHECKING:
    from PIL.Image import Image

_THUMBNAIL_SIDE = 160
_MAX_THUMBNAILS = 256
_FIRST_INTERVAL = 15
_BLUR_FRAMES = 30  # A thumbnail is shown only if it is this much nearer than any picture at full size.
_SHARE_OF_HISTORY_MEMORY = 0.2
_REST_SECONDS = 0.06  # Longer than a drag takes to send its next seek.
_serials = itertools.count(-1, -1)  # A game's own are positive.


class Previews(Service):
    """Keeps thumbnails of the history, and chooses what the viewport shows when not the game's own picture."""

    def __init__(self, engine: Engine, seeker: Seeker, is_watched: Callable[[], bool]) -> None:
        self._seeker = seeker
        self.instead: Callable[[], Picture | None] = lambda: None  # such as a frame that is only half drawn
        self.with_ghost: Callable[[], Picture | None] = lambda: None  # in a loop that has an earlier attempt
        self.is_watched = is_watched
        self._engine = engine
        scheduler = seeker.scheduler
        self.kept = KeptPictures(
            engine, is_watched, lambda: seeker.destination, lambda: int(scheduler.budget * _SHARE_OF_HISTORY_MEMORY)
        )
        seeker.must_wait = self._is_showing_first
        scheduler.other_weight = lambda: self.kept.weight
        self.reset()

    def reset(self) -> None:
        self.thumbnails: dict[int, Thumbnail] = {}
        self._interval = _FIRST_INTERVAL
        self._departure: Thumbnail | None = None  # the picture that a seek set out from, at full size
        self._is_departure_outdated = False
        self._aimed_at: tuple[int, float] | None = None  # the seek's destination, and since when in real seconds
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
        self.kept.forget(frame)
        self._is_departure_outdated |= self._departure is not None and self._departure.frame > frame

    def leave(self) -> None:
        """Keep the current picture, to show during the seek that is about to begin."""
        self._departure = self.take(1) if self.is_watched() else None
        self._aimed_at = None
        replay = self._engine.replay
        last_true = len(replay.journal.hashes) + (replay.mode == "live")  # A live frame is hashed a little later.
        self._is_departure_outdated = replay.frame > last_true or replay.divergence is not None

    def thumbnail_near(self, frame: int) -> Thumbnail | None:
        """Return the thumbnail that is nearest to FRAME, if there is one."""
        nearest = round((frame - 1) / self._interval) * self._interval + 1
        previous = (frame - 1) // self._interval * self._interval + 1
        return self.thumbnails.get(nearest) or self.thumbnails.get(previous)

    def stand_in(self) -> Picture | None:
        """Return the picture to show in place of the game's own, or None."""
        if self._engine.control.seek_target is not None:
            with contextlib.suppress(FatalError):  # A draw list needs GL, which may have been stopped since.
                return self._during_seek()
            return None
        if (instead := self.instead()) is not None:
            return instead
        self._ghosted = self.with_ghost()
        return self._ghosted

    def caption(self) -> str:
        """Return the words that mark the stand-in as a kept picture, or "" if it is not one."""
        if self._engine.control.seek_target is None or (choice := self._choose()) is None:
            return ""
        destination = self._seeker.destination
        going = "catching up" if choice[0] == destination else f"going to {destination:,}"
        return f"Kept picture of frame {choice[0]:,}, {going}"

    def take(self, step: int) -> Thumbnail | None:
        """Return one in STEP of the pixels of the game's picture, each way, if it has a picture."""
        with contextlib.suppress(CommandError, FatalError):
            if self._engine.game is not None and step:
                return Thumbnail(self._engine.frame, *self._engine.game.thumbnail(step))
        return None

    def _is_showing_first(self) -> bool:
        """Whether to put off loading a game in our process again, which holds up the window, until the cursor rests."""
        game = self._engine.game
        if game is None or game.capabilities.has_own_process or not self._seeker.why_restarts:
            return False
        destination = self._seeker.destination
        if self._aimed_at is None or self._aimed_at[0] != destination:
            self._aimed_at = destination, time.perf_counter()
        is_recent = time.perf_counter() < self._aimed_at[1] + _REST_SECONDS
        return is_recent and destination < self._engine.frame and self._choose() is not None

    def _lacks_thumbnail(self, frame: int) -> bool:
        return frame % self._interval == 1 and frame not in self.thumbnails

    def _choose(self) -> tuple[int, KeptPicture | Thumbnail] | None:
        """Return the picture to show for a seek's destination, with its frame. None leaves the old picture up."""
        engine = self._engine
        departure = self._departure
        destination = self._seeker.destination
        is_going_round = engine.replay.loop is not None and not engine.control.paused
        if departure is None or departure.frame == destination or is_going_round:
            return None
        choices: list[tuple[int, KeptPicture | Thumbnail]] = []
        if (kept := self.kept.nearest(destination)) is not None:
            choices.append(kept)
        if not self._is_departure_outdated:
            choices.append((departure.frame, departure))
        best = min(choices, key=lambda choice: abs(choice[0] - destination), default=None)
        thumbnail = self.thumbnail_near(destination)
        if thumbnail is None or engine.journal.is_redrawn(thumbnail.frame):
            return best
        is_nearer = best is None or abs(thumbnail.frame - destination) + _BLUR_FRAMES < abs(best[0] - destination)
        return (thumbnail.frame, thumbnail) if is_nearer else best

    def _during_seek(self) -> Picture | None:
        from PIL import Image

        departure = self._departure
        choice = self._choose()
        if departure is None or (choice is None and self._engine.replay.loop is not None and self._ghosted):
            return self._ghosted  # A loop keeps its last picture up, ghost and all.
        shown = departure if choice is None else choice[1]
        if self._cached is not None and self._cached[0] is shown:
            return self._cached[1]
        if isinstance(shown, Thumbnail):
            image = Image.frombytes("RGB", (shown.width, shown.height), shown.rgb)
            picture = as_picture(image.resize((departure.width, departure.height), Image.Resampling.BILINEAR))
        else:
            size, layout, data = shown.unpack()
            if layout == "BGRX":
                picture = Picture(*size, next(_serials), pixels=memoryview(bytearray(data)))
            else:
                picture = as_picture(Image.frombytes("RGB", size, data))
        self._cached = shown, picture
        return picture


def as_picture(image: "Image") -> Picture:
    """Return IMAGE in the form that the viewport shows."""
    return Picture(*image.size, next(_serials), pixels=memoryview(bytearray(image.tobytes("raw", "BGRX"))))
