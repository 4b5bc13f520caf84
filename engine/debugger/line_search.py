"""Background replays under the line tracer: the search for the last breakpoint, and the counts of a frame's lines."""

from collections.abc import Callable, Iterator

from ..core.batch import Batch
from ..core.engine import Engine
from ..core.errors import CommandError
from ..core.jobs import Job
from ..core.service import Service
from ..history.background_replay import ReplayTask, Stretch
from ..history.divergence_causes import suspect_code
from ..history.history import History
from ..probe.frame_request import FrameRequest
from ..probe.line_report import LineReport
from ..probe.line_request import Leg, TraceRequest
from .line_seeker import Moment, allow_for_tracing

_FIRST_STRETCH = 8  # frames
_GROWTH = 4


def why_not_load_again(engine: Engine, history: History) -> str:
    """Return why a search must leave out the loading, or "". Loading again gives up the checkpoints."""
    game = engine.require_game()
    if history.seeker.scheduler.has_unrepeatable:
        return "the game has done something that a replay must not do again"
    if history.seeker.found is not None or (not game.capabilities.has_own_process and suspect_code(engine)):
        return "the game may not replay the same"
    return ""


class LineSearch(Service):
    """Runs one of those replays at a time."""

    def __init__(self, engine: Engine, history: History) -> None:
        self._engine = engine
        self._history = history
        self._background = history.background
        self._task: ReplayTask | None = None
        self._trace_for: Callable[[int], TraceRequest] = lambda frame: {}
        self._until = Moment(0)
        self._stretch = Stretch(0, 0)
        self._report: LineReport = {}  # all of this stretch's in one

    def last_break(self, title: str, breaks_in: Callable[[int], TraceRequest], until: Moment) -> Job[Moment | None]:
        """Return the last moment before UNTIL at which the game would have stopped. BREAKS_IN gives a frame's."""
        why_not = why_not_load_again(self._engine, self._history)

        def stretches() -> Iterator[Stretch]:
            last = until.frame
            length = _FIRST_STRETCH
            while last > 0 and "found" not in self._report:
                first = max(0, last - length)
                yield from self._whole_stretch(first, last)
                last = first
                length *= _GROWTH
            if "found" not in self._report and not why_not:
                yield from self._whole_stretch(-1, 0)

        breaks = breaks_in(until.frame)
        conditions = [point["expression"] for point in breaks.get("breaks", ())]
        conditions += [point["condition"] for point in breaks.get("changes", ())]
        has_calls = any("(" in condition for condition in conditions)
        task = ReplayTask(title, stretches(), until.frame + 1, has_side_effects=has_calls)
        report = yield from self._run(task, lambda frame: {**breaks_in(frame), "is_search": True}, until)
        if "found" in report:
            frame, route, breakpoint, why = report["found"]
            return Moment(frame, tuple(Leg(*leg) for leg in route), (breakpoint, why))
        if why_not:
            self._engine.log.warning(f"the lines that ran while the game loaded were not searched, because {why_not}")
        return None

    def counts(self, file: str, frame: int) -> Job[dict[int, int]]:
        """Return how often each line of FILE ran in FRAME."""
        if frame == 0 and (why_not := why_not_load_again(self._engine, self._history)):
            raise CommandError(f"the loading is not run again, because {why_not}")
        task = ReplayTask("Counting lines", self._whole_stretch(frame - 1, frame), 1, has_side_effects=frame > 0)
        report = yield from self._run(task, lambda _: {"counts_lines": True, "counts_file": file}, Moment(frame))
        return dict(report["counts"])

    def _whole_stretch(self, first: int, last: int) -> Iterator[Stretch]:
        """Yield one stretch. If its last frame gives no report, as when it hangs, the task has no answer."""
        self._stretch = Stretch(first, last, may_batch=True, may_crash=True)
        self._report = {}
        yield self._stretch
        if self._report.get("frames", (0, -1))[1] != last:
            self._background.cut_short(self._engine.why_stopped or f"frame {last} did not run to its end")

    def _run(self, task: ReplayTask, trace_for: Callable[[int], TraceRequest], until: Moment) -> Job[LineReport]:
        yield from self._engine.until_between_frames()  # So that any other search has ended.
        self._task = task
        self._trace_for = trace_for
        self._until = until
        self._report = {}
        yield from self._background.run(task)
        return self._report

    def add_to_request(self, request: FrameRequest) -> None:
        self._add_trace(self._engine.frame + 1, request)

    def add_to_loading(self, request: FrameRequest) -> None:
        self._add_trace(0, request)

    def plan_batch(self, batch: Batch) -> None:
        if self._is_running():  # All of a batch get its first frame's request.
            first = self._trace_for(batch.first)
            batch.end_before(lambda frame: self._trace_for(frame) != first)

    def lines_traced(self, report: LineReport) -> None:
        if self._is_running():
            self._report.update(report)
            if "late_change" in report and (frame := report["frames"][1]) != self._until.frame:
                self._report["found"] = frame, [], *report["late_change"]

    def _is_running(self) -> bool:
        return self._task is not None and self._task is self._background.task

    def _add_trace(self, frame: int, request: FrameRequest) -> None:
        if self._is_running() and self._stretch.first < frame <= self._stretch.last:
            trace = request["trace"] = self._trace_for(frame)
            if frame == self._until.frame:
                trace["route"] = list(self._until.route)
            if frame == self._until.frame or "changes" in trace:
                allow_for_tracing(self._engine, frame, request)
