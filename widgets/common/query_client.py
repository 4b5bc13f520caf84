"""Helpers that limit a widget to one pending query, or one pending command, at a time."""

from collections.abc import Callable
from typing import Generic, TypeVar

from PySide6.QtCore import QObject
from shiboken6 import isValid

from framescope.engine.target.protocol import Query, Reply, Target

T = TypeVar("T")


class QueryClient(Generic[T]):
    """Sends a widget's latest query once the previous one has been answered. It stops when OWNER is deleted."""

    def __init__(
        self,
        owner: QObject,
        target: Target,
        on_answer: Callable[[T], None],
        on_error: Callable[[str], None] | None = None,
    ) -> None:
        self._owner = owner
        self._target = target
        self._on_answer = on_answer
        self._on_error = on_error
        self._is_waiting = False
        self._accepts_superseded = False
        self._latest: tuple[Query[T], object] | None = None  # with its revision
        self._sent: tuple[Query[T], object] | None = None

    def ask(self, query: Query[T], revision: object) -> None:
        """Send QUERY, unless it was last sent with an equal REVISION. An answer to a different query is dropped."""
        self._latest = query, revision
        self._send()

    def poll(self, query: Query[T]) -> None:
        """Send QUERY whether or not anything has changed, and accept every answer."""
        self._accepts_superseded = True
        self.ask(query, object())

    def _send(self) -> None:
        if not self._is_waiting and self._latest is not None and self._latest != self._sent:
            self._is_waiting = True
            self._sent = self._latest
            self._target.query(self._sent[0], self._answered, self._failed)

    def _answered(self, result: T) -> None:
        self._finish(lambda: self._on_answer(result))

    def _failed(self, error: str) -> None:
        self._finish(lambda: self._report_error(error))

    def _report_error(self, error: str) -> None:
        if self._on_error is not None:
            self._on_error(error)

    def _finish(self, deliver: Callable[[], object]) -> None:
        self._is_waiting = False
        if not isValid(self._owner) or self._sent is None or self._latest is None:
            return
        if self._accepts_superseded or self._sent[0] == self._latest[0]:
            deliver()
        self._send()


class CommandSender:
    """Sends a widget's latest command once the previous one has finished, so that a drag does not fill the queue."""

    def __init__(self, target: Target) -> None:
        self._target = target
        self._is_waiting = False
        self._latest: tuple[tuple[str, ...], object] | None = None  # with its revision
        self._sent: tuple[tuple[str, ...], object] | None = None

    def send(self, *words: str, revision: object) -> None:
        """Send the command WORDS, unless it was last sent with an equal REVISION."""
        self._latest = words, revision
        self._send()

    def _send(self) -> None:
        if not self._is_waiting and self._latest is not None and self._latest != self._sent:
            self._is_waiting = True
            self._sent = self._latest
            self._target.send(*self._sent[0], on_reply=self._finished)

    def _finished(self, reply: Reply) -> None:
        self._is_waiting = False
        self._send()
