"""Questions to a hosted game, which it answers between its frames."""

import itertools
from collections.abc import Callable
from typing import Any

from ..core.errors import CommandError
from ..core.jobs import Job, Yield
from ..probe.host.wire import Message, Wire

GRACE_SECONDS = 2


class Requests:
    def __init__(self, wire: Callable[[], Wire | None], real_ms: Callable[[], float]) -> None:
        """There is no WIRE while the game cannot answer."""
        self._wire = wire
        self._real_ms = real_ms
        self._ids = itertools.count()
        self._awaited: dict[int, Callable[[Message], None]] = {}

    @property
    def can_be_answered(self) -> bool:
        return self._wire() is not None

    def send(self, kind: str, on_answer: Callable[[Message], None], **fields: Any) -> int:
        request_id = next(self._ids)
        if (wire := self._wire()) is not None:
            self._awaited[request_id] = on_answer
            wire.send(kind, id=request_id, **fields)
        return request_id

    def await_answer(self, request_id: int, seconds: float) -> Job[None]:
        # The game stops an endless Python loop by itself; this is for a call into C that never returns.
        deadline_ms = self._real_ms() + (seconds + GRACE_SECONDS) * 1000
        while request_id in self._awaited and self._wire() is not None:
            if self._real_ms() > deadline_ms:
                raise CommandError("the game does not answer; `restart` starts it again")
            yield Yield.WAITING

    def take(self, answer: Message) -> None:
        """It may be late: a process that was set aside answers what it was asked before."""
        if (on_answer := self._awaited.pop(answer["id"], None)) is not None:
            on_answer(answer)

    def give_up(self) -> None:
        """The process that was asked has been replaced."""
        self._awaited.clear()
