"""Starts a declared list of subsystems in order, and stops them in reverse."""

import traceback
from collections.abc import Callable, Generator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Literal

from .errors import FatalError
from .jobs import Job
from .log import Log

SubsystemState = Literal["pending", "ok", "degraded", "skipped", "failed"]


def _no_facts() -> dict[str, str]:
    return {}


@dataclass
class Step:
    """The record of one subsystem's start-up. The subsystem fills in the detail, and adds its clean-up."""

    name: str
    state: SubsystemState = "pending"
    began_ms: float = 0.0
    ms: float = 0.0
    detail: str = ""
    facts: dict[str, str] = field(default_factory=dict)
    live_facts: Callable[[], dict[str, str]] = _no_facts  # the facts that change as it runs
    cleanup: ExitStack = field(default_factory=ExitStack)
    is_reported: bool = False

    def degrade(self, reason: str, warn: bool = True) -> None:
        """Mark the step as started with a problem. Unless WARN, the caller has logged REASON itself."""
        self.state = "degraded"
        self.detail = reason
        self.is_reported = not warn

    def skip(self, reason: str) -> None:
        """Mark the step as not needed."""
        self.state = "skipped"
        self.detail = reason


@dataclass(frozen=True)
class Subsystem:
    """One entry in the list of boot steps. START may be a job, if it has to wait."""

    name: str
    start: Callable[[Step], Job[None] | None]
    per_run: bool = False  # stopped and started again by `restart`
    per_reload: bool = False  # only by `reloadEngine`, which takes the per-run ones too
    on_demand: bool = False  # skipped until something asks for it


class Boot:
    """Runs the boot steps, and keeps the record of each for the Subsystems panel."""

    def __init__(self, subsystems: Sequence[Subsystem], log: Log, real_ms: Callable[[], float]) -> None:
        self.steps = {subsystem.name: Step(subsystem.name) for subsystem in subsystems}
        self.failure = ""
        self.on_starting: Callable[[str], None] = lambda name: None
        self.on_finished: Callable[[], None] = lambda: None  # whether or not it failed
        self._is_finished = not subsystems
        self._subsystems = subsystems
        self._log = log
        self._real_ms = real_ms
        self._origin_ms = real_ms()
        self._job: Job[None] | None = None

    @property
    def busy(self) -> bool:
        """Whether a step has yet to run."""
        return not self.failure and not self._is_finished

    def advance(self, until: str = "") -> None:
        """Start what is pending, up to a step that has to wait, one that fails, or the one named UNTIL."""
        for subsystem in self._subsystems:
            step = self.steps[subsystem.name]
            if self.failure:
                break
            if subsystem.name == until:
                return
            if step.state != "pending":
                continue
            if subsystem.on_demand:
                step.state = "skipped"
                step.detail = "starts when it is first needed"
                continue
            self._job = self._job or self._start(subsystem, step)
            if next(self._job, None) is not None:
                return
            self._job = None
            if step.state == "failed":  # type: ignore[comparison-overlap]
                self.failure = f"{step.name} failed to start: {step.detail}"
        self._is_finished = True
        self.on_finished()

    def demand(self, name: str) -> None:
        """Start an on-demand subsystem now. Raise `FatalError` if it is not running afterwards."""
        step = self.steps[name]
        if step.state == "skipped":
            step.state = "pending"
            next(self._start(self._subsystem(name), step), None)
        if step.state in ("failed", "skipped"):
            raise FatalError(step.detail)
        if step.state == "pending":
            raise FatalError(f"{name} has not started")

    def start_again(self, name: str) -> Step:
        """Stop and start the subsystem NAME, which must not wait, and leave the others running."""
        subsystem = self._subsystem(name)
        began_ms = self.steps[name].began_ms
        self._stop(lambda entry: entry is subsystem)
        next(self._start(subsystem, self.steps[name]), None)
        self.steps[name].began_ms = began_ms
        return self.steps[name]

    def restart(self, reload: bool = False) -> None:
        """Stop the per-run subsystems, and make them and any that failed pending again."""
        self._stop(
            lambda entry: entry.per_run or (reload and entry.per_reload) or self.steps[entry.name].state == "failed"
        )
        self.failure = ""
        self._is_finished = False
        last_end_ms = max((step.began_ms + step.ms for step in self.steps.values()), default=0.0)
        self._origin_ms = self._real_ms() - last_end_ms  # The chart of the steps shows no gap before the restart.

    def shut_down(self) -> None:
        """Stop all the subsystems, last first."""
        self._stop(lambda _: True)
        self.failure = "the engine has shut down"

    def _subsystem(self, name: str) -> Subsystem:
        return next(subsystem for subsystem in self._subsystems if subsystem.name == name)

    def _start(self, subsystem: Subsystem, step: Step) -> Job[None]:
        began = self._real_ms()
        step.began_ms = began - self._origin_ms
        step.detail = ""
        try:
            self.on_starting(step.name)
            if isinstance(job := subsystem.start(step), Generator):
                yield from job
            if step.state == "pending":
                step.state = "ok"
        except FatalError as error:
            step.state, step.detail = "failed", str(error)
        except Exception as error:
            self._log.error(traceback.format_exc().rstrip())
            step.state = "failed"
            step.detail = f"a bug in Framescope: {error!r}"
        step.ms = self._real_ms() - began
        if step.state == "degraded" and not step.is_reported:
            self._log.warning(f"{step.name}: {step.detail}")

    def _stop(self, should_stop: Callable[[Subsystem], bool]) -> None:
        if self._job is not None:
            self._job.close()
            self._job = None
        for subsystem in reversed(self._subsystems):
            if should_stop(subsystem):
                try:
                    self.steps[subsystem.name].cleanup.close()
                except Exception:  # The ones before it must still stop.
                    self._log.error(f"{subsystem.name} failed to stop:\n{traceback.format_exc().rstrip()}")
                self.steps[subsystem.name] = Step(subsystem.name)
