"""Runs a hosted game in its own process, and answers the engine between its frames."""

from __future__ import annotations

import base64
import faulthandler
import os
import signal
import socket
import sys
import threading
import traceback
from collections.abc import Collection
from importlib import import_module
from time import perf_counter
from types import FrameType
from typing import Any, NoReturn

from ..debugging.breakpoint_hook import Breakpoints
from ..debugging.line_tracer import TraceRequest, frames_round
from ..debugging.tracebacks import describe, summarise, with_advice
from ..determinism.seeding import entropy_series, seed_entropy, seed_generators
from ..objects.camera import Screen
from ..objects.scope import Scope
from ..patching.imports import after_import
from ..probe import Capture, FrameRequest, Probe
from ..sandbox.context import Context
from ..sandbox.ledger import Ledger
from ..sandbox.sandbox import START, Sandbox
from ..tunables.tunables import Tunables
from . import virtual_time
from .entry import Entry
from .lockstep import Lockstep
from .output import finish_short_writes
from .pixels import PixelWriter
from .posix.fork_checkpoint import CheckpointProcess
from .shutdown import await_threads, finish_up, flush_open_files
from .startup_log import StartupLog
from .typed_input import TypedInput
from .unsupported import LaunchError, ToolkitGuard, explain_missing
from .wire import Message, Wire

_TIMEOUT_FOR_THREADS_SECONDS = 2
_EAGER_SECONDS = 0.001  # In a long step the next frame comes sooner than a process that slept would wake.
_ROUTINE = {
    "kind", "picture", "busy_ms", "cost", "asked_ms", "present_ms", "title", "resizable", "budget_ms",
    "sound", "own_events", "fates",
}  # fmt: skip


def main(socket_descriptor: int, pixel_descriptor: int, stack_descriptor: int) -> None:
    for descriptor in (socket_descriptor, pixel_descriptor, stack_descriptor):
        os.set_inheritable(descriptor, False)
    # Both write the stack from C, so they work in a process that is dying, or stuck outside Python.
    faulthandler.enable(stack_descriptor)
    faulthandler.register(signal.SIGURG, stack_descriptor)
    finish_short_writes()
    Host(Wire(socket.socket(fileno=socket_descriptor)), PixelWriter(pixel_descriptor)).run()


