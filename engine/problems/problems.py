"""Keeps the latest check of the history, and starts another when it is asked for or the game has been left paused."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ..core.boot import Step
from ..core.cvars.variable import CvarFlag, CvarGroup
from ..core.engine import Engine
from ..core.query import answers
from ..core.service import Service
from ..core.spec import GameSpec
from ..history.history import History
from ..probe.problem_report import Finding
from ..systems.storage.file_io import reason
from ..systems.storage.run_store import RunStore
from .dismissals import Dismissals
from .job import CheckResult, job_for, newest_frame
from .queries import ProblemsQuery, ProblemsView, ProblemView

if TYPE_CHECKING:
    from .worker_process import WorkerProcess

_POLL_MS = 25.0
_REST_MS = 2000  # for which the game must have been left alone
_MIN_NEW_FRAMES = 30
_MIN_NEW_SHARE = 0.1  # Each check replays the whole history, so a few more frames are not worth one.


class _Version(NamedTuple):
    """Identifies a history, as far as a check can tell one from another."""

    last: int
    past: int  # a hash of the input and the edits up to LAST, and of the code


class Problems(Service):
    """Owns the process that checks the history. It never touches the live game."""

    def __init__(
        self, engine: Engine, history: History, spec: GameSpec, store: RunStore, start_folder: Path, home: Path | None
    ) -> None:
        self.cvars = CvarGroup("Debugger")
        self._is_automatic = self.cvars.add(
            "com_autoDiagnose",
            True,
            "Look for problems by itself, in another process, once the game has been left paused. Never when headless.",
            flags=CvarFlag.ARCHIVE,
        )
        self.dismissals = Dismissals(spec.folder, engine.log)
        self.result: CheckResult | None = None
        self.checks_done = 0
        self.open_findings: list[Finding] = []  # those of the result that are not dismissed
        self._engine = engine
        self._history = history
        self._spec = spec
        self._store = store
        self._start_folder = start_folder
        self._home = home
        self._worker: WorkerProcess | None = None
        self._is_asked_for = False  # of the check that is under way
        self._stopping: list[WorkerProcess] = []
        self._tried: _Version | None = None  # by the latest check, however that ended
        self._checked: _Version | None = None
        self._at_rest: tuple[int, int, float] | None = None  # the cursor, the journal's revision, and since when

    @property
    def progress(self) -> float | None:
        """The share of the check that is done, while one is under way."""
        return None if self._worker is None else self._worker.progress

    @property
    def count(self) -> int | None:
        """How many problems there are that are not dismissed, or None if that is not known."""
        return None if self.result is None or self.result.error else len(self.open_findings)

    @property
    def is_current(self) -> bool:
        checked = self._checked
        return (
            checked is not None
            and checked.last == newest_frame(self._engine)
            and checked == self._version(checked.last)
        )

    def start_run(self, step: Step) -> None:
        """Take part in a boot step of each run, so that the run's checks end with it."""
        step.cleanup.callback(self._end_run)

    def check(self, is_automatic: bool = False) -> None:
        """Begin to check the history as it is now, unless that is what a check that was asked for is doing."""
        engine = self._engine
        version = self._version(newest_frame(engine))
        if self._worker is not None and self._is_asked_for and version == self._tried:
            return
        self.stop()
        self._tried = version
        self._is_asked_for = not is_automatic
        if not version.last:
            self._take(CheckResult())
            return
        from .worker_process import WorkerProcess  # Most runs check nothing, and start sooner without it.

        try:
            job = job_for(engine, self._history, self._spec, self._start_folder)
            self._worker = WorkerProcess(job, self._store.ledger.scratch, self._home, is_automatic)
        except OSError as error:
            self._take(CheckResult(error=f"its replay cannot be started: {reason(error)}"))
        engine.views_changed()

    def stop(self) -> None:
        """Give up the check that is under way, if there is one."""
        if self._worker is not None:
            self._worker.stop()
            self._stopping.append(self._worker)
            self._worker = None
            self._engine.views_changed()

    def close(self) -> None:
        """Leave no process behind, because the engine is shutting down."""
        self.stop()
        while self._stopping:
            self._stopping.pop().close()

    def dismiss(self, finding: Finding, is_dismissed: bool) -> None:
        self.dismissals.set(finding, is_dismissed)
        self._sort_out()

    def tick_ended(self) -> None:
        engine = self._engine
        self.wait_ms = math.inf
        if self._stopping:
            self._stopping = [worker for worker in self._stopping if not worker.has_exited]
        if self._worker is not None:
            self._poll(self._worker)
        elif engine.real_time and not engine.is_running_freely:
            self._check_if_left_alone()
        else:
            self._at_rest = None

    @answers(ProblemsQuery)
    def view(self, query: ProblemsQuery) -> ProblemsView:
        result = self.result
        if result is None:
            return ProblemsView()
        if result.error:
            return ProblemsView(notes=(f"The history cannot be checked, as {result.error}.",))
        problems = tuple(
            ProblemView(
                kind=finding["kind"],
                seen=finding["seen"],
                why=finding["why"],
                fix=finding["fix"],
                file=finding["file"],
                line=finding["line"],
                frame=finding["frame"],
                is_dismissed=finding not in self.open_findings,
            )
            for finding in result.findings
        )
        is_current = not self._engine.is_running_freely and self.is_current
        return ProblemsView(problems, result.last, is_current, tuple(result.notes))

    def _poll(self, worker: "WorkerProcess") -> None:
        if self._engine.is_running_freely and not self._is_asked_for:  # The game must have the machine to itself.
            self.stop()
            self._tried = self._checked
            return
        percent = round(worker.progress * 100)
        if (result := worker.poll()) is not None:
            self.stop()
            self._take(result)
            self._engine.tick_soon()
        elif round(worker.progress * 100) != percent:
            self._engine.views_changed()
        self.wait_ms = _POLL_MS if self._is_asked_for else math.inf

    def _take(self, result: CheckResult) -> None:
        self.result = result
        self.checks_done += 1
        self._checked = None if result.error else self._tried
        self._sort_out()

    def _sort_out(self) -> None:
        findings = [] if self.result is None else self.result.findings
        self.open_findings = [finding for finding in findings if not self.dismissals.has(finding)]
        self._engine.views_changed()

    def _check_if_left_alone(self) -> None:
        engine = self._engine
        is_busy = engine.boot.busy or engine.is_seeking_or_in_frame or engine.control.steps_left or engine.buffer.busy
        if is_busy or engine.game is None or not (self._is_automatic.value and self._history.is_inspected()):
            self._at_rest = None
            return
        moment = engine.frame, engine.journal.revision
        now_ms = engine.time.real_ms()
        if self._at_rest is None or self._at_rest[:2] != moment:
            self._at_rest = *moment, now_ms
        elif now_ms - self._at_rest[2] >= _REST_MS:
            self._at_rest = *moment, math.inf  # It is decided once for each rest.
            if self._is_worth_checking():
                self.check(is_automatic=True)

    def _is_worth_checking(self) -> bool:
        last = newest_frame(self._engine)
        tried = self._tried
        if tried is None or tried.last > last or self._version(tried.last) != tried:
            return last >= _MIN_NEW_FRAMES
        return last - tried.last >= max(_MIN_NEW_FRAMES, _MIN_NEW_SHARE * tried.last)

    def _version(self, last: int) -> _Version:
        journal = self._engine.replay.history
        events = [pair for pair in journal.events.items() if pair[0] <= last]
        edits = [pair for pair in journal.edits.items() if pair[0] < last]
        sources = self._engine.replay.versions.originals  # `verify` may replace them.
        return _Version(last, hash((tuple(events), repr(edits), journal.time_ms(last), *sources.values())))

    def _end_run(self) -> None:
        self.stop()
        self.result = self._tried = self._checked = self._at_rest = None
        self.open_findings = []
