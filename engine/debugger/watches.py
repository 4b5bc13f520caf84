"""An expression's value at each frame of the history."""

import csv
import io
import math
import re
from array import array
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ..probe.frame_request import SampleMode
from ..probe.observations import SampleResult
from .samples import Sampled, as_plain

MAX_WATCHES = 32
UNKNOWN: Any = object()

_MAX_PARTS = 4
_NO_NUMBERS = array("d", [math.nan] * _MAX_PARTS)
_LIKE_A_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r\n']")  # noqa: RUF001


class Watch(Sampled):
    """Stores an expression's result at each frame, and its numbers in a table for plots and trails."""

    def __init__(self, expression: str, is_stored: bool, style: str = "plot") -> None:
        super().__init__(expression)
        self.is_stored = is_stored
        self.parts = 0  # the most numbers that a value has had
        self.at_line: Any = UNKNOWN  # its value at a line stop, which is no frame's
        self._results: list[Any] = []
        self._numbers = array("d")
        self._known_until = 0
        self.set_style(style)

    def set_style(self, style: str) -> None:
        """Set the style to value, plot or trail. A trail needs other samples, so the old ones are dropped."""
        self.style = style
        how: SampleMode = "place" if style == "trail" else "value"
        if how != self.how:
            self.how = how
            self.parts = 0
            self.forget(-1)

    def at(self, frame: int) -> Any:
        """Return the result at FRAME, or `UNKNOWN`."""
        return self._results[frame] if frame < len(self._results) else UNKNOWN

    def needs_frame(self, frame: int) -> bool:
        return self.at(frame) is UNKNOWN

    def take(self, frame: int, result: SampleResult, has_just_run: bool) -> None:
        missing = frame + 1 - len(self._results)
        if missing > 0:
            self._results += [UNKNOWN] * missing
            self._numbers += _NO_NUMBERS * missing
        before = self._results[frame - 1]
        is_same = type(before) is type(result) and not isinstance(result, list) and before == result
        self._results[frame] = before if is_same else result  # A value that stays is stored once.
        numbers: list[Any] = []
        if isinstance(result, list):
            numbers = result
        elif isinstance(result, int | float):
            numbers = [result]
        self._numbers[frame * _MAX_PARTS : (frame + 1) * _MAX_PARTS] = array("d", numbers) + _NO_NUMBERS[len(numbers) :]
        self.parts = max(self.parts, len(numbers))

    def forget(self, frame: int) -> None:
        """Drop the results after FRAME."""
        del self._results[frame + 1 :]
        del self._numbers[(frame + 1) * _MAX_PARTS :]
        self._known_until = min(self._known_until, frame + 1)

    def first_unknown(self) -> int:
        """Return the first frame that has no result."""
        while self.at(self._known_until) is not UNKNOWN:
            self._known_until += 1
        return self._known_until

    def ranges(self, first: int, last: int, columns: int) -> list[list[list[float | None]]]:
        """Divide FIRST to LAST into COLUMNS, and return each number's minimum and maximum in each."""
        numbers = self._table(first, last)
        starts = np.arange(columns) * (last - first + 1) // columns
        starts = starts[starts < len(numbers)]
        ends = (extreme.reduceat(numbers, starts).T for extreme in (np.fmin, np.fmax)) if len(starts) else ((), ())
        return [[_with_gaps(least), _with_gaps(most)] for least, most in zip(*ends, strict=True)]

    def places(self, first: int, last: int) -> list[list[float]]:
        """Return the known positions from FIRST to LAST. A rectangle's position is its centre."""
        numbers = self._table(first, last)
        if self.parts < 2:
            return []
        places = numbers[:, :2] + (numbers[:, 2:] / 2 if self.parts == _MAX_PARTS else 0)
        known: list[list[float]] = places[np.isfinite(places).all(axis=1)].tolist()
        return known

    def _table(self, first: int, last: int) -> Any:
        return np.array(self._numbers[first * _MAX_PARTS : (last + 1) * _MAX_PARTS]).reshape(-1, _MAX_PARTS)[
            :, : self.parts
        ]


def _with_gaps(numbers: Any) -> list[float | None]:
    return [None if math.isnan(number) else number for number in numbers.tolist()]


def as_csv(watches: Sequence[Watch], newest: int, time_ms: Callable[[int], float]) -> bytes:
    """Return a table with a row for each frame and a column for each number. An error gives an empty cell."""
    text = io.StringIO()
    writer = csv.writer(text)
    names = []
    for watch in watches:
        if watch.parts > 1:
            names += [f"{watch.expression}[{part}]" for part in range(watch.parts)]
        else:
            names.append(watch.expression)
    writer.writerow(["frame", "time_ms", *map(_cell, names)])
    for frame in range(newest + 1):
        cells: list[Any] = [frame, time_ms(frame)]
        for watch in watches:
            result = watch.at(frame)
            value = None if result is UNKNOWN else as_plain(result)
            parts = value if isinstance(value, list) else [value]
            cells += [*map(_cell, parts), *[None] * (watch.parts - len(parts))]
        writer.writerow(cells)
    return text.getvalue().encode("utf-8", "backslashreplace")


def _cell(value: Any) -> Any:
    """Escape a text that begins like a formula, which a spreadsheet would otherwise run."""
    return "'" + value if isinstance(value, str) and _LIKE_A_FORMULA.match(value) else value
