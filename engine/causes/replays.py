"""Runs the traced replays that one question needs, one after another, in a single background replay."""

from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

from ..core.batch import Batch
from ..core.engine import Engine
from ..core.errors import CommandError
from ..core.game import Answer
from ..core.jobs import Job
from ..core.journal.journal import Edit
from ..core.service import Service
from ..debugger.line_seeker import LineSeeker
from ..history.background_replay import BackgroundReplay, ReplayTask, Stretch
from ..probe.cause_report import ExplainRequest, Explanation, ScanReport, ScanRequest, ValueNow
from ..probe.frame_request import FrameRequest
from ..probe.observations import Observations
from ..probe.questions import ValueQuestion
from .queries import Occurrence

MAX_TRACE_SECONDS = 20.0  # for one frame

T = TypeVar("T")


class FrameTrace(NamedTuple):
    """What the trace of one frame has found."""

    frame: int
    report: ScanReport | Explanation


class EditedValue(NamedTuple):
    """A value between two frames: just after an edit, or with none, after loading."""

    frame: int
    edit: Edit | None
    value: ValueNow


@dataclass
class ReplayRange:
    """One replay of the frames from FIRST to LAST. Frame 0 is the loading, which is not traced."""

    first: int
    last: int
    request_for: Callable[[int], ScanRequest | ExplainRequest]
    expression: str = ""  # to look at after each edit
    includes_last_edits: bool = True  # those that follow LAST
    results: list[FrameTrace | EditedValue] = field(default_factory=list)  # in the order of time


# It yields each range that it needs, and finds the results in that range when it goes on.
Plan = Generator[ReplayRange, None, T]


class TracedReplays(Service):
    """Adds the current range's request to each of its frames, and collects the results."""

    def __init__(self, engine: Engine, background: BackgroundReplay, lines: LineSeeker) -> None:
        self._engine = engine
        self._background = background
        self._lines = lines
        self._task: ReplayTask | None = None
        self._range: ReplayRange | None = None

    def cursor(self) -> Job[Occurrence]:
        """Return where the game stands: after a frame, at a line of the next one, or where that one has crashed."""
        now = self._lines.now()
        stop = self._engine.stop
        if stop is None:
            return Occurrence(now.frame)
        if not now.frame:
            raise CommandError("the game is still loading, and only its frames can be searched")
        if not stop.hit:  # Going there again counts every line on the way.
            stop = yield from self._lines.go_again(now)
        if not stop.hit:
            raise CommandError("not known, because this frame has too many lines to find this one again")
        return Occurrence(now.frame, stop.stack[-1].file, stop.stack[-1].line, stop.hit)

    def run(self, title: str, total_frames: int, plan: Plan[T], divergence_hint: str = "") -> Job[T]:
        """Replay the ranges of PLAN, come back to the cursor, and return what PLAN does."""
        outcome: list[Any] = []

        def stretches() -> Iterator[Stretch]:
            try:
                while True:
                    each = self._range = next(plan)
                    stretch = Stretch(each.first - 1, each.last, self._request(each, each.last))
                    stretch.may_crash = each.last > len(self._engine.journal.hashes)
                    yield stretch
                    self._take(each, each.last, stretch.last_observations)
            except StopIteration as end:
                outcome.append(end.value)
            except CommandError as error:
                outcome.append(error)

        yield from self._engine.until_between_frames(at_line=True)  # So that any other question has been answered.
        self._task = ReplayTask(
            title, stretches(), total_frames, has_side_effects=True, divergence_hint=divergence_hint
        )
        yield from self._lines.coming_back(self._background.run(self._task))
        if isinstance(outcome[0], CommandError):
            raise outcome[0]
        result: T = outcome[0]
        return result

    def add_to_request(self, request: FrameRequest) -> None:
        frame = self._engine.frame + 1
        if (each := self._active_range()) is not None and each.first <= frame < each.last:
            request.update(self._request(each, frame))

    def plan_batch(self, batch: Batch) -> None:
        if (each := self._active_range()) is not None:
            batch.end_by(each.first - 1)

    def frame_observed(self, observations: Observations | None) -> None:
        if (each := self._active_range()) is not None:
            self._take(each, self._engine.frame, observations)

    def frame_settled(self) -> None:
        if self._engine.frame == 0:
            self._look(None)

    def edit_redone(self, edit: Edit) -> None:
        self._look(edit)

    def _active_range(self) -> ReplayRange | None:
        return self._range if self._task is not None and self._background.task is self._task else None

    def _request(self, each: ReplayRange, frame: int) -> FrameRequest:
        return {"causes": each.request_for(frame), "extra_seconds": 2 * MAX_TRACE_SECONDS} if frame else {}

    def _take(self, each: ReplayRange, frame: int, observations: Observations | None) -> None:
        if observations is None or "causes" not in observations:
            return
        traced = FrameTrace(frame, observations["causes"])
        if not any(result.frame == frame and result[1] is traced.report for result in each.results):
            # A replay that has gone wrong is tried again by another method.
            each.results = [*(result for result in each.results if result.frame < frame), traced]

    def _look(self, edit: Edit | None) -> None:
        each = self._active_range()
        frame = self._engine.frame
        if each is None or not each.expression or not each.first <= frame < each.last + each.includes_last_edits:
            return

        def take(answer: Answer[ValueNow | None]) -> None:
            if "value" in answer and answer["value"] is not None:
                each.results.append(EditedValue(frame, edit, answer["value"]))

        question: ValueQuestion = {"kind": "value", "expression": each.expression, "may_evaluate": True}
        self._engine.require_game().ask(question, take, holds=True)
