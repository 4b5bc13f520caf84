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

_PARTS = 4
_NO_NUMBERS = array("d", [math.nan] * _PARTS)
_LIKE_A_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r\n']")  # noqa: RUF001


class Watch(Sampled):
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
        """Value, plot or trail."""
        self.style = style
        how: SampleMode = "place" if style == "trail" else "value"
        if how != self.how:
            self.how, self.parts = how, 0
            self.forget(-1)

    def at(self, frame: int) -> Any:
        return self._results[frame] if frame < len(self._results) else UNKNOWN

    def wants(self, frame: int) -> bool:
        return self.at(frame) is UNKNOWN

    def take(self, frame: int, result: SampleResult, has_just_run: bool) -> None:
        if (missing := frame + 1 - len(self._results)) > 0:
            self._results += [UNKNOWN] * missing
            self._numbers += _NO_NUMBERS * missing
        before = self._results[frame - 1]
        is_same = type(before) is type(result) and not isinstance(result, list) and before == result
        self._results[frame] = before if is_same else result  # A value that stays is kept once.
        numbers: list[Any] = []
        if isinstance(result, list):
            numbers = result
        elif isinstance(result, int | float):
            numbers = [result]
        self._numbers[frame * _PARTS : (frame + 1) * _PARTS] = array("d", numbers) + _NO_NUMBERS[len(numbers) :]
        self.parts = max(self.parts, len(numbers))

    def forget(self, frame: int) -> None:
        del self._results[frame + 1 :], self._numbers[(frame + 1) * _PARTS :]
        self._known_until = min(self._known_until, frame + 1)

    def first_unknown(self) -> int:
        while self.at(self._known_until) is not UNKNOWN:
            self._known_until += 1
        return self._known_until

    def ranges(self, first: int, last: int, columns: int) -> list[list[list[float | None]]]:
        """For each of its numbers, the least and the greatest in each column. The columns share FIRST to LAST."""
        numbers = self._table(first, last)
        starts = np.arange(columns) * (last - first + 1) // columns
        starts = starts[starts < len(numbers)]
        ends = (extreme.reduceat(numbers, starts).T for extreme in (np.fmin, np.fmax)) if len(starts) else ((), ())
        return [[_with_gaps(least), _with_gaps(most)] for least, most in zip(*ends, strict=True)]

    def places(self, first: int, last: int) -> list[list[float]]:
        """A rect's is its centre."""
        numbers = self._table(first, last)
        if self.parts < 2:
            return []
        places = numbers[:, :2] + (numbers[:, 2:] / 2 if self.parts == _PARTS else 0)
        known: list[list[float]] = places[np.isfinite(places).all(axis=1)].tolist()
        return known

    def _table(self, first: int, last: int) -> Any:
        return np.array(self._numbers[first * _PARTS : (last + 1) * _PARTS]).reshape(-1, _PARTS)[:, : self.parts]


def _with_gaps(numbers: Any) -> list[float | None]:
    return [None if math.isnan(each) else each for each in numbers.tolist()]


def as_csv(watches: Sequence[Watch], newest: int, time_ms: Callable[[int], int]) -> bytes:
    """One row for each frame, and one column for each number. A cell is empty where there was an error."""
    writer = csv.writer(text := io.StringIO())
    names = [
        watch.expression + f"[{part}]" * (watch.parts > 1) for watch in watches for part in range(watch.parts or 1)
    ]
    writer.writerow(["frame", "time_ms", *map(_cell, names)])
    for frame in range(newest + 1):
        cells: list[Any] = [frame, time_ms(frame)]
        for watch in watches:
            value = None if (result := watch.at(frame)) is UNKNOWN else as_plain(result)
            parts = value if isinstance(value, list) else [value]
            cells += [*map(_cell, parts), *[None] * (watch.parts - len(parts))]
        writer.writerow(cells)
    return text.getvalue().encode("utf-8", "backslashreplace")


def _cell(value: Any) -> Any:
    """A spreadsheet would run a text that begins like a formula, unless an apostrophe comes first."""
    return "'" + value if isinstance(value, str) and _LIKE_A_FORMULA.match(value) else value
