"""Runs the command line's +commands in order, and reports each one on the terminal."""

import contextlib
import json
import os
import sys
from collections import deque
from collections.abc import Callable, Sequence
from functools import partial

from framescope.engine.core import script
from framescope.engine.core.buffer import Reply
from framescope.engine.core.commands import Source
from framescope.engine.core.engine import Engine
from framescope.engine.core.log import LogLine
from framescope.engine.core.script import Statement

from .arguments import PlusCommand

_ENCODING = sys.getfilesystemencoding()


class Terminal:
    """With JSON, standard output is kept for the replies, and all else that writes there goes to standard error."""

    def __init__(self, as_json: bool, show_results: bool) -> None:
        self._as_json = as_json
        self._show_results = show_results
        self._out, self._err = os.dup(1), 2
        if as_json:
            os.dup2(2, 1)

    def log(self, line: LogLine) -> None:
        if line.channel == "stdout" or (line.channel == "result" and self._show_results and not self._as_json):
            _write(self._err if self._as_json else self._out, line.text)
        elif line.channel in ("stderr", "error"):
            _write(self._err, line.text)
        elif line.channel == "warning":
            _write(self._err, f"warning: {line.text}")

    def reply(self, command: PlusCommand, reply: Reply) -> None:
        if self._as_json:
            outcome = {"result": reply.result} if reply.ok else {"error": reply.error}
            _write(self._out, json.dumps({"command": str(command), "ok": reply.ok, "frame": reply.frame, **outcome}))
        elif reply.text and not self._show_results:
            _write(self._out, reply.text)


class ScriptRunner:
    def __init__(self, commands: Sequence[PlusCommand], terminal: Terminal) -> None:
        self.any_failed = False
        self.boot_sets: list[tuple[Statement, Callable[[Reply], None]]] = []
        self._terminal = terminal
        self._commands = commands
        self._replies: dict[int, Reply] = {}
        self._reported = 0
        for index, command in enumerate(commands):
            statements = _statements(command, lambda _: False)
            if len(statements) != 1 or len(statements[0].words) < 2 or statements[0].words[0].lower() != "set":
                break
            self.boot_sets.append((statements[0], partial(self._answered, index)))
        self._unsent = deque(range(len(self.boot_sets), len(commands)))

    @property
    def finished(self) -> bool:
        return self._reported == len(self._commands)

    def advance(self, engine: Engine) -> bool:
        """Submit the next command if all before it are answered. Say whether one was submitted."""
        if not self._unsent or self._reported < self._unsent[0] or engine.boot.busy:
            return False
        index = self._unsent.popleft()
        statements = _statements(self._commands[index], engine.commands.takes_expression)
        engine.buffer.submit(statements, Source.COMMAND_LINE, partial(self._answered, index))
        return True

    def abandon(self, frame: int) -> None:
        """After `quit`, each command still gets its line."""
        while not self.finished:
            self._answered(self._reported, Reply(False, frame, error="Framescope quit before this was done"))

    def _answered(self, index: int, reply: Reply) -> None:
        self.any_failed |= not reply.ok
        self._replies[index] = reply
        while self._reported in self._replies:
            self._terminal.reply(self._commands[self._reported], self._replies.pop(self._reported))
            self._reported += 1


def _statements(command: PlusCommand, takes_expression: Callable[[str], bool]) -> list[Statement]:
    name, *rest = command.head.split(maxsplit=1)
    if takes_expression(name):
        return [Statement((name, *rest, *command.words))]
    *earlier, last = script.parse(command.head, takes_expression)
    return [*earlier, Statement((*last.words, *command.words), last.line, last.error)]


def _write(descriptor: int, text: str) -> None:
    # Not through sys.stdout, which leads to the log while a native game runs.
    data = (text + "\n").encode(_ENCODING, "backslashreplace")
    with contextlib.suppress(OSError):  # As when `head` has read enough.
        while data:
            data = data[os.write(descriptor, data) :]
