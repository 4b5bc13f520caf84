"""Blocks and wakes a game's threads, and keeps the virtual clock on which they sleep.

As the loop's clock moves, the sleepers are woken one by one in the order of their deadlines, and the loop waits until
each has blocked again. So a timer's work falls on the same frame in every run. A thread that stays busy is left to run.
"""

from __future__ import annotations

import math
from _thread import RLock, get_ident
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from operator import attrgetter
from time import monotonic, sleep
from typing import Any, Protocol

from ..sandbox.context import Context
from . import turns
from .stalls import Stalls
from .thread_state import NOT_YET, Attempt, Signal, ThreadState

_SETTLE_SECONDS = 0.05  # A live frame waits no longer than this for a thread to block again.
_PATIENT_SECONDS = 0.25  # likewise where no player notices: in a replay, or while the loop is blocked anyway
_WAKING_SECONDS = 2  # for the system to schedule a thread that has been woken
_MAX_STEPPING_SECONDS = 1  # After this, the rest of a long wait passes in one stride.
_POLL_SECONDS = 0.002
_LEAST_ALLOWANCE_SECONDS = 0.004
_MAX_LONG_RUNS = 3  # Code that has run for long so many times in a row is not waited for.
_MAX_LAG_MS = 50

_by_deadline = attrgetter("deadline_ms", "serial")


class LoopClock(Protocol):
    """The loop's side of the scheduler."""

    now_ms: int  # The scheduler adds the time for which the loop was blocked.

    @property
    def loop_ident(self) -> int: ...

    @property
    def suspended(self) -> bool:
        """Whether the game is between frames or stopped at a line."""


