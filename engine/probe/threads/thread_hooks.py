"""Hooks the starting and joining of threads, and `Condition.wait`, on which events, queues and futures are built."""

from __future__ import annotations

import _thread
import contextlib
import functools
import threading
from collections.abc import Callable
from types import FrameType
from typing import Any

from ..patching.patches import Patches
from .callers import is_games_timeout, is_started_by_us
from .scheduler import Scheduler
from .thread_state import NOT_YET, ThreadState

# It is called on the thread that starts another. Unless that is not the game's, it returns a context for the start,
# which gives the new thread's label.
BeforeStart = Callable[[], "contextlib.AbstractContextManager[str] | None"]


def watch_starts(scheduler: Scheduler, before_start: BeforeStart, patches: Patches) -> None:
    """Give each thread that the game starts a state in the SCHEDULER."""
    thread_class: Any = threading.Thread
    real_start = thread_class.start
    real_bootstrap = thread_class._bootstrap_inner
    real_start_new = _thread.start_new_thread
    scheduler.join = thread_class.join

    def start_with(thread: Any, work: Any, real: Callable[[ThreadState | None], Any]) -> Any:
        if is_started_by_us() or (starting := before_start()) is None:
            return real(None)
        with starting as label:
            state = scheduler.add(thread, _code_of(work))
            state.label = label
            starter = scheduler.current() or state
            starter.is_starting_another = True
            try:
                return real(state)
            except BaseException:
                if not state.ident:
                    scheduler.leave(state)
                raise
            finally:
                starter.is_starting_another = False

    def run_as(state: ThreadState | None, function: Callable[[], object]) -> None:
        if state is None:
            function()
            return
        scheduler.enter(state)
        try:
            function()
        finally:
            scheduler.leave(state)

    @functools.wraps(real_start)
    def start(self: Any) -> None:
        work = vars(self).get("_target") or type(self).run
        start_with(self, work, lambda state: real_start(self))

    def _bootstrap_inner(self: Any) -> None:
        run_as(scheduler.state_of(self), lambda: real_bootstrap(self))

    def start_new_thread(function: Any, arguments: Any, keywords: Any = None, /) -> Any:
        if not (callable(function) and isinstance(arguments, tuple) and isinstance(keywords, dict | None)):
            return real_start_new(function, arguments, keywords)  # It raises the right error.
        call = functools.partial(function, *arguments, **(keywords or {}))
        return start_with(None, function, lambda state: real_start_new(run_as, (state, call)))

    patches.attribute(thread_class, "start", start)
    patches.attribute(thread_class, "_bootstrap_inner", _bootstrap_inner)
    patches.function(_thread, "start_new_thread", start_new_thread)


def watch_waits(scheduler: Scheduler, is_game: Callable[[], bool], patches: Patches) -> None:
    """Make the game's threads wait in the SCHEDULER. IS_GAME says whether this thread is running the game."""
    real_join = threading.Thread.join
    real_wait = threading.Condition.wait

    @functools.wraps(real_join)
    def join(self: threading.Thread, timeout: float | None = None) -> None:
        state = scheduler.current()
        other = scheduler.state_of(self)
        if state is None or other is None or other is state or not is_game() or not _is_wait(timeout):
            real_join(self, timeout)
        elif scheduler.wait_for(state, other, _has_ended, timeout, is_games_timeout()) is not NOT_YET:
            real_join(self)

    @functools.wraps(real_wait)
    def wait(self: Any, timeout: float | None = None) -> bool:
        state = scheduler.current()
        if state is None or state.is_starting_another or not (is_game() and self._is_owned() and _is_wait(timeout)):
            return real_wait(self, timeout)
        is_virtual = timeout is not None and scheduler.has_threads and is_games_timeout()
        state.is_released = is_notified = False
        self._waiters.append(state)
        saved = self._release_save()
        try:
            is_notified = scheduler.block(state, timeout, is_virtual)
        finally:
            self._acquire_restore(saved)
            if not is_notified:
                with contextlib.suppress(ValueError):
                    self._waiters.remove(state)
        return is_notified

    patches.attribute(threading.Thread, "join", join)
    patches.attribute(threading.Condition, "wait", wait)


def is_joining(frame: FrameType) -> bool:
    """Return whether FRAME is that of `Thread.join`, or of its hook."""
    return frame.f_code.co_name == "join" and frame.f_code.co_filename in (threading.__file__, __file__)


def _is_wait(timeout: object) -> bool:
    """Return whether TIMEOUT is valid and not 0."""
    return timeout is None or (isinstance(timeout, int | float) and 0 < timeout <= threading.TIMEOUT_MAX)


def _has_ended(state: ThreadState) -> Any:
    return True if state.has_ended else NOT_YET


def _code_of(work: Any) -> object:
    """Return what the threads that run the callable WORK have in common."""
    while type(work) is functools.partial:
        work = work.func
    return getattr(work, "__code__", None) or type(work)
