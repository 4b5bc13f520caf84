"""The commands that follow an expression through the history: watches, and searches."""

from pathlib import Path
from typing import Any

from ..core.commands.registry import Call, Expression, FileName, command
from ..core.engine import Engine
from ..core.errors import CommandError, quoted
from ..core.jobs import Job
from ..history.divergence_causes import suspect_code
from ..history.seek import Seeker
from ..systems.storage.file_io import file_argument, write_for_user
from .debugger import Debugger
from .samples import as_plain, as_text, checked, error_in
from .searches import FirstTrue, LastChange, Search
from .watches import UNKNOWN, Watch, as_csv


def should_store(call: Call) -> bool:
    """Return whether a watch or breakpoint that CALL adds should be stored for later runs."""
    return call.is_stored and not (call.client is not None and call.client.is_headless)


def describe_watch(watch: Watch, frame: int) -> dict[str, Any]:
    """Return WATCH as the commands list it, with its value at FRAME or at the line stop."""
    result = watch.at(frame) if watch.at_line is UNKNOWN else watch.at_line
    return {
        "expression": watch.expression,
        "style": watch.style,
        "value": None if result is UNKNOWN else as_plain(result),
        "text": "" if result is UNKNOWN else as_text(result),
        "error": watch.fatal_error or error_in(result),
    }


def _listing(watches: list[dict[str, Any]]) -> str:
    return "\n".join(f"{watch['expression']} = {watch['error'] or watch['text']}" for watch in watches) or "no watches"


def _frame_text(frame: int | None) -> str:
    return "never" if frame is None else f"frame {frame}"


class WatchCommands:
    """The commands for watches, and for searching the history."""

    def __init__(self, engine: Engine, debugger: Debugger, seeker: Seeker, start_folder: Path) -> None:
        self._engine = engine
        self._debugger = debugger
        self._seeker = seeker
        self._start_folder = start_folder

    @command("watch", at_line=True, show=lambda watch: _listing([watch]))
    def watch(self, call: Call, expression: Expression) -> Job[dict[str, Any]]:
        """Evaluate EXPRESSION after every frame, the past ones too, and plot it under the timeline if it is numbers."""
        return self._add(call, expression, "plot")

    @command("watchValue", at_line=True, show=lambda watch: _listing([watch]))
    def watch_value(self, call: Call, expression: Expression) -> Job[dict[str, Any]]:
        """Like `watch`, with no plot."""
        return self._add(call, expression, "value")

    @command("trail", at_line=True, show=lambda watch: _listing([watch]))
    def trail(self, call: Call, expression: Expression) -> Job[dict[str, Any]]:
        """Like `watch`, for an object, a rect, or an x and a y, and draw its last 180 places over the game."""
        return self._add(call, expression, "trail")

    @command("unwatch", any_time=True)
    def unwatch(self, expression: Expression = "") -> None:
        """Drop a watch. Alone: drop them all."""
        debugger = self._debugger
        if expression and debugger.watch_of(expression) is None:
            raise CommandError(f"there is no watch of {quoted(expression)}; `watches` lists them")
        debugger.watches[:] = [
            watch for watch in debugger.watches if expression and watch.expression != expression.strip()
        ]
        debugger.sampler.game_changed(is_ready=False)
        debugger.store()

    @command("watches", at_line=True, show=_listing)
    def watches(self) -> Job[list[dict[str, Any]]]:
        """List the watches, with their values at the cursor."""
        yield from self._debugger.sampler.sample_and_wait()
        return [describe_watch(watch, self._engine.frame) for watch in self._debugger.watches]

    @command("fillWatches")
    def fill_watches(self) -> Job[None]:
        """Replay the frames for which a watch has no value, as after an edit in the past."""
        yield from self._debugger.sampler.sample_and_wait()
        yield from self._engine.until_between_frames()
        newest = self._engine.journal.newest
        first = min(
            (watch.first_unknown() for watch in self._debugger.watches if not watch.fatal_error), default=newest + 1
        )
        if first <= newest:
            yield from self._debugger.search(Search("Filling in the watches", max(0, first - 1), newest))

    @command("exportWatches")
    def export_watches(self, call: Call, file: FileName) -> Job[str]:
        """Save every watch's value at every frame, as CSV."""
        path = file_argument(call, self._start_folder, file)
        journal = self._engine.journal
        if not self._debugger.watches:
            raise CommandError("there are no watches; add one with `watch EXPRESSION`")
        yield from self.fill_watches()
        return write_for_user(path, as_csv(self._debugger.watches, journal.newest, journal.time_ms))

    @command("when", show=_frame_text)
    def when(self, expression: Expression) -> Job[int | None]:
        """Find the first frame of the history at which EXPRESSION is true. The cursor stays where it is."""
        expression = checked(expression)
        search = FirstTrue(f"Searching for {expression}", 0, self._engine.journal.newest, expression)
        frame = yield from self._debugger.search(search)
        return self._announce(frame, f"first turned this true: {expression}", f"No frame has {expression}")

    @command("lastChange", show=_frame_text)
    def last_change(self, expression: Expression) -> Job[int | None]:
        """Find the last frame up to the cursor that changed the value of EXPRESSION. The cursor stays where it is."""
        expression = checked(expression)
        search = LastChange(f"Searching for a change in {expression}", 0, self._engine.frame, expression)
        frame = yield from self._debugger.search(search)
        if search.unread:
            reason = f"because the state of a {' or a '.join(sorted(search.unread))} cannot be read"
            if frame is None:
                raise CommandError(f"not known, {reason}. Nothing else in {expression} has changed")
            if frame < self._engine.frame:
                self._engine.log.warning(f"{expression} may have changed since frame {frame}, {reason}")
        return self._announce(frame, f"last changed {expression}", f"No frame so far changed {expression}")

    def _announce(self, frame: int | None, if_found: str, if_not: str) -> int | None:
        notices = self._debugger.notices
        if frame is None:
            notices.post(if_not, "warning", is_logged=False)
        else:
            notices.post(f"Frame {frame:,} {if_found}", "accent", "Go There", ("seek", str(frame)), is_logged=False)
        return frame

    def _add(self, call: Call, expression: str, style: str) -> Job[dict[str, Any]]:
        engine = self._engine
        debugger = self._debugger
        engine.require_game()
        watch = debugger.add_watch(checked(expression), should_store(call))
        watch.set_style(style)
        if style == "trail":
            yield from debugger.selection.measure()
            watch.forget(-1)  # Its position may have turned out to be in another field.
        yield from debugger.sampler.sample_and_wait()
        if watch.fatal_error:
            debugger.watches[:] = [other for other in debugger.watches if other is not watch]
            raise CommandError(watch.fatal_error)
        debugger.store()
        if why := self._why_not_fill():
            engine.log.warning(f"the past is not filled in, because {why}. `fillWatches` does it.")
            return describe_watch(watch, engine.frame)
        try:
            yield from self.fill_watches()
        except CommandError as error:
            engine.log.warning(f"the past is not all filled in: {error}")
        return describe_watch(watch, engine.frame)

    def _why_not_fill(self) -> str:
        """Return why the past should not be replayed for a new watch, or "".

        With no checkpoint to come back to, a game that does not repeat would be lost.
        """
        engine = self._engine
        if engine.stop is not None or engine.boot.failure or engine.state == "hung":
            return "a frame is stopped at a line" if engine.stop else "the game cannot run"
        if self._seeker.found is not None or (self._seeker.why_restarts and engine.frame and suspect_code(engine)):
            return "the game may not replay the same"
        return ""
