"""Keeps the pictures of past frames: all of them near the cursor, and fewer far from it, within a memory budget."""

import bisect
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np

from ..core.engine import Engine
from ..core.kept_picture import KeptPicture
from ..core.service import Service

_MAX_PICTURES = 4000
_NEAR_FRAMES = 30  # The gap between pictures grows in proportion to this plus the distance from the cursor.
_LEFT_BY_THINNING = 0.9  # of the budget, so that it is not needed again at the next picture
# While frames follow each other, as many are left out as it takes to stay within these shares of real time.
_SHARE_OF_TICK_THREAD = 0.02
_SHARE_OF_A_CORE = 0.1
_MAX_REST_MS = 500  # One slow moment must not leave a long gap.


class KeptPictures(Service):
    """Takes pictures after frames, and gives back only those that match the journal's hash of their frame."""

    def __init__(
        self, engine: Engine, is_wanted: Callable[[], bool], cursor: Callable[[], int], budget: Callable[[], int]
    ) -> None:
        """BUDGET returns the bytes that the pictures may take up."""
        self.frames: list[int] = []  # in order
        self.weight = 0
        self._engine = engine
        self._is_wanted = is_wanted
        self._cursor = cursor
        self._budget = budget
        self._pictures: dict[int, KeptPicture] = {}
        self._packer: ThreadPoolExecutor | None = None
        self._packing: tuple[int, KeptPicture, Future[float]] | None = None
        self._taken_at_ms = self._rest_ms = 0.0
        self._tried_at_rest: tuple[int, int] | None = None  # the frame, and the journal's revision

    def close(self) -> None:
        """Drop all the pictures, and end the thread that packs them."""
        if self._packer is not None:
            self._packer.shutdown()
        self._packer = self._packing = self._tried_at_rest = None
        self.forget(-1)

    def forget(self, frame: int) -> None:
        """Drop the pictures after FRAME."""
        while self.frames and self.frames[-1] > frame:
            self._drop(self.frames[-1])

    def nearest(self, frame: int) -> tuple[int, KeptPicture] | None:
        """Return the true picture that is nearest to FRAME, with its own frame, or None if there is none."""
        self._collect()
        while self.frames:
            index = bisect.bisect(self.frames, frame)
            found = min(self.frames[max(0, index - 1) : index + 1], key=lambda each: abs(each - frame))
            if self._is_true(found):
                return found, self._pictures[found]
            self._drop(found)
        return None

    def frame_settled(self) -> None:
        self._collect()
        is_due = self._engine.time.real_ms() >= self._taken_at_ms + self._rest_ms
        if is_due and self._engine.frame not in self._pictures:
            self._take()

    def between_frames(self) -> None:
        engine = self._engine
        control = engine.control
        if not control.paused or control.steps_left or control.seek_target is not None:
            return
        self._collect()
        moment = engine.frame, engine.journal.revision
        if self._packing is None and moment != self._tried_at_rest:
            self._tried_at_rest = moment
            if engine.frame in self._pictures and not self._is_true(engine.frame):
                self._drop(engine.frame)
            if engine.frame not in self._pictures:
                self._take()
        self._thin_out()  # The budget may have been lowered.

    def _is_true(self, frame: int) -> bool:
        journal = self._engine.replay.history
        has_hash = 0 < frame <= len(journal.hashes) and self._pictures[frame].digest() == journal.hashes[frame - 1]
        return has_hash and not journal.is_redrawn(frame)

    def _take(self) -> None:
        engine = self._engine
        if not (self._is_wanted() and self._budget() and engine.frame and engine.game) or self._packing is not None:
            return
        began = time.perf_counter()
        picture = engine.game.keep_picture()
        if picture is None:
            return
        if picture.needs_packing:
            self._packer = self._packer or ThreadPoolExecutor(1, "framescope-pictures")
            self._packing = engine.frame, picture, self._packer.submit(_pack, picture)
        else:
            self._add(engine.frame, picture)
        self._taken_at_ms = engine.time.real_ms()
        self._rest_ms = min((time.perf_counter() - began) * 1000 / _SHARE_OF_TICK_THREAD, _MAX_REST_MS)

    def _collect(self) -> None:
        """Add the picture that was being packed, if that is done."""
        if self._packing is not None and self._packing[2].done():
            frame, picture, packed = self._packing
            self._packing = None
            self._rest_ms = max(self._rest_ms, min(packed.result() / _SHARE_OF_A_CORE, _MAX_REST_MS))
            self._add(frame, picture)

    def _add(self, frame: int, picture: KeptPicture) -> None:
        bisect.insort(self.frames, frame)
        self._pictures[frame] = picture
        self.weight += picture.weight
        self._thin_out()

    def _drop(self, frame: int) -> None:
        del self.frames[bisect.bisect_left(self.frames, frame)]
        self.weight -= self._pictures.pop(frame).weight

    def _fits(self, share: float) -> bool:
        return self.weight <= self._budget() * share and len(self.frames) <= _MAX_PICTURES * share

    def _thin_out(self) -> None:
        """If there are too many, drop those that leave the smallest gaps for their distance from the cursor."""
        if self._fits(1):
            return
        while not self._fits(_LEFT_BY_THINNING):
            frames = np.array(self.frames)
            distances = abs(frames - self._cursor())
            if len(frames) <= 2:
                self._drop(self.frames[distances.argmax()])
                continue
            values = (frames[2:] - frames[:-2]) / (distances[1:-1] + _NEAR_FRAMES)
            dropped: set[int] = set()
            for index in np.argsort(values)[: len(values) // 4 + 1].tolist():
                if dropped.isdisjoint((index - 1, index + 1)) and not self._fits(_LEFT_BY_THINNING):
                    dropped.add(index)
                    self._drop(int(frames[index + 1]))


def _pack(picture: KeptPicture) -> float:
    """Pack PICTURE, and return the milliseconds that it took."""
    began = time.perf_counter()
    picture.pack()
    return (time.perf_counter() - began) * 1000
