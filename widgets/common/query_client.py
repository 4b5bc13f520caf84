"""Asks a `Target` one question at a time, and again only when the answer may be another."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QObject
from shiboken6 import isValid

from framescope.engine.target.protocol import Reply, Target


class QueryClient:
    def __init__(self, owner: QObject, target: Target, question: str, on_reply: Callable[[Reply], None]) -> None:
        self.is_waiting = False
        self._owner = owner
        self._target = target
        self._question = question
        self._on_reply = on_reply
        self._wanted: tuple[object, dict[str, Any]] | None = None
        self._asked: tuple[object, dict[str, Any]] | None = None

    def ask(self, revision: object, **fields: Any) -> None:
        self._wanted = revision, fields
        self._send()

    def _send(self) -> None:
        if not self.is_waiting and self._wanted is not None and self._wanted != self._asked:
            self.is_waiting, self._asked = True, self._wanted
            self._target.ask(self._question, self._asked[1], self._answered)

    def _answered(self, reply: Reply) -> None:
        self.is_waiting = False
        if isValid(self._owner):
            assert self._asked is not None and self._wanted is not None  # noqa: PT018
            if self._asked[1] == self._wanted[1]:  # Else it is the answer to what is no longer asked.
                self._on_reply(reply)
            self._send()
