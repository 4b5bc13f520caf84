"""Has the probe evaluate expressions and find outlines after each frame, and again whenever the game is changed."""

from collections.abc import Callable, Iterable
from functools import partial

from ..core.cvars.variable import Variable
from ..core.engine import Engine
from ..core.game import Answer, LineStop
from ..core.jobs import Job, Yield
from ..core.service import Service
from ..history.background_replay import BackgroundReplay
from ..probe.frame_request import FrameRequest
from ..probe.observations import Observations, SampleResult
from .samples import Sampled, error_in, is_fatal
from .selection import Selection
from .watches import UNKNOWN, Watch

_MAX_SAMPLE_SECONDS = 1.0


class Sampler(Service):
    """Asks the probe for samples and outlines, and delivers the results to the watches and the selection."""

    def __init__(
        self,
        engine: Engine,
        background: BackgroundReplay,
        selection: Selection,
        hang_seconds: Variable,
        list_expressions: Callable[[], Iterable[Sampled]],
    ) -> None:
        self._engine = engine
        self._background = background
        self._selection = selection
        self._hang_seconds = hang_seconds
        self._list_expressions = list_expressions
        self._pending: list[Sampled] = []
        self._is_frame_visible = False
        self._is_stale = False  # The game has changed since it was last sampled.
        self._unanswered = 0
        self._stop: LineStop | None = None  # the one that the watches' `at_line` values are for

    @property
    def seconds_allowed(self) -> float:
        """How long one expression may take."""
        return float(min(_MAX_SAMPLE_SECONDS, self._hang_seconds.value / 4))

    def request_for(self, frame: int, is_passed_through: bool) -> FrameRequest:
        """Return what to observe in FRAME. Less is needed of a frame that a seek only passes through."""
        self._pending, request = self._build_request(frame, is_passed_through)
        self._is_frame_visible = self._engine.control.seek_target is None
        request.update(self._selection.paths.request_for(frame))
        return request

    def sample_now(self) -> None:
        """Ask for samples and outlines at the cursor, without running a frame."""
        engine = self._engine
        self._is_stale = False
        is_passing = engine.control.seek_target is not None and engine.control.seek_target != engine.frame
        is_passing |= self._background.task is not None  # The picture of the user's cursor stays up meanwhile.
        self._note_stop()
        expressions, request = self._build_request(engine.frame, is_passing, is_repeat=True)
        if engine.stop is not None:
            request.update(self._selection.paths.request_for(engine.frame + 1, is_at_line=True))
        if request and engine.game is not None and engine.failure is None and not engine.boot.busy:
            self._unanswered += 1
            on_answer = partial(self._take_answer, expressions, engine.frame, engine.run, engine.stop)
            engine.game.ask({"kind": "observe", "frame": engine.frame, "request": request}, on_answer, holds=True)

    def sample_and_wait(self) -> Job[None]:
        """Sample at the cursor, and wait for the results. While a frame runs, the previous values stay."""
        if not self._engine.control.is_busy or self._is_at_a_line():
            self.sample_now()
        while self._unanswered or self._engine.control.seek_target is not None:  # The game may have had to be restored.
            yield Yield.WAITING

    def frame_observed(self, observations: Observations | None) -> None:
        engine = self._engine
        self._note_stop()
        if observations and (engine.replay.divergence is None or engine.control.seek_target is None):
            self._deliver(
                self._pending, engine.frame, observations, self._is_frame_visible and engine.control.seek_target is None
            )

    def game_changed(self, is_ready: bool) -> None:
        self._is_stale = True
        if is_ready:
            self.sample_now()

    def between_frames(self) -> None:
        if self._is_stale and not self._engine.control.needs_seek_plan:
            self.sample_now()

    def tick_ended(self) -> None:
        has_moved = self._note_stop()
        if has_moved and self._stop is not None:
            self._is_stale = True
        if self._is_stale and self._is_at_a_line():
            self.sample_now()

    def _is_at_a_line(self) -> bool:
        engine = self._engine
        return (
            engine.stop is not None
            and engine.control.seek_target is None
            and engine.control.paused
            and not engine.control.steps_left
        )

    def _note_stop(self) -> bool:
        """Forget the values of a line that the game has left. Return whether it has come to one, or left one."""
        if self._stop is self._engine.stop:
            return False
        self._stop = self._engine.stop
        for sampled in self._list_expressions():
            if isinstance(sampled, Watch):
                sampled.at_line = UNKNOWN
        return True

    def _build_request(
        self, frame: int, is_passed_through: bool, is_repeat: bool = False
    ) -> tuple[list[Sampled], FrameRequest]:
        """Return the expressions to evaluate at FRAME, and the request for them and for the outlines."""
        expressions = [
            sampled
            for sampled in self._list_expressions()
            if not sampled.fatal_error and (is_repeat or not is_passed_through or sampled.needs_frame(frame))
        ]
        if self._engine.stop is not None:  # Conditions and searches are about whole frames.
            expressions = [sampled for sampled in expressions if isinstance(sampled, Watch)]
        request: FrameRequest = {}
        if expressions:
            request["samples"] = [(sampled.how, sampled.expression) for sampled in expressions]
            request["seconds"] = self.seconds_allowed
            if anchors := self._selection.anchors():
                request["anchors"] = anchors
        if not is_passed_through and self._selection.has_outlines():
            rects, velocities = self._selection.overlays
            request["outlines"] = {
                "selected": self._selection.paths.path_at(frame) or "",
                "rects": rects,
                "velocities": velocities,
                "view": self._selection.view_of(self._selection.paths.chosen),
                "is_playing": self._engine.is_running_freely or self._engine.control.steps_left > 0,
            }
        return expressions, request

    def _take_answer(
        self, expressions: list[Sampled], frame: int, run: int, stop: LineStop | None, answer: Answer[Observations]
    ) -> None:
        self._unanswered -= 1
        self._engine.views_changed()
        if "error" in answer:
            if (
                answer.get("timed_out") and expressions
            ):  # It is not known which one hung, and the newest is the likeliest.
                newest = max(expressions, key=lambda sampled: sampled.serial)
                self._deliver_one(newest, frame, {"error": answer["error"], "is_fatal": True}, has_just_run=False)
        elif stop is not None:
            if stop is self._engine.stop:
                self._deliver_at_line(expressions, frame, answer["value"])
        elif run == self._engine.run:
            self._deliver(expressions, frame, answer["value"], False)

    def _deliver(self, expressions: list[Sampled], frame: int, observations: Observations, has_just_run: bool) -> None:
        if "outlines" in observations:
            self._selection.take(observations["outlines"])
        for sampled, result in zip(expressions, observations.get("samples", ()), strict=False):
            self._deliver_one(sampled, frame, result, has_just_run)

    def _deliver_at_line(self, expressions: list[Sampled], frame: int, observations: Observations) -> None:
        if "followed" in observations:
            self._selection.path = observations["followed"]["path"]
        if "outlines" in observations:
            self._selection.take(observations["outlines"])
        for sampled, result in zip(expressions, observations.get("samples", ()), strict=False):
            if is_fatal(result):
                self._deliver_one(sampled, frame, result, False)
            elif isinstance(sampled, Watch):
                sampled.at_line = result

    def _deliver_one(self, sampled: Sampled, frame: int, result: SampleResult, has_just_run: bool) -> None:
        if is_fatal(result):
            sampled.fatal_error = error_in(result)
            self._engine.log.warning(f"{sampled.expression} is no longer evaluated: {sampled.fatal_error}")
        sampled.take(frame, result, has_just_run)
