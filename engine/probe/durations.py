"""How long a frame of a native or a hosted game may ask to last."""

from __future__ import annotations

LONGEST_WAIT_MS = 2**31 - 1  # A recording could not hold a much longer frame.


def fixed_delta_ms(fps: float) -> int:
    """Return the length of a frame at FPS, or 0 for unlimited (0), vsync (-1) and caps above 1000."""
    return int(min(1000 // fps, LONGEST_WAIT_MS)) if fps > 0 else 0
