"""Checks what a frame's calls add up to against the picture that the game really presented."""

from functools import cached_property
from typing import Any

import numpy as np

from ..probe.area import Area
from .model import FrameCapture, Mask, Pixels
from .painter import Painter

UNSEEN = "drawing that a capture does not see"

_TOLERANCE = 24  # of a channel. Blending rounds, and a 16-bit screen drops the low bits.


class Evidence:
    """Finds the pixels of the real picture that the captured calls do not explain."""

    def __init__(self, frame: FrameCapture, painter: Painter, presented: Pixels | None) -> None:
        """PRESENTED is the picture's RGB. It is None where the calls are sure to be all that was drawn."""
        self._frame = frame
        self._painter = painter
        self.screen = frame.surfaces[frame.screen].area
        is_comparable = presented is not None and presented.shape[1::-1] == self.screen[2:]
        self.presented = presented if is_comparable else None

    @cached_property
    def is_updated(self) -> Mask:
        """Which pixels of the picture were presented after the last call that drew on them."""
        mask = np.zeros((self.screen.height, self.screen.width), bool)
        for count, area in self._frame.presents:
            part = self.screen if area is None else area & self.screen
            mask[part.within(self.screen)] = True
            for call in self._frame.calls[count : self._frame.shown]:
                if call.surface == self._frame.screen:
                    for stamp in call.stamps(part):
                        mask[stamp.area.within(self.screen)] &= stamp.ink.cover == 0
        return mask

    @cached_property
    def differs(self) -> Mask:
        """Which pixels of the picture are not what the calls make them."""
        if self.presented is None:
            return np.zeros((self.screen.height, self.screen.width), bool)
        rebuilt = np.asarray(self._painter.surface_after(self._frame.screen, self._frame.shown))[..., :3]
        return np.asarray((abs(rebuilt.astype(np.int16) - self.presented) > _TOLERANCE).any(axis=2))

    def unseen_drawing(self, area: Area | None = None) -> str:
        """Return what has drawn on that part of the screen besides the calls, or "" if nothing has."""
        part = (self.screen if area is None else area & self.screen).within(self.screen)
        return self.suspect() if (self.differs[part] & self.is_updated[part]).any() else ""

    def suspect(self) -> str:
        """Return the likeliest cause of a pixel that the calls do not account for."""
        frame = self._frame
        writers = (access.what for access in frame.accesses if access.surface == frame.screen and access.may_write)
        return frame.hidden_by or next(writers, UNSEEN)

    def at_pixel(self, x: int, y: int) -> list[dict[str, Any]]:
        """Return the rows of the calls that made a pixel. If they do not explain it, a last row says why."""
        frame = self._frame
        pixel = Area(x, y, 1, 1)
        counts = [count for count, area in frame.presents if area is None or area & pixel]
        if not counts:
            missed = frame.touching(x, y)[-1:]
            detail = "{} drew there, but outside the rectangles that `display.update` was given"
            return [_remark("earlier frame", pixel, f"left from an earlier frame: {detail.format(c)}") for c in missed]
        calls = frame.touching(x, y, counts[-1])
        rows = [frame.row(call) for call in calls]
        culprit = frame.hidden_by or self.unseen_drawing(pixel)
        for call in calls:
            if call.link is not None and (writer := frame.writer_of(call.link.surface, after=0)):
                culprit = culprit or writer
        if culprit:
            rows.append(_remark("not known", pixel, f"not known what else drew there, because of {culprit}"))
        return rows


def _remark(kind: str, pixel: Area, detail: str) -> dict[str, Any]:
    """Return a row that carries a remark in place of a call."""
    return {"number": 0, "kind": kind, "rect": list(pixel), "file": "", "line": 0, "target": "screen", "detail": detail}