class Host:
    def __init__(self, wire: Wire, pixels: PixelWriter) -> None:
        self._wire = wire
        self._pixels = pixels
        self._lockstep = Lockstep(self._park)
        self._startup = StartupLog()
        self._breakpoints = Breakpoints()
        self._resumed_at = perf_counter()
        self._stack: list[FrameType] | None = None
        self._crash: dict[str, Any] | None = None
        self._forked = False
        self._request = self._next(("launch",))
        self._sandbox = self._new_sandbox(self._request["scratch"])
        self._is_tied = False
        self._question = ""  # the one that is being answered
        self._stdin = TypedInput(self._lockstep, self._ask_for_line)
        self._dormancy = CheckpointProcess(wire, self._sandbox, pixels)
        self._untold: list[Message] = []
        self._frame: Message = {"number": 0, "has_more": False}  # what the engine said of the latest
        self._plan: FrameRequest = {}
        os.register_at_fork(after_in_child=self._leave_lockstep)

    def run(self) -> None:
        request = self._request
        self._sandbox.install()
        self._stdin.install()
        if request["live"]:
            self._sandbox.go_live(request["live"])
        else:
            self._sandbox.rewind(START, request["stretches"], [])
        try:
            pygame = self._startup.timed(
                "import pygame", lambda: import_module("..toolkits.pygame", __package__), _version
            )
        except ImportError as error:
            self._wire.send("refused", reason=_no_pygame(error))
            return
        self._hooks = pygame.PygameHooks(self._lockstep, self._pixels, self._startup, self.ask, request)
        self._reporters = [*self._hooks.reporters, self._startup.report, self._stdin.report]
        virtual_time.install(self._lockstep, request["epoch_ms"])
        entropy = entropy_series(request["seed"])
        seed_entropy(lambda: entropy)
        seed_generators(request["seed"])
        self._tunables = Tunables(self, self._hooks.sequence_types)
        self._tunables.is_live = lambda: self._sandbox.context.is_live
        self._tunables.install()
        self._sandbox.context.is_own = self._tunables.is_own
        self._sandbox.workers.entry_file = lambda: self._tunables.entry_file
        self._use_sources(request["sources"])
        self._probe = Probe(self, self._tunables.codebase, is_native=False)
        self._lockstep.on_wait = self._probe.meter.waited
        self._cost: dict[str, Any] | None = None
        sys.meta_path.insert(0, ToolkitGuard())
        sys.breakpointhook = self._breakpoints.hook
        after_import("pdb", lambda pdb: setattr(pdb, "set_trace", self._breakpoints.hook))
        threading.excepthook = self._thread_failed
        self._entry = Entry(request, self._tunables)
        self._wire.send("hello", library=self._hooks.version, python=sys.version.split()[0])
        self._startup.watch_imports(self._tunables.is_own)
        self._play()
        self._serve(())  # Stay, so that `eval` and `get` still work on what the game left behind.

    def _new_sandbox(self, scratch: str) -> Sandbox:
        context = Context(is_own=lambda file: False)
        context.is_loop_thread = lambda: self._lockstep.is_game_thread
        context.on_notice = lambda text: self._tell("notice", text=text)
        context.on_stop = self._blocked
        context.on_effect = self._go_live_for_user
        return Sandbox(context, Ledger(scratch))

    def _go_live_for_user(self) -> None:
        """What the user has the game do at the newest frame is real, even if a replay has brought it there."""
        if self._question in ("eval", "poke", "reload") and (how := self.ask("may_go_live", None)):
            self._sandbox.go_live(how)

    def _blocked(self, why: str) -> None:
        """Wait for the engine to replace this process, as the game might catch an exception. An `eval` just fails."""
        if self._question and self._lockstep.is_game_thread:
            return
        self._wire.send("blocked", why=why)
        while self._lockstep.is_game_thread:
            if not self._wire.receive():
                os._exit(0)
        threading.Event().wait()

    def _ask_for_line(self, number: int) -> str:
        """The time that the user takes is not the frame's."""
        began = perf_counter()
        self._probe.meter.stop()
        line = str(self.ask("line", "", number=number))
        self._resumed_at += perf_counter() - began
        return line

    def _use_sources(self, sources: dict[str, str]) -> None:
        """Have these compiled in place of the files on disk, which may have been edited since."""
        self._tunables.codebase.substitutes = {file: base64.b64decode(text) for file, text in sources.items()}

    def _play(self) -> None:
        try:
            self._entry.run()
        except BaseException as error:
            self._note(error)
        self._end_frame()
        self._outlast_threads()
        self._lockstep.suspended = True
        await_threads(_TIMEOUT_FOR_THREADS_SECONDS)
        finish_up()
        self._sandbox.databases.close_shelves()
        self._sandbox.leave()
        if self._forked:
            os._exit(0 if self._crash is None else 1)
        self._wire.send(**self._report({"kind": "crashed" if self._crash else "ended", "crash": self._crash}))

    def _outlast_threads(self) -> None:
        """A script may start its loop in a thread, and end."""
        lockstep, main = self._lockstep, threading.current_thread()
        while not self._forked and self._crash is None and not lockstep.has_started:
            if not (others := [each for each in threading.enumerate() if each is not main and not each.daemon]):
                break
            others[0].join(0.01)
        if lockstep.game_thread is not main and not self._forked:
            lockstep.game_thread.join()

    def _note(self, error: BaseException) -> None:
        if isinstance(error, SystemExit):
            if error.code is not None and not isinstance(error.code, int):
                print(error.code, file=sys.stderr)
            if error.code and (advice := explain_missing(error)):  # Many games catch a missing asset, and exit.
                print(advice, file=sys.stderr)
        elif isinstance(error, LaunchError):
            self._crash = {"summary": str(error), "text": str(error), "frames": []}
        else:
            self._crash = with_advice(describe(error), explain_missing(error))
            self._stack = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]

    def _thread_failed(self, failure: Any) -> None:
        if failure.thread is self._lockstep.game_thread:
            self._note(failure.exc_value)
        elif not isinstance(failure.exc_value, SystemExit):
            print(f"Exception in thread {failure.thread.name}:\n{describe(failure.exc_value)['text']}", file=sys.stderr)

    def _leave_lockstep(self) -> None:
        if self._dormancy.forks.is_forking:
            return
        self._forked = True
        self._lockstep.leave()
        self._probe.tracer.end()
        self._probe.meter.stop()
        faulthandler.disable()

    def _park(self, asked_ms: int | None) -> int:
        """It runs after every frame with cold caches, where even a call that finds nothing to do takes 2 µs."""
        self._lockstep.suspended = True
        self._end_frame()
        self._frame = frame = self._next_frame(self._report({"kind": "parked", "asked_ms": asked_ms}))
        dt_ms: int = frame["dt_ms"]
        self._sandbox.begin_frame(frame["number"])
        self._stdin.deliver(frame["lines"])
        self._lockstep.suspended = False
        self._hooks.deliver(frame["number"], frame["events"], frame["mouse_over"])
        self._resumed_at = perf_counter()
        if "lines" in self._plan:
            self._probe.tracer.begin(self._plan["lines"])
        if frame["is_timed"] or "calls" in self._plan:
            self._probe.start_timing(frame["number"], self._plan)
        else:
            self._probe.meter.pass_over(frame["number"])
        return dt_ms

    def _next_frame(self, report: Message) -> Message:
        """Send the REPORT of the frame that has ended, and wait until the engine asks for another."""
        if _ROUTINE.issuperset(report) and len(self._cost or ()) <= 1:
            self._wire.send_plain(report)
        else:
            self._wire.send(**report)
        if self._frame["has_more"]:
            self._wire.await_briefly(_EAGER_SECONDS)
        frame = self._serve(("frame",))
        self._plan = frame["plan"]
        self._probe.before_frame(frame["number"], self._plan)
        self._breakpoints.frame_began()
        return frame

    def _end_frame(self) -> None:
        self._cost = self._probe.stop_timing()
        self._probe.tracer.end()

    def _report(self, report: Message) -> Message:
        if not self._lockstep.has_started:
            self._startup.stop_watching_imports()
        if self._plan and report["kind"] != "crashed":
            began = perf_counter()
            report["seen"] = self._probe.after_frame(self._frame["number"], self._plan)
            self._resumed_at += perf_counter() - began
        if self._sandbox.end_frame():
            report["is_unrepeatable"] = True
        if (is_tied := bool(self._sandbox.tie)) != self._is_tied:
            report["is_tied"] = self._is_tied = is_tied
        while self._untold:
            self._wire.send(**self._untold.pop(0))
        for add_news in self._reporters:
            add_news(report)
        if where := self._breakpoints.take():
            report["breakpoint"] = where
        report["busy_ms"] = (perf_counter() - self._resumed_at) * 1000
        report["picture"], report["cost"] = self._pixels.publish(), self._cost
        return report

    def _serve(self, until: Collection[str]) -> Message:
        while True:
            message = self._next()
            if message["kind"] in until:
                return message
            if message["kind"] == "checkpoint":
                if (waking := self._dormancy.leave_checkpoint(self._hooks)) is not None:
                    self._use_sources(waking["sources"])
                self._probe.meter.has_forked = True
            elif message["kind"] == "go_live":
                self._sandbox.go_live(message["how"])
            else:
                self._question = str(message.get("question", message["kind"]))
                answer = self._answer(message)
                self._question = ""
                self._sandbox.note_writes()
                self._wire.send("answer", id=message["id"], **answer)

    def _answer(self, request: Message) -> dict[str, Any]:
        if request["kind"] == "probe":
            return self._probe.answer(request["question"], request["seconds"], request["fields"])
        try:
            if request["kind"] == "write":
                return {"value": self._tunables.write(request["name"], request["value"], self.stack())}
            return {"value": self._tunables.changes(request["everything"])}
        except Exception as error:  # A game's metaclass or property may refuse a write.
            return {"error": summarise(error)}

    def variables(self) -> tuple[dict[str, Any], dict[str, Any], dict[str, Any]]:
        return self._entry.namespace, {}, self._breakpoints.locals

    def stack(self) -> list[FrameType]:
        return self._stack or frames_round(sys._getframe(1))

    def screen(self) -> Screen:
        screen: Screen = self._hooks.screen()
        return screen

    def capture_draws(self, wanted: dict[str, Any], scope: Scope) -> Capture:
        capture: Capture = import_module("..toolkits.pygame.capture.capture", __package__).DrawCapture(wanted, scope)
        return capture

    def stopped(self, where: dict[str, Any]) -> TraceRequest | None:
        was_suspended, self._lockstep.suspended, began = self._lockstep.suspended, True, perf_counter()
        self._wire.send("stopped", **where)
        order: TraceRequest | None = self._serve(("resume",))["order"]
        self._lockstep.suspended, self._resumed_at = was_suspended, self._resumed_at + perf_counter() - began
        return order

    def overridden(self, names: list[str]) -> list[str]:
        return list(self.ask("overridden", [], names=names))

    def starting_value(self, tunable: dict[str, Any]) -> Any:
        return self.ask("starting_value", tunable["value"], tunable=tunable)

    def compiled(self, module: str, filename: str, source: bytes) -> None:
        self._tell("code", module=module, file=filename, source=base64.b64encode(source).decode())

    def _tell(self, kind: str, **fields: Any) -> None:
        if self._lockstep.is_game_thread:
            self._wire.send(kind, **fields)
        else:
            self._untold.append({"kind": kind, **fields})

    def ask(self, question: str, otherwise: Any, **fields: Any) -> Any:
        if not self._lockstep.is_game_thread:
            return otherwise  # The wire is that thread's.
        self._wire.send(question, **fields)
        return self._next(("reply",))["value"]

    def _next(self, kinds: Collection[str] | None = None) -> Message:
        """Wait for the first message of one of KINDS, and leave the others in order."""
        while True:
            for message in self._wire.inbox:
                if kinds is None or message["kind"] in kinds:
                    self._wire.inbox.remove(message)
                    return message
            if not self._wire.receive():
                self._leave()

    def _leave(self) -> NoReturn:
        if hasattr(self, "_sandbox") and self._sandbox.context.is_live:
            self._sandbox.note_others_writes()
            self._sandbox.databases.close_all()
            flush_open_files()
            self._sandbox.leave()
        os._exit(0)  # Not an exception: many games have a bare `except:`.


def _version(module: Any) -> str:
    return str(module.PygameHooks.version)


def _no_pygame(error: ImportError) -> str:
    return (
        f"{sys.executable} cannot import pygame ({error}). Install it with "
        f"`{sys.executable} -m pip install pygame-ce`, or choose the game's own interpreter with --python."
    )
