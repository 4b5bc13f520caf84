"""The commands that write tuned values into a hosted game's source."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..core.commands.registry import Call, CvarName, command
from ..core.engine import Engine
from ..core.errors import CommandError
from ..core.jobs import Job
from ..systems.config.configs import Configs
from .runtime import HostedRuntime

if TYPE_CHECKING:
    from .game import HostedGame
    from .write_source import Rewrite


class SourceCommands:
    """Provides `diffSource` and `writeSource`."""

    def __init__(self, engine: Engine, configs: Configs, runtime: HostedRuntime) -> None:
        self._runtime = runtime
        self._engine = engine
        self._configs = configs

    @command("diffSource")
    def diff(self, *names: CvarName) -> Job[str]:
        """Show what `writeSource` would do."""
        _, _, rewrites = yield from self._plan(names)
        return "\n".join(filter(None, (rewrite.diff() for rewrite in rewrites)))

    @command("writeSource")
    def write(self, call: Call, *names: CvarName) -> Job[str]:
        """Put the values of a pygame game's cvars into its source: those NAMES, or all that you changed."""
        game, values, rewrites = yield from self._plan(names)
        for rewrite in rewrites:
            game.source_edits.write(rewrite)
            for name, value in values.items():
                if Path(game.mirror.literals[name].file).resolve() == rewrite.path:
                    self._engine.cvars.require(name).default = game.mirror.written[name] = value
                    self._engine.cvars.overrides.in_force.pop(name, None)
                    self._configs.forget(name)  # Or it would hide the next edit to that line.
        return "\n".join(filter(None, (rewrite.diff() for rewrite in rewrites)))

    def _plan(self, names: tuple[str, ...]) -> "Job[tuple[HostedGame, dict[str, Any], list[Rewrite]]]":
        """Return the game, the values to write by cvar name, and the changes to its files."""
        engine = self._engine
        game = self._runtime.game
        if game is None:
            raise CommandError("only a pygame game's source is written; `writeConfig` exports a native game's cvars")
        yield from engine.sync_cvars()
        values: dict[str, Any] = {}
        for variable in map(engine.cvars.require, names) if names else engine.cvars.tuned():
            literal = game.mirror.literals.get(variable.name)
            override = engine.cvars.overrides.in_force.get(variable.name)
            if literal is not None and literal.spans:
                # The value that the user set is written, even if the game has changed it since.
                values[variable.name] = variable.type.parse(override.text) if override else variable.default
                continue
            why = f"{variable.name} is " + (
                f"not a literal of its own at {variable.origin}" if literal else "not the game's"
            )
            if names:
                raise CommandError(why)
            engine.log.warning(f"{why}, so it is left out")
        if not values:
            raise CommandError("no cvar that is a literal in the source has been changed")
        return (
            game,
            values,
            game.source_edits.plan({game.mirror.literals[name]: value for name, value in values.items()}),
        )
