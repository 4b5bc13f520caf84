"""The debugger's questions to a hosted game. Each gets an answer, whatever becomes of the game."""

import itertools
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from ..core.game import Answer
from .requests import GRACE_SECONDS, Requests


class _Asked(NamedTuple):
    on_answer: Callable[[Answer], None]
    holds: bool
    seconds: float


class Questions:
    def __init__(self, requests: Requests, real_ms: Callable[[], float]) -> None:
        self._requests = requests
        self._real_ms = real_ms
        self._asked: dict[int, _Asked] = {}
        self._ids = itertools.count()
        self._heard_ms = 0.0

    @property
    def holds(self) -> bool:
        return bool(self._asked) and any(each.holds for each in self._asked.values())

    def ask(
        self, question: str, on_answer: Callable[[Answer], None], holds: bool, seconds: float, fields: dict[str, Any]
    ) -> None:
        self._heard_ms = self._heard_ms if self._asked else self._real_ms()
        self._asked[number := next(self._ids)] = _Asked(on_answer, holds, seconds)
        self._requests.send("probe", partial(self._take, number), question=question, seconds=seconds, fields=fields)

    def is_overdue(self, is_busy: bool) -> bool:
        """The game stops an endless Python loop by itself, so this means a call into C that never returns."""
        if is_busy or not self._asked:
            self._heard_ms = self._real_ms() if self._asked else 0.0
            return False
        seconds = next(iter(self._asked.values())).seconds + GRACE_SECONDS
        return self._real_ms() - self._heard_ms > seconds * 1000

    def give_up(self, why: str, **details: Any) -> None:
        asked, self._asked = self._asked, {}
        for each in asked.values():
            each.on_answer({"error": why, "is_unanswered": True, **details})

    def _take(self, number: int, answer: Answer) -> None:
        self._heard_ms = self._real_ms()
        if (asked := self._asked.pop(number, None)) is not None:
            asked.on_answer(answer)
