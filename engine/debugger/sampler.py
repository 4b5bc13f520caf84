"""Has the probe evaluate expressions and find outlines after each frame, and again whenever the game is changed."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from ..core.cvars.variable import Variable
from ..core.engine import Engine
from ..core.game import Answer, LineStop
from ..core.jobs import Job, Yield
from ..core.service import Service
from ..probe.probe import FrameRequest
from .samples import Sampled, error_in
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
        return plan | self._selection.track.plan(frame)

    def look(self) -> None:
        """At the cursor, with no frame run."""
        engine, self._is_stale = self._engine, False
        is_passing = engine.control.seek_target is not None and engine.control.seek_target != engine.frame
        self._note_stop()
        taking, plan = self._ask_for(engine.frame, is_passing, is_again=True)
        if engine.stop is not None:
            plan |= self._selection.track.plan(engine.frame + 1, is_at_line=True)
        if plan and engine.game is not None and engine.failure is None and not engine.boot.busy:
            self._unanswered += 1
            on_answer = partial(self._looked, taking, engine.frame, engine.run, engine.stop)
            engine.game.ask("look", on_answer, holds=True, frame=engine.frame, request=plan)

    def looked(self) -> Job[None]:
        """While a frame is running, the values stay those of the frame before it."""
        if not self._engine.control.is_busy or self._is_at_a_line():
            self.look()
        while self._unanswered or self._engine.control.seek_target is not None:  # The game may have had to be put back.
            yield Yield.WAITING

    def frame_observed(self, seen: dict[str, Any] | None) -> None:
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
            plan["samples"] = [[each.how, each.expression] for each in taking]
            plan["seconds"] = min(_LONGEST_SECONDS, self._hang_seconds.value / 4)
        if not is_passed_through and (outlines := self._selection.wanted()):
            outlines["selected"] = self._selection.track.path_at(frame) or ""
            plan["outlines"] = {
                **outlines,
                "is_playing": self._engine.is_running_freely or self._engine.control.steps_left > 0,
            }
        return taking, plan

    def _looked(self, taking: list[Sampled], frame: int, run: int, stop: LineStop | None, answer: Answer) -> None:
        self._unanswered -= 1
        self._engine.views_changed()
        if answer.get("is_endless"):  # There is no telling which it was, and the newest is the likeliest.
            for each in sorted(taking, key=lambda each: each.serial)[-1:]:
                self._give(each, frame, answer, False)
        elif "value" in answer and stop is not None:
            if stop is self._engine.stop:
                self._hand_out_at_line(taking, frame, answer["value"])
        elif "value" in answer and run == self._engine.run:
            self._hand_out(taking, frame, answer["value"], False)

    def _hand_out(self, taking: list[Sampled], frame: int, seen: dict[str, Any], has_just_run: bool) -> None:
        if "outlines" in seen:
            self._selection.take(seen["outlines"])
        for each, result in zip(taking, seen.get("samples", ()), strict=False):
            self._give(each, frame, result, has_just_run)

    def _hand_out_at_line(self, taking: list[Sampled], frame: int, seen: dict[str, Any]) -> None:
        if "followed" in seen:
            self._selection.path = seen["followed"]["path"]
        if "outlines" in seen:
            self._selection.take(seen["outlines"])
        for each, result in zip(taking, seen.get("samples", ()), strict=False):
            if isinstance(result, dict) and result.get("is_endless"):
                self._give(each, frame, result, False)
            elif isinstance(each, Watch):
                each.at_line = result

    def _give(self, sampled: Sampled, frame: int, result: Any, has_just_run: bool) -> None:
        if isinstance(result, dict) and result.get("is_endless"):
            sampled.endless = error_in(result)
            self._engine.log.warning(f"{sampled.expression} is no longer evaluated: {sampled.endless}")
        sampled.take(frame, result, has_just_run)
