"""The `Target` for an engine in this process."""

from collections.abc import Callable
from typing import Any, TypeVar

from ..core.commands.buffer import Reply
from ..core.commands.parser import Statement, plus_statements
from ..core.commands.registry import Call, Client, Source
from ..core.engine import Engine
from ..core.game import Picture
from ..core.log import LONGEST_LINE, LogLine
from ..core.query import Query
from ..systems.console.drop_down import enter_line
from ..systems.input.key_router import KeyRouter
from .protocol import Display, Output, Status, TargetEvent
from .screen import ScreenReader
from .status import StatusReader

T = TypeVar("T")


class LocalTarget:
    """Implements `Target`, and adds what the attach server needs in order to act for its clients."""

    def __init__(self, engine: Engine, router: KeyRouter, status: StatusReader, screen: ScreenReader) -> None:
        # The event loop sets these two. Both ask for a tick; `nudge` says that the tick will change nothing.
        self.wake: Callable[[], None] = lambda: None
        self.nudge: Callable[[], None] = lambda: None
        self.screen = screen
        self._engine = engine
        self._router = router
        self._status = status

    def send(
        self, *words: str, source: Source = Source.PANELS, on_reply: Callable[[Reply], None] | None = None
    ) -> None:
        self._engine.buffer.submit([Statement(words)], source, on_reply)
        self.wake()

    def enter(self, text: str) -> None:
        enter_line(self._engine, text)
        self.wake()

    def query(
        self, query: Query[T], on_answer: Callable[[T], None], on_error: Callable[[str], None] | None = None
    ) -> None:
        is_pending = self._engine.features.queries.ask(query, on_answer, on_error)
        if is_pending:
            self.nudge()

    def status(self) -> Status:
        return self._status.read()

    def picture(self) -> Picture | None:
        return self.screen.picture()

    def display(self) -> Display:
        return self.screen.display()

    def subscribe(self, listener: Callable[[TargetEvent], None]) -> Callable[[], None]:
        sinks = self._engine.log.sinks
        run_listeners = self._engine.control.listeners

        def forward_line(line: LogLine) -> None:
            if len(line.text) > LONGEST_LINE:  # The log shortens the lines that it stores in the same way.
                line = line._replace(text=line.text[:LONGEST_LINE] + "...")
            listener(Output(line))

        def unsubscribe() -> None:
            if forward_line in sinks:
                sinks.remove(forward_line)
                run_listeners.remove(listener)

        sinks.append(forward_line)
        run_listeners.append(listener)
        return unsubscribe

    # For attached clients, each of which has command queues of its own

    def query_type(self, name: str) -> type[Query[Any]] | None:
        """Return the registered kind of query that has this class name."""
        return self._engine.features.queries.types.get(name)

    def send_for(
        self,
        client: Client,
        head: str | None,
        words: tuple[str, ...],
        source: Source,
        on_reply: Callable[[Reply], None],
    ) -> None:
        """Queue one command of CLIENT's. With a HEAD it is a +command, whose head has yet to be split."""
        statements = [Statement(words)]
        if head is not None:
            statements = plus_statements(head, words, self._engine.commands.expression_index)
        self._engine.buffer.submit(statements, source, on_reply, client=client)

    def enter_for(self, client: Client, text: str) -> None:
        """Queue a line that was typed in CLIENT's console."""
        enter_line(self._engine, text, client)

    def drop_client(self, client: Client) -> None:
        """Cancel CLIENT's commands, and release the keys that it holds down."""
        self._engine.buffer.drop(client)
        held_keys = [key for key, holder in self._router.held_by.items() if holder is client]
        for key in held_keys:
            self._router.post(self._engine.events.release_of(key), Call(Source.VIEWPORT))
