"""Runs the command line's +commands in order, and reports each one on the terminal."""

import contextlib
import itertools
import json
import os
import sys
from collections import deque
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, BinaryIO

from framescope.engine.core.commands.buffer import Reply
from framescope.engine.core.commands.parser import Statement, plus_statements
from framescope.engine.core.commands.registry import Source
from framescope.engine.core.engine import Engine
from framescope.engine.core.log import LogLine

from ..arguments import PlusCommand

if TYPE_CHECKING:
    from framescope.engine.remote.client import RemoteTarget
    from framescope.engine.session.session import Session

_ENCODING = sys.getfilesystemencoding()


class Terminal:
    """Prints replies and log lines.

    With JSON, standard output has only replies, and the rest goes to standard error.
    """

    def __init__(self, as_json: bool, show_results: bool, show_errors: bool = False) -> None:
        """With SHOW_RESULTS, results are printed from the log. With SHOW_ERRORS, errors are printed from replies."""
        self._show_errors = show_errors
        self._as_json = as_json
        self._show_results = show_results
        self._early_lines: list[str] = []  # info lines logged before it is known whether to print them
        self._shows_info: Callable[[], bool] | None = None
        self._out = _open_for_writing(os.dup(1))
        self._err = _open_for_writing(2)
        if as_json:
            os.dup2(2, 1)

    def restore(self) -> None:
        """Undo the redirection of standard output."""
        os.dup2(self._out.fileno(), 1)

    def follow(self, session: "Session", has_window: bool = False) -> None:
        """Print the session's early console if boot fails with no window to show it in, or if it was asked for."""
        on_terminal = session.parts.early_console.on_terminal
        has_no_picture = session.graphics.is_off and not has_window
        self._shows_info = lambda: bool(on_terminal.value or (has_no_picture and session.engine.real_time))
        if self._shows_info() or (session.engine.boot.failure and not has_window):
            _write(self._err, "\n".join([*self._early_lines, session.engine.boot.failure]).rstrip())

    def log(self, line: LogLine) -> None:
        """Print a log line, if its channel is shown."""
        if line.channel == "info" and self._shows_info is None:
            self._early_lines.append(line.text)
        elif line.channel == "notice" or (line.channel == "info" and self._shows_info and self._shows_info()):
            _write(self._err, line.text)
        elif line.channel == "stdout" or (line.channel == "result" and self._show_results and not self._as_json):
            _write(self._err if self._as_json else self._out, line.text)
        elif line.channel in ("stderr", "error"):
            _write(self._err, line.text)
        elif line.channel == "warning":
            _write(self._err, f"warning: {line.text}")

    def reply(self, command: PlusCommand, reply: Reply) -> None:
        """Print a command's reply."""
        if self._show_errors and not reply.ok:
            _write(self._err, reply.error)
        if self._as_json:
            outcome = {"result": reply.result} if reply.ok else {"error": reply.error}
            _write(self._out, json.dumps({"command": str(command), "ok": reply.ok, "frame": reply.frame, **outcome}))
        elif reply.text and not self._show_results:
            _write(self._out, reply.text)


class ScriptRunner:
    """Submits each +command once the one before it has been answered."""

    def __init__(self, commands: Sequence[PlusCommand], terminal: Terminal, at_boot: bool = True) -> None:
        self.first_error = ""  # with the command that had it
        self.boot_sets: list[tuple[Statement, Callable[[Reply], None]]] = []
        self._terminal = terminal
        self._commands = commands
        self._replies: dict[int, Reply] = {}
        self._reported = 0
        statements_by_command = [plus_statements(*command, lambda _: None) for command in commands]
        self.names = [
            statement.words[0] for statements in statements_by_command for statement in statements if statement.words
        ]
        if at_boot:
            for index, statements in enumerate(itertools.takewhile(_is_one_set, statements_by_command)):
                self.boot_sets.append((statements[0], partial(self._answered, index)))
        self._unsent = deque(range(len(self.boot_sets), len(commands)))

    @property
    def any_failed(self) -> bool:
        return bool(self.first_error)

    @property
    def finished(self) -> bool:
        return self._reported == len(self._commands)

    def run_before_frames(self, engine: Engine) -> None:
        """Make each command run before the next frame. Otherwise `+step 12` in a running game would end at 13."""
        engine.feed_script = partial(self.advance, engine)

    def advance(self, engine: Engine) -> bool:
        """Submit the next command if all before it are answered. Return whether one was submitted."""
        # A headless run also waits for the commands of binds and menus, so that a script is repeatable.
        is_busy = engine.buffer.is_serving(Source.CONFIG) if engine.real_time else engine.buffer.busy
        if not self._is_due() or engine.is_booting or is_busy:
            return False
        index = self._unsent.popleft()
        statements = plus_statements(*self._commands[index], engine.commands.expression_index)
        engine.buffer.submit(statements, Source.COMMAND_LINE, partial(self._answered, index))
        return True

    def advance_remotely(self, target: "RemoteTarget") -> bool:
        """Do what `advance` does, for an attached game."""
        if not self._is_due():
            return False
        index = self._unsent.popleft()
        target.send_plus(*self._commands[index], partial(self._answered, index))
        return True

    def abandon(self, frame: int) -> None:
        """Report the commands that did not run, so that each has its line of output even after `quit`."""
        while not self.finished:
            self._answered(self._reported, Reply(False, frame, error="Framescope quit before this was done"))

    def _is_due(self) -> bool:
        return bool(self._unsent) and self._reported >= self._unsent[0]

    def _answered(self, index: int, reply: Reply) -> None:
        if not reply.ok and not self.first_error:
            self.first_error = f"+{self._commands[index]}: {reply.error}"
        self._replies[index] = reply
        while self._reported in self._replies:
            self._terminal.reply(self._commands[self._reported], self._replies.pop(self._reported))
            self._reported += 1


def _is_one_set(statements: Sequence[Statement]) -> bool:
    return len(statements) == 1 and len(statements[0].words) >= 2 and statements[0].words[0].lower() == "set"


def _open_for_writing(descriptor: int) -> BinaryIO:
    """Unlike `os.write`, the file object converts UTF-8 for a Windows console, whatever its code page is."""
    return open(descriptor, "wb", buffering=0, closefd=False)


def _write(stream: BinaryIO, text: str) -> None:
    # Not through sys.stdout, which leads to the log while a native game runs.
    data = (text + "\n").encode(_ENCODING, "backslashreplace")
    with contextlib.suppress(OSError):  # The reader may have closed the pipe, as `head` does.
        while data:
            if (written := stream.write(data)) is None:  # Whoever shares it has made it non-blocking, and it is full.
                return
            data = data[written:]
