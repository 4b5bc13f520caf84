"""The `Target` for a game in another process."""

import itertools
import json
import os
import select
import socket
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from ..core.commands.buffer import Reply
from ..core.commands.registry import Source
from ..core.errors import CommandError
from ..core.game import Picture
from ..core.query import Query
from ..systems.storage.file_io import read_text, reason
from ..target.protocol import Display, Status, TargetEvent
from . import messages as wire
from .link import Link, LinkError
from .pictures import PictureReceiver
from .tokens import ports_with_tokens, token_path

T = TypeVar("T")

_TIMEOUT_SECONDS = 30  # The game may be loading, and does not answer meanwhile.
_SILENCE_TIMEOUT_SECONDS = 3


def connect(home: Path, port: int | None, token_file: Path | None) -> tuple[socket.socket, str]:
    """Connect to PORT, or else to the one game that is listening, and return the socket and the token.

    Raise `CommandError`, with advice, on a failure.
    """
    how = "Start the game with `framescope play GAME --listen`."
    if port is None:
        if token_file is not None:
            raise CommandError("with --token-file, give the PORT too")
        found = {each: connection for each in ports_with_tokens(home) if (connection := _try_port(each))}
        for connection in found.values():
            connection.close()
        if len(found) != 1:
            several = f"several games are listening; give one of their ports: {', '.join(map(str, found))}"
            raise CommandError(several if found else f"no game is listening. {how}")
        (port,) = found
    path = token_file or token_path(home, port)
    if token_file is None and not os.path.exists(path):
        raise CommandError(f"there is no token for port {port} ({path}). {how} For a tunnel, give --token-file.")
    token = read_text(path, 1024).strip()
    try:
        return socket.create_connection(("127.0.0.1", port), _TIMEOUT_SECONDS), token
    except OSError as error:
        raise CommandError(f"cannot connect to port {port}: {reason(error)}. {how}") from None


def _try_port(port: int) -> socket.socket | None:
    """Connect to PORT if a game is there. A game that was killed leaves its token file behind."""
    try:
        return socket.create_connection(("127.0.0.1", port), 2)
    except OSError:
        return None


class _PendingQuery(NamedTuple):
    type: type[Query[Any]]
    on_answer: Callable[[Any], None]
    on_error: Callable[[str], None] | None


