"""The file in which a game's watches and breakpoints are stored between runs."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from ..core.errors import CommandError
from ..systems.storage.stored_files import StoredFile
from .break_options import message_expression
from .breakpoints import MAX_BREAKPOINTS, Breakpoint
from .hit_counts import HitCounter
from .samples import MAX_EXPRESSION_LENGTH
from .watches import MAX_WATCHES, Watch

FORMAT_VERSION = 1

_Expression = Annotated[str, Meta(max_length=MAX_EXPRESSION_LENGTH)]


class _Watch(Struct):
    expression: _Expression
    style: Literal["value", "plot", "trail"] = "plot"


class _Breakpoint(Struct, omit_defaults=True):
    kind: Literal["expression", "event", "line", "raise"]
    text: _Expression = ""
    key: str = ""
    file: str = ""
    line: Annotated[int, Meta(ge=0, lt=2**31)] = 0
    anchor: str = ""
    hit: str = ""
    message: _Expression = ""


class _Contents(Struct):
    watches: Annotated[list[_Watch], Meta(max_length=MAX_WATCHES)] = []
    breakpoints: Annotated[list[_Breakpoint], Meta(max_length=MAX_BREAKPOINTS)] = []


def _is_valid(contents: dict[str, Any]) -> bool:
    try:
        for breakpoint in msgspec.convert(contents, _Contents).breakpoints:
            message_expression(breakpoint.message)
            if breakpoint.hit:
                HitCounter(breakpoint.hit)
    except (msgspec.ValidationError, UnicodeError, CommandError):
        return False
    return True


class Persistence:
    """Reads and writes `debugger.json`."""

    def __init__(self, folder: Path) -> None:
        self.file = StoredFile(folder / "debugger.json", FORMAT_VERSION, _is_valid)

    def read(self) -> tuple[list[Watch], list[Breakpoint]]:
        """Return the stored watches and breakpoints. A damaged file gives none."""
        contents = msgspec.convert(self.file.read(), _Contents)
        return (
            [Watch(watch.expression, True, watch.style) for watch in contents.watches],
            [Breakpoint(*msgspec.structs.astuple(breakpoint)) for breakpoint in contents.breakpoints],
        )

    def write(self, watches: Sequence[Watch], breakpoints: Sequence[Breakpoint]) -> bool:
        """Save those that are marked as stored. Return whether that worked."""
        return self.file.write(
            {
                "watches": [
                    {"expression": watch.expression, "style": watch.style} for watch in watches if watch.is_stored
                ],
                "breakpoints": [
                    {name: value for name in _Breakpoint.__struct_fields__ if (value := getattr(breakpoint, name))}
                    for breakpoint in breakpoints
                    if breakpoint.is_stored
                ],
            }
        )
