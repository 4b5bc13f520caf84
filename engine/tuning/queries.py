"""The queries about the numbers in a game's files, and their results."""

from dataclasses import dataclass
from typing import NamedTuple

from ..core.query import Query


class NumberView(NamedTuple):
    """A number that can be set, at one place in a file."""

    name: str  # of the cvar that sets it
    line: int
    start: int  # Columns count characters from 0.
    end: int  # on the same line
    written: int | float  # in this version of the file
    value: int | float  # at the cursor
    default: int | float  # It differs from `written` after `writeSource`, until the file is reloaded.
    is_tuned: bool  # whether the user has changed it. The game itself may change a variable of a module.
    # If the cvar is a vector or a colour, a new value needs the text of the other components on each side.
    before: tuple[str, ...] = ()
    after: tuple[str, ...] = ()
    is_channel: bool = False  # whether the cvar takes only 0 to 255 there


@dataclass(frozen=True)
class NumbersQuery(Query[tuple[NumberView, ...]]):
    """Get the numbers in a part of FILE, in order. There are none unless the game runs the version with DIGEST."""

    file: str
    digest: str
    lines: tuple[int, int]  # the first and the last
    columns: tuple[int, int]  # the first and the last at which a number may begin


class CvarPlace(NamedTuple):
    """The result of `CvarPlaceQuery`."""

    file: str
    line: int
    start: int  # the columns of its first literal, or 0 and 0 if its value is computed
    end: int


@dataclass(frozen=True)
class CvarPlaceQuery(Query[CvarPlace]):
    """Get where the cvar NAME is written in the game's files."""

    name: str
