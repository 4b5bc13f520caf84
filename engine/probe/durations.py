"""How long a frame of a native or a hosted game may ask to last.

A duration is in milliseconds, and exact to a microsecond. It is an `int` when it is whole, as all of pygame's are.
"""

from __future__ import annotations

LONGEST_WAIT_MS = 2**31 - 1  # A recording could not hold a much longer frame.


def to_us(milliseconds: float) -> int:
    return round(milliseconds * 1000)


def from_us(microseconds: int) -> float:
    """Return MICROSECONDS in ms, as an `int` if that is whole."""
    return microseconds / 1000 if microseconds % 1000 else microseconds // 1000


def fixed_delta_ms(fps: float) -> int:
    """Return the length of a frame at FPS, or 0 for unlimited (0), vsync (-1) and caps above 1000."""
    return int(min(1000 // fps, LONGEST_WAIT_MS)) if fps > 0 else 0
