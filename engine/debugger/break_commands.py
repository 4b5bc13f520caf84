"""The commands that set breakpoints, and step through a frame's lines."""

import re
from contextlib import suppress
from typing import Any, get_args

from ..core.commands.registry import Call, Expression, SourceLine, command
from ..core.engine import Engine
from ..core.errors import CommandError, near_matches, quoted
from ..core.events import EventKind
from ..core.jobs import Job
from ..core.keys import canonical_key
from ..history.transport import Transport
from ..probe.line_request import StepMode
from ..probe.objects.paths import MAX_PATH_LENGTH, PathError, parse_path
from ..probe.questions import StackRow
from .break_options import USAGE, parse_options
from .breakpoints import Breakpoint
from .debugger import Debugger
from .places import Places, place_of, place_text, split_place
from .queries import BreakOptions
from .samples import checked
from .watch_commands import should_store


def _listing(breakpoints: list[dict[str, Any]]) -> str:
    lines = ("{number}  {kind:<10}  {text}  {error}".format(**row).rstrip() for row in breakpoints)
    return "\n".join(lines) or "no breakpoints"


def _breakpoint_text(breakpoint: dict[str, Any]) -> str:
    return "breakpoint {number}: {text}".format(**breakpoint)


def _stack_text(stack: list[StackRow]) -> str:
    return (
        "\n".join("{}  {file}:{line} in {function}".format(level, **row) for level, row in enumerate(stack))
        or "between frames"
    )


def line_breakpoint(places: Places, place: str, is_stored: bool) -> Job[Breakpoint]:
    """Return the breakpoint for the argument of `breakAt`."""
    where, rest = split_place(place)
    options = parse_options(rest)
    if options is None:
        raise CommandError(f"expected FILE:LINE {USAGE}, got {quoted(place)}")
    file, line, anchor = yield from places.find(where, is_on_disk=options.is_saved)
    return Breakpoint("line", options.condition, "", file, line, anchor, options.hit, options.message, is_stored)


def _path_and_options(text: str) -> tuple[str, BreakOptions]:
    """Split the argument of `breakOnChange`. Each gap is tried, because a path may have spaces between brackets."""
    for gap in re.finditer(r"\s+(?=hit|log|if)|$", text[: MAX_PATH_LENGTH + 1]):
        with suppress(PathError):
            parse_path(text[: gap.start()])
            if (options := parse_options(text[gap.end() :])) is not None:
                return text[: gap.start()], options
    raise CommandError(f"expected PATH {USAGE}, with a path such as player.rect.x, got {quoted(text)}")


