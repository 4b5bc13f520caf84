"""The commands that run and write config scripts."""

from pathlib import Path

from ...core.commands.parser import LONGEST_SCRIPT
from ...core.commands.registry import Call, CvarName, FileName, command
from ...core.cvars.variable import CvarFlag, Variable
from ...core.engine import Engine
from ...core.errors import CommandError
from ...core.jobs import Job
from ..input.binds import Binds
from ..storage.file_io import file_argument, write_for_user
from .config_file import config_text
from .scripts import Scripts


class ConfigCommands:
    """Provides `exec`, `vstr` and `writeConfig`."""

    def __init__(self, engine: Engine, scripts: Scripts, binds: Binds, start_folder: Path) -> None:
        self._engine = engine
        self._scripts = scripts
        self._binds = binds
        self._start_folder = start_folder

    @command("exec", any_time=True)
    def run_file(self, call: Call, file: FileName) -> Job[None]:
        """Run the commands in FILE (or FILE.cfg), an ordinary path or else on the search path. It fails if any did."""
        yield from self._scripts.run_file(call, file)

    @command("vstr", any_time=True)
    def run_cvar(self, call: Call, name: CvarName) -> None:
        """Run a cvar's text as commands, after the rest of the line or file that this is in."""
        self._scripts.append_cvar(call, name)

    @command("writeConfig")
    def write_config(self, call: Call, file: FileName) -> Job[str]:
        """Write every bind, every archive cvar and each other cvar that you changed to FILE, for `exec`."""
        yield from self._engine.sync_cvars()
        path = file_argument(call, self._start_folder, file)
        variables = self._engine.cvars.with_changed_numbers()
        place_of = self._engine.cvars.numbers.place_of
        values = {each.name: (each.text, place_of(each.name)) for each in variables if self._is_written(each)}
        data = config_text("// Written by Framescope's writeConfig.", True, self._binds.texts, values)
        if len(data) > LONGEST_SCRIPT:
            raise CommandError(f"the config would be larger than the {LONGEST_SCRIPT:,} bytes that `exec` reads")
        return write_for_user(path if path.suffix else Path(f"{path}.cfg"), data)

    def _is_written(self, variable: Variable) -> bool:
        if variable.flags & (CvarFlag.READONLY | CvarFlag.INIT | CvarFlag.TEMPORARY):
            return False
        is_changed = variable.name in self._engine.cvars.overrides
        return is_changed or bool(variable.flags & (CvarFlag.ARCHIVE | CvarFlag.USER))
