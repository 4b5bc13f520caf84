"""Ends one frame of a hosted game with a report, and begins the next when the engine asks for it."""

from __future__ import annotations

from collections.abc import Sequence
from time import perf_counter
from typing import Literal

from ..debugging.breakpoint_hook import BreakpointHook
from ..debugging.line_tracer import is_traced
from ..frame_report import Crash, FrameReport
from ..frame_request import FrameRequest
from ..line_report import StopReport
from ..line_request import TraceRequest
from ..observations import Cost
from ..probe import Probe, wants_presents
from ..protocol import ProtocolError, RunFrame, SnapshotRestored
from ..sandbox.sandbox import Sandbox
from ..threads.answers import Answers
from .batches import Batches
from .connection import EngineConnection
from .lockstep import Lockstep
from .server import Server
from .startup_log import StartupLog
from .system import System
from .toolkit import Reporter, Toolkit
from .typed_input import TypedInput

_PLAIN_COST_KEYS = frozenset(("drawing", "own", "gc"))
_SPIN_SECONDS = 0.001  # In a long step, the next frame comes sooner than a sleeping process would wake.


class Frames:
    """Holds the game between its frames, and measures how long it runs in each."""

    def __init__(
        self,
        system: System,
        engine: EngineConnection,
        server: Server,
        lockstep: Lockstep,
        sandbox: Sandbox,
        toolkit: Toolkit,
        probe: Probe,
        startup: StartupLog,
        stdin: TypedInput,
        breakpoints: BreakpointHook,
        answers: Answers,
    ) -> None:
        self._system = system
        self._wire = system.wire
        self._pixels = system.pixels
        self._engine = engine
        self._server = server
        self._lockstep = lockstep
        self._sandbox = sandbox
        self._toolkit = toolkit
        self._probe = probe
        self._startup = startup
        self._stdin = stdin
        self._breakpoints = breakpoints
        self._answers = answers
        self._reporters: Sequence[Reporter] = [*toolkit.reporters, startup.report, stdin.report]
        self._batches = Batches(engine, toolkit)
        self._number = 0
        self._has_more = False
        self._request: FrameRequest = {}
        self._cost: Cost | None = None
        self._had_open_resources = False
        self._began = startup.origin  # It moves forward by any time that is not the frame's own.

    def begin_loading(self, request: FrameRequest) -> None:
        """Trace the game's code up to its first frame, if REQUEST asks for that."""
        self._request = request
        if is_traced(request):
            self._probe.tracer.begin(0, request)

    def park(self, asked_ms: float | None) -> float:
        """Report the frame that has ended, wait for the next, and return the virtual time between them in ms.

        This runs after every frame with cold caches, where even a call that finds nothing to do takes 2 µs.
        """
        self._lockstep.suspended = True
        self.stop_measuring()
        report = self._report("parked", asked_ms)
        return self._begin(self._batches.next_frame(report) if self._batches.rest else self._exchange(report))

    def park_again(self, restored: SnapshotRestored) -> float:
        """Do as `park` does, in place of a call of it that a restore has left along with the game's stack."""
        self._wire.send_plain(restored)
        return self._begin(self._next_frame())

    def stop_measuring(self) -> None:
        """Stop the profiler and the line tracer, because the frame's own code has ended."""
        self._cost = self._probe.stop_timing()
        self._probe.tracer.end()

    def report_end(self, crash: Crash | None) -> None:
        """Send the last report, of a game that has ended or crashed."""
        self._batches.end()
        report = self._report("ended" if crash is None else "crashed", None)
        if crash is not None:
            report["crash"] = crash
            crash["answers"] = report.pop("answers", {})
        self._wire.send(report)

    def stop_at_line(self, stop: StopReport) -> TraceRequest | None:
        """Tell the engine where the frame has stopped, and serve it until it says how to continue."""
        was_suspended = self._lockstep.suspended
        self._lockstep.suspended = True
        stopped_at = perf_counter()
        self._wire.send({"kind": "stopped", "stop": stop})
        message = self._server.serve()
        if message["kind"] != "resume":
            raise ProtocolError("a frame was asked for while another was stopped at a line")
        self._lockstep.threads.note_progress()
        self._lockstep.suspended = was_suspended
        self._began += perf_counter() - stopped_at
        return message["trace"]

    def wait_for_line(self, number: int) -> str:
        """Return that line of standard input. The time that the user takes does not count as the frame's."""
        asked_at = perf_counter()
        self._probe.meter.stop()
        with self._lockstep.threads.holding():
            line = self._engine.line(number)
        self._began += perf_counter() - asked_at
        return line

    def _begin(self, frame: RunFrame) -> float:
        """Deliver FRAME's input and start what measures it. Return the virtual time since the last frame, in ms."""
        if frame["following"]:
            self._batches.begin(frame)
        number = self._number = frame["number"]
        request = self._request = frame["request"]
        self._has_more = frame["has_more"]
        self._probe.before_frame(number, request)
        self._lockstep.on_present = self._presented if request and wants_presents(request) else None
        self._breakpoints.frame_began()
        self._sandbox.begin_frame(number)
        self._stdin.deliver(frame["typed_lines"])
        if "answers" in request:
            self._answers.expect(request["answers"])
        if self._lockstep.threads.is_in_use:
            self._lockstep.threads.note_progress()
        self._lockstep.suspended = False
        self._toolkit.deliver_input(frame)
        self._began = perf_counter()
        if request and is_traced(request):
            self._probe.tracer.begin(number, request)
        if frame["is_timed"] or "calls" in request or "causes" in request:
            self._probe.start_timing(number, request)
        else:
            self._probe.meter.pass_over(number)
        return frame["dt_ms"]

    def _presented(self) -> None:
        observing_since = perf_counter()
        self._probe.presented(self._request)
        self._began += perf_counter() - observing_since

    def _exchange(self, report: FrameReport) -> RunFrame:
        """Send REPORT, and serve the engine until it asks for another frame."""
        # Observations and costs may hold values that came from the game. A cost of plain numbers does not.
        if "observations" in report or "lines" in report or not _PLAIN_COST_KEYS.issuperset(self._cost or ()):
            self._wire.send(report)
        else:
            self._wire.send_plain(report)
        if self._has_more:
            self._system.spin_for_message(_SPIN_SECONDS)
        return self._next_frame()

    def _next_frame(self) -> RunFrame:
        message = self._server.serve()
        if message["kind"] != "frame":
            raise ProtocolError("the game was told to resume, but had not stopped at a line")
        return message

    def _report(self, state: Literal["parked", "ended", "crashed"], asked_ms: float | None) -> FrameReport:
        report: FrameReport = {
            "kind": "report",
            "state": state,
            "asked_ms": asked_ms,
            "cost": self._cost,
            # The toolkit's reporters, and the lines below, fill in the rest.
            "budget_ms": 0,
            "busy_ms": 0.0,
            "present_ms": 0.0,
            "picture": None,
            "title": "",
            "is_resizable": False,
        }
        if not self._lockstep.has_started:
            self._startup.stop_watching_imports()
        if self._request and state != "crashed" and not self._batches.rest:
            observing_since = perf_counter()
            report["observations"] = self._probe.after_frame(self._number, self._request)
            self._began += perf_counter() - observing_since
        if self._answers.is_used and (answers := self._answers.end_frame()):
            report["answers"] = answers
        if why := self._sandbox.end_frame():
            report["why_unrepeatable"] = why
        has_open_resources = bool(self._sandbox.fork_blocker)
        if has_open_resources != self._had_open_resources:
            report["has_open_resources"] = self._had_open_resources = has_open_resources
        if self._engine.deferred:
            self._engine.send_deferred()
        for reporter in self._reporters:
            reporter(report)
        if where := self._breakpoints.take():
            report["breakpoint"] = where
        report["busy_ms"] = (perf_counter() - self._began) * 1000
        if not self._batches.rest:
            report["picture"] = self._pixels.publish()
            if self._request and (lines := self._probe.tracer.take_report()):
                report["lines"] = lines
        return report
