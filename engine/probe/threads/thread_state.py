"""What the scheduler knows of one thread."""

from __future__ import annotations

from _thread import allocate_lock
from collections.abc import Callable
from typing import Any

NOT_YET: Any = object()  # what an attempt returns while the thread must go on waiting

Attempt = Callable[[Any], Any]  # Without blocking, it takes what a thread waits for from a lock, a queue or a thread.


class Signal:
    """Makes a thread that waits look again. It carries no state, so a snapshot need not keep it."""

    def __init__(self) -> None:
        self._lock = allocate_lock()
        self._lock.acquire()

    def send(self) -> None:
        try:  # noqa: SIM105 (This runs at every switch of threads.)
            self._lock.release()
        except RuntimeError:  # It has been sent already.
            pass

    def wait(self, seconds: float | None) -> bool:
        """Wait for the signal, and return False if SECONDS pass first."""
        return self._lock.acquire(True, -1 if seconds is None else min(max(0, seconds), 3600))


class ThreadState:
    """One thread. All that says what it waits for is here and not on its stack, so a snapshot can put it back."""

    KEPT = (
        "is_released", "is_late", "deadline_ms", "blocked_at_ms", "woke_at_ms", "subject", "attempt", "result",
        "entropy_calls",
    )  # fmt: skip

    def __init__(self, serial: int, work: object, on_release: Callable[[ThreadState], None]) -> None:
        self.serial = serial  # in order of starting; 0 for the thread that loaded the game
        self.work = work  # the code that it runs
        self.label = ""  # the same in every replay: the frame that started it, and its place among that frame's
        self.ident = 0
        self.thread: Any = None
        self.signal = Signal()
        self.is_blocked = False
        self.is_released = False  # Its wait is over, and did not time out.
        self.is_starting_another = False  # That takes a wait, which must not move the clock.
        self.has_ended = False
        self.is_awaited = False  # The loop is going to wait until it blocks again.
        self.is_late = False  # It was left busy, so the time at which it next sleeps is not the same in every run.
        self.deadline_ms: int | None = None
        self.real_deadline: float | None = None
        self.blocked_at_ms = 0
        self.woke_at_ms = 0
        self.running_since: float | None = None  # in real time; None until it has noticed that it was woken
        self.allowance_seconds = 0.0  # A run that takes more than this counts as long.
        self.subject: Any = None  # the lock, queue or thread that it waits for
        self.attempt: Attempt | None = None
        self.result: Any = NOT_YET
        self.entropy_calls = 0
        self._on_release = on_release

    def release(self) -> None:
        """End the thread's wait. `Condition.notify` calls this, taking it for a lock."""
        self._on_release(self)
