"""Redirects a native game's output, files, network and random seeds while its code runs in our process."""

import random
import sys
import threading
import traceback
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout

from ..core.cvars.variable import declaring_into
from ..core.engine import Engine
from ..core.game import Outcome
from ..probe.debugging.breakpoint_hook import BreakpointHook
from ..probe.determinism import stable_hash
from ..probe.determinism.seeding import entropy_series, seed_entropy, seed_generators
from ..probe.frame_request import FrameRequest
from ..probe.sandbox.context import Context
from ..probe.sandbox.in_place import InPlaceState, rewind_in_place
from ..probe.sandbox.log_handlers import log_handlers, remove_log_handlers
from ..probe.sandbox.sandbox import START, Sandbox
from ..probe.snapshots.special_parts import Chosen
from ..probe.threads.game_threads import GameThreads
from ..systems.storage.run_store import RunStore
from .output import log_stream
from .thread_clock import ThreadClock


class Environment:
    """What a native game's code finds in our process. `entered` puts it in force."""

    def __init__(self, engine: Engine, store: RunStore, is_own: Callable[[str], bool], entry_file: str) -> None:
        self._is_own = is_own
        self.breakpoints = BreakpointHook()
        self.entropy = entropy_series(engine.journal.seed)
        self.is_entered = False
        self.why_blocked = ""  # set if a replay has come to an effect that it must not have
        self._engine = engine
        self._store = store
        self._our_thread = threading.current_thread()
        self._games_threads: weakref.WeakSet[threading.Thread] = weakref.WeakSet()
        self._our_handlers = log_handlers()
        self._stdout, self._stderr = log_stream(engine.log, "stdout"), log_stream(engine.log, "stderr")
        self.sandbox = self._new_sandbox(entry_file)
        self._undo: list[Callable[[], None]] = [self.sandbox.uninstall, self._follow_threads()]
        self._undo.append(seed_entropy(self._entropy_for_game))
        self.is_stopped: Callable[[], bool] = lambda: False  # at a line
        self._clock = ThreadClock(lambda: self.is_entered and not self.is_stopped())
        self.threads = GameThreads(self.sandbox, self._clock, store.private_file)
        self.threads.install(engine.journal.seed)
        self._clock.watch_sleep(self.threads.scheduler, self.threads.patches)
        self._undo += [self.threads.patches.undo, self.threads.finish]

    def begin_load(self) -> None:
        """Seed the generators, and give the game the real files, or for a replay those from the start."""
        seed = self._engine.journal.seed
        seed_generators(seed)
        self.entropy = entropy_series(seed)
        stable_hash.counter[0] = 0
        stable_hash.addresses.clear()
        self.threads.start_again()
        self.threads.answers.expect(self._store.loading_answers())
        if self._engine.replay.may_write:
            self.sandbox.go_live(self._store.go_live(first_frame=0))
        else:
            self.sandbox.databases.close_all()
            self.rewind(InPlaceState(START, self._our_handlers, {}))
        self.sandbox.begin_frame(0)

    def begin_frame(self, number: int, request: FrameRequest) -> None:
        if "answers" in request:
            self.threads.answers.expect(request["answers"])
        self.go_live_if_due(number)
        self._store.frame_began(number)
        self.sandbox.begin_frame(number)

    def pass_time(self, dt_ms: int) -> None:
        """Wake the game's threads whose time comes in the frame that has begun."""
        self._clock.now_ms += dt_ms
        if self.threads.scheduler.is_in_use:
            self.threads.scheduler.follow_loop()

    def with_answers(self, outcome: Outcome) -> Outcome:
        """Return the OUTCOME of a frame or of loading, with what the game has learnt from its workers."""
        if self.threads.scheduler.is_in_use:
            with self.entered():
                self.threads.scheduler.end_frame()
        answers = self.threads.answers.end_frame()
        return outcome if answers is None else outcome._replace(answers=answers)

    def go_live_if_due(self, frame: int) -> None:
        """Let the game have real effects from FRAME on, if a replay has just reached the newest frame."""
        if not self.sandbox.context.is_live and self._engine.replay.may_write:
            self.sandbox.go_live(self._store.go_live(frame))

    def rewind(self, state: InPlaceState) -> None:
        """Put the game's files and log handlers back to STATE."""
        rewind_in_place(self.sandbox, state, self._store.reply_files())

    def kept_state(self) -> list[Chosen]:
        """Return what a snapshot keeps of this."""
        return [Chosen(self, ["entropy"]), Chosen(self._clock, ["now_ms"])]

    def count_threads(self) -> int:
        """Count the threads that the game has started and that still run, even those of an earlier load."""
        return len(self._games_threads.intersection(threading.enumerate())) if self._games_threads else 0

    def close(self) -> None:
        self.sandbox.databases.close_all()
        self.sandbox.files.flush()
        remove_log_handlers(but=self._our_handlers)
        while self._undo:
            self._undo.pop()()

    @contextmanager
    def entered(self) -> Iterator[None]:
        """Redirect output, cvar declarations and `breakpoint()` to the game's own, while its code runs."""
        # A .pyc is dated to the second, so one of the game's could hide an edit made just before a restart.
        our_bytecode_setting = sys.dont_write_bytecode
        our_hook = sys.breakpointhook
        sys.dont_write_bytecode = True
        sys.breakpointhook = self.breakpoints.hook
        if self.threads.scheduler.is_in_use:
            self.threads.scheduler.note_progress()
        self.is_entered = True
        try:
            with (
                declaring_into(self._engine.cvars.declare),
                redirect_stdout(self._stdout),
                redirect_stderr(self._stderr),
            ):
                yield
        finally:
            self.is_entered = False
            self.sandbox.note_writes()
            sys.dont_write_bytecode = our_bytecode_setting
            sys.breakpointhook = our_hook

    def _new_sandbox(self, entry_file: str) -> Sandbox:
        context = Context(self._is_own, self._is_games_thread)
        context.is_loop_thread = lambda: threading.current_thread() is self._our_thread
        context.on_notice = self._engine.log.warning
        context.on_stop = self._blocked
        context.on_effect = lambda: self.go_live_if_due(self._engine.frame + 1)
        sandbox = Sandbox(context, self._store.ledger)
        sandbox.workers.entry_file = lambda: entry_file
        sandbox.install()
        return sandbox

    def _blocked(self, why: str) -> None:
        self.why_blocked = self.why_blocked or why

    def _is_games_thread(self) -> bool:
        thread = threading.current_thread()
        return self.is_entered if thread is self._our_thread else thread in self._games_threads

    def _follow_threads(self) -> Callable[[], None]:
        """Count each thread that the game starts as the game's. Return the function that stops this."""
        real_start = threading.Thread.start

        def start(thread: threading.Thread) -> None:
            if self._is_games_thread():
                self._games_threads.add(thread)
            real_start(thread)

        threading.Thread.start = start  # type: ignore[method-assign, assignment]
        return lambda: setattr(threading.Thread, "start", real_start)

    def _entropy_for_game(self) -> random.Random | None:
        """Return the seeded source for a generator that the game is making, or None for any other.

        A library is imported only once, however often the game is loaded, so its import must not draw on it.
        """
        files = (frame.f_code.co_filename for frame, _ in traceback.walk_stack(sys._getframe()))
        asker = next((file for file in files if file.startswith("<frozen importlib") or self._is_own(file)), "")
        return self.entropy if self.is_entered and not asker.startswith("<") else None
