"""Time, in milliseconds: when a frame is due, and what dt it gets."""

import math
from collections.abc import Callable

from ..probe.durations import from_us, to_us

UNCAPPED_TICK_MS = 16
LONGEST_DT_MS = 200
_UNCAPPED_REPLACEMENT_MS = 10
_FPS_WINDOW_MS = 1000


class FrameClock:
    """Gives each frame its dt and counts the FPS, as HGE does. A late frame is never made up for."""

    def __init__(self, now_ms: float) -> None:
        self.dt_ms: float = 0
        self.fps = 0
        self.fps_count = 0
        self.replaced = False  # whether the last dt was too long, and so was replaced
        self._last_frame_ms = now_ms
        self._window_began_ms = now_ms

    def remaining_ms(self, now_ms: float, fixed_ms: float) -> float:
        """Return the time until the next frame is due, or 0 if it is."""
        return max(0.0, self._last_frame_ms + max(1, fixed_ms) - now_ms)

    def advance(self, now_ms: float, fixed_ms: float, forced_dt_ms: float = 0) -> None:
        """Begin a frame that lasts as long as really passed, unless its length is forced.

        Lateness counts in whole milliseconds. A frame that is on time thus lasts exactly FIXED_MS, and the rate holds.
        """
        late_ms = math.floor(now_ms - (self._last_frame_ms + fixed_ms))
        elapsed = from_us(to_us(fixed_ms + late_ms))
        now_ms = self._last_frame_ms + elapsed
        self.replaced = elapsed > LONGEST_DT_MS
        if self.replaced:
            elapsed = fixed_ms or _UNCAPPED_REPLACEMENT_MS
        self._begin(now_ms, forced_dt_ms or elapsed)
        if now_ms - self._window_began_ms <= _FPS_WINDOW_MS:
            self.fps_count += 1
        else:
            self.fps = self.fps_count
            self._restart_fps_count(now_ms)

    def step(self, now_ms: float, dt_ms: float) -> None:
        """Begin a frame of a given length, whatever really passed."""
        self.replaced = False
        self._begin(now_ms, dt_ms)
        self._restart_fps_count(now_ms)

    def _restart_fps_count(self, now_ms: float) -> None:
        self.fps_count = 0
        self._window_began_ms = now_ms

    def _begin(self, now_ms: float, dt_ms: float) -> None:
        self.dt_ms = dt_ms
        self._last_frame_ms = now_ms


class ScaledTime:
    """Real time, running at the rate of the speed control. A change of speed does not make it jump."""

    def __init__(self, real_ms: Callable[[], float]) -> None:
        self.real_ms = real_ms
        self.speed = 1.0
        self._real_origin = real_ms()
        self._origin = 0.0

    def at(self, real_ms: float) -> float:
        """Return the scaled time at the real time REAL_MS."""
        return self._origin + (real_ms - self._real_origin) * self.speed

    def set_speed(self, speed: float) -> None:
        now = self.real_ms()
        self._origin = self.at(now)
        self._real_origin = now
        self.speed = speed
