"""Records where each frame's real time went: in full for the latest frames, and compactly for all."""

import sys
import time
from array import array
from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

KEPT_FRAMES = 600

_PARTS = ("update_ms", "render_ms", "present_ms", "gc_ms", "own_ms")
# Each part is packed into two bytes. The journal has the exact sum.
_UNITS_PER_MS = 50
_MAX_UNITS = 0xFFFF
# Windows counts processor time in steps of 16 ms, so there our own time is a mean over several frames.
_AVERAGED_FRAMES = 30 if sys.platform == "win32" else 1


class FrameTiming(NamedTuple):
    """The parts of one frame's real time."""

    frame: int
    update_ms: float
    render_ms: float
    idle_ms: float = 0.0  # from the end of all work to the start of the next frame
    paced: bool = False  # False when no frame followed in real time, so its length says nothing of the frame rate
    replaced: bool = False  # the next dt was replaced, because this frame took over 0.2 s
    present_ms: float = 0.0
    gc_ms: float = 0.0
    own_ms: float = 0.0  # Framescope's

    @property
    def work_ms(self) -> float:
        return self.update_ms + self.render_ms + self.present_ms + self.gc_ms

    @property
    def total_ms(self) -> float:
        return self.work_ms + self.own_ms + self.idle_ms


class Timings:
    """The timings of one run."""

    def __init__(self, averaged_frames: int = _AVERAGED_FRAMES) -> None:
        self.recent: deque[FrameTiming] = deque(maxlen=KEPT_FRAMES)
        self.rasterising_ms = 0.0  # of the last picture that was wanted
        self.shares_our_thread = False  # whether the game's work is in our processor time
        self._began_ms = self._cpu_ms = 0.0
        self._own_cpu_ms: deque[float] = deque(maxlen=averaged_frames)
        self._packed = array("H")
        self._is_original = False

    def frame_began(self, real_ms: float, follows_in_real_time: bool, replaced: bool) -> None:
        """Complete the last frame's timing with our own time and the idle time, which end now."""
        cpu_ms = time.thread_time() * 1000
        if follows_in_real_time and self.recent:
            last = self.recent[-1]
            rest = max(0.0, real_ms - self._began_ms - last.work_ms)
            games_cpu_ms = last.work_ms if self.shares_our_thread else 0.0
            self._own_cpu_ms.append(cpu_ms - self._cpu_ms - games_cpu_ms)
            own = min(rest, max(0.0, sum(self._own_cpu_ms) / len(self._own_cpu_ms)))
            self._amend(last._replace(idle_ms=rest - own, own_ms=own, paced=True, replaced=replaced))
        self._began_ms = real_ms
        self._cpu_ms = cpu_ms

    def frame_ran(self, timing: FrameTiming, is_seen: bool, is_original: bool) -> None:
        """Add a frame that has just ended."""
        self._is_original = is_seen and is_original
        if is_seen:
            self.recent.append(timing)
        if is_original:
            self._pack(timing)

    def add_present(self, milliseconds: float) -> None:
        """Charge the newest frame for being rasterised, which happens only if its picture is wanted."""
        self.rasterising_ms = milliseconds
        if self.recent:
            self._amend(self.recent[-1]._replace(present_ms=self.recent[-1].present_ms + milliseconds))

    def leave(self) -> None:
        """Note that the game is going to another frame, so that no more time is added to the newest one."""
        self._is_original = False

    def cut(self, frame: int) -> None:
        """Drop the timings after FRAME."""
        del self._packed[frame * len(_PARTS) :]

    def original(self, frame: int, busy_ms: Sequence[float], dt_ms: float) -> FrameTiming:
        """Return the timing of FRAME as it first ran. A recording has only BUSY_MS, which then counts as update."""
        units = self._packed[(frame - 1) * len(_PARTS) : frame * len(_PARTS)]
        if not any(units):
            units = array("H", [0] * len(_PARTS))
        update, render, present, gc, own = (count / _UNITS_PER_MS for count in units)
        if (not any(units) or units[0] == _MAX_UNITS) and frame <= len(busy_ms):
            update = max(update, busy_ms[frame - 1] - render - gc)
        timing = FrameTiming(frame, update, render, present_ms=present, gc_ms=gc, own_ms=own)
        return timing._replace(idle_ms=max(0.0, dt_ms - timing.total_ms), paced=dt_ms > 0)

    def _amend(self, timing: FrameTiming) -> None:
        self.recent[-1] = timing
        if self._is_original:
            self._pack(timing)

    def _pack(self, timing: FrameTiming) -> None:
        start = (timing.frame - 1) * len(_PARTS)
        self._packed.frombytes(bytes(2 * max(0, start - len(self._packed))))
        units = [min(_MAX_UNITS, int(max(0, getattr(timing, part)) * _UNITS_PER_MS + 0.5)) for part in _PARTS]
        self._packed[start : start + len(_PARTS)] = array("H", units)
