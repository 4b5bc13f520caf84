"""Sets up a hosted game's process, runs the game to its end, and then stays to answer the engine."""

from __future__ import annotations

import os
import sys
import threading
from collections.abc import Mapping
from types import FrameType
from typing import Any, NoReturn

from ..debugging.breakpoint_hook import BreakpointHook
from ..debugging.line_tracer import stack_of
from ..determinism.seeding import entropy_series, seed_entropy, seed_generators
from ..frame_request import DrawRequest
from ..line_report import StopReport
from ..line_request import TraceRequest
from ..objects.camera import Screen
from ..objects.scope import Scope
from ..patching.imports import after_import
from ..probe import Capture, Probe
from ..profiling.meter import OWN_PROCESS
from ..protocol import ProtocolError, Request
from ..questions import AssetQuestion, AssetResult, may_change_game
from ..sandbox.context import Context
from ..sandbox.ledger import Ledger
from ..sandbox.sandbox import START, Sandbox
from ..snapshots.digest import Digest
from ..threads.game_threads import GameThreads
from ..toolkit_table import TOOLKITS
from ..tunables.data_hooks import DataHooks
from ..tunables.tunables import Tunables
from . import virtual_time
from .asset_files import AssetFiles
from .connection import EngineConnection
from .crashes import CrashRecorder
from .entry import Entry
from .frames import Frames
from .lockstep import Lockstep
from .loops import use_own_sources
from .server import Server
from .shutdown import await_threads, finish_up, flush_open_files
from .snapshotter import Snapshotter
from .startup_log import StartupLog
from .system import System
from .toolkit import HostServices, Toolkit, ToolkitLoader
from .typed_input import TypedInput
from .unsupported import LaunchError, ToolkitGuard

_THREADS_TIMEOUT_SECONDS = 2