class RemoteTarget:
    """Implements `Target` over a socket. The status, display and picture are those of the last view received."""

    def __init__(self, connection: socket.socket, token: str, folder: Path, is_headless: bool = False) -> None:
        """Call `greet` next, or `poll` until `is_welcome`."""
        self.wake: Callable[[], None] = lambda: None  # The event loop sets this. It asks for a `poll`.
        self.pictures: PictureReceiver | None = None
        self.has_quit = False
        self.lost = ""  # why the connection has closed
        self.views = 0
        self.is_view_current = True  # False from a command's reply until the view that follows it
        self.clock: Callable[[], float] = time.monotonic
        self._received_at = self.clock()
        self._port = connection.getpeername()[1]
        self._link: Link[wire.Response] = Link(connection, wire.Response, wire.LARGEST_RESPONSE)
        self._status: Status | None = None
        self._display = Display()
        self._is_awaiting_view = False
        self._listeners: list[Callable[[TargetEvent], None]] = []
        self._ids = itertools.count()
        self._pending_commands: dict[int, Callable[[Reply], None] | None] = {}
        self._pending_queries: dict[int, _PendingQuery] = {}
        self._last_results: dict[type, object] = {}  # The server does not send an equal one again.
        self._link.queue(wire.Hello(token, wire.PROTOCOL, os.fsencode(folder), is_headless), wire.LARGEST_REQUEST)

    @property
    def is_welcome(self) -> bool:
        return self._status is not None

    @property
    def is_open(self) -> bool:
        return not (self.lost or self.has_quit)

    @property
    def has_unsent(self) -> bool:
        return self.is_open and self._link.unsent > 0

    @property
    def is_silent(self) -> bool:
        """Whether the game has sent nothing for too long. Normally it sends a view twice a second."""
        return self.is_open and self.clock() - self._received_at > _SILENCE_TIMEOUT_SECONDS

    def fileno(self) -> int:
        return self._link.connection.fileno()

    def greet(self) -> None:
        """Wait for the server's welcome. Raise `CommandError` if it does not come."""
        deadline = time.monotonic() + _TIMEOUT_SECONDS
        while not self.is_welcome:
            self.wait(0.1)
            if not self.is_welcome and (self.lost or time.monotonic() > deadline):
                raise CommandError(f"cannot attach to port {self._port}: {self.lost or 'the game does not answer'}")

    def wait(self, seconds: float) -> None:
        """Poll, and if nothing has arrived, wait up to SECONDS and poll again."""
        if not self.poll() and self.is_open:
            select.select([self], [self] if self.has_unsent else [], [], seconds)
            self.poll()

    def poll(self) -> bool:
        """Send the queued requests and handle the responses. Return whether any came, or the link closed."""
        if not self.is_open:
            return False
        has_received = False
        try:
            while self.is_open and (response := self._link.receive()) is not None:
                has_received = True
                self._received_at = self.clock()
                self._take(response)
            if self.is_open:
                self._look()
                self._link.flush()
        except LinkError as error:
            self._lose(str(error))
        except (ValueError, LookupError, TypeError):
            self._lose("the game sent inconsistent data")
        return has_received or not self.is_open

    def close(self) -> None:
        """Close the connection, and leave the game running."""
        self.has_quit = True
        self._link.connection.close()
        if self.pictures is not None:
            self.pictures.close()

    def send(
        self, *words: str, source: Source = Source.PANELS, on_reply: Callable[[Reply], None] | None = None
    ) -> None:
        self._request(wire.Send(next(self._ids), source, list(map(wire.to_wire, words))), on_reply)

    def send_plus(self, head: str, words: tuple[str, ...], on_reply: Callable[[Reply], None]) -> None:
        """Send one +command of the command line."""
        request = wire.Send(next(self._ids), Source.COMMAND_LINE, list(map(wire.to_wire, words)), wire.to_wire(head))
        self._request(request, on_reply)

    def enter(self, text: str) -> None:
        self._request(wire.Enter(wire.to_wire(text)), None)

    def query(
        self, query: Query[T], on_answer: Callable[[T], None], on_error: Callable[[str], None] | None = None
    ) -> None:
        request = wire.Ask(next(self._ids), type(query).__name__, wire.Payload.of(query))
        try:
            self._queue(request)
        except ValueError as error:
            if on_error is not None:
                on_error(f"the query was not sent: {error}")
            return
        self._pending_queries[request.id] = _PendingQuery(type(query), on_answer, on_error)

    def status(self) -> Status:
        assert self._status is not None
        if self.lost:
            state = self._status.state if self._status.failure else "ended"
            return replace(
                self._status,
                state=state,
                loading=False,
                stepping=False,
                seeking=None,
                search=None,
                stop=None,
                note=f"detached: {self.lost}",
            )
        if self.is_silent:
            return replace(self._status, state="hung", stepping=False, note="attached, but the game does not answer")
        return replace(self._status, note=self._status.note or f"attached on port {self._port}")

    def picture(self) -> Picture | None:
        return self.pictures.picture() if self.pictures else None

    def display(self) -> Display:
        return self._display

    def subscribe(self, listener: Callable[[TargetEvent], None]) -> Callable[[], None]:
        def unsubscribe() -> None:
            if listener in self._listeners:
                self._listeners.remove(listener)

        self._listeners.append(listener)
        return unsubscribe

    def _queue(self, request: wire.Request) -> None:
        """Queue REQUEST for the next `poll`. Raise `ValueError` with the reason if it cannot be sent."""
        if not self.is_open:
            raise ValueError(self.lost or "the inspector has left")
        self._link.queue(request, wire.LARGEST_REQUEST)
        self.wake()

    def _request(self, request: wire.Send | wire.Enter, on_reply: Callable[[Reply], None] | None) -> None:
        try:
            self._queue(request)
        except ValueError as error:
            self._fail(f"the command was not sent: {error}", on_reply)
            return
        if isinstance(request, wire.Send):
            self._pending_commands[request.id] = on_reply

    def _fail(self, error: str, on_reply: Callable[[Reply], None] | None) -> None:
        frame = self._status.frame if self._status else 0
        if on_reply is not None:
            on_reply(Reply(False, frame, error=error))

    def _look(self) -> None:
        if self.is_welcome and not self._is_awaiting_view:
            self._link.queue(wire.Look(wants_picture=self.pictures is not None), wire.LARGEST_REQUEST)
            self._is_awaiting_view = True

    def _take(self, response: wire.Response) -> None:
        if isinstance(response, wire.Welcome):
            self._status = response.status
        elif isinstance(response, wire.Answer):
            self._take_answer(response)
        elif isinstance(response, wire.CommandReply):
            on_reply = self._pending_commands.pop(response.id)
            self.is_view_current = False
            if on_reply is not None:
                on_reply(Reply(**json.loads(response.reply)))
        elif isinstance(response, wire.View):
            self._take_view(response)
        elif response.reason:
            self._lose(response.reason)
        else:
            self.has_quit = True

    def _take_answer(self, answer: wire.Answer) -> None:
        pending = self._pending_queries[answer.id]
        if answer.result is not None:
            self._last_results[pending.type] = answer.result.decode(pending.type.result_type())
        del self._pending_queries[answer.id]  # Not before decoding, so that `_lose` reports a failure in that.
        if answer.error is None:
            pending.on_answer(self._last_results[pending.type])
        elif pending.on_error is not None:
            pending.on_error(answer.error)

    def _take_view(self, view: wire.View) -> None:
        self._status = view.status
        self._display = view.display
        self._is_awaiting_view = False
        self.views += 1
        self.is_view_current = True
        if view.picture is not None and self.pictures is not None:
            self.pictures.take(view.picture)
        for event in view.events:
            for listener in list(self._listeners):
                listener(event.decode())

    def _lose(self, why: str) -> None:
        self.lost = why
        error = f"there was no answer: {why}"
        commands = self._pending_commands
        self._pending_commands = {}
        queries = self._pending_queries
        self._pending_queries = {}
        for on_reply in commands.values():
            self._fail(error, on_reply)
        for pending in queries.values():
            if pending.on_error is not None:
                pending.on_error(error)
