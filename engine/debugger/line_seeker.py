"""Takes the game to a moment inside a frame: a seek that runs that frame under the tracer, and ends at its stop."""

from collections.abc import Sequence

from ..core.batch import Batch
from ..core.engine import Engine
from ..core.errors import CommandError
from ..core.game import LineStop
from ..core.jobs import Job
from ..core.service import Service
from ..history.history import History
from ..probe.frame_request import FrameRequest
from ..probe.line_request import Leg

TRACING_SECONDS = 30  # A replayed frame may take this much longer under the tracer before it counts as hung.


class LineSeeker(Service):
    """Runs one seek to a line at a time."""

    def __init__(self, engine: Engine, history: History) -> None:
        self._engine = engine
        self._seeker = history.seeker
        self._transport = history.transport
        self._frame = -1
        self._route: Sequence[Leg] = ()
        self._is_on_route = False  # The open frame was asked to follow it.

    @property
    def last_frame(self) -> int:
        """The last frame that has lines to go to. It may have crashed, or be stopped at a line."""
        journal = self._engine.replay.history
        return min(len(journal), journal.ending.frame) if journal.ending else len(journal)

    def go(self, frame: int, route: Sequence[Leg]) -> Job[LineStop | None]:
        """Stop at the end of ROUTE in FRAME. If the frame ends first, return None and leave the game there."""
        engine = self._engine
        yield from self._transport.until_booted()
        if not 0 < frame <= self.last_frame:
            raise CommandError(f"there is no frame {frame}: the history goes from 0 to {self.last_frame}")
        self._frame = frame
        self._route = route
        self._is_on_route = False
        engine.halt("step")
        self._seeker.go_into(frame)
        yield from self._seeker.arrival()
        if engine.replay.divergence is not None or (engine.stop is None and engine.frame < frame - 1):
            self._transport.require_true_frame(frame - 1)
            raise CommandError(f"the seek was stopped at frame {engine.frame}")
        return engine.stop

    def add_to_request(self, request: FrameRequest) -> None:
        engine = self._engine
        self._is_on_route = engine.stop is None and self._seeker.is_entering(engine.frame + 1)
        if self._is_on_route:
            request["trace"] = {"route": list(self._route)}
            request["extra_seconds"] = request.get("extra_seconds", 0) + TRACING_SECONDS

    def plan_batch(self, batch: Batch) -> None:
        if self._seeker.is_entering(self._frame):
            batch.end_by(self._frame - 1)

    def stopped_at_line(self, stop: LineStop) -> None:
        if self._is_on_route and self._seeker.is_entering(self._frame) and not self._engine.control.needs_seek_plan:
            self._seeker.end_at_line()
