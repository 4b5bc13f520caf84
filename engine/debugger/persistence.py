"""The file in which a game's watches and breakpoints are kept between runs."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from ..systems.storage.stored_files import StoredFile
from .breakpoints import MAX_BREAKPOINTS, Breakpoint
from .samples import LONGEST_EXPRESSION
from .watches import MAX_WATCHES, Watch

FORMAT_VERSION = 1

_Expression = Annotated[str, Meta(max_length=LONGEST_EXPRESSION)]


class _Watch(Struct):
    expression: _Expression
    style: Literal["value", "plot", "trail"] = "plot"


class _Breakpoint(Struct, omit_defaults=True):
    kind: Literal["expression", "event", "line"]
    text: _Expression = ""
    key: str = ""
    file: str = ""
    line: Annotated[int, Meta(ge=0, lt=2**31)] = 0
    anchor: str = ""


class _Kept(Struct):
    watches: Annotated[list[_Watch], Meta(max_length=MAX_WATCHES)] = []
    breakpoints: Annotated[list[_Breakpoint], Meta(max_length=MAX_BREAKPOINTS)] = []


def _is_sound(contents: dict[str, Any]) -> bool:
    try:
        msgspec.convert(contents, _Kept)
    except (msgspec.ValidationError, UnicodeError):
        return False
    return True


class Persistence:
    def __init__(self, folder: Path) -> None:
        self.file = StoredFile(folder / "debugger.json", FORMAT_VERSION, _is_sound)

    def read(self) -> tuple[list[Watch], list[Breakpoint]]:
        kept = msgspec.convert(self.file.read(), _Kept)
        return (
            [Watch(each.expression, True, each.style) for each in kept.watches],
            [Breakpoint(*msgspec.structs.astuple(each)) for each in kept.breakpoints],
        )

    def write(self, watches: Sequence[Watch], breakpoints: Sequence[Breakpoint]) -> bool:
        return self.file.write(
            {
                "watches": [{"expression": each.expression, "style": each.style} for each in watches if each.is_stored],
                "breakpoints": [
                    {name: value for name in _Breakpoint.__struct_fields__ if (value := getattr(each, name))}
                    for each in breakpoints
                    if each.is_stored
                ],
            }
        )