class Host:
    """Builds the parts of the process in order, and is the `Subject` through which the probe sees the game."""

    def __init__(self, system: System, loaders: Mapping[str, ToolkitLoader]) -> None:
        self._loaders = loaders
        self._system = system
        self._lockstep = Lockstep()
        self._startup = StartupLog()
        self._breakpoints = BreakpointHook()
        self._crashes = CrashRecorder(self._lockstep)
        self._engine = EngineConnection(system.wire, self._lockstep)
        self._launch = self._engine.wait_for_launch()
        self._sandbox = self._new_sandbox()
        self._threads = GameThreads(self._sandbox, self._lockstep, self._launch["private_file"])
        self._lockstep.threads = self._threads.scheduler
        self._stdin = TypedInput(self._lockstep, lambda number: self._frames.wait_for_line(number))
        self._checkpointer = system.new_checkpointer(self._sandbox)
        self._server: Server | None = None  # until the toolkit has been loaded
        self._is_games_fork = False
        self._engine.before_exit = self._save_files
        system.on_game_fork(self._leave_lockstep)

    def run(self) -> None:
        """Run the game. Unless its toolkit is missing, the process exits only when the engine disconnects."""
        self._start_sandbox()
        toolkit = self._load_toolkit()
        if toolkit is None:
            return
        self._set_up(toolkit)
        self._system.wire.send({"kind": "hello", "library": toolkit.version, "python": sys.version.split()[0]})
        self._play()

    def variables(self) -> tuple[dict[str, Any], dict[str, Any], dict[str, Any]]:
        namespace = self._entry.namespace
        held = {name: value for name, value in self._toolkit.held_objects().items() if name not in namespace}
        return namespace, held, self._breakpoints.locals

    def stack(self) -> list[FrameType]:
        return self._crashes.stack or stack_of(sys._getframe(1))

    def screen(self) -> Screen:
        return self._toolkit.screen()

    def capture_draws(self, request: DrawRequest, scope: Scope) -> Capture:
        return self._toolkit.capture_draws(request, scope)

    def swap_asset(self, question: AssetQuestion, scope: Scope) -> AssetResult:
        return self._toolkit.swap_asset(question, scope)

    def digest(self) -> Digest | None:
        return self._snapshotter.digest(list(self.variables()[1].items()))

    def stopped(self, stop: StopReport) -> TraceRequest | None:
        return self._frames.stop_at_line(stop)

    def _new_sandbox(self) -> Sandbox:
        context = Context(is_own=lambda file: False)
        context.is_loop_thread = lambda: self._lockstep.is_game_thread
        context.on_notice = lambda text: self._engine.notify({"kind": "notice", "text": text})
        context.on_stop = self._block
        context.on_effect = self._go_live_for_user
        return Sandbox(context, Ledger(self._launch["scratch"]))

    def _start_sandbox(self) -> None:
        self._sandbox.install()
        self._stdin.install()
        if self._launch["live"]:
            self._sandbox.go_live(self._launch["live"])
        else:
            self._sandbox.rewind(START, self._launch["reply_files"], [])

    def _load_toolkit(self) -> Toolkit | None:
        """Import and hook the game's library. If the interpreter lacks it, tell the engine and return None."""
        name = self._launch["toolkit"]
        entry = TOOLKITS[name]
        try:
            toolkit_class = self._startup.timed(f"import {name}", self._loaders[name], lambda loaded: loaded.version)
        except LaunchError as error:
            self._system.wire.send({"kind": "refused", "reason": str(error)})
            return None
        except ImportError as error:
            reason = (
                f"{sys.executable} cannot import {name} ({error}). Install it with `{sys.executable} -m pip install "
                f"{entry.distribution}`, or choose the game's own interpreter with --python."
            )
            self._system.wire.send({"kind": "refused", "reason": reason})
            return None
        assets = self._assets = AssetFiles(self._engine, self._sandbox.context, self._launch["unchanged_before_ns"])
        return toolkit_class(
            HostServices(
                self._launch,
                self._lockstep,
                self._system.pixels,
                self._startup,
                self._engine.music_length,
                assets,
                self._threads.answers,
                self._end_game,
            )
        )

    def _set_up(self, toolkit: Toolkit) -> None:
        """Install the remaining hooks, and build the parts that need the toolkit."""
        self._toolkit = toolkit
        self._make_deterministic()
        tunables = self._install_tunables()
        self._probe = Probe(self, tunables.codebase, OWN_PROCESS, tunables)
        self._probe.tracer.while_evaluating = self._lockstep.suspension
        if self._launch["is_checked"]:
            self._probe.diagnosis = toolkit.new_diagnosis(tunables.codebase)
        self._snapshotter = self._new_snapshotter(tunables)
        server = self._server = Server(
            self._engine, self._sandbox, self._checkpointer, self._snapshotter, toolkit, tunables, self._probe
        )
        server.use_sources(self._launch["sources"])
        self._frames: Frames = Frames(
            self._system,
            self._engine,
            server,
            self._lockstep,
            self._sandbox,
            toolkit,
            self._probe,
            self._startup,
            self._stdin,
            self._breakpoints,
            self._threads.answers,
        )
        self._lockstep.park = self._frames.park
        self._snapshotter.park_again = self._frames.park_again
        self._lockstep.on_wait = self._probe.meter.waited
        sys.meta_path.insert(0, ToolkitGuard(self._launch["toolkit"]))
        sys.breakpointhook = self._breakpoints.hook
        after_import("pdb", lambda pdb: setattr(pdb, "set_trace", self._breakpoints.hook))
        threading.excepthook = self._crashes.thread_failed
        self._entry: Entry = Entry(self._launch, tunables, toolkit)
        self._startup.watch_imports(tunables.is_own)

    def _new_snapshotter(self, tunables: Tunables) -> Snapshotter:
        kept = [self._lockstep, self._entropy, self._stdin.kept_state(), self._assets.kept_state()]
        snapshotter = Snapshotter(
            self._sandbox, self._system.pixels, self._toolkit.state, tunables, self._threads, kept, self._launch["seed"]
        )
        self._toolkit.reporters.append(snapshotter.report)
        return snapshotter

    def _make_deterministic(self) -> None:
        virtual_time.install(self._lockstep, self._launch["epoch_ms"], self._threads.answers)
        self._threads.install(self._launch["seed"])
        self._threads.answers.expect(self._launch["answers"])
        entropy = self._entropy = entropy_series(self._launch["seed"])
        seed_entropy(lambda: entropy)
        seed_generators(self._launch["seed"])

    def _install_tunables(self) -> Tunables:
        tunables = Tunables(self._engine, self._toolkit.sequence_types)
        tunables.is_live = lambda: self._sandbox.context.is_live
        tunables.install()
        use_own_sources(tunables.codebase.source_for)
        self._sandbox.context.is_own = tunables.is_own
        self._sandbox.workers.entry_file = lambda: tunables.entry_file
        data = DataHooks(tunables.codebase, self._sandbox.files, lambda: tunables.entry_file, self._engine.data_file)
        data.install(self._sandbox.patches)
        return tunables

    def _play(self) -> NoReturn:
        """Run the game's code to its end."""
        self._frames.begin_loading(self._launch["request"])
        try:
            self._entry.run()
        except BaseException as error:
            self._crashes.record(error)
        self._end_game()

    def _end_game(self, error: BaseException | None = None) -> NoReturn:
        """Do what the interpreter would as it exits, send the last report, and stay to answer the engine.

        ERROR is what has ended the game, if that has not been recorded.
        """
        if error is not None:
            self._crashes.record(error)
        self._frames.stop_measuring()
        self._wait_for_loop_thread()
        self._lockstep.suspended = True
        self._threads.finish()
        await_threads(_THREADS_TIMEOUT_SECONDS)
        finish_up()
        self._sandbox.databases.close_shelves()
        self._sandbox.leave()
        if self._is_games_fork:
            os._exit(0 if self._crashes.crash is None else 1)
        self._frames.report_end(self._crashes.crash)
        assert self._server is not None
        message = self._server.serve()  # `eval` and `get` still work on what the game has left behind.
        raise ProtocolError(f"the game got `{message['kind']}` after it had ended")

    def _wait_for_loop_thread(self) -> None:
        """Wait for the game's loop if the script has started it in another thread, and then ended."""
        lockstep = self._lockstep
        main = threading.current_thread()
        while not self._is_games_fork and self._crashes.crash is None and not lockstep.has_started:
            others = [thread for thread in threading.enumerate() if thread is not main and not thread.daemon]
            if not others:
                break
            others[0].join(0.01)
        if lockstep.game_thread is not main and not self._is_games_fork:
            lockstep.game_thread.join()

    def _current_request(self) -> Request | None:
        return None if self._server is None else self._server.request

    def _go_live_for_user(self) -> None:
        """Leave the replay if the user makes the game have an effect at the newest frame, since that must be real."""
        request = self._current_request()
        if request is not None and request["kind"] == "question" and may_change_game(request["question"]):
            how = self._engine.live_permission()
            if how is not None:
                self._sandbox.go_live(how)

    def _block(self, why: str) -> None:
        """Stop a replay until the engine replaces this process, because the game might catch an exception."""
        if self._current_request() is not None and self._lockstep.is_game_thread:
            return  # An `eval` just fails.
        self._system.wire.send({"kind": "blocked", "why": why})
        while self._lockstep.is_game_thread:
            if not self._system.wire.receive():
                os._exit(0)
        threading.Event().wait()

    def _leave_lockstep(self) -> None:
        """Let a process that the game has forked run freely."""
        self._is_games_fork = True
        self._lockstep.leave()
        self._threads.scheduler.after_fork()
        self._probe.tracer.end()
        self._probe.meter.stop()

    def _save_files(self) -> None:
        """Write out what a live game still has open, because the engine has disconnected."""
        if self._sandbox.context.is_live:
            self._sandbox.record_external_appends()
            self._sandbox.databases.close_all()
            flush_open_files()
            self._sandbox.leave()
