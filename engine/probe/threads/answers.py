"""Records the answers that the loop gets from workers in one frame, or has it get the recorded ones.

An answer is found by its frame, the name of the call and of the game's function that makes it, and its order among
those calls. Nothing carries over from one frame to the next, so a checkpoint has nothing to keep. A call that has no
recorded answer is simply made.
"""

from __future__ import annotations

import itertools
import math
import os
import sys
from _thread import get_ident
from collections.abc import Callable, Iterator
from time import monotonic
from types import FrameType
from typing import NamedTuple

from ..answer_rows import ExpectedAnswers, FrameAnswers, patience_seconds
from ..durations import LONGEST_WAIT_MS
from ..sandbox.context import Context
from .callers import game_caller
from .private_store import PrivateStore
from .scheduler import LoopClock, Scheduler

_MAX_RECORDED_SECONDS = 3600
_IDLE_SECONDS = 0.2  # If no worker has been busy for this long, none is going to give the answer.
# The standard library's functions that only pass a call of the game's on.
_PASSING_ON = (
    "get_nowait", "put_nowait", "result_iterator", "_result_or_cancel", "_chain_from_iterable_of_lists", "map",
    "starmap", "apply",
)  # fmt: skip


class Answer(NamedTuple):
    """The outcome of one call."""

    value: int  # For most calls it is 1 if the worker was ready, and 0 if not.
    was_busy: int  # If no worker was, the same call in a recomputed frame needs no help to come out right.
    elapsed_ms: int


class Answers:
    """The answers of the frame that is running."""

    def __init__(self, context: Context, clock: LoopClock, scheduler: Scheduler, store: PrivateStore) -> None:
        self.has_workers = False  # Until the game starts one, it has nothing to learn.
        self.is_in_call = False  # The calls that a journalled call makes are not journalled.
        self.is_exact = False
        self.clock = clock
        self.scheduler = scheduler
        self.store = store
        self._context = context
        self._expected: FrameAnswers = {}
        self._ready_at: dict[str, float] = {}  # the real time of each call's last answer other than 0
        self._first_worker_at = 0.0
        self._given_up: set[str] = set()  # the calls for which a replay has waited in vain
        self.is_used = False
        self._clear()

    def _clear(self) -> None:
        self.is_used = False
        self._unread: dict[str, Iterator[Answer]] = {}
        self._counts: dict[str, int] = {}
        self._calls: dict[str, list[list[int]]] = {}
        self._seconds = 0.0
        self._recalled: dict[str, bytes] | None = None  # read on demand
        self._kept: dict[str, bytes] = {}
        self._private_use = ""

    def expect(self, expected: ExpectedAnswers) -> None:
        """Take the recorded answers for the frame that is beginning, and for those that follow."""
        self._expected = expected["answers"]
        self.is_exact = expected["is_exact"]
        self._clear()

    def end_frame(self) -> FrameAnswers | None:
        """Return the frame's answers for the journal, unless it has none or has only repeated the recorded ones."""
        if not self.is_used:
            return None
        answers: FrameAnswers = {}
        if self._calls:
            answers["calls"] = self._calls
            answers["seconds"] = min(math.ceil(self._seconds), _MAX_RECORDED_SECONDS)
        if kept := dict(self._kept):
            is_same = kept == self._recalled
            answers["private"] = self._expected["private"] if is_same else self.store.write(kept)
            if self._private_use:
                answers["private_use"] = self._private_use
        self._clear()
        return answers or None

    def worker_started(self) -> None:
        if not self.has_workers:
            self.has_workers = True
            self._first_worker_at = monotonic()

    @property
    def is_in_frame(self) -> bool:
        """Whether the game's code is running for a frame or to load, and not for an `eval` or in a worker process."""
        context = self._context
        return context.is_in_frame and not self.clock.suspended and not context.is_worker and context.is_watching

    @property
    def is_journalling(self) -> bool:
        return get_ident() == self.clock.loop_ident and self.has_workers and not self.is_in_call and self.is_in_frame

    @property
    def is_any_busy(self) -> bool:
        """Whether a worker is at work in real time."""
        processes = getattr(sys.modules.get("multiprocessing.process"), "_children", ())
        return bool(processes) or self.scheduler.is_any_busy

    def begin(self, operation: str) -> Call | None:
        """Return the journal's entry for the game's call of OPERATION, or None if this call is not journalled."""
        if not self.is_journalling or (caller := game_caller(_PASSING_ON)) is None:
            return None
        return Call(self, f"{operation} in {caller.f_code.co_name}", caller)

    def next_number(self, key: str) -> int:
        """Count a use of KEY, and return how many the frame has had before it."""
        self.is_used = True
        number = self._counts.get(key, 0)
        self._counts[key] = number + 1
        return number

    def next_answer(self, key: str) -> Answer | None:
        """Return the next recorded answer for the call KEY."""
        self.is_used = True
        if key not in self._unread:
            runs = self._expected.get("calls", {}).get(key, ())
            self._unread[key] = itertools.chain.from_iterable(
                itertools.repeat(Answer(*run[1:]), run[0]) for run in runs
            )
        return next(self._unread[key], None)

    def record(self, key: str, answer: Answer) -> None:
        self.is_used = True
        runs = self._calls.setdefault(key, [])
        if runs and runs[-1][1:] == list(answer):
            runs[-1][0] += 1
        else:
            runs.append([1, *answer])
        if answer.value:
            now = monotonic()
            seconds = now - self._ready_at.get(key, self._first_worker_at)
            self._seconds = max(self._seconds, seconds, self._expected.get("seconds", 0))
            self._ready_at[key] = now

    def recall(self, name: str) -> bytes | None:
        """Return the private bytes that the recorded frame kept under NAME."""
        self.is_used = True
        if (recalled := self._recalled) is None:
            recalled = self._recalled = self.store.read(self._expected.get("private", ""))
        return recalled.get(name)

    def keep(self, name: str, value: bytes, what: str = "", caller: FrameType | None = None) -> None:
        """Keep VALUE in private. If a replay cannot do without it, WHAT says what the game's frame CALLER does."""
        if self.is_exact:
            return
        self.is_used = True
        self._kept[name] = value
        if caller is not None and not self._private_use:
            self._private_use = f"{os.path.basename(caller.f_code.co_filename)}:{caller.f_lineno} {what}"

    def wait_until(self, key: str, is_ready: Callable[[], bool]) -> bool:
        """Wait for the workers to come as far as they had live, with the clock stopped. Return whether they did."""
        if not is_ready() and (key in self._given_up or not self._wait(is_ready)):
            self._given_up.add(key)
            return False
        self._given_up.discard(key)
        return True

    def _wait(self, is_ready: Callable[[], bool]) -> bool:
        scheduler = self.scheduler
        began = busy_at = woke_at = monotonic()
        with scheduler.holding():
            while not is_ready():
                now = monotonic()
                late = min(scheduler.late_sleepers, key=lambda state: state.deadline_ms or 0, default=None)
                is_busy = self.is_any_busy
                if is_busy or late is not None:
                    busy_at = now
                if now - began > patience_seconds(self._expected) or now - busy_at > _IDLE_SECONDS:
                    return is_ready()
                sleep_ms = 0 if late is None else (late.deadline_ms or 0) - scheduler.now_ms
                if late is not None and (not is_busy or now - woke_at >= sleep_ms / 1000) and not is_ready():
                    scheduler.wake_early(late)
                    woke_at = now
                scheduler.pause_briefly()
        return True