class Scheduler:
    """Has a state for each of the game's threads. Any other thread's waits are real, and do not come here."""

    KEPT = ("now_ms", "started", "_queued", "_target_ms", "_seen_ms", "_stall_base_ms")  # by a snapshot

    def __init__(self, clock: LoopClock, context: Context) -> None:
        self.now_ms = 0
        self.states: dict[int, ThreadState] = {}  # of the threads that are running, by their ids
        self.started = 0
        self.is_in_use = False  # Until it is, the loop need not call it.
        self.mutex = RLock()  # A weak reference's callback may put to a queue at any moment.
        self.join: Callable[[Any, float], None] = lambda thread, seconds: None  # the real `Thread.join`
        self._clock = clock
        self._context = context
        self._threads: list[ThreadState] = []  # those, and the ones that are starting
        self._queued: list[ThreadState] = []  # those that have a `subject`, oldest first
        self._ended: list[Any] = []  # threads that have run to their end, and may not have exited yet
        self._target_ms = 0  # the loop's time on our clock, which never goes back
        self._seen_ms = 0  # the same time on the loop's clock
        self._progress = Signal()  # for the loop
        self._holds = 0  # While there is one, the loop is not stalled.
        self._stalls = Stalls()
        self._stall_base_ms = 0
        self._long_runs: dict[object, int] = {}  # by a thread's `work`

    # What any thread may ask.

    def current(self) -> ThreadState | None:
        return self.states.get(get_ident())

    @property
    def loop_time_ms(self) -> int:
        """The threads' time, as the loop's clock counts it."""
        return self._seen_ms + self.now_ms - self._target_ms

    @property
    def has_threads(self) -> bool:
        return len(self._threads) > 1

    @property
    def is_any_busy(self) -> bool:
        """Whether a thread other than the loop is running, or waits for a real event."""
        return any(not state.is_blocked or state.real_deadline is not None for state in self.others())

    @property
    def late_sleepers(self) -> list[ThreadState]:
        return [state for state in self._sleepers() if state.is_late]

    def state_of(self, thread: object) -> ThreadState | None:
        return next((state for state in list(self._threads) if state.thread is thread), None)

    # A thread's life.

    def add(self, thread: object, work: object) -> ThreadState:
        """Return the state for a THREAD that is about to start, and to run the code WORK."""
        self.is_in_use = True
        if not self.has_threads:
            self._seen_ms = self._clock.now_ms
            self.note_progress()
        with self.mutex:
            if not self._threads:
                self._threads.append(first := ThreadState(0, None, self._release))
                first.ident = self._clock.loop_ident
                self.states[first.ident] = first
            self.started += 1
            state = ThreadState(self.started, work, self._release)
            state.thread = thread
            state.blocked_at_ms = self.now_ms
            self._threads.append(state)
            self._wake(state)
        return state

    def enter(self, state: ThreadState) -> None:
        """Call this first in the new thread."""
        state.ident = get_ident()
        state.running_since = monotonic()
        self.states[state.ident] = state
        turns.announce(is_beginning=True)

    def leave(self, state: ThreadState) -> None:
        """Call this last in a thread, or if it could not be started."""
        with self.mutex:
            state.has_ended = True
            self.hand_over(state)
            self._note_run(state)
            if state.thread is not None and state.ident and state.is_awaited:
                self._ended.append(state.thread)
            self._forget(state)
        self._progress.send()

    def release_all(self) -> None:
        """Let the threads go on in real time, as no longer the game's."""
        with self.mutex:
            for state in list(self._threads):
                if state.deadline_ms is not None:
                    state.real_deadline = monotonic() + (state.deadline_ms - self.now_ms) / 1000
                    state.deadline_ms = None
                self._forget(state)
                state.signal.send()
            self._ended = []
            self.started = 0

    def after_fork(self) -> None:
        """Forget the parent's threads, one of which may have held the mutex."""
        self.mutex = RLock()
        self.states = {}
        self._threads = []
        self._queued = []

    def stop_awaiting(self) -> None:
        """Tell the loop not to wait for this thread, which is about to wait for the loop in real time."""
        if (state := self.current()) is not None:
            state.is_awaited = False
            self._progress.send()

    # Waiting.

    def sleep(self, state: ThreadState, milliseconds: int) -> None:
        """Sleep in a thread other than the loop."""
        if not state.is_awaited and state.running_since is not None:
            # Nobody has held the clock back for this thread. It would get only one turn in each frame if its sleep
            # were counted from the clock's time, and not from its own.
            own_ms = state.woke_at_ms + int((monotonic() - state.running_since) * 1000)
            until_ms = min(self.now_ms, max(own_ms, self.now_ms - _MAX_LAG_MS)) + milliseconds
            if until_ms <= self.now_ms:
                self._note_run(state)
                sleep(milliseconds / 1000)
                state.woke_at_ms = until_ms
                state.running_since = monotonic()
                return
            milliseconds = until_ms - self.now_ms
        state.is_released = False
        self.block(state, milliseconds / 1000, is_virtual=True)

    def block(self, state: ThreadState, seconds: float | None, is_virtual: bool) -> bool:
        """Block this thread until STATE is released, and return False if SECONDS pass first.

        Clear `is_released` before another thread can find STATE.
        """
        began = monotonic()
        if state.ident == self._clock.loop_ident and (seconds is None or is_virtual):
            with self.holding():
                if self._block_loop(state, seconds):
                    return state.is_released
        turns.announce(is_beginning=False)
        with self.mutex:
            if state.is_released:
                return True
            self._note_run(state)
            if seconds is not None and is_virtual and state.ident in self.states:
                state.deadline_ms = self.now_ms + _whole_ms(seconds)
            elif seconds is not None:
                state.real_deadline = began + seconds
            state.blocked_at_ms = self.now_ms
            state.is_awaited = False
            state.is_blocked = True
        self._progress.send()
        try:
            self._wait_until_woken(state)
        finally:
            state.is_blocked = False
            state.deadline_ms = state.real_deadline = None
            state.running_since = monotonic()
        turns.announce(is_beginning=True)
        return state.is_released

    def wait_for(
        self, state: ThreadState, subject: object, attempt: Attempt, seconds: float | None, is_virtual: bool
    ) -> Any:
        """Block until ATTEMPT gets something from SUBJECT, and return that. Return `NOT_YET` if SECONDS pass first."""
        with self.mutex:
            state.is_released = False
            state.subject = subject
            state.attempt = attempt
            state.result = NOT_YET
            self._queued.append(state)
            self.hand_over(subject)
        try:
            if not state.is_released:
                self.block(state, seconds, is_virtual)
        finally:
            with self.mutex:
                if state in self._queued:
                    self._queued.remove(state)
                result = state.result
                state.subject = state.attempt = None
                state.result = NOT_YET
        return result

    def hand_over(self, subject: object) -> None:
        """Make the attempts of the threads that wait for SUBJECT, oldest first, and wake those that succeed."""
        if not self._queued:
            return
        with self.mutex:
            for state in [state for state in self._queued if state.subject is subject]:
                if state.attempt is None or state not in self._queued:
                    continue
                if (result := state.attempt(subject)) is NOT_YET:
                    return
                self._queued.remove(state)
                state.result = result
                state.subject = None
                self._release(state)

    # What the loop calls.

    def follow_loop(self) -> None:
        """Let as much time pass for the threads as has passed for the loop, and let them settle."""
        if not self.has_threads and not self._ended:
            return
        with self.holding():
            self._target_ms += max(0, self._clock.now_ms - self._seen_ms)
            self._seen_ms = self._clock.now_ms
            self._run_until(self._target_ms)
            self.lead_loop()

    def lead_loop(self) -> None:
        """Move the loop's clock on by the time that has passed for the threads alone."""
        lead_ms = self.now_ms - self._target_ms
        if lead_ms > 0 and get_ident() == self._clock.loop_ident:
            self._clock.now_ms += lead_ms
            self._seen_ms += lead_ms
            self._target_ms += lead_ms

    def end_frame(self) -> None:
        """Let the threads that the frame has woken do their work in it."""
        with self.holding():
            self.settle()
            self.lead_loop()

    def settle(self, seconds: float | None = None, is_done: Callable[[], bool] = lambda: False) -> None:
        """Wait until the threads that have been woken have blocked or ended. Leave those that take over SECONDS."""
        if seconds is None:
            seconds = _SETTLE_SECONDS if self._context.is_live else _PATIENT_SECONDS
        began = monotonic()
        while get_ident() == self._clock.loop_ident and (awaited := [s for s in self.others() if s.is_awaited]):
            if is_done():
                return
            now = monotonic()
            with self.mutex:
                for state in awaited:
                    since = state.running_since
                    is_over = now - began > _WAKING_SECONDS or (since is not None and now - max(since, began) > seconds)
                    if is_over and state.is_awaited:
                        state.is_awaited = False
                        state.is_late = True
                        self._long_runs[state.work] = _MAX_LONG_RUNS
            self._progress.wait(_POLL_SECONDS)
        while self._ended:
            self.join(self._ended.pop(), _PATIENT_SECONDS)

    def wake_early(self, state: ThreadState) -> None:
        """End a sleep that began later than it did live, without moving the clock."""
        with self.mutex:
            if state.is_blocked:
                self._wake(state)
                state.is_late = True

    def pause_briefly(self) -> None:
        """Give the other threads the processor until one of them blocks, or for a moment."""
        self._progress.wait(_POLL_SECONDS)

    def note_progress(self) -> None:
        """Note that the loop is not stalled."""
        self._stalls.reset()
        self._stall_base_ms = self.now_ms

    @contextmanager
    def holding(self) -> Iterator[None]:
        """Keep the sleepers from taking the loop for stalled."""
        self._holds += 1
        try:
            yield
        finally:
            self.note_progress()
            self._holds -= 1

    def _block_loop(self, state: ThreadState, seconds: float | None) -> bool:
        """Move the clock from sleeper to sleeper until STATE is released or SECONDS have passed.

        While a thread is busy, the loop may be waiting for that one, so the clock moves no faster than a real one.
        Return False if another thread has become the loop.
        """
        if not self._clock.suspended:
            self.follow_loop()
        end_ms = None if seconds is None else self.now_ms + _whole_ms(seconds)
        began = monotonic()
        origin = began - self.now_ms / 1000
        patience = _PATIENT_SECONDS if seconds is None else max(_SETTLE_SECONDS, min(seconds, _PATIENT_SECONDS))
        while not state.is_released:
            self.settle(patience, lambda: state.is_released)
            if state.ident != self._clock.loop_ident:
                return False
            if state.is_released or (end_ms is not None and self.now_ms >= end_ms):
                break
            deadlines = [sleeper.deadline_ms for sleeper in self._sleepers()]
            due_ms = min((each for each in (*deadlines, end_ms) if each is not None), default=None)
            if due_ms is not None and deadlines and not self.is_any_busy and not state.is_released:
                origin = monotonic() - due_ms / 1000
            elif (
                due_ms is None
                or monotonic() < origin + due_ms / 1000
                or (seconds is None and self._may_end_soon(began))
            ):
                self._progress.wait(_POLL_SECONDS)
                continue
            self._run_until(due_ms, lambda: state.is_released)
        self.lead_loop()
        return True

    def _may_end_soon(self, began: float) -> bool:
        """Return whether the loop's wait, which BEGAN at that real time, may be for a short job that is under way."""
        recently = monotonic() - _PATIENT_SECONDS
        runs = (state.running_since for state in self.others() if not state.is_blocked)
        return began > recently and any(since is None or since > recently for since in runs)

    def _run_until(self, target_ms: int, is_done: Callable[[], bool] = lambda: False) -> None:
        """Wake the sleepers that are due by TARGET_MS one by one, unless IS_DONE says to stop."""
        self.settle()
        give_up_at = monotonic() + _MAX_STEPPING_SECONDS
        while not is_done() and get_ident() == self._clock.loop_ident:
            with self.mutex:
                first = min(self._sleepers(), key=_by_deadline, default=None)
                if first is None or first.deadline_ms is None or first.deadline_ms > target_ms:
                    self.now_ms = max(self.now_ms, target_ms)
                    return
                self.now_ms = max(self.now_ms, first.deadline_ms if monotonic() < give_up_at else target_ms)
                self._wake(first)
            self.settle()

    # The threads' side.

    def _wait_until_woken(self, state: ThreadState) -> None:
        """Wait for `_wake`. A sleeper looks at the loop whenever its time would have come on a real clock."""
        seconds = self._seconds_left(state)
        while state.is_blocked:
            if state.signal.wait(seconds):
                seconds = self._seconds_left(state)
                continue
            with self.mutex:
                seconds = self._seconds_left(state)
                if state.real_deadline is not None and monotonic() >= state.real_deadline:
                    self._wake(state)
                    state.is_awaited = False
                elif state.deadline_ms is not None and not (self._holds or self._clock.suspended):
                    seconds = self._wake_if_stalled(state, state.deadline_ms)

    def _wake_if_stalled(self, state: ThreadState, deadline_ms: int) -> float:
        """Let the clock run in real time for STATE if the loop is stalled. Return how soon to look again."""
        due_in = self._stalls.began + (deadline_ms - self._stall_base_ms) / 1000 - monotonic()
        if due_in <= 0 and self._stalls.is_stalled(self._clock.loop_ident, self._context.frame == 0, self.is_any_busy):
            self.now_ms = max(self.now_ms, deadline_ms)
            self._wake(state)
        return max(due_in, self._stalls.seconds_to_next_sample)

    def _seconds_left(self, state: ThreadState) -> float | None:
        if (real_deadline := state.real_deadline) is not None:
            return real_deadline - monotonic()
        deadline_ms = state.deadline_ms
        return None if deadline_ms is None else max(_POLL_SECONDS, (deadline_ms - self.now_ms) / 1000)

    def _release(self, state: ThreadState) -> None:
        with self.mutex:
            if state.subject is not None:  # Its wait for a condition has timed out, and it now waits for the lock.
                return
            state.is_released = True
            if state.is_blocked:
                waker = self.current()
                state.is_late = waker is None or (waker.is_late and waker.ident != self._clock.loop_ident)
                self._wake(state)
        if state.ident == self._clock.loop_ident:
            self._progress.send()

    def _wake(self, state: ThreadState) -> None:
        idle_seconds = (self.now_ms - state.blocked_at_ms) / 1000
        state.allowance_seconds = max(_LEAST_ALLOWANCE_SECONDS, min(idle_seconds / 2, _SETTLE_SECONDS))
        state.is_awaited = self._long_runs.get(state.work, 0) < _MAX_LONG_RUNS
        state.is_late |= not state.is_awaited
        state.deadline_ms = state.real_deadline = state.running_since = None
        state.woke_at_ms = self.now_ms
        state.is_blocked = False
        state.signal.send()

    def _note_run(self, state: ThreadState) -> None:
        """Count a run that was long beside the wait before it. Waiting for such runs would slow the game down."""
        if state.running_since is not None:
            is_long = monotonic() - state.running_since > state.allowance_seconds
            self._long_runs[state.work] = self._long_runs.get(state.work, 0) + 1 if is_long else 0

    def _forget(self, state: ThreadState) -> None:
        if state in self._threads:
            self._threads.remove(state)
            self.states.pop(state.ident, None)

    def others(self) -> list[ThreadState]:
        """Return the states of the threads other than the loop."""
        loop_ident = self._clock.loop_ident
        return [state for state in list(self._threads) if state.ident != loop_ident]

    def _sleepers(self) -> list[ThreadState]:
        return [state for state in self.others() if state.deadline_ms is not None]


def _whole_ms(seconds: float) -> int:
    return max(1, math.floor(seconds * 1000 + 0.5))
