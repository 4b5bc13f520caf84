"""How long each frame of a journal lasts, and which frame cap it was recorded under.

A frame keeps its recorded dt for as long as the game asks for the same cap. If an edit to the past changes the cap, the
frame is retimed. Its recorded dt is kept, and is used again if the cap is changed back.
"""

import copy
import itertools
from array import array

from ...probe.durations import from_us, to_us
from ..pacer import stepped_dt_ms

UNKNOWN_CAP = ""  # The recording's format is older than 3.
FORCED_CAP = "forced"  # The engine forced the dt, so the game's cap had no say.


def cap_text(wait_ms: float | None) -> str:
    """Return a frame cap as the journal stores it: the milliseconds that the game asked the frame to last."""
    return "none" if wait_ms is None else str(from_us(to_us(wait_ms)))


class FrameTimes:
    """The dt and the frame cap of each frame, and their running total."""

    def __init__(self) -> None:
        self._recorded_us = array("Q")  # These three are of frame 1 onwards.
        self._dts_us = array("Q")
        self._caps: list[str] = []
        self._times_us = array("Q", [0])  # of frame 0 onwards, as far as they have been added up

    def __copy__(self) -> "FrameTimes":
        twin = FrameTimes()
        vars(twin).update({name: copy.copy(value) for name, value in vars(self).items()})
        return twin

    @property
    def last_cap(self) -> str:
        return self._caps[-1] if self._caps else UNKNOWN_CAP

    def append(self, dt_ms: float, cap: str) -> None:
        self._recorded_us.append(to_us(dt_ms))
        self._dts_us.append(to_us(dt_ms))
        self._caps.append(cap)

    def cut(self, frame: int) -> None:
        del self._recorded_us[frame:], self._dts_us[frame:], self._caps[frame:], self._times_us[frame + 1 :]

    def dt_ms(self, frame: int) -> float:
        return from_us(self._dts_us[frame - 1])

    def recorded_ms(self, frame: int) -> float:
        return from_us(self._recorded_us[frame - 1])

    def time_ms(self, frame: int) -> float:
        times = self._times_us
        if frame >= len(times):
            missing = self._dts_us[len(times) - 1 : frame]
            times.extend(itertools.accumulate(missing, initial=times.pop()))
        return from_us(times[frame])

    def retime(self, frame: int, dt_ms: float) -> None:
        if not 0 <= dt_ms < 2**32:  # It may come from a damaged recording.
            raise ValueError(f"no frame lasts {dt_ms} ms")
        self._dts_us[frame - 1] = to_us(dt_ms)
        del self._times_us[frame:]

    def has_cap(self, frame: int) -> bool:
        return self._caps[frame - 1] != UNKNOWN_CAP

    def learn_cap(self, frame: int, wait_ms: float | None) -> None:
        """Note the cap that a true replay shows for FRAME, if its recording has none."""
        if not self.has_cap(frame) and self.dt_ms(frame) == self.recorded_ms(frame):
            self._caps[frame - 1] = cap_text(wait_ms)

    def dt_under(self, frame: int, wait_ms: float | None, forced_dt_ms: int) -> float:
        """Return how long FRAME lasts if the game now asks for WAIT_MS."""
        cap = self._caps[frame - 1]
        recorded_ms = self.recorded_ms(frame)
        if cap == UNKNOWN_CAP:  # No frame is shorter than its cap, so only a longer one is known to be new.
            is_changed = wait_ms is not None and wait_ms > recorded_ms
        else:
            is_changed = cap not in (FORCED_CAP, cap_text(wait_ms))
        return stepped_dt_ms(wait_ms, forced_dt_ms) if is_changed else recorded_ms
