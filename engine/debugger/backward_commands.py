"""The commands that go to a line that has already run."""

import os
from typing import Any

from ..core.commands.registry import Expression, command
from ..core.engine import Engine
from ..core.errors import CommandError, counted, quoted
from ..core.jobs import Job
from ..probe.line_request import Leg
from .line_seeker import LineSeeker
from .places import own_file, place_of, place_text, split_place


class BackwardCommands:
    """The commands that go back by lines."""

    def __init__(self, engine: Engine, lines: LineSeeker) -> None:
        self._engine = engine
        self._lines = lines

    @command("seekLine", at_line=True, show=place_text)
    def seek_line(self, frame: int, place: Expression) -> Job[dict[str, Any] | None]:
        """Stop before a line of FRAME. PLACE is FILE:LINE, and perhaps a number for its second or a later hit."""
        typed, hit = split_place(place)
        if hit and not (hit.isdecimal() and len(hit) < 12 and int(hit) > 0):
            raise CommandError(f"seekLine HIT: expected 1 or more, got {quoted(hit)}")
        file = own_file(self._engine, typed.name)
        times = int(hit or 1)
        stop = yield from self._lines.go(frame, [Leg("line", times, file, typed.line)])
        if stop is None:
            how_often = "" if times == 1 else f" {counted(times, 'time')}"
            raise CommandError(f"{os.path.basename(file)}:{typed.line} did not run{how_often} in frame {frame}")
        return place_of(stop)
