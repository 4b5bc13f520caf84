"""The adapter's event loop: it reads requests, advances their jobs, and polls the game."""

import contextlib
import os
import queue
import select
import socket
import threading
import traceback
from collections import deque
from collections.abc import Generator
from functools import partial
from typing import BinaryIO

import msgspec

from framescope.engine.core.errors import CommandError, quoted
from framescope.engine.core.jobs import Job

from ..clients.streams import take_standard_streams
from ..quit_requests import on_quit_request
from .arguments import Handler, handlers_of
from .breakpoints import Breakpoints
from .editor import Editor
from .game import Game
from .session import Session
from .stack import Stack
from .stops import Stops
from .variables import Values
from .wire import Fault, Request, read_requests

_IDLE_SECONDS = 0.25  # Windows handles a signal only when `select` returns.
_MAX_UNANSWERED = 1000
_CHUNK_BYTES = 1 << 16


def run_adapter() -> int:
    """Serve one editor on standard input and output, and return the exit status."""
    reader, writer = take_standard_streams()
    Adapter(reader, writer).run()
    return 0


class _Inbox:
    """Reads requests in a thread, because Windows cannot `select` on a pipe."""

    def __init__(self, stream: BinaryIO) -> None:
        self.messages: queue.Queue[Request | Fault | None] = queue.Queue(64)  # None comes last.
        self.bell, self._ringer = socket.socketpair()
        self.bell.setblocking(False)
        self._stream = stream
        threading.Thread(target=self._read, name="editor reader", daemon=True).start()

    def take(self) -> list[Request | Fault | None]:
        with contextlib.suppress(BlockingIOError):
            self.bell.recv(_CHUNK_BYTES)
        return [self.messages.get() for _ in range(self.messages.qsize())]

    def _read(self) -> None:
        with contextlib.suppress(OSError):
            for message in read_requests(partial(os.read, self._stream.fileno(), _CHUNK_BYTES)):
                self._put(message)
        self._put(None)

    def _put(self, message: Request | Fault | None) -> None:
        self.messages.put(message)
        self._ringer.send(b"!")


class Adapter:
    """Gives each request to its handler, and answers it exactly once."""

    def __init__(self, reader: BinaryIO, writer: BinaryIO) -> None:
        self._inbox = _Inbox(reader)
        self._editor = editor = Editor(writer)
        self._game = game = Game()
        self._jobs: deque[Job[None]] = deque()
        self._ordered: deque[Job[None]] = deque()  # Only the first of these is advanced.
        breakpoints = Breakpoints(editor, game)
        self._stops = stops = Stops(editor, game, breakpoints)
        self._session = Session(editor, game, breakpoints, stops, self._jobs.append)
        stack = Stack(editor, game)
        providers = self._session, breakpoints, stops, stack, Values(editor, game, stack, stops)
        self._handlers = {name: handler for each in providers for name, handler in handlers_of(each).items()}

    def run(self) -> None:
        """Serve the editor until it disconnects or ends, and then leave the game."""
        on_quit_request(partial(setattr, self._editor, "has_left", True))
        try:
            while not (self._session.is_over or self._editor.has_left):
                for message in self._inbox.take():
                    self._accept(message)
                    self._advance()
                self._advance()
                self._stops.publish()
                self._wait()
        finally:
            self._session.leave_game()

    def _wait(self) -> None:
        if self._session.is_over or self._editor.has_left:
            return
        if self._game.connection is None:
            select.select([self._inbox.bell], [], [], _IDLE_SECONDS)
        elif not (target := self._game.target).poll() and target.is_open:
            readable = self._inbox.bell.fileno(), target.fileno()
            select.select(readable, [target] if target.has_unsent else [], [], _IDLE_SECONDS)
            target.poll()

    def _accept(self, message: Request | Fault | None) -> None:
        editor = self._editor
        if message is None:
            editor.has_left = True
        elif isinstance(message, Fault) and message.seq is None:  # A response must name its request.
            editor.output("important", f"framescope dap: {message.why}")
        elif isinstance(message, Fault):
            editor.refuse(message.seq or 0, message.command, message.why)
        elif (handler := self._handlers.get(message.command)) is None:
            editor.refuse(message.seq, message.command, f"the request {quoted(message.command)} is not supported")
        elif len(self._jobs) + len(self._ordered) >= _MAX_UNANSWERED and message.command != "disconnect":
            editor.refuse(message.seq, message.command, "too many requests are waiting")
        else:
            (self._ordered if handler.is_ordered else self._jobs).append(self._answer(message, handler))

    def _advance(self) -> None:
        """Take each job as far as it goes."""
        while self._ordered and next(self._ordered[0], None) is None:
            self._ordered.popleft()
        waiting = []
        while self._jobs:  # A job may add another.
            job = self._jobs.popleft()
            if next(job, None) is not None:
                waiting.append(job)
        self._jobs += waiting

    def _answer(self, request: Request, handler: Handler) -> Job[None]:
        seq, command, given = request
        # Some editors send null for what they leave out, and an empty list for an empty object.
        if isinstance(given, dict):
            given = {name: value for name, value in given.items() if value is not None}
        try:
            body = handler.method(msgspec.convert(given or {}, handler.arguments))
            if isinstance(body, Generator):
                body = yield from body
        except (msgspec.ValidationError, UnicodeError) as error:
            self._editor.refuse(seq, command, f"the arguments of {command} are not valid: {error}")
        except CommandError as error:
            self._editor.refuse(seq, command, str(error))
        except Exception as error:
            traceback.print_exc()
            self._editor.refuse(seq, command, f"a bug in Framescope: {error!r}")
        else:
            self._editor.respond(seq, command, body)
