"""Turns a sideways drag into values for a number."""

import math
import re
from decimal import Decimal

from framescope.engine.tuning.queries import NumberView

FINE = -1  # A scale is a power of ten by which the step is multiplied.
COARSE = 1

_PIXELS_TO_DOUBLE = 150
_PIXELS_PER_STEP = (2, 12)  # at least and at most
_CHANNEL = r"\s*(?:25[0-5]|2[0-4]\d|1?\d?\d)\s*"
_COLOR = re.compile(rf"Color\({_CHANNEL}(?:,{_CHANNEL}){{2,3}}\)|(?<![\w\])])\({_CHANNEL}(?:,{_CHANNEL}){{2}}\)")
_COLOR_REACH = 40  # characters on each side of a number in which its colour is looked for


def is_in_color(number: NumberView, line: str) -> bool:
    """Return whether NUMBER looks like a channel of a colour on its LINE, as in `(255, 80, 0)`."""
    if number.is_channel:
        return True
    matches = _COLOR.finditer(line, max(0, number.start - _COLOR_REACH), number.end + _COLOR_REACH)
    return 0 <= number.value <= 255 and any(match.start() < number.start < match.end() for match in matches)


class Drag:
    """One drag of a number. Its step suits the number's size: 0.01 for 0.1, 1 for -3, and 10 for 1300."""

    def __init__(self, number: NumberView, x: float, is_color: bool = False) -> None:
        """X is where the pointer was pressed. With IS_COLOR, the value stays whole and from 0 to 255."""
        self.number = number
        self.has_moved = False
        self._is_whole = isinstance(number.written, int)
        self._is_color = is_color
        self._value = Decimal(repr(number.value))
        size = max(abs(Decimal(repr(number.written))), abs(self._value)) or Decimal(1)
        self._exponent = size.adjusted() - (1 if size < 100 else 2)
        if self._is_whole and (size >= 1 or is_color):
            self._exponent = max(0, self._exponent)
        pixels = float(_PIXELS_TO_DOUBLE * Decimal(1).scaleb(self._exponent) / size)
        least, most = _PIXELS_PER_STEP
        self._pixels_per_step = least if is_color else min(max(pixels, least), most)
        self._x = x  # at which the number has `_value`

    @property
    def text(self) -> str:
        """The value, as a command takes it."""
        is_int = self._is_whole and self._value == self._value.to_integral_value()
        return str(int(self._value)) if is_int else repr(float(self._value))

    @property
    def is_back_at_start(self) -> bool:
        return self._value == Decimal(repr(self.number.value))

    def move_to(self, x: float, scale: int = 0) -> None:
        """Follow the pointer to X. SCALE is 0, `FINE` or `COARSE`."""
        steps = math.trunc((x - self._x) / self._pixels_per_step)
        self._x += steps * self._pixels_per_step
        exponent = self._exponent + scale
        self._value += Decimal(steps).scaleb(max(0, exponent) if self._is_color else exponent)
        if self._is_color:
            self._value = min(max(self._value, Decimal(0)), Decimal(255))
        self.has_moved |= not self.is_back_at_start
