"""Tells the editor when the game stops, goes on, prints or ends, whether the editor or the inspector has moved it."""

import itertools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from operator import itemgetter

from framescope.engine.core.errors import CommandError
from framescope.engine.probe.line_report import CONDITION_FAILED
from framescope.engine.target.protocol import Failure, Output, Status, Stopped, TargetEvent

from .arguments import Arguments, handles
from .breakpoints import Breakpoints
from .editor import THREAD, Editor
from .game import Game
from .wire import Json

_CATEGORIES = {"stdout": "stdout", "stderr": "stderr", "notice": "console", "warning": "console"}
_REASONS = {"entry": "entry", "step": "step", "seek": "goto", "breakpoint": "breakpoint"}
_RAISED = "raised "
_PROGRESS = "search"


class Stops:
    """Collects the target's events, and passes on their upshot in `publish`."""

    def __init__(self, editor: Editor, game: Game, breakpoints: Breakpoints) -> None:
        self.on_moved: list[Callable[[], None]] = []  # The editor's references to the game's values have expired.
        self.on_ended: Callable[[int], None] = lambda exit_code: None
        self._editor = editor
        self._game = game
        self._breakpoints = breakpoints
        self._holds = 0
        self._output: list[tuple[str, str]] = []
        self._last_error = ""
        self._stopped: Stopped | None = None  # while the game is at rest
        self._has_moved = False  # since the last `publish`
        self._is_shown_stopped = False
        self._shown_failure: Failure | None = None
        self._percent: int | None = None  # of the search whose progress the editor shows
        self._wants_line = False

    def follow_new_game(self) -> None:
        status = self._game.status
        self._game.target.subscribe(self._take)
        self._stopped = None if status.advancing or status.loading else Stopped("pause", status.frame)
        self.expect_stop()

    def expect_stop(self) -> None:
        """Note that the editor takes the game to be moving, because it has asked for that."""
        self._is_shown_stopped = False
        for listener in self.on_moved:
            listener()

    def rename_stop(self) -> None:
        """Report the present stop as the game's entry."""
        self._stopped = self._stopped and Stopped("entry", self._stopped.frame)

    @contextmanager
    def held(self) -> Iterator[None]:
        """Report no stop for a while, because a command may pass through several."""
        self._holds += 1
        try:
            yield
        finally:
            self._holds -= 1

    def forget_detour(self) -> None:
        """Report nothing of a movement that has ended where it began."""
        self._has_moved = False

    def publish(self) -> None:
        for category, lines in itertools.groupby(self._output, itemgetter(0)):
            self._editor.output(category, "\n".join(text for _, text in lines))
        self._output = []
        if (connection := self._game.connection) is None:
            return
        status = self._game.status
        self._show_progress(status)
        if status.wants_line and not self._wants_line:
            self._editor.output("console", "The game is waiting for a line. Type `+answer TEXT` here.")
        self._wants_line = status.wants_line
        if not connection.target.is_open:
            # What the child has printed says why, if it has died of a segfault.
            errors = connection.child.errors() if connection.child is not None else ""
            has_died = connection.target.lost not in ("", "the game has ended")
            if has_died:
                self._editor.output("stderr", f"Framescope has gone: {connection.target.lost}\n{errors}".rstrip())
            self.on_ended(int(has_died or status.failure is not None))
        elif not self._holds:
            self._show_movement(status)

    @handles("exceptionInfo")
    def exception_info(self, _: Arguments) -> Json:
        status = self._game.status
        if status.failure is not None:
            summary, mode, details = status.failure.summary, "unhandled", {"stackTrace": status.failure.text}
        elif status.stop is not None and status.stop.why.startswith(_RAISED):
            summary, mode, details = status.stop.why.removeprefix(_RAISED), "always", {}
        else:
            raise CommandError("the game is not stopped at an exception")
        name, _colon, text = summary.partition(": ")
        if not name.replace(".", "").isidentifier():
            name, text = f"The game has {status.state}", summary
        return {"exceptionId": name, "description": text, "breakMode": mode, "details": details}

    def _take(self, event: TargetEvent) -> None:
        if isinstance(event, Output):
            channel, text = event.line.channel, event.line.text
            if channel in _CATEGORIES:
                self._output.append((_CATEGORIES[channel], f"warning: {text}" if channel == "warning" else text))
            elif channel == "error":  # Most are replies, which their requests show.
                self._last_error = text
        elif isinstance(event, Stopped):
            self._stopped = event
        else:
            self._stopped = None
            self._has_moved = True

    def _show_movement(self, status: Status) -> None:
        if self._has_moved and self._is_shown_stopped:
            self.expect_stop()
            self._editor.event("continued", {"threadId": THREAD, "allThreadsContinued": True})
        self._has_moved = False
        # The game sends no event while it loads or searches, so the last stop may be one that it has left.
        if self._stopped is None or self._is_shown_stopped or status.loading or status.search is not None:
            return
        self._is_shown_stopped = True
        if (failure := status.failure) is not None and failure != self._shown_failure:
            self._editor.output("stderr", failure.text or failure.summary)
        self._shown_failure = failure
        breakpoints = self._breakpoints
        may_stay = breakpoints.stops_at_crash and not breakpoints.are_ignored
        has_place = failure is not None and bool(failure.frames or status.frame)
        if status.state == "ended" or (status.state == "crashed" and not (may_stay and has_place)):
            self.on_ended(int(failure is not None))
        else:
            self._editor.event("stopped", self._stopped_body(self._stopped, status))

    def _stopped_body(self, stopped: Stopped, status: Status) -> Json:
        stop = status.stop
        reason = _REASONS.get(stopped.reason, "pause")
        text = self._last_error if stopped.reason == "error" else ""
        when = f"after frame {status.frame:,}"
        if status.failure is not None:
            reason, text = "exception", status.failure.summary
            when = "while loading" if ("game", "failed") in status.subsystems else f"in frame {status.frame + 1:,}"
        elif stop is not None:
            when = f"in frame {stop.frame:,}" if stop.frame else "while loading"
            text = "" if stop.why in ("step", "breakpoint") else stop.why
            if text.startswith(_RAISED):
                reason, text = "exception", text.removeprefix(_RAISED)
            elif stop.breakpoint and stopped.reason != "pause":
                reason = "data breakpoint" if text and not text.startswith(CONDITION_FAILED) else "breakpoint"
        body = {"reason": reason, "description": f"Paused {when}", "threadId": THREAD, "allThreadsStopped": True}
        ids = self._breakpoints.ids_of(stop.breakpoint) if stop is not None else []
        return {**body, **({"text": text} if text else {}), **({"hitBreakpointIds": ids} if ids else {})}

    def _show_progress(self, status: Status) -> None:
        if not self._editor.abilities.supports_progress_reporting:
            return
        percent = None if status.search is None else int(status.search[1] * 100)
        if percent == self._percent:
            return
        body: Json = {"progressId": _PROGRESS}
        if status.search is None:
            self._editor.event("progressEnd", body)
        elif self._percent is None:
            body |= {"title": status.search[0], "cancellable": True, "percentage": percent}
            self._editor.event("progressStart", body)
        else:
            self._editor.event("progressUpdate", {**body, "percentage": percent})
        self._percent = percent
