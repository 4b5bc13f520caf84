"""The commands that keep what was tuned: as a preset, as a config, or in the game's source."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..core.commands import Call, CvarName, FileName, PresetName, command
from ..core.cvar import CvarFlag, Variable
from ..core.engine import Engine
from ..core.errors import CommandError
from ..core.jobs import Job
from ..core.script import Statement, quote
from ..systems.configs import Configs
from ..systems.files import write_for_user
from ..systems.presets import Presets
from ..systems.scripts import file_argument

if TYPE_CHECKING:
    from ..hosting.proxy import HostedGame
    from ..hosting.source_edits import Rewrite


def _listing(rows: list[dict[str, Any]]) -> str:
    lines = [
        f"{row['name']}: " + ", ".join(f"{name} {quote(text)}" for name, text in row["cvars"].items()) for row in rows
    ]
    return "\n".join(lines) or "no preset has been saved"


class KeepingCommands:
    def __init__(self, engine: Engine, presets: Presets, configs: Configs, start_folder: Path) -> None:
        self.recent: tuple[str, ...] = ()  # the preset in use, and the one before it
        self._engine = engine
        self._presets = presets
        self._configs = configs
        self._start_folder = start_folder

    @command("savePreset")
    def save(self, name: PresetName) -> Job[None]:
        """Keep the game's cvars that you have changed as a preset."""
        yield from self._engine.sync_cvars()
        overrides = self._engine.cvars.overrides.in_force
        self._use(self._presets.store(name, {each.name: overrides[each.name].text for each in self._changed()}))

    @command("loadPreset")
    def load(self, call: Call, name: PresetName) -> Job[None]:
        """Set the game's cvars as a preset has them, and reset its others that you have changed."""
        spelt, values = self._presets.find(name)
        yield from self._engine.sync_cvars()
        words: list[tuple[str, ...]] = [("reset", each.name) for each in self._changed() if each.name not in values]
        words += [("set", cvar, text) for cvar, text in values.items()]
        errors: list[str] = []
        yield from self._engine.buffer.execute_all(
            list(map(Statement, words)), call, lambda _, error: errors.append(str(error))
        )
        self._use(spelt)
        if errors:
            raise CommandError(f"the rest of {spelt} is loaded, but {'; '.join(errors[:5])}")

    @command("flipPresets")
    def flip(self, call: Call, first: PresetName | None = None, second: PresetName | None = None) -> Job[str]:
        """Switch between two presets, to compare them: the two that are named, or else the last two that were used."""
        if first is not None and second is not None:
            pair = [self._presets.find(name)[0] for name in (first, second)]
            self.recent = tuple(pair if self.recent[:1] == (pair[0],) else pair[::-1])
        elif first is not None or len(self.recent) < 2:
            raise CommandError("name two presets, or first save or load two")
        yield from self.load(call, self.recent[1])
        return self.recent[0]

    @command("deletePreset")
    def delete(self, name: PresetName) -> None:
        """Delete a preset."""
        spelt = self._presets.store(self._presets.find(name)[0], None)
        self.recent = tuple(each for each in self.recent if each != spelt)

    @command("listPresets", any_time=True, show=_listing)
    def list_presets(self) -> list[dict[str, Any]]:
        """List the presets, with their cvars."""
        return [{"name": name, "cvars": values} for name, values in sorted(self._presets.read().items())]

    @command("exportPreset")
    def export(self, call: Call, name: PresetName, file: FileName) -> str:
        """Write a preset to FILE, as a config for `exec`."""
        text = "".join(
            f"set {quote(cvar)} {quote(value, True)}\n" for cvar, value in self._presets.find(name)[1].items()
        )
        path = file_argument(call, self._start_folder, file)
        return write_for_user(path if path.suffix else Path(f"{path}.cfg"), text.encode())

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

    def names(self) -> list[str]:
        try:
            return sorted(self._presets.read())
        except CommandError as error:
            self._engine.log.warning(str(error))
            return []

    def _use(self, name: str) -> None:
        self.recent = (name, *(each for each in self.recent if each != name))[:2]

    def _changed(self) -> list[Variable]:
        cvars, fixed = self._engine.cvars, CvarFlag.READONLY | CvarFlag.INIT
        return [
            each
            for each in cvars
            if CvarFlag.GAME in each.flags and not each.flags & fixed and each.name in cvars.overrides
        ]

    def _plan(self, names: tuple[str, ...]) -> "Job[tuple[HostedGame, dict[str, Any], list[Rewrite]]]":
        from ..hosting.proxy import HostedGame

        engine, game = self._engine, self._engine.game
        if not isinstance(game, HostedGame):
            raise CommandError("only a pygame game's source is written; `writeConfig` exports a native game's cvars")
        yield from engine.sync_cvars()
        values: dict[str, Any] = {}
        for variable in map(engine.cvars.require, names) if names else self._changed():
            literal, override = (
                game.mirror.literals.get(variable.name),
                engine.cvars.overrides.in_force.get(variable.name),
            )
            if (
                literal is not None and literal.spans
            ):  # The game may have changed it since; what was set is what is meant.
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
