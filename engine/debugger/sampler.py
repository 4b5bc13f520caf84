"""Has the probe evaluate expressions and find outlines after each frame, and again whenever the game is changed."""

from collections.abc import Callable, Iterable
from functools import partial

from ..core.cvars.variable import Variable
from ..core.engine import Engine
from ..core.game import Answer, LineStop
from ..core.jobs import Job, Yield
from ..core.service import Service
from ..probe.frame_request import FrameRequest
from ..probe.observations import Observations, SampleResult
from .samples import Sampled, error_in, is_fatal
from .selection import Selection
from .watches import UNKNOWN, Watch

_LONGEST_SECONDS = 1.0


class Sampler(Service):
    def __init__(
        self, engine: Engine, selection: Selection, hang_seconds: Variable, wanted: Callable[[], Iterable[Sampled]]
    ) -> None:
        self._engine = engine
        self._selection = selection
        self._hang_seconds = hang_seconds
        self._wanted = wanted
        self._planned: list[Sampled] = []
        self._is_in_sight = self._is_stale = False
        self._unanswered = 0
        self._stop: LineStop | None = None  # the one that the watches' `at_line` values are for

    def plan(self, frame: int, is_passed_through: bool) -> FrameRequest:
        self._planned, plan = self._ask_for(frame, is_passed_through)
        self._is_in_sight = self._engine.control.seek_target is None
        plan.update(self._selection.track.plan(frame))
        return plan

    def look(self) -> None:
        """At the cursor, with no frame run."""
        engine, self._is_stale = self._engine, False
        is_passing = engine.control.seek_target is not None and engine.control.seek_target != engine.frame
        self._note_stop()
        taking, plan = self._ask_for(engine.frame, is_passing, is_again=True)
        if engine.stop is not None:
            plan.update(self._selection.track.plan(engine.frame + 1, is_at_line=True))
        if plan and engine.game is not None and engine.failure is None and not engine.boot.busy:
            self._unanswered += 1
            on_answer = partial(self._looked, taking, engine.frame, engine.run, engine.stop)
            engine.game.ask({"kind": "observe", "frame": engine.frame, "request": plan}, on_answer, holds=True)

    def looked(self) -> Job[None]:
        """While a frame is running, the values stay those of the frame before it."""
        if not self._engine.control.is_busy or self._is_at_a_line():
            self.look()
        while self._unanswered or self._engine.control.seek_target is not None:  # The game may have had to be put back.
            yield Yield.WAITING

    def frame_observed(self, seen: Observations | None) -> None:
        engine = self._engine
        self._note_stop()
        if seen and (engine.replay.divergence is None or engine.control.seek_target is None):
            self._hand_out(self._planned, engine.frame, seen, self._is_in_sight and engine.control.seek_target is None)

    def game_changed(self, is_ready: bool) -> None:
        self._is_stale = True
        if is_ready:
            self.look()

    def between_frames(self) -> None:
        if self._is_stale and not self._engine.control.needs_seek_plan:
            self.look()

    def tick_ended(self) -> None:
        self._is_stale |= self._note_stop() and self._stop is not None
        if self._is_stale and self._is_at_a_line():
            self.look()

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
        for each in self._wanted():
            if isinstance(each, Watch):
                each.at_line = UNKNOWN
        return True

    def _ask_for(
        self, frame: int, is_passed_through: bool, is_again: bool = False
    ) -> tuple[list[Sampled], FrameRequest]:
        taking = [
            each
            for each in self._wanted()
            if not each.endless and (is_again or not is_passed_through or each.wants(frame))
        ]
        if self._engine.stop is not None:  # Conditions and searches are about whole frames.
            taking = [each for each in taking if isinstance(each, Watch)]
        plan: FrameRequest = {}
        if taking:
            plan["samples"] = [(each.how, each.expression) for each in taking]
            plan["seconds"] = min(_LONGEST_SECONDS, self._hang_seconds.value / 4)
        if not is_passed_through and self._selection.has_outlines():
            rects, velocities = self._selection.overlays
            plan["outlines"] = {
                "selected": self._selection.track.path_at(frame) or "",
                "rects": rects,
                "velocities": velocities,
                "camera": self._selection.camera.value,
                "is_playing": self._engine.is_running_freely or self._engine.control.steps_left > 0,
            }
        return taking, plan

    def _looked(
        self, taking: list[Sampled], frame: int, run: int, stop: LineStop | None, answer: Answer[Observations]
    ) -> None:
        self._unanswered -= 1
        self._engine.views_changed()
        if "error" in answer:
            if answer.get("timed_out") and taking:  # It is not known which one hung, and the newest is the likeliest.
                newest = max(taking, key=lambda sampled: sampled.serial)
                self._give(newest, frame, {"error": answer["error"], "is_fatal": True}, has_just_run=False)
        elif stop is not None:
            if stop is self._engine.stop:
                self._hand_out_at_line(taking, frame, answer["value"])
        elif run == self._engine.run:
            self._hand_out(taking, frame, answer["value"], False)

    def _hand_out(self, taking: list[Sampled], frame: int, seen: Observations, has_just_run: bool) -> None:
        if "outlines" in seen:
            self._selection.take(seen["outlines"])
        for each, result in zip(taking, seen.get("samples", ()), strict=False):
            self._give(each, frame, result, has_just_run)

    def _hand_out_at_line(self, taking: list[Sampled], frame: int, seen: Observations) -> None:
        if "followed" in seen:
            self._selection.path = seen["followed"]["path"]
        if "outlines" in seen:
            self._selection.take(seen["outlines"])
        for each, result in zip(taking, seen.get("samples", ()), strict=False):
            if is_fatal(result):
                self._give(each, frame, result, False)
            elif isinstance(each, Watch):
                each.at_line = result

    def _give(self, sampled: Sampled, frame: int, result: SampleResult, has_just_run: bool) -> None:
        if is_fatal(result):
            sampled.endless = error_in(result)
            self._engine.log.warning(f"{sampled.expression} is no longer evaluated: {sampled.endless}")
        sampled.take(frame, result, has_just_run)
