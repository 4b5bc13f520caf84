"""One converter for each type of value, shared by cvars and command arguments.

`parse` takes a user's text and `accept` a Python value. Both raise `ValueError` with the reason.
"""

import math
import numbers
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from ..errors import quoted

_TRUE = ("1", "true", "on", "yes")
_FALSE = ("0", "false", "off", "no")
_HEX_COLOR = re.compile(r"#[0-9a-fA-F]{6}([0-9a-fA-F]{2})?")
_LARGEST_INTEGER = 2**63 - 1


@dataclass(frozen=True)
class ValueType:
    """Converts plain text, and is the base class of the other types."""

    name: ClassVar[str] = "string"

    def parse(self, text: str) -> Any:
        return text

    def accept(self, value: Any) -> Any:
        return self.parse(value if isinstance(value, str) else self.format(value))

    def format(self, value: Any) -> str:
        return str(value)

    def completions(self) -> Sequence[str]:
        return ()


@dataclass(frozen=True)
class Boolean(ValueType):
    """Converts 1 or 0, true or false, on or off, and yes or no."""

    name = "bool"

    def parse(self, text: str) -> bool:
        word = text.strip().lower()
        if word in _TRUE or word in _FALSE:
            return word in _TRUE
        raise ValueError(f"expected 1 or 0, true or false, on or off, yes or no, got {quoted(text)}")

    def format(self, value: Any) -> str:
        return "1" if value else "0"

    def completions(self) -> Sequence[str]:
        return ("0", "1")


@dataclass(frozen=True)
class Number(ValueType):
    """Converts finite floats."""

    name = "float"

    def parse(self, text: str) -> float:
        try:
            number = float(text)
        except ValueError:
            hint = " (write decimals with a point)" if re.fullmatch(r"[+-]?\d+,\d+", text.strip()) else ""
            raise ValueError(f"expected a number, got {quoted(text)}{hint}") from None
        if not math.isfinite(number):
            raise ValueError(f"expected a finite number, got {quoted(text)}")
        return number

    def format(self, value: Any) -> str:
        return str(value).removesuffix(".0")


@dataclass(frozen=True)
class Integer(ValueType):
    """Converts whole numbers of up to 64 bits, in decimal or hexadecimal."""

    name = "int"

    def parse(self, text: str) -> int:
        try:
            number: float = int(text, 16 if "x" in text.lower() else 10)
        except ValueError:
            try:
                number = float(text)
            except ValueError:
                number = math.nan
        if abs(number) > _LARGEST_INTEGER:
            raise ValueError(f"expected a whole number that fits in 64 bits, got {quoted(text)}")
        if math.isnan(number) or number != int(number):
            raise ValueError(f"expected a whole number, got {quoted(text)}")
        return int(number)


@dataclass(frozen=True)
class Whole(Integer):
    """Converts a number that the game's source has as a whole one. It stays whole unless it is given a fraction."""

    def parse(self, text: str) -> Any:
        if "x" not in text.lower() and not (number := Number().parse(text)).is_integer():
            return number
        return super().parse(text)


@dataclass(frozen=True)
class Choice(ValueType):
    """Converts one of a fixed set of options. An exact spelling wins over one in another case."""

    name = "choice"
    options: tuple[Any, ...]

    def parse(self, text: str) -> Any:
        spellings = self.completions()
        if text in spellings:
            return self.options[spellings.index(text)]
        for option, spelling in zip(self.options, spellings, strict=True):
            if text.strip().lower() in (spelling.lower(), str(option).lower()):
                return option
        raise ValueError(f"expected one of {', '.join(spellings)}, got {quoted(text)}")

    def format(self, value: Any) -> str:
        return Number().format(value) if isinstance(value, float) else str(value)

    def completions(self) -> Sequence[str]:
        return [self.format(option) for option in self.options]


@dataclass(frozen=True)
class Color(ValueType):
    """Converts colours, which are held as a tuple of channels or as a hex string."""

    name = "color"
    channels: int
    as_hex: bool = False

    def parse(self, text: str) -> tuple[int, ...] | str:
        channels = parse_color(text)[: self.channels]
        return _hex(channels) if self.as_hex else channels

    def format(self, value: Any) -> str:
        return value if isinstance(value, str) else " ".join(map(str, value))


@dataclass(frozen=True)
class Vector(ValueType):
    """Converts tuples of a fixed number of numbers."""

    name = "vector"
    length: int
    element: ValueType

    def parse(self, text: str) -> tuple[float, ...]:
        parts = _components(text)
        if len(parts) != self.length:
            raise ValueError(f"expected {self.length} numbers, got {quoted(text)}")
        return tuple(self.element.parse(part) for part in parts)

    def format(self, value: Any) -> str:
        return " ".join(map(self.element.format, value))


def type_of(default: Any) -> ValueType:
    """Return the type that a default value implies. Three or four whole numbers from 0 to 255 are a colour."""
    if isinstance(default, bool):
        return Boolean()
    if isinstance(default, numbers.Integral):
        return Integer()
    if isinstance(default, numbers.Real):
        return Number()
    if isinstance(default, str):
        return Color(len(default) // 2, as_hex=True) if _HEX_COLOR.fullmatch(default) else ValueType()
    if isinstance(default, tuple | list) and default and all(isinstance(part, numbers.Real) for part in default):
        whole = all(isinstance(part, numbers.Integral) for part in default)
        if whole and len(default) in (3, 4) and all(0 <= part <= 255 for part in default):
            return Color(len(default))
        return Vector(len(default), Integer() if whole else Number())
    raise ValueError(f"expected a bool, a number, a string or a tuple of numbers, got {type(default).__name__}")


def parse_color(text: str) -> tuple[int, ...]:
    """Return the RGBA channels of a CSS name, #rrggbb[aa], or three or four numbers."""
    from PIL import ImageColor  # Slow to import, and most commands never need it.

    parts = _components(text)
    try:
        numeric = len(parts) in (3, 4) and parts[0].isdigit()
        channels = tuple(map(Integer().parse, parts)) if numeric else ImageColor.getrgb(text.strip())
    except ValueError:
        channels = ()
    if not channels or not all(0 <= channel <= 255 for channel in channels):
        raise ValueError(f"expected a colour name, #rrggbb, or 3 or 4 numbers from 0 to 255, got {quoted(text)}")
    return (*channels, 255)[:4]


def _hex(channels: Sequence[int]) -> str:
    return "#" + bytes(channels).hex()


def _components(text: str) -> list[str]:
    return text.strip().strip("()[]").replace(",", " ").split()


def frozen(value: Any) -> Any:
    """Return a list as a tuple, and anything else as it is. JSON turns a cvar's tuple into a list."""
    return tuple(value) if isinstance(value, list) else value
