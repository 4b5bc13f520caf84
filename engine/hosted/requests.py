"""Tracks the requests that a hosted game has yet to answer. It answers them in order, between its frames."""

import itertools
from collections.abc import Callable
from typing import Any, NamedTuple

from ..core.errors import CommandError
from ..core.jobs import Job, Yield
from ..probe import protocol
from ..probe.host.wire import Wire
from ..probe.questions import ErrorAnswer, ProbeAnswer, Question

# The game interrupts an endless Python loop by itself. This much later, it must be in a C call that never returns.
_GRACE_SECONDS = 2


class _Pending(NamedTuple):
    request: protocol.Request
    callback: Callable[[Any], None]  # It takes the kind of response that goes with the request.
    holds: bool = False  # whether no frame may begin until it is answered


class Requests:
    """Matches responses to requests. A question to the probe always gets an answer, if only an error."""

    def __init__(
        self, wire: Callable[[], Wire[protocol.ToGame, protocol.ToEngine] | None], real_ms: Callable[[], float]
    ) -> None:
        """WIRE returns None while the game cannot answer."""
        self._wire = wire
        self._real_ms = real_ms
        self._ids = itertools.count()
        self._pending: dict[int, _Pending] = {}
        self._waiting_since_ms = 0.0  # for the oldest question, not counting the time in which frames ran

    @property
    def can_be_answered(self) -> bool:
        return self._wire() is not None

    @property
    def holds(self) -> bool:
        """Whether a question is pending that no frame may overtake."""
        return bool(self._pending) and any(pending.holds for pending in self._pending.values())

    def new_id(self) -> int:
        return next(self._ids)

    def send(self, request: protocol.ReadTunables, callback: Callable[[protocol.TunablesRead], None]) -> None:
        """Send a request about tunables. CALLBACK is not called if the game never responds."""
        wire = self._wire()
        if wire is not None:
            self._pending[request["id"]] = _Pending(request, callback)
            wire.send(request)

    def ask(
        self, question: Question, on_answer: Callable[[ProbeAnswer], None], holds: bool, timeout_seconds: float
    ) -> None:
        """Send a question to the probe. It stays pending until it is answered, or `fail_questions` is called."""

        def unwrap(response: protocol.Answer) -> None:
            self._waiting_since_ms = self._real_ms()
            on_answer(response["answer"])

        if not self._questions():
            self._waiting_since_ms = self._real_ms()
        request = protocol.Ask(kind="question", id=self.new_id(), question=question, timeout_seconds=timeout_seconds)
        self._pending[request["id"]] = _Pending(request, unwrap, holds)
        wire = self._wire()
        if wire is not None:
            wire.send(request)

    def wait_for(self, request_id: int, timeout_seconds: float) -> Job[None]:
        """Wait until that request has been answered, or cannot be."""
        deadline_ms = self._real_ms() + (timeout_seconds + _GRACE_SECONDS) * 1000
        while request_id in self._pending and self.can_be_answered:
            if self._real_ms() > deadline_ms:
                raise CommandError("the game does not answer; `restart` starts it again")
            yield Yield.WAITING

    def take(self, response: protocol.Response) -> None:
        """Pass RESPONSE to its callback. A late one, as from a process that was set aside, is ignored."""
        pending = self._pending.pop(response["id"], None)
        if pending is not None:
            pending.callback(response)

    def is_question_overdue(self, is_game_busy: bool) -> bool:
        """Return whether the oldest question has outlasted its timeout."""
        if not self._pending:
            return False
        questions = self._questions()
        if is_game_busy or not questions:
            self._waiting_since_ms = self._real_ms()
            return False
        return self._real_ms() - self._waiting_since_ms > (questions[0]["timeout_seconds"] + _GRACE_SECONDS) * 1000

    def fail_questions(self, why: str, timed_out: bool = False) -> None:
        """Answer every pending question with the error WHY."""
        failed = [self._pending.pop(question["id"]) for question in self._questions()]
        for pending in failed:
            answer: ErrorAnswer = {"error": why, "is_unanswered": True, "timed_out": timed_out}
            pending.callback(protocol.Answer(kind="answer", id=pending.request["id"], answer=answer))

    def abandon(self, why: str) -> None:
        """Drop all requests and fail the questions with WHY, because the process is being replaced."""
        self._pending = {question["id"]: self._pending[question["id"]] for question in self._questions()}
        self.fail_questions(why)

    def _questions(self) -> list[protocol.Ask]:
        requests = [pending.request for pending in self._pending.values()]
        return [request for request in requests if request["kind"] == "question"]
