"""Completes the last word of a console line from its command's signature, and an expression from the live game."""

import contextlib
import os
import re
from collections.abc import Callable, Iterable
from pathlib import PurePath

from ...core.commands import parser
from ...core.commands.completions import Completions
from ...core.engine import Engine
from ...core.errors import CommandError
from ...core.file_names import files_named
from ...core.jobs import Job, Yield
from ...core.keys import KEY_NAMES
from ...probe.questions import CompleteQuestion

_MAX_COMPLETIONS = 200
_MAX_LINE_LENGTH = 4000
_TYPED_WORD = re.compile(r'"[^"]*"?\S*|\S+')  # Its quote may be still open, or have more typed after it.
_SOURCE_LINE = re.compile(r"""["']?(?P<file>.+?)["']?:(?P<line>\d{1,9})["']?\s+""")


class Completer:
    """Offers completions for commands, cvars and their arguments."""

    def __init__(self, engine: Engine) -> None:
        # By a command's name: gives the level of the stack that its expression sees, where no argument does.
        self.implied_levels: dict[str, Callable[[], int | None]] = {}
        self._engine = engine
        self._by_role: dict[str, Callable[[], Iterable[str]]] = {
            "cvar": engine.cvars.names,
            "command": engine.buffer.names,
            "key": lambda: KEY_NAMES,
        }

    def complete(self, text: str) -> Completions | Job[Completions]:
        """Return the ways to finish the console line TEXT, or a job that does if the game has to be asked."""
        if len(text) > _MAX_LINE_LENGTH or "\0" in text:
            return Completions()
        statement = text[parser.last_statement_start(text, self._engine.commands.expression_index) :]
        if (completions := self._complete_rest(text, statement)) is not None:
            return completions
        words = _TYPED_WORD.findall(statement)
        last = words.pop() if words and statement.endswith(words[-1]) else ""
        head = text.removesuffix(last)
        partial = last.replace('"', "") if last.startswith('"') else last
        typed = partial.lower()
        candidates = sorted(set(self._candidates(words, partial)), key=str.lower)
        starting = [word for word in candidates if word.lower().startswith(typed) or f".{typed}" in word.lower()]
        found = starting or [word for word in candidates if typed in word.lower()]
        return Completions(head, tuple(map(parser.quote, found[:_MAX_COMPLETIONS])))

    def complete_expression(
        self, expression: str, head: str = "", level: int | None = None, line: tuple[str, int] | None = None
    ) -> Job[Completions]:
        """Ask the game how EXPRESSION, which follows the text HEAD, can be finished at that LEVEL or LINE."""
        engine = self._engine
        while engine.control.seek_target is not None or engine.is_booting:  # The names are those at the cursor.
            yield Yield.WAITING
        if len(expression) > _MAX_LINE_LENGTH:
            return Completions()
        question = CompleteQuestion(kind="complete", text=expression, level=level, line=line)
        try:
            found = yield from engine.require_game().answer_to(question, holds=False)
        except CommandError:  # Such as a game that has ended.
            return Completions()
        return Completions(head + expression[: found["start"]], tuple(found["words"]), is_expression=True)

    def complete_source_line(self, text: str, head: str = "") -> Completions | Job[Completions]:
        """Complete the file in a FILE:LINE, or the expression that follows that."""
        files = self._engine.game.sources() if self._engine.game is not None else []
        if found := _SOURCE_LINE.match(text):
            named = files_named(found["file"], files)
            line = (named[0], int(found["line"])) if named else None
            return self.complete_expression(text[found.end() :], head + found[0], line=line)
        names = sorted({_shortest_name(file, files) for file in files}, key=str.lower)
        words = [f"{name}:" for name in names if _begins_a_part(text, name)]
        return Completions(head, tuple(words[:_MAX_COMPLETIONS]), is_expression=True)

    def _complete_rest(self, text: str, statement: str) -> Completions | Job[Completions] | None:
        """Complete the expression that STATEMENT, the last in TEXT, ends in. Return None if it has not come to one."""
        words = list(_TYPED_WORD.finditer(statement))
        command = self._engine.commands.find(words[0][0]) if words else None
        before = None if command is None else command.expression_index
        if command is None or before is None or before >= len(words) or words[before].end() == len(statement):
            return None
        rest = statement[words[before].end() :].lstrip()
        head = text.removesuffix(rest)
        if command.parameters[before].role == "source line":
            return self.complete_source_line(rest, head)
        level = self.implied_levels.get(command.name, lambda: None)()
        for parameter, word in zip(command.parameters[:before], words[1:], strict=False):
            if parameter.role == "stack level":
                with contextlib.suppress(ValueError):
                    level = parameter.type.parse(word[0])
        return self.complete_expression(rest, head, level)

    def _candidates(self, words: list[str], partial: str) -> Iterable[str]:
        if not words:
            return self._engine.buffer.names()
        command = self._engine.commands.find(words[0])
        if command is None:
            return self._values(words[0]) if len(words) == 1 else ()
        parameter = command.parameter_at(len(words) - 1)
        if parameter is None:
            return ()
        if parameter.role == "value":
            return self._values(words[1]) if len(words) == 2 else ()
        if parameter.role == "file":
            return _paths_starting_with(partial)
        by_role = self._by_role | self._engine.features.completions
        return by_role.get(parameter.role, parameter.type.completions)()

    def _values(self, name: str) -> Iterable[str]:
        try:
            variable = self._engine.cvars.require(name)
        except CommandError:
            return ()
        return variable.type.completions() or (variable.text,)


def _paths_starting_with(partial: str) -> list[str]:
    """Return the files and folders that PARTIAL begins. Its folder stays as it was typed, with either slash."""
    start = os.path.basename(partial)
    folder = partial.removesuffix(start)
    names = []
    with contextlib.suppress(OSError, ValueError):
        names = os.listdir(folder or os.curdir)
    shown = [name for name in names if start or not name.startswith(".")]
    paths = [folder + name for name in shown if os.path.normcase(name).startswith(os.path.normcase(start))]
    return [path + os.sep if os.path.isdir(path) else path for path in paths]


def _shortest_name(file: str, files: list[str]) -> str:
    """Return as little of the end of FILE's path as tells it from the other FILES."""
    parts = PurePath(file).parts
    names = (os.path.join(*parts[-count:]) for count in range(1, len(parts)))
    return next((name for name in names if len(set(files_named(name, files))) == 1), file)


def _begins_a_part(typed: str, path: str) -> bool:
    return os.path.normcase(os.sep + typed).lower() in os.path.normcase(os.sep + path).lower()
