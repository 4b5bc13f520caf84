"""Where each recent frame's real time went."""

from collections import deque
from typing import NamedTuple

KEPT_FRAMES = 600


class FrameTiming(NamedTuple):
    frame: int
    update_ms: float
    render_ms: float
    idle_ms: float  # from the end of its work to the start of the next frame
    paced: bool  # False when no frame followed in real time, so its length says nothing of the frame rate
    replaced: bool  # the next dt was replaced, because this frame took over 0.2 s

    @property
    def total_ms(self) -> float:
        return self.update_ms + self.render_ms + self.idle_ms


class Timings:
    def __init__(self) -> None:
        self.recent: deque[FrameTiming] = deque(maxlen=KEPT_FRAMES)
        self.rasterising_ms = 0.0  # of the last picture that was wanted
        self._began_ms = 0.0

    def frame_began(self, real_ms: float, follows_in_real_time: bool, replaced: bool) -> None:
        if follows_in_real_time and self.recent:
            last = self.recent[-1]
            idle = max(0.0, real_ms - self._began_ms - last.update_ms - last.render_ms)
            self.recent[-1] = last._replace(idle_ms=idle, paced=True, replaced=replaced)
        self._began_ms = real_ms

    def frame_ran(self, frame: int, update_ms: float, render_ms: float) -> None:
        self.recent.append(FrameTiming(frame, update_ms, render_ms, 0.0, False, False))

    def add_render(self, milliseconds: float) -> None:
        """Charge the newest frame for being rasterised, which happens only if its picture is wanted."""
        self.rasterising_ms = milliseconds
        if self.recent:
            self.recent[-1] = self.recent[-1]._replace(render_ms=self.recent[-1].render_ms + milliseconds)
