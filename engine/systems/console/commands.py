"""The commands for the console itself: help, echo, clear, quit and the like."""

from pathlib import Path

from ...core.commands.patterns import name_matches
from ...core.commands.registry import Call, CommandName, FileName, command
from ...core.engine import Engine
from ...core.jobs import Job
from ..storage.file_io import file_argument, write_for_user
from .cvar_help import describe_cvar
from .log_file import EarlyConsole, plain_text


class ConsoleCommands:
    """Provides the console's own commands."""

    def __init__(self, engine: Engine, early: EarlyConsole, start_folder: Path) -> None:
        self._engine = engine
        self._early = early
        self._start_folder = start_folder

    @command("echo", any_time=True)
    def echo(self, *words: str) -> str:
        """Print WORDS."""
        return " ".join(words)

    @command("parse", any_time=True, show=lambda words: "\n".join(f"{n}: {word!r}" for n, word in enumerate(words)))
    def parse(self, *words: str) -> list[str]:
        """Show the words that the rest of the command was split into."""
        return list(words)

    @command("help", any_time=True)
    def help(self, name: CommandName = "") -> Job[str]:
        """Explain a command or a cvar. With no NAME, list the commands."""
        if not name:
            return self.list_commands()
        if (found := self._engine.commands.find(name)) is not None:
            return f"{found.usage}\n{found.help}"
        yield from self._engine.sync_cvars()
        if (variable := self._engine.cvars.find(name)) is not None:
            return describe_cvar(variable)
        raise self._engine.buffer.unknown(name)

    @command("listCmds", any_time=True)
    def list_commands(self, pattern: str = "") -> str:
        """List the commands whose names contain PATTERN, or match it if it has * or ?."""
        found = [entry for entry in self._engine.commands if name_matches(pattern, entry.name)]
        return "\n".join(f"{entry.name:<15} {entry.help.splitlines()[0]}" for entry in found)

    @command("listWarnings", any_time=True, show=lambda warnings: "\n".join(warnings) or "no warnings")
    def list_warnings(self) -> list[str]:
        """List the first 256 different warnings since boot began, sorted."""
        return sorted(self._early.warnings)

    @command("conDump", any_time=True)
    def dump(self, call: Call, file: FileName) -> str:
        """Write what the console holds to FILE."""
        text = "".join(plain_text(line) + "\n" for line in self._engine.log.since(0))
        path = file_argument(call, self._start_folder, file)
        return write_for_user(path, text.encode(errors="backslashreplace"))

    @command("clear", any_time=True)
    def clear(self) -> None:
        """Empty the console."""
        self._engine.log.clear()

    @command("exit", interrupts=True)
    @command("quit", interrupts=True)
    def quit(self, call: Call) -> None:
        """Close Framescope. From an attached inspector, leave the game as it is."""
        if call.client is not None:
            call.client.has_quit = True
        else:
            self._engine.buffer.closed = True
