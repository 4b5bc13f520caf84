"""Completes the last word of a console line, from the signature of the command that it belongs to."""

import glob
import os
from collections.abc import Callable, Iterable

from ...core.commands import parser
from ...core.engine import Engine
from ...core.errors import CommandError
from ...core.keys import KEY_NAMES

_MAX_COMPLETIONS = 200
_MAX_LINE_LENGTH = 4000


class Completer:
    """Offers completions for commands, cvars and their arguments."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._by_role: dict[str, Callable[[], Iterable[str]]] = {
            "cvar": engine.cvars.names,
            "command": engine.buffer.names,
            "key": lambda: KEY_NAMES,
        }

    def complete(self, text: str) -> list[str]:
        """Return TEXT with its last word completed, once for each possibility."""
        if len(text) > _MAX_LINE_LENGTH or "\0" in text:
            return []
        statement = text.rpartition(";")[2]
        words = statement.split()
        partial = words.pop() if words and not statement[-1].isspace() else ""
        typed = partial.lower()
        head = text.removesuffix(partial)
        candidates = sorted(set(self._candidates(words, partial)), key=str.lower)
        starting = [word for word in candidates if word.lower().startswith(typed) or f".{typed}" in word.lower()]
        found = starting or [word for word in candidates if typed in word.lower()]
        return [head + parser.quote(word) for word in found[:_MAX_COMPLETIONS]]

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
            paths = glob.glob(glob.escape(partial) + "*")
            return [path + os.sep if os.path.isdir(path) else path for path in paths]
        by_role = self._by_role | self._engine.features.completions
        return by_role.get(parameter.role, parameter.type.completions)()

    def _values(self, name: str) -> Iterable[str]:
        try:
            variable = self._engine.cvars.require(name)
        except CommandError:
            return ()
        return variable.type.completions() or (variable.text,)