class Call:
    """One of the loop's calls on a worker. Within `with`, try `follow`, make the call if need be, and then `record`."""

    def __init__(self, answers: Answers, key: str, caller: FrameType | None = None) -> None:
        self.answers = answers
        self.key = key
        self.caller = caller
        self._began_ms = answers.clock.now_ms
        self._was_busy = False

    def __enter__(self) -> Call:
        self.answers.is_in_call = True
        return self

    def __exit__(self, *error: object) -> None:
        self.answers.is_in_call = False

    def follow(self, is_possible: Callable[[int], bool], is_trusted: bool = False) -> int | None:
        """Return the recorded answer, once the workers have come so far that it IS_POSSIBLE. Else return None.

        If it IS_TRUSTED, a frame that only repeats does not wait for them.
        """
        answers = self.answers
        if (recorded := answers.next_answer(self.key)) is None:
            return None
        if answers.is_exact:
            self._pass_time(recorded.elapsed_ms)
            answers.scheduler.note_progress()
            if is_trusted:
                return recorded.value
        elif not recorded.was_busy and (not recorded.value or recorded.elapsed_ms):
            return None  # That was the virtual clock's doing, so an edit to a timer must be free to change it.
        if not answers.wait_until(self.key, lambda: is_possible(recorded.value)):
            return None
        if not answers.is_exact:
            self._pass_time(recorded.elapsed_ms)
        self._was_busy = bool(recorded.was_busy)
        return recorded.value

    def record(self, value: int) -> None:
        answers = self.answers
        answers.scheduler.lead_loop()
        if not answers.is_exact:
            was_busy = self._was_busy or answers.is_any_busy or bool(answers.scheduler.late_sleepers)
            elapsed_ms = min(max(0, answers.clock.now_ms - self._began_ms), LONGEST_WAIT_MS)
            answers.record(self.key, Answer(value, int(was_busy), elapsed_ms))
        self._began_ms = answers.clock.now_ms

    def private_name(self) -> str:
        """Return the name for the next private bytes of this call."""
        return f"{self.key} {self.answers.next_number(self.key)}"

    def _pass_time(self, milliseconds: int) -> None:
        if milliseconds > 0:
            self.answers.clock.now_ms += milliseconds
            self.answers.scheduler.follow_loop()
