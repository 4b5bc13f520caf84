"""For clients that send one command at a time and wait for it, as a test or an agent does."""

import math
from collections import deque
from collections.abc import Callable, Sequence

from framescope.engine.core.errors import CommandError
from framescope.engine.target.protocol import (
    KEPT_LINES,
    LogLine,
    Output,
    Reply,
    Source,
    Status,
    TargetEvent,
    canonical_key,
)

from .connection import Connection

_READY = "Ready for commands."
_KEPT_CHANNELS = ("stdout", "stderr", "warning", "notice")


def with_ready_signal(words: Sequence[str]) -> list[str]:
    """Return the command line WORDS, with a last +command that `Script.wait_until_ready` waits for.

    Like any other command, it also keeps the game's main menu shut.
    """
    end = words.index("--") if "--" in words else len(words)
    return [*words[:end], f"+echo {_READY}", *words[end:]]


def check_keys(keys: Sequence[str]) -> None:
    """Raise `CommandError` unless all of KEYS are names of keys, so that a mistake leaves none of them down."""
    try:
        for key in keys:
            canonical_key(key)
    except ValueError as error:
        raise CommandError(str(error)) from None


def line_text(line: LogLine) -> str:
    """Return a line of the game's output, or a warning, with its frame."""
    return f"[{line.frame}] {'warning: ' if line.channel == 'warning' else ''}{line.text}"


class Script:
    """Runs commands on a connection, and collects what the game prints and what the engine warns of.

    A command that fails raises `CommandError`. After TIMEOUT seconds it is cancelled, and raises `TimeoutError`.
    """

    def __init__(self, connection: Connection, timeout: float = math.inf) -> None:
        self.connection = connection
        self.timeout = timeout
        self.lines: deque[LogLine] = deque(maxlen=KEPT_LINES)
        self._is_ready = False
        connection.target.subscribe(self._take)

    @property
    def status(self) -> Status:
        """The status as of the last command."""
        return self.connection.target.status()

    @property
    def why_closed(self) -> str:
        """Why the game can take no more commands, with the stack of a native game's segfault. Or else ""."""
        target = self.connection.target
        if target.is_open:
            return ""
        last_words = self.connection.child.errors() if self.connection.child else ""
        return f"the game is gone: {target.lost or 'Framescope has quit'}\n{last_words}".rstrip()

    def wait_until_ready(self) -> None:
        """Wait until a game that was launched `with_ready_signal` has loaded, or failed to, and run its +commands."""
        self.connection.wait_until(lambda: self._is_ready, self.timeout)
        if not self._is_ready:
            raise CommandError(self.why_closed)

    def send(self, *words: object) -> Reply:
        """Run one command, whose words are never split or unquoted."""
        return self._checked(lambda: self.connection.send(*map(str, words), timeout=self.timeout))

    def run(self, text: str) -> Reply:
        """Run a command that is written as it is after a `+` on the command line."""
        return self._checked(lambda: self.connection.run(text, self.timeout))

    def set_keys(self, keys: Sequence[str], action: str) -> None:
        """Give the next frame the `down` or the `up` of KEYS."""
        check_keys(keys)
        for key in keys:
            self.send("key", key, action)

    def step_with_keys(self, frames: int, keys: Sequence[str]) -> None:
        """Run FRAMES frames with KEYS down. The frame after them sees the keys come up."""
        self.set_keys(keys, "down")
        try:
            self.send("step", frames)
        except BaseException:
            for key in keys:  # With no wait, since waiting may be what has failed.
                self.connection.target.send("key", key, "up", source=Source.COMMAND_LINE)
            raise
        self.set_keys(keys, "up")

    def _checked(self, send: Callable[[], Reply]) -> Reply:
        try:
            reply = send()
        except BaseException:  # Otherwise the next command would wait behind this one.
            self.connection.cancel()
            raise
        if not reply.ok:
            raise CommandError(self.why_closed or reply.error)
        return reply

    def _take(self, event: TargetEvent) -> None:
        if isinstance(event, Output):
            self._is_ready |= event.line.channel == "result" and event.line.text == _READY
            if event.line.channel in _KEPT_CHANNELS:
                self.lines.append(event.line)
