"""Completes the last word of a console line, from the signature of the command that it belongs to."""

import glob
import os
from collections.abc import Iterable

from ..core import script
from ..core.engine import Engine
from ..core.errors import CommandError
from ..core.keys import KEY_NAMES

_MOST = 200


def complete(engine: Engine, text: str) -> list[str]:
    statement = text.rpartition(";")[2]
    words = statement.split()
    partial = words.pop() if words and not statement[-1].isspace() else ""
    wanted, head = partial.lower(), text[: len(text) - len(partial)]
    candidates = sorted(set(_candidates(engine, words, partial)), key=str.lower)
    starting = [word for word in candidates if word.lower().startswith(wanted) or f".{wanted}" in word.lower()]
    found = starting or [word for word in candidates if wanted in word.lower()]
    return [head + script.quote(word) for word in found[:_MOST]]


def _candidates(engine: Engine, words: list[str], partial: str) -> Iterable[str]:
    cvars = [variable.name for variable in engine.cvars]
    everything = engine.buffer.names()
    if not words:
        return everything
    command = engine.commands.find(words[0])
    if command is None:
        return _values(engine, words[0]) if len(words) == 1 else ()
    parameter = command.parameter_at(len(words) - 1)
    if parameter is None:
        return ()
    if parameter.role == "value":
        return _values(engine, words[1]) if len(words) == 2 else ()
    if parameter.role == "file":
        return [path + os.sep * os.path.isdir(path) for path in glob.glob(glob.escape(partial) + "*")]
    by_role: dict[str, Iterable[str]] = {"cvar": cvars, "command": everything, "key": KEY_NAMES}
    return by_role.get(parameter.role, parameter.type.completions())


def _values(engine: Engine, name: str) -> Iterable[str]:
    try:
        variable = engine.cvars.require(name)
    except CommandError:
        return ()
    return variable.type.completions() or (variable.type.format(variable.value),)
