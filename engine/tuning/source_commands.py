"""The commands that write tuned values into a game's source."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..core.commands.registry import CvarName, command
from ..core.cvars.variable import CvarFlag, Variable
from ..core.engine import Engine
from ..core.errors import CommandError
from ..core.jobs import Job
from ..systems.config.configs import Configs

if TYPE_CHECKING:
    from .write_source import Rewrite, SourceEdits


class SourceCommands:
    """Provides `diffSource` and `writeSource`."""

    def __init__(self, engine: Engine, configs: Configs) -> None:
        self._engine = engine
        self._configs = configs
        self._edits: tuple[int, SourceEdits] | None = None  # with the run that they were made in

    @command("diffSource")
    def diff(self, *names: CvarName) -> Job[str]:
        """Show what `writeSource` would do."""
        _, rewrites = yield from self._plan(names)
        return "\n".join(filter(None, (rewrite.diff() for rewrite in rewrites)))

    @command("writeSource")
    def write(self, *names: CvarName) -> Job[str]:
        """Put the values of the game's cvars into its source: those NAMES, or all that you changed."""
        values, rewrites = yield from self._plan(names)
        for rewrite in rewrites:
            self._source_edits().write(rewrite)
            for variable, value in values.items():
                if Path(variable.literals[0].file).resolve() == rewrite.path:
                    self._make_default(variable, value)
        return "\n".join(filter(None, (rewrite.diff() for rewrite in rewrites)))

    def _make_default(self, variable: Variable, value: Any) -> None:
        cvars = self._engine.cvars
        variable.on_written(value)
        if cvars.numbers.file_of(variable.name) is None:  # A number's place is in the journal already.
            self._engine.tuning.overrides.record_place(variable.name)  # A replay on the new file must not set it again.
        current = cvars.require(variable.name)
        current.default = value
        current.expression = 0
        cvars.overrides.in_force.pop(variable.name, None)
        self._configs.forget(variable.name)  # Or it would hide the next edit to that line.

    def _source_edits(self) -> "SourceEdits":
        from .write_source import SourceEdits  # Few runs need it, so the start does not wait for this import.

        if self._edits is None or self._edits[0] != self._engine.run:
            self._edits = self._engine.run, SourceEdits()
        return self._edits[1]

    def _plan(self, names: tuple[str, ...]) -> "Job[tuple[dict[Variable, Any], list[Rewrite]]]":
        """Return the value to write for each cvar, and the changes to the game's files."""
        engine = self._engine
        engine.require_game()
        yield from engine.sync_cvars()
        values: dict[Variable, Any] = {}
        for variable in map(engine.cvars.require, names) if names else engine.cvars.tuned():
            if variable.literals and variable.literals[0].spans:
                values[variable] = engine.cvars.chosen_value(variable)
            elif names:
                raise CommandError(_why_not_written(variable))
            else:
                engine.log.warning(f"{_why_not_written(variable)}, so it is left out")
        if not values:
            raise CommandError("no cvar that is a literal in the source has been changed")
        literals = {literal: value for variable, value in values.items() for literal in variable.literals}
        return values, self._source_edits().plan(literals)


def _why_not_written(variable: Variable) -> str:
    if variable.literals:
        return f"{variable.name} is not a literal of its own at {variable.origin}"
    if CvarFlag.GAME in variable.flags:
        return f"{variable.name} is declared with `Cvar`, whose values `writeConfig` exports"
    return f"{variable.name} is not the game's"