class BreakCommands:
    """The commands for breakpoints and for stepping by line."""

    def __init__(self, engine: Engine, debugger: Debugger, places: Places, transport: Transport) -> None:
        self._engine = engine
        self._debugger = debugger
        self._places = places
        self._transport = transport

    @command("break", at_line=True, show=_breakpoint_text)
    def on_expression(self, call: Call, expression: Expression) -> Job[dict[str, Any]]:
        """Pause after each frame that turns EXPRESSION true. An error in it counts as false."""
        debugger = self._debugger
        added = debugger.add_breakpoint(Breakpoint("expression", checked(expression), is_stored=should_store(call)))
        yield from debugger.sampler.sample_and_wait()
        assert added.condition is not None
        if added.condition.fatal_error:
            debugger.breakpoints[:] = [breakpoint for breakpoint in debugger.breakpoints if breakpoint is not added]
            raise CommandError(added.condition.fatal_error)
        debugger.store()
        return added.described()

    @command("breakOn", any_time=True, show=_breakpoint_text)
    def on_event(self, call: Call, kind: str, *name: str) -> dict[str, Any]:
        """Pause after each frame that takes an event of that KIND, as in `breakOn keydown space`. See `events`."""
        key = " ".join(name)
        known = [event_kind for event_kind in get_args(EventKind) if event_kind != "own"]
        if kind.lower() not in known and not self._engine.require_game().capabilities.reads_own_events:
            raise CommandError(f"no event is of the kind {quoted(kind)}{near_matches(kind, known)}")
        if kind.lower() in ("keydown", "keyup") and key and not key.startswith("_"):
            try:
                key = canonical_key(key)
            except ValueError as error:
                raise CommandError(str(error)) from None
        return self._add_and_store(Breakpoint("event", kind[:200], key[:200], is_stored=should_store(call)))

    @command("breakAt", any_time=True, show=_breakpoint_text)
    def at_line(self, call: Call, place: SourceLine) -> Job[dict[str, Any]]:
        """Stop before a line runs. PLACE is FILE:LINE [hit COUNT] [log "MESSAGE"] [if CONDITION]."""
        if not self._engine.waits_to_load:
            yield from self._engine.until_between_frames(at_line=True)
        return self._add_and_store((yield from line_breakpoint(self._places, place, should_store(call))))

    @command("breakOnChange", at_line=True, show=_breakpoint_text)
    def on_change(self, path: Expression) -> Job[dict[str, Any]]:
        """Stop after a line changes the value at PATH. The options of `breakAt` may follow it."""
        typed, options = _path_and_options(path.strip())
        lasting = yield from self._engine.require_game().answer_to({"kind": "lasting_path", "path": typed})
        # It is not stored, because its path may lead to another object in another run.
        return self._add_and_store(
            Breakpoint("change", options.condition, lasting, hit=options.hit, message=options.message, is_stored=False)
        )

    @command("breakOnRaise", any_time=True, show=_breakpoint_text)
    def on_raise(self, call: Call, name: str = "") -> dict[str, Any]:
        """Stop where an error is raised, even if the game catches it. NAME limits it to a class, as in `KeyError`."""
        if name and not (name.rpartition(".")[2].isidentifier() and len(name) <= 200):
            raise CommandError(f"expected the name of an exception's class, as in KeyError, got {quoted(name)}")
        return self._add_and_store(Breakpoint("raise", name.rpartition(".")[2], is_stored=should_store(call)))

    @command("loadBreakpoints", any_time=True)
    def load_breakpoints(self) -> None:
        """Load the stored watches and breakpoints into a standalone game. An inspector does this as it opens."""
        self._debugger.load_stored()

    @command("unbreak", any_time=True)
    def unbreak(self, number: int | None = None) -> None:
        """Drop a breakpoint, by its number. Alone: drop them all."""
        breakpoints = self._debugger.breakpoints
        if number is not None and all(breakpoint.number != number for breakpoint in breakpoints):
            raise CommandError(f"there is no breakpoint {number}; `breakpoints` lists them")
        breakpoints[:] = [breakpoint for breakpoint in breakpoints if number not in (None, breakpoint.number)]
        self._debugger.store()

    @command("breakpoints", any_time=True, show=_listing)
    def breakpoints(self) -> list[dict[str, Any]]:
        """List the breakpoints, with their numbers."""
        return [breakpoint.described() for breakpoint in self._debugger.breakpoints]

    @command("stepOver", at_line=True, show=place_text)
    def step_over(self) -> Job[dict[str, Any] | None]:
        """Run to the next line of this function. Between frames, any line step stops at the next frame's first line."""
        return self._step("over")

    @command("stepInto", at_line=True, show=place_text)
    def step_into(self) -> Job[dict[str, Any] | None]:
        """Run to the next line of the game's own code, wherever that is."""
        return self._step("into")

    @command("stepOut", at_line=True, show=place_text)
    def step_out(self) -> Job[dict[str, Any] | None]:
        """Run to the next line of the function that called this one."""
        return self._step("out")

    @command("traceFrame", at_line=True, show=place_text)
    def trace_frame(self) -> Job[dict[str, Any] | None]:
        """Run the frame at the cursor again, or the one that crashed, and stop at its first line."""
        engine = self._engine
        if engine.stop is not None and engine.stop.frame == 0:
            raise CommandError("no frame has run yet; `seekLine 0 FILE:LINE` goes back within the loading")
        ending = engine.journal.ending
        has_failed = ending is not None and ending.state in ("crashed", "hung") and ending.frame == engine.frame + 1
        is_lost = engine.state == "paused" and ending is not None and ending.state == "hung"  # It hung in a search.
        is_unfinished = engine.stop is not None or (has_failed and (engine.failure is not None or is_lost))
        is_unfinished &= engine.frame < len(engine.journal)
        if engine.frame == 0 and not is_unfinished:
            raise CommandError("no frame has run yet; `stepInto` stops in the first")
        yield from self._transport.seek(engine.frame if is_unfinished else engine.frame - 1)
        return (yield from self._step("into"))

    @command("where", at_line=True, show=_stack_text)
    def where(self) -> Job[list[StackRow]]:
        """List the game's stack, outermost first. `objects` lists what is at each one's `variables`."""
        return (yield from self._engine.require_game().answer_to({"kind": "stack"}))

    def _step(self, mode: StepMode) -> Job[dict[str, Any] | None]:
        engine = self._engine
        self._debugger.step_mode = mode if engine.stop is not None else "into"
        try:
            yield from self._transport.step()
        finally:
            self._debugger.step_mode = None
        return place_of(engine.stop)

    def _add_and_store(self, breakpoint: Breakpoint) -> dict[str, Any]:
        self._debugger.add_breakpoint(breakpoint)
        self._debugger.store()
        return breakpoint.described()
