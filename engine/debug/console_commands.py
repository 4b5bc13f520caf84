"""The commands that serve the console and scripts themselves."""

import os
from dataclasses import replace
from pathlib import Path

from ..core.commands import Call, CommandName, FileName, command
from ..core.engine import Engine
from ..core.errors import CommandError
from ..core.jobs import Job
from ..core.script import LONGEST_SCRIPT, Statement
from ..systems.files import read_text
from .cvar_commands import CvarCommands, name_matches

DEEPEST_EXEC = 16


def user_path(start_folder: Path, text: str) -> Path:
    """A FILE argument. It is relative to where Framescope was started, wherever the game has moved since."""
    if not text or "\0" in text:
        raise CommandError(f"{text!r} is not a file name")
    return start_folder / os.path.expanduser(text)


class ConsoleCommands:
    def __init__(self, engine: Engine, cvar_commands: CvarCommands, start_folder: Path) -> None:
        self._engine = engine
        self._cvar_commands = cvar_commands
        self._start_folder = start_folder

    @command("exec")
    def run_file(self, call: Call, file: FileName) -> Job[None]:
        """Run the commands in FILE (or FILE.cfg). It fails if any of them did, but the others still run."""
        path = user_path(self._start_folder, file)
        if not os.path.isfile(path) and os.path.isfile(f"{path}.cfg"):
            path = Path(f"{path}.cfg")
        identity = os.path.realpath(path)
        if identity in call.scripts:
            raise CommandError(f"{file} runs itself")
        if len(call.scripts) >= DEEPEST_EXEC:
            raise CommandError(f"files may run each other at most {DEEPEST_EXEC} deep")
        errors: list[str] = []

        def note(statement: Statement, error: str) -> None:
            errors.append(f"{file}:{statement.line}: {error}")

        statements = self._engine.buffer.parse(read_text(path, LONGEST_SCRIPT))
        inner = replace(call, scripts=(*call.scripts, identity))
        _, text = yield from self._engine.buffer.execute_all(statements, inner, note)
        if text:
            self._engine.log.write("result", text)
        for error in errors[1:]:
            self._engine.log.error(error)
        if errors:
            raise CommandError(errors[0] + f" (and {len(errors) - 1} more, in the log)" * (len(errors) > 1))

    @command("echo", any_time=True)
    def echo(self, *words: str) -> str:
        """Print WORDS."""
        return " ".join(words)

    @command("help", any_time=True)
    def help(self, name: CommandName = "") -> Job[str]:
        """Explain a command or a cvar. With no NAME, list the commands."""
        if not name:
            return self.list_commands()
        if (found := self._engine.commands.find(name)) is not None:
            return f"{found.usage}\n{found.help}"
        yield from self._cvar_commands.sync()
        if (variable := self._engine.cvars.find(name)) is not None:
            return self._cvar_commands.describe(variable)
        raise self._engine.buffer.unknown(name)

    @command("listCmds", any_time=True)
    def list_commands(self, pattern: str = "") -> str:
        """List the commands whose names contain PATTERN, or match it if it has * or ?."""
        found = [entry for entry in self._engine.commands if name_matches(pattern, entry.name)]
        return "\n".join(f"{entry.name:<12}{entry.help.splitlines()[0]}" for entry in found)

    @command("clear", any_time=True)
    def clear(self) -> None:
        """Empty the console."""
        self._engine.log.clear()

    @command("exit", interrupts=True)
    @command("quit", interrupts=True)
    def quit(self) -> None:
        """Close Framescope."""
        self._engine.buffer.closed = True
