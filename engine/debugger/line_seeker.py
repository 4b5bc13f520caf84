"""Takes the game to a moment inside a frame: a seek that runs that frame under the tracer, and ends at its stop."""

import sys
from collections.abc import Sequence
from typing import NamedTuple, TypeVar

from ..core.batch import Batch
from ..core.engine import Engine
from ..core.errors import CommandError
from ..core.game import LineStop
from ..core.jobs import Job
from ..core.service import Service
from ..history.history import History
from ..probe.frame_request import FrameRequest
from ..probe.line_report import LineReport
from ..probe.line_request import Leg, TraceRequest

T = TypeVar("T")

_TRACING_SLOWDOWN = 40  # times what the frame first took
_UNTIMED_FRAME_SECONDS = 5  # for one that did not come to its end
_LOADING_SECONDS = 60


class Moment(NamedTuple):
    """A moment in the history. Frame 0 is the loading."""

    frame: int
    route: tuple[Leg, ...] = ()  # With none, it is the end of the frame.
    cause: tuple[int, str] | None = None  # the number of the breakpoint that stops there, and why


def allow_for_tracing(engine: Engine, frame: int, request: FrameRequest) -> None:
    """Give FRAME the time that it needs with every line traced, before it counts as hung."""
    busy_ms = engine.journal.busy_ms
    seconds: float = _UNTIMED_FRAME_SECONDS if frame else _LOADING_SECONDS
    if 0 < frame <= len(busy_ms):
        seconds = _TRACING_SLOWDOWN * busy_ms[frame - 1] / 1000
    request["extra_seconds"] = request.get("extra_seconds", 0) + seconds


class LineSeeker(Service):
    """Runs one seek to a line at a time."""

    def __init__(self, engine: Engine, history: History) -> None:
        self._engine = engine
        self._seeker = history.seeker
        self._transport = history.transport
        self._frame = -1
        self._trace: TraceRequest = {}
        self._is_on_route = False  # The open frame was given that request.
        self._lines_run: int | None = None  # by that frame, if it has ended without a stop

    @property
    def last_frame(self) -> int:
        """The last frame that has lines to go to. It may have crashed, or be stopped at a line."""
        journal = self._engine.replay.history
        return min(len(journal), journal.ending.frame) if journal.ending else len(journal)

    def now(self) -> Moment:
        """Return the moment at which the game stands. After a crash, that is the end of the frame that crashed."""
        engine = self._engine
        if engine.stop is not None:
            return Moment(engine.stop.frame, engine.stop.route)
        if engine.boot.failure:
            raise CommandError(engine.boot.failure)
        if engine.state == "hung":
            raise CommandError(f"frame {engine.frame + 1} has hung, so it has no last line. `traceFrame` goes into it")
        ending = engine.journal.ending
        has_crashed = engine.state == "crashed" and ending is not None and ending.frame == engine.frame + 1
        return Moment(min(engine.frame + has_crashed, self.last_frame))

    def go(
        self, frame: int, route: Sequence[Leg], cause: tuple[int, str] | None = None, counts_lines: bool = False
    ) -> Job[LineStop | None]:
        """Stop at the end of ROUTE in FRAME. If the frame ends first, return None and leave the game there.

        COUNTS_LINES makes sure that the stop knows the lines before it, however long the frame is.
        """
        engine = self._engine
        yield from self._transport.until_booted()
        if not 0 <= frame <= self.last_frame:
            raise CommandError(f"there is no frame {frame}: the history goes from 0 to {self.last_frame}")
        self._frame = frame
        self._trace = {"route": list(route), "counts_lines": counts_lines}
        if cause is not None:
            self._trace["arrives_at"] = cause
        self._is_on_route = False
        self._lines_run = None
        engine.halt("step")
        self._seeker.go_into(frame)
        yield from self._seeker.arrival()
        if engine.replay.divergence is not None:
            raise CommandError(str(engine.replay.divergence))
        if not self._is_on_route:
            engine.require_no_failure()
            raise CommandError(f"the seek to frame {frame} ended at frame {engine.frame}")
        return engine.stop

    def go_again(self, moment: Moment, counts_lines: bool = False) -> Job[LineStop]:
        """Like `go`, for a MOMENT that the game is known to have been at."""
        stop = yield from self.go(*moment, counts_lines)
        if stop is None:
            raise CommandError(f"frame {moment.frame} ran other lines this time, so that moment did not come again")
        return stop

    def go_to_line_number(self, frame: int, number: int | None) -> Job[LineStop]:
        """Stop at the line with that NUMBER among all those that FRAME runs, or with None at its last.

        If there is no such line, because NUMBER is 0 or the frame ran none, stop at the last line before the frame.
        """
        while not number:
            frame -= number == 0
            if frame < 0:
                raise CommandError("no line ran before this one")
            yield from self.go(frame, [Leg("into", sys.maxsize)])
            if (number := self._lines_run) is None:
                raise CommandError(self._engine.why_stopped or f"frame {frame} did not run to its end")
        return (yield from self.go_again(Moment(frame, (Leg("into", number),))))

    def leave_line(self) -> Job[None]:
        """If a frame is stopped at a line, go back to its start, so that the history can be replayed."""
        if (stop := self._engine.stop) is not None:
            yield from self._transport.seek(max(0, stop.frame - 1))

    def coming_back(self, job: Job[T]) -> Job[T]:
        """Run JOB between frames. If the game is stopped at a line, it comes back there by a replay."""
        if self._engine.stop is None:
            return (yield from job)
        moment = self.now()
        yield from self.leave_line()
        try:
            result = yield from job
        except CommandError:
            yield from self.come_back(moment)
            raise
        yield from self.come_back(moment)
        return result

    def come_back(self, moment: Moment) -> Job[None]:
        """Return to the MOMENT that `leave_line` has left, unless the user has gone somewhere else meanwhile."""
        engine = self._engine
        is_as_left = engine.control.seek_target is None and engine.frame == max(0, moment.frame - 1)
        if moment.route and is_as_left and engine.stop is None and engine.control.paused and not engine.boot.busy:
            yield from self.go_again(moment)

    def add_to_request(self, request: FrameRequest) -> None:
        if self._engine.stop is None:
            self._add_route(self._engine.frame + 1, request)

    def add_to_loading(self, request: FrameRequest) -> None:
        self._add_route(0, request)

    def plan_batch(self, batch: Batch) -> None:
        if self._seeker.is_entering(self._frame):
            batch.end_by(self._frame - 1)

    def stopped_at_line(self, stop: LineStop) -> None:
        if self._is_on_route and self._seeker.is_entering(self._frame) and not self._engine.control.needs_seek_plan:
            self._seeker.end_at_line()

    def lines_traced(self, report: LineReport) -> None:
        if self._is_on_route:
            self._lines_run = report.get("lines")

    def _add_route(self, frame: int, request: FrameRequest) -> None:
        self._is_on_route = self._seeker.is_entering(frame)
        if self._is_on_route:
            request["trace"] = {**request.get("trace", {}), **self._trace}
            allow_for_tracing(self._engine, frame, request)
