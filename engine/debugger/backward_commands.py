"""The commands that go to a line that has already run, or ask about one."""

import os
from functools import partial
from typing import Any

from ..core.commands.registry import SourceLine, command
from ..core.engine import Engine
from ..core.errors import CommandError, counted, quoted
from ..core.jobs import Job
from ..history.transport import Transport
from ..probe.line_request import Leg, TraceRequest
from .break_requests import TRACED_KINDS, searching_trace
from .debugger import Debugger
from .line_search import LineSearch
from .places import place_of, place_text, split_place


def _last_run_text(run: dict[str, Any] | None) -> str:
    return "never" if run is None else f"frame {run['frame']}"


class BackwardCommands:
    """The commands that go back by lines."""

    def __init__(self, engine: Engine, debugger: Debugger, transport: Transport, search: LineSearch) -> None:
        self._engine = engine
        self._debugger = debugger
        self._transport = transport
        self._places = debugger.places
        self._lines = debugger.line_seeker
        self._search = search

    @command("seekLine", at_line=True, show=place_text)
    def seek_line(self, frame: int, place: SourceLine) -> Job[dict[str, Any] | None]:
        """Stop before a line of FRAME. PLACE is FILE:LINE, and perhaps a number for its second or a later hit."""
        typed, hit = split_place(place)
        if hit and not (hit.isdecimal() and len(hit) < 12 and int(hit) > 0):
            raise CommandError(f"seekLine HIT: expected 1 or more, got {quoted(hit)}")
        file = self._places.file_named(typed.name)
        times = int(hit or 1)
        stop = yield from self._lines.go(frame, [Leg("line", times, file, typed.line)])
        if stop is None:
            how_often = "" if times == 1 else f" {counted(times, 'time')}"
            raise CommandError(f"{os.path.basename(file)}:{typed.line} did not run{how_often} in frame {frame}")
        return place_of(stop)

    @command("stepBack", at_line=True, show=place_text)
    def step_back(self) -> Job[dict[str, Any] | None]:
        """Go back to the line that ran last, wherever that is. It may be in the frame before."""
        return self._step_back(passes_over_calls=False)

    @command("stepBackOver", at_line=True, show=place_text)
    def step_back_over(self) -> Job[dict[str, Any] | None]:
        """Go back to the previous line of this function, or from its first line to its caller."""
        return self._step_back(passes_over_calls=True)

    @command("reverseContinue", at_line=True, show=place_text)
    def reverse_continue(self) -> Job[dict[str, Any] | None]:
        """Go back to the last moment at which a `breakAt`, `breakOnChange` or `breakOnRaise` would have stopped."""
        stopping = [each for each in self._debugger.breakpoints if each.kind in TRACED_KINDS and not each.message]
        if not stopping:
            raise CommandError(
                "there is no breakpoint to go back to; set one with `breakAt`, `breakOnChange` or `breakOnRaise`"
            )
        lines = self._lines
        self._engine.halt()
        now = lines.now()
        yield from lines.leave_line()
        try:
            found = yield from self._search.last_break(
                "Searching for a breakpoint", partial(searching_trace, stopping), now
            )
            if found is None:
                raise CommandError("no breakpoint was hit before this")
        except CommandError:
            yield from lines.come_back(now)
            raise
        if found.route or found.cause is None:
            return place_of((yield from lines.go_again(found)))
        yield from self._transport.seek(found.frame)
        self._debugger.stop_after_frame(found.frame, *found.cause)
        return None

    @command("lastRan", at_line=True, show=_last_run_text)
    def last_ran(self, place: SourceLine) -> Job[dict[str, Any] | None]:
        """Find when the line at PLACE, which is FILE:LINE, last ran. The cursor stays, and `seekLine` goes there."""
        typed, rest = split_place(place)
        if rest:
            raise CommandError(f"expected only FILE:LINE, got {quoted(place)}")
        line = yield from self._places.find(typed)
        yield from self._engine.until_between_frames(at_line=True)
        breaks: TraceRequest = {"breaks": [line.as_point()]}
        search = self._search.last_break(f"Searching for {line}", lambda frame: breaks, self._lines.now())
        found = yield from self._lines.coming_back(search)
        notices = self._debugger.notices
        if found is None:
            notices.post(f"{line} has not run so far", "warning", is_logged=False)
            return None
        (leg,) = found.route
        when = f"in frame {found.frame:,}" if found.frame else "while the game loaded"
        go_there = "seekLine", str(found.frame), f"{leg.file}:{leg.line}", str(leg.times)
        notices.post(f"{line} last ran {when}", "accent", "Go There", go_there, is_logged=False)
        return {"frame": found.frame, "file": leg.file, "line": leg.line, "hit": leg.times}

    def _step_back(self, passes_over_calls: bool) -> Job[dict[str, Any] | None]:
        lines = self._lines
        now = lines.now()
        stop = self._engine.stop
        number = None
        if stop is not None:
            if stop.line_before is None:  # Only a few functions were traced on the way here.
                stop = yield from lines.go_again(now, counts_lines=True)
            number = stop.line_before_here if passes_over_calls else stop.line_before
        return place_of((yield from lines.go_to_line_number(now.frame, number)))
