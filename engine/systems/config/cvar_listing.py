"""The command that lists cvars."""

from typing import Any

from ...core.commands.patterns import name_matches
from ...core.commands.registry import command
from ...core.engine import Engine
from ...core.errors import CommandError, counted
from ...core.jobs import Job

_COLUMNS = ("help", "type", "flags")


def _listing(rows: list[dict[str, Any]]) -> str:
    width = min(60, max((len(row["name"]) for row in rows), default=0))
    lines = []
    for row in rows:
        value = repr(row["value"])
        if row["value"] != row["default"]:
            value += f"  (default {row['default']!r})"
        cells = [" ".join(row[name]) if name == "flags" else row[name] for name in _COLUMNS if name in row]
        lines.append(f"{row['name']:<{width}}  {'  '.join(cells or [value])}".rstrip())
    return "\n".join([*lines, counted(len(rows), "cvar")])


class CvarListing:
    """Provides `listCvars`."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    @command("listCvars", at_line=True, show=_listing)
    def list_cvars(self, *pattern: str) -> Job[list[dict[str, Any]]]:
        """List cvars by a part of the name, or * and ?. -help, -type or -flags shows that. -game: the game's only."""
        only_games = "-game" in pattern
        pattern = tuple(word for word in pattern if word != "-game")
        columns = [word[1:].lower() for word in pattern if word[:1] == "-" and word[1:].lower() in _COLUMNS]
        if len(pattern) > len(columns) + 1:
            raise CommandError("too many arguments; usage: listCvars [-game] [-help|-type|-flags] [PATTERN]")
        name_pattern = next((word for word in pattern if word[:1] != "-" or word[1:].lower() not in _COLUMNS), "")
        yield from self._engine.sync_cvars()
        rows = []
        cvars = self._engine.cvars
        names = sorted((name for name in cvars.names() if name_matches(name_pattern, name)), key=str.lower)
        for variable in filter(None, map(cvars.get, names)):
            if only_games and variable.is_engines:
                continue
            details = {"help": variable.help, "type": variable.type.name, "flags": list(variable.flag_names)}
            literal = variable.literals[0] if variable.literals else None
            row = {"name": variable.name, "value": variable.value, "default": variable.default}
            row |= {"file": literal and literal.file, "line": literal and literal.line}
            rows.append(row | {column: details[column] for column in columns})
        return rows
