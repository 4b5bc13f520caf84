"""Runs a `CheckJob`: one replay as the history has it, and one at an uneven frame rate if that could show anything."""

from collections.abc import Callable
from contextlib import AbstractContextManager

from ..core.engine import Engine
from ..core.journal.frame_times import FORCED_CAP, FrameTimes
from ..core.journal.journal import Journal
from ..core.service import Service
from ..history.seek import Seeker
from ..probe.frame_request import FrameRequest
from ..probe.observations import Observations
from ..probe.problem_report import HITCH_LENGTH, HITCH_PERIOD, ChecksReport, Finding
from .job import CheckJob, CheckResult

_MIN_REPORT_SPACING = 20  # frames. A replay that cannot go on takes its later findings with it.
_REPORTS = 20
_FRAMES_TO_JUDGE = 120  # from when the last line that moves something begins to
_SLOWDOWN = 30  # times what a frame first took, before it counts as hung
_FIRST_SHARE = 0.7  # of the progress bar

OpenEngine = Callable[[Journal], AbstractContextManager[tuple[Engine, Seeker]]]


class Follower(Service):
    """Asks for the checks in each frame of one replay, and keeps their latest report."""

    def __init__(self, engine: Engine, last: int, has_hitches: bool) -> None:
        self.report = ChecksReport(findings=[], movers=[], failures=[])
        self.reported_at = 0
        self.why_blocked = ""
        self._engine = engine
        self._last = last
        self._has_hitches = has_hitches
        self._busy_ms = list(engine.journal.busy_ms)

    def add_to_request(self, request: FrameRequest) -> None:
        frame = self._engine.frame + 1
        is_due = frame == self._last or frame % max(_MIN_REPORT_SPACING, self._last // _REPORTS) == 0
        request["checks"] = {"last": self._last, "has_hitches": self._has_hitches, "wants_report": is_due}
        request["extra_seconds"] = _SLOWDOWN * sum(self._busy_ms[frame - 1 : frame]) / 1000

    def frame_observed(self, observations: Observations | None) -> None:
        if observations is not None and "checks" in observations:
            self.report = observations["checks"]
            self.reported_at = self._engine.frame

    def replay_blocked(self, frame: int, why: str) -> None:
        self.why_blocked = f"a replay cannot go through frame {frame}: {why}"


class Replays:
    """Does one job."""

    def __init__(self, job: CheckJob, open_engine: OpenEngine, tick: Callable[[Engine, float], None]) -> None:
        """OPEN_ENGINE gives an engine for a journal. TICK runs one tick of it, and is told the share that is done."""
        self._job = job
        self._open_engine = open_engine
        self._tick = tick

    def run(self) -> CheckResult:
        job = self._job
        plain, why_ended, divergence = self._replay(job.journal, job.last, has_hitches=False)
        if not plain.reported_at:
            return CheckResult(error=why_ended or "the replay ended early")
        result = CheckResult(plain.reported_at, plain.report["findings"])
        if plain.reported_at < job.last:
            result.notes.append(f"Only the frames up to {plain.reported_at:,} were checked, as {why_ended}.")
        if divergence:
            result.notes.append(
                f"The replay differs from the history from frame {divergence:,} on, so later problems may not show in "
                "the frames that they name. `verify` says why."
            )
        failures = plain.report["failures"]
        if movers := {(file, line): frame for file, line, frame in plain.report["movers"]}:
            last = min(plain.reported_at, max(movers.values()) + _FRAMES_TO_JUDGE)
            uneven, *_ = self._replay(_with_hitches(job.journal, last), last, has_hitches=True)
            result.findings += _in_history(uneven.report["findings"], movers, result.findings)
            failures += uneven.report["failures"]
        result.notes += [f"A check failed, and may have missed something: {failure}." for failure in failures]
        result.findings.sort(key=lambda finding: (finding["file"], finding["line"], finding["kind"]))
        return result

    def _replay(self, journal: Journal, last: int, has_hitches: bool) -> tuple[Follower, str, int]:
        """Replay JOURNAL up to LAST. Return what was seen, why it ended early, and the frame at which it diverged."""
        done, share = (_FIRST_SHARE, 1 - _FIRST_SHARE) if has_hitches else (0, _FIRST_SHARE)
        with self._open_engine(journal) as (engine, seeker):
            follower = Follower(engine, last, has_hitches)
            engine.features.add(services=[follower])
            while engine.boot.busy:
                self._tick(engine, done)
            if not engine.boot.failure:
                seeker.go(last)
            while engine.is_seeking_or_in_frame and not follower.why_blocked:
                self._tick(engine, done + share * engine.frame / last)
            why = follower.why_blocked or engine.why_stopped or f"the game ended in frame {engine.frame}"
            return follower, why, 0 if seeker.found is None else seeker.found.frame


def _with_hitches(journal: Journal, last: int) -> Journal:
    """Return JOURNAL's input up to LAST, with some of its frames made longer."""
    uneven = journal.copy()
    uneven.cut(last)
    uneven.forget(0)
    uneven.tables["caps"], uneven.tables["retimed"] = {}, {}
    uneven.times = FrameTimes()
    for frame in range(1, last + 1):
        factor = 1 if frame % HITCH_PERIOD else HITCH_LENGTH
        uneven.times.append(journal.times.dt_ms(frame) * factor, FORCED_CAP)
    return uneven


def _in_history(findings: list[Finding], movers: dict[tuple[str, int], int], others: list[Finding]) -> list[Finding]:
    """Give the uneven replay's FINDINGS frames of the real history. A line that one of OTHERS explains is left out."""
    explained = {(other["file"], other["line"]) for other in others}
    kept = []
    for finding in findings:
        if (place := (finding["file"], finding["line"])) in movers and place not in explained:
            finding["frame"] = movers[place]
            kept.append(finding)
    return kept
