"""Turns the attempts' positions into the trails that are drawn over the game."""

import itertools
import math
from collections.abc import Sequence

from .attempts import Attempts
from .labels import label_of, varied_names
from .queries import AttemptTrail, Point

_MAX_POINTS = 400  # of one trail. A longer one is thinned, because the trails are drawn in every frame.


class Trails:
    """Gives the trails of the swept and the pinned attempts, in world space."""

    def __init__(self, attempts: Attempts) -> None:
        self._attempts = attempts
        self._cache: tuple[int, tuple[AttemptTrail, ...]] = (-1, ())  # with the attempts' serial

    def read(self) -> tuple[AttemptTrail, ...]:
        """Return the trails. The present attempt's is last, so that it is drawn on top."""
        if self._cache[0] != self._attempts.serial:
            self._cache = self._attempts.serial, self._build()
        return self._cache[1]

    def _build(self) -> tuple[AttemptTrail, ...]:
        attempts = self._attempts
        names = varied_names(attempts)
        found = [
            (attempt, attempt.color, attempt.measurements.positions)
            for attempt in attempts.entries
            if attempt.color and attempt.measurements and any(attempt.measurements.positions)
        ]
        trails = [
            AttemptTrail(
                _unbroken_pieces(positions),
                color,
                label_of(attempt, names, attempts.present),
                _label_place(positions, [others for other, _, others in found if other is not attempt]),
                attempt.plays_like(attempts.present),
            )
            for attempt, color, positions in found
        ]
        return tuple(sorted(trails, key=lambda trail: trail.is_present))


def _unbroken_pieces(positions: Sequence[Point | None]) -> tuple[tuple[Point, ...], ...]:
    """Split POSITIONS at the frames in which the object had none."""
    step = math.ceil(len(positions) / _MAX_POINTS)
    runs = (list(filter(None, run)) for is_known, run in itertools.groupby(positions, bool) if is_known)
    return tuple((*run[:-1:step], run[-1]) for run in runs)


def _label_place(positions: Sequence[Point | None], others: Sequence[Sequence[Point | None]]) -> Point:
    """Return the highest of POSITIONS or the last, whichever is further from that of any of the OTHERS."""
    known = list(filter(None, positions))
    top = min(known, key=lambda point: point[1])
    rivals = [list(filter(None, other)) for other in others]
    top_gap = min((math.dist(top, min(rival, key=lambda point: point[1])) for rival in rivals), default=math.inf)
    end_gap = min((math.dist(known[-1], rival[-1]) for rival in rivals), default=0)
    return top if top_gap > end_gap else known[-1]
