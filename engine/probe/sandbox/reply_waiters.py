"""Blocks the game's threads in a replay until their recorded replies are due."""

from __future__ import annotations

import threading
from collections.abc import Callable
from time import monotonic, sleep

from .context import Context

_DELIVERY_TIMEOUT_SECONDS = 0.5
_DELIVERY_POLL_SECONDS = 0.01


class ReplyWaiters:
    """The threads that are waiting for a reply, and the callbacks that run when one may have become due."""

    def __init__(self, context: Context) -> None:
        self.on_progress: list[Callable[[], None]] = []
        self.condition = threading.Condition()
        self._context = context
        self._waiting: dict[int, Callable[[], bool]] = {}  # what each thread is waiting for, by its id

    def after_fork(self) -> None:
        """Forget the parent's threads, one of which may have held the lock."""
        self._waiting = {}
        self.condition = threading.Condition()

    def wait_until(self, is_due: Callable[[], bool], seconds: float) -> bool:
        """Block this thread until IS_DUE, or until the game goes live. Return False if SECONDS pass first."""
        with self.condition:
            self._waiting[threading.get_ident()] = is_due
            try:
                return self.condition.wait_for(lambda: self._context.is_live or is_due(), seconds)
            finally:
                del self._waiting[threading.get_ident()]

    def wake_all(self) -> None:
        """Have each waiting thread check its condition again."""
        with self.condition:
            self.condition.notify_all()

    def notify_sent(self) -> None:
        """Announce that the replay has sent something, which may make its reply due."""
        for callback in self.on_progress:
            callback()
        if self._waiting:
            self.wake_all()

    def deliver_due_replies(self) -> None:
        """At the start of a replayed frame, wake the threads whose replies are due, and give them time to act."""
        for callback in self.on_progress:
            callback()
        if not self._waiting:
            return
        deadline = monotonic() + _DELIVERY_TIMEOUT_SECONDS
        while self._waiting and monotonic() < deadline:
            with self.condition:
                if not any(is_due() for is_due in self._waiting.values()):
                    return
                self.condition.notify_all()
            sleep(_DELIVERY_POLL_SECONDS)
