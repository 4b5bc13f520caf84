"""The game's end of the adapter: commands and queries as jobs."""

from collections.abc import Callable
from typing import Any, TypeVar

from framescope.engine.core.errors import CommandError
from framescope.engine.core.jobs import Job, Yield
from framescope.engine.remote.client import RemoteTarget
from framescope.engine.target.protocol import Query, Reply, Source, Status

from ..clients.connection import Connection

T = TypeVar("T")


class Game:
    """Holds the connection, if there is one. Each job raises `CommandError` if it fails."""

    def __init__(self) -> None:
        self.connection: Connection | None = None

    @property
    def target(self) -> RemoteTarget:
        if self.connection is None:
            raise CommandError("there is no game: it has ended, or has not been launched")
        return self.connection.target

    @property
    def status(self) -> Status:
        return self.target.status()

    def do(self, *words: str, source: Source = Source.COMMAND_LINE) -> Job[Any]:
        """Run a command, and return its result. Commands of different sources do not wait for each other."""
        reply = yield from self._reply_to(lambda on_reply: self.target.send(*words, source=source, on_reply=on_reply))
        return reply.result

    def run(self, text: str) -> Job[str]:
        """Run a command as it is written after a `+`, and return its result as text."""
        return (yield from self._reply_to(lambda on_reply: self.target.send_plus(text, (), on_reply))).text

    def ask(self, query: Query[T]) -> Job[T]:
        answers: list[T] = []
        errors: list[str] = []
        self.target.query(query, answers.append, errors.append)
        yield from self._until(lambda: bool(answers or errors))
        if errors:
            raise CommandError(errors[0])
        return answers[0]

    def _reply_to(self, send: Callable[[Callable[[Reply], None]], None]) -> Job[Reply]:
        replies: list[Reply] = []
        target = self.target
        send(replies.append)
        yield from self._until(lambda: bool(replies) and target.is_view_current)
        if not replies[0].ok:
            raise CommandError(replies[0].error)
        return replies[0]

    def _until(self, is_done: Callable[[], bool]) -> Job[None]:
        target = self.target
        while not is_done():
            if not target.is_open:
                raise CommandError(f"there was no answer: {target.lost or 'the game has ended'}")
            yield Yield.WAITING
