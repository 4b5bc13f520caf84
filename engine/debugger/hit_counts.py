"""A breakpoint's hit count. Hits are numbered by their place in the history, so going back counts none twice."""

import bisect
import itertools
import re
from array import array

from ..core.errors import CommandError, quoted
from ..probe.line_request import HitRule

_RULE = re.compile(r"(==?|>=?|%)?\s*([0-9]{1,15})")
_EXAMPLES = "3 (the third hit), >=3 (from then on) or %3 (every third)"

_serials = itertools.count(1)


class HitCounter:
    """Holds a rule, such as `>=3`, and the hits of each frame since the one in which counting began."""

    def __init__(self, rule: str) -> None:
        """Raise `CommandError` unless RULE is N, >N, >=N or %N."""
        found = _RULE.fullmatch(rule.strip())
        operand = int(found[2]) + (found[1] == ">") if found else 0
        if found is None or operand < 1:
            raise CommandError(f"expected a hit count such as {_EXAMPLES}, got {quoted(rule)}")
        self.serial = next(_serials)
        self._operator = {">": ">=", ">=": ">=", "%": "%"}.get(found[1], "==")
        self._operand = operand
        self._first_frame: int | None = None
        self._frames = array("q")  # those that have been counted, in order
        self._totals = array("q")  # the hits up to the end of each

    def __str__(self) -> str:
        return f"{self._operator.strip('=') and self._operator}{self._operand}"

    def run_from(self, frame: int) -> None:
        """Note that the game runs on in FRAME. Counting begins there, unless it has begun by then."""
        if self._first_frame is None or frame < self._first_frame:
            self.forget(-1)
            self._first_frame = frame

    def covers(self, frame: int) -> bool:
        """Return whether counting had begun by FRAME."""
        return self._first_frame is not None and self._first_frame <= frame

    def has_counted(self, frame: int) -> bool:
        index = bisect.bisect_left(self._frames, frame)
        return index < len(self._frames) and self._frames[index] == frame

    def hits_before(self, frame: int) -> int:
        index = bisect.bisect_left(self._frames, frame)
        return self._totals[index - 1] if index else 0

    def rule_for(self, frame: int) -> HitRule:
        return HitRule(self.serial, self.hits_before(frame), self._operator, self._operand)

    def take(self, frame: int, hits: int) -> None:
        """Store the HITS of the whole of FRAME. If that is news, the later frames have to be counted again."""
        total = self.hits_before(frame) + hits
        if not (self.has_counted(frame) and self.hits_before(frame + 1) == total):
            self.forget(frame - 1)
            self._frames.append(frame)
            self._totals.append(total)

    def forget(self, frame: int) -> None:
        """Drop the counts of the frames after FRAME."""
        index = bisect.bisect_right(self._frames, frame)
        del self._frames[index:], self._totals[index:]
