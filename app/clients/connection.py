"""Launches a game or attaches to one, and waits for the answers of its `Target`."""

import contextlib
import math
import socket
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Self, TypeVar

from framescope.engine.core.errors import CommandError
from framescope.engine.remote.client import RemoteTarget, connect
from framescope.engine.systems.storage.stored_files import home_folder
from framescope.engine.target.protocol import Query, Reply, Source, Status

from ..arguments import UsageError, parse_arguments
from ..locate import locate
from ..recordings import choose_seed
from .child import Child, Order

T = TypeVar("T")

_POLL_SECONDS = 0.25
_CANCEL_TIMEOUT_SECONDS = 10


class Connection:
    """A client's hold on one game. Use it from one thread at a time.

    `target` delivers its answers and events only during a call that waits, or during `target.poll`.
    """

    def __init__(self, target: RemoteTarget, child: Child | None = None) -> None:
        self.target = target
        self.child = child  # None if the game was running already
        self.on_waiting: Callable[[], None] = lambda: None  # It is called now and then in a wait, and may raise.
        try:
            target.greet()
        except BaseException:
            target.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """End a game that we launched, and wait until it is gone. A game that we attached to runs on."""
        self.target.close()
        if self.child is not None:
            self.child.close()

    def send(self, *words: str, timeout: float = math.inf) -> Reply:
        """Run one command, whose words are never split or unquoted, and wait for its reply.

        `target.status()` and the events are then at least as new as the reply.
        """
        replies: list[Reply] = []
        self.target.send(*words, source=Source.COMMAND_LINE, on_reply=replies.append)
        return self._wait_for_reply(replies, timeout)

    def run(self, text: str, timeout: float = math.inf) -> Reply:
        """Do what `send` does, for a command that is written as it is after a `+` on the command line."""
        replies: list[Reply] = []
        self.target.send_plus(text, (), replies.append)
        return self._wait_for_reply(replies, timeout)

    def cancel(self) -> None:
        """Stop the commands that are under way. Wait a while for that, or it could catch the next command too."""
        replies: list[Reply] = []
        self.target.send("cancel", source=Source.TRANSPORT, on_reply=replies.append)  # Our usual queue is held up.
        deadline = time.monotonic() + _CANCEL_TIMEOUT_SECONDS
        while not replies and self.target.is_open and time.monotonic() < deadline:
            self.target.wait(_POLL_SECONDS)

    def ask(self, query: Query[T], timeout: float = math.inf) -> T:
        """Return the answer to QUERY. Raise `CommandError` if it fails."""
        answers: list[T] = []
        errors: list[str] = []
        self.target.query(query, answers.append, errors.append)
        self.wait_until(lambda: bool(answers or errors), timeout)
        if not answers:
            raise CommandError(errors[0] if errors else "the connection has closed")
        return answers[0]

    def wait_until_loaded(self, timeout: float = math.inf) -> Status:
        """Wait until the game has loaded, has failed to, or has stopped at a line. Return the status."""
        self.wait_until(lambda: not self.target.status().loading, timeout)
        return self.target.status()

    def wait_until(self, is_done: Callable[[], bool], timeout: float = math.inf) -> None:
        """Take in answers and events until IS_DONE, or the connection closes. Raise `TimeoutError` after TIMEOUT."""
        deadline = time.monotonic() + timeout
        while not is_done() and self.target.is_open:
            seconds_left = deadline - time.monotonic()
            if seconds_left <= 0:
                raise TimeoutError(f"the game has not answered in {timeout:g} s")
            self.target.wait(min(seconds_left, _POLL_SECONDS))
            self.on_waiting()

    def _wait_for_reply(self, replies: list[Reply], timeout: float) -> Reply:
        self.wait_until(lambda: bool(replies) and self.target.is_view_current, timeout)
        return replies[0] if replies else Reply(False, self.target.status().frame, error="the connection has closed")


def launch(
    words: Sequence[str],
    *,
    real_time: bool = False,
    configures: bool = False,
    home: Path | None = None,
    stdin: str = "",
    variables: dict[str, str] | None = None,
    scratch: str = "",
) -> Connection:
    """Start Framescope with the command line WORDS, and connect to it. Raise `CommandError` if it cannot start.

    It opens the inspector, unless WORDS have --headless. Frames of a headless game run only when they are stepped,
    unless REAL_TIME is true. The game loads after this returns, so a subscriber misses none of its output.
    For a client that CONFIGURES breakpoints first, it does not load until the command `beginLoading`.
    HOME replaces the folder of the user's stored files, and STDIN is what a stepped game reads with `input()`.
    VARIABLES are added to the game's environment. The folder SCRATCH is removed once the client has left.
    """
    try:
        arguments = parse_arguments(words)
        if arguments.mode != "inspect":
            raise UsageError(f"`{arguments.mode}` cannot be launched for a client. Name a game, or attach to one.")
        is_native = not locate(arguments).capabilities.has_own_process
        real_time |= not arguments.headless
        order = Order(list(words), choose_seed(arguments), real_time, configures, stdin, variables or {}, scratch)
    except UsageError as error:
        raise CommandError(str(error)) from None
    with contextlib.ExitStack() as on_failure:
        child = on_failure.enter_context(contextlib.closing(Child(order, Path.cwd(), is_native, home)))
        port, token = child.read_address()
        try:
            link = socket.create_connection(("127.0.0.1", port))
        except OSError as error:
            raise CommandError(child.errors() or f"cannot connect to the game: {error}") from None
        connection = Connection(RemoteTarget(link, token, Path.cwd(), arguments.headless), child)
        on_failure.pop_all()
    return connection


def attach(port: int | None = None, token_file: Path | None = None, *, is_headless: bool = True) -> Connection:
    """Connect to a game that listens, as `framescope attach` does. Raise `CommandError`, with advice, on a failure."""
    return Connection(RemoteTarget(*connect(home_folder(), port, token_file), Path.cwd(), is_headless))
