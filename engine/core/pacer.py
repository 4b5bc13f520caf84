"""Paces frames in real time."""

from .clock import UNCAPPED_TICK_MS, FrameClock, ScaledTime
from .timings import Timings


def stepped_dt_ms(wait_ms: float | None, forced_dt_ms: float) -> float:
    """Return the length of a frame that real time does not pace."""
    return forced_dt_ms or (UNCAPPED_TICK_MS if wait_ms is None else wait_ms)


class Pacer:
    """Says when the next frame is due, and gives each frame its dt."""

    def __init__(self, time: ScaledTime) -> None:
        self.clock = FrameClock(int(time.at(time.real_ms())))
        self.timings = Timings()
        self.is_continuous = True  # whether the next frame follows the last one in real time, with no pause
        self._time = time

    def ignore_elapsed_time(self) -> None:
        """Give the next frame the usual dt, however much real time passes before it."""
        self.is_continuous = False

    def remaining_ms(self, wait_ms: float) -> float:
        """Return the real time until a frame that asks to last WAIT_MS is over."""
        if not self.is_continuous:
            return 0.0
        return self.clock.remaining_ms(self._time.at(self._time.real_ms()), wait_ms) / self._time.speed

    def begin_frame(self, wait_ms: float | None, forced_dt_ms: float, is_stepped: bool) -> None:
        """Set the clock's dt for the frame that begins now."""
        real_ms = self._time.real_ms()
        now_ms = self._time.at(real_ms)
        paced = self.is_continuous and not is_stepped
        if paced:
            self.clock.advance(now_ms, wait_ms or 0, forced_dt_ms)
        else:
            self.clock.step(int(now_ms), stepped_dt_ms(wait_ms, forced_dt_ms))
        self.timings.frame_began(real_ms, paced, self.clock.replaced)
        self.is_continuous = not is_stepped
