"""Owns the scheduler and the journal of answers, and installs their hooks."""

from __future__ import annotations

import contextlib
from _thread import get_ident
from collections.abc import Iterator
from typing import Any

from ..patching.patches import Patches
from ..sandbox.sandbox import Sandbox
from .answers import Answers
from .entropy import watch_entropy
from .future_hooks import FutureHooks
from .locks import new_simple_queue, schedule_simple_queue, watch_locks
from .poll_hooks import journal_queues, journal_threading
from .polls import Polls
from .private_store import PrivateStore
from .process_hooks import ProcessHooks
from .scheduler import LoopClock, Scheduler
from .thread_hooks import watch_starts, watch_waits


class GameThreads:
    """The hooks that would slow a game down are installed only when it starts its first worker."""

    def __init__(self, sandbox: Sandbox, clock: LoopClock, private_file: str) -> None:
        context = sandbox.context
        self.scheduler = Scheduler(clock, context)
        self.answers = Answers(context, clock, self.scheduler, PrivateStore(context, private_file))
        self.patches = Patches()
        self.is_finished = False  # The game has ended, and its threads run in real time.
        self._sandbox = sandbox
        self._context = context
        self._clock = clock
        self._polls = Polls(self.answers, self.patches)
        self._queues: list[tuple[Any, Any]] = []  # the `queue` module with our `SimpleQueue`, once it is imported

    def install(self, seed: int) -> None:
        """Install the hooks that every game has. SEED is the run's."""
        context = self._context
        patches = self.patches
        watch_entropy(self.answers, self._sandbox.replies, patches)
        watch_starts(self.scheduler, self._before_thread, patches)
        self._lock = watch_locks(self.scheduler, lambda file: context.is_own(file), patches)
        patches.after_import("queue", self._watch_queue_module)
        FutureHooks(self._polls).watch()
        ProcessHooks(self._polls, self._before_worker).watch()
        workers = self._sandbox.workers
        workers.new_seed = lambda: f"worker {seed} {context.frame} {self.answers.next_number('worker')}"
        workers.after_fork = self.scheduler.after_fork

    def finish(self) -> None:
        """Let the threads go on in real time, because no more frames are coming."""
        self.is_finished = True
        self.scheduler.release_all()

    def start_again(self) -> None:
        """Forget the threads of a game that is being loaded again in the same process."""
        self.scheduler.release_all()
        self.answers.has_workers = False

    @property
    def _has_all_hooks(self) -> bool:
        """It is read from a hook, since a snapshot may put our own attributes back but leaves the hooks in place."""
        return "locked" in vars(self._lock)

    def _before_worker(self) -> bool:
        """Prepare for a thread or a process that is about to start, and return whether it is the game's."""
        context = self._context
        if context.is_worker or self.is_finished or not context.is_watching:
            return False
        self.answers.worker_started()
        if not self._has_all_hooks:
            watch_waits(self.scheduler, context.is_game, self.patches)
            journal_threading(self._polls, self._lock)
            for module, simple_queue in self._queues:
                self._hook_queues(module, simple_queue)
        return True

    def _before_thread(self) -> contextlib.AbstractContextManager[str] | None:
        is_loop = get_ident() == self._clock.loop_ident
        if not (is_loop or self.scheduler.current()) or not self._before_worker():
            return None
        label = f"{self._context.frame}.{self.answers.next_number('thread')}"
        return self._starting_from_loop(label) if is_loop else contextlib.nullcontext(label)

    @contextlib.contextmanager
    def _starting_from_loop(self, label: str) -> Iterator[str]:
        """Start a thread at the loop's time, and let it come to its first wait."""
        scheduler = self.scheduler
        if not self._clock.suspended:
            scheduler.follow_loop()
        was_in_call = self.answers.is_in_call
        self.answers.is_in_call = True
        try:
            with scheduler.holding():
                yield label
                scheduler.settle()
        finally:
            self.answers.is_in_call = was_in_call

    def _watch_queue_module(self, module: Any) -> None:
        simple_queue = new_simple_queue(module)
        self.patches.attribute(module, "SimpleQueue", simple_queue)
        self._queues.append((module, simple_queue))
        if self._has_all_hooks:
            self._hook_queues(module, simple_queue)

    def _hook_queues(self, module: Any, simple_queue: Any) -> None:
        schedule_simple_queue(simple_queue, module.Empty, self.scheduler)
        journal_queues(self._polls, module, simple_queue)
