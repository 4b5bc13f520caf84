"""Finds the stretches of the history in which most frames are over budget. Such frames are no spikes."""

from collections.abc import Iterator

import numpy as np
import numpy.typing as npt

MIN_FRAMES = 15  # frames; an odd number

_MAX_PAUSE = 120  # frames
_NEARLY = 0.75  # of the budget


def slow_stretches(ms: npt.NDArray[np.float32], budget_ms: npt.NDArray[np.float32]) -> list[tuple[int, int]]:
    """Return the first and last index of each slowdown. A short dip just under the budget does not end one."""
    is_over = ms > budget_ms
    stretches: list[tuple[int, int]] = []
    for first, last in _mostly_true(is_over):
        if stretches:
            earlier_first, earlier_last = stretches[-1]
            pause = slice(earlier_last, max(first, earlier_last) + 1)
            if first - earlier_last <= _MAX_PAUSE and np.median(ms[pause] / budget_ms[pause]) > _NEARLY:
                stretches[-1] = earlier_first, last
                continue
        stretches.append((first, last))
    return [(first, last) for first, last in stretches if last - first + 1 >= MIN_FRAMES]


def _mostly_true(flags: npt.NDArray[np.bool_]) -> Iterator[tuple[int, int]]:
    """Each run of windows in which two thirds of FLAGS are true, from its first true one to its last."""
    if len(flags) < MIN_FRAMES or not flags.any():
        return
    sums = np.concatenate(([0], np.cumsum(flags)))
    is_dense = sums[MIN_FRAMES:] - sums[:-MIN_FRAMES] >= MIN_FRAMES * 2 / 3
    edges = np.flatnonzero(np.diff(np.concatenate(([False], is_dense, [False]))))
    for start, end in zip(edges[::2].tolist(), edges[1::2].tolist(), strict=True):
        inside = np.flatnonzero(flags[start : end - 1 + MIN_FRAMES])
        yield start + int(inside[0]), start + int(inside[-1])
