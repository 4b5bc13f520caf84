"""The commands that save, load and compare presets."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from ...core.commands.parser import Statement, quote
from ...core.commands.registry import Call, FileName, PresetName, command
from ...core.cvars.overrides import Override
from ...core.engine import Engine
from ...core.errors import CommandError
from ...core.jobs import Job
from ..storage.file_io import file_argument, write_for_user
from .config_file import set_line
from .configs import Configs
from .presets import Presets


def _listing(rows: list[dict[str, Any]]) -> str:
    lines = [
        f"{row['name']}: " + ", ".join(f"{name} {quote(text)}" for name, text in row["cvars"].items()) for row in rows
    ]
    return "\n".join(lines) or "no preset has been saved"


class PresetCommands:
    """Provides the commands for presets."""

    def __init__(self, engine: Engine, presets: Presets, configs: Configs, start_folder: Path) -> None:
        self._engine = engine
        self._presets = presets
        self._configs = configs
        self._start_folder = start_folder

    @command("savePreset")
    def save(self, name: PresetName) -> Job[None]:
        """Keep the game's cvars that you have changed as a preset."""
        yield from self._engine.sync_cvars()
        cvars = self._engine.cvars
        names = [*(variable.name for variable in cvars.tuned()), *cvars.overrides_to_come()]
        overrides = {cvar: cvars.overrides.in_force[cvar] for cvar in names}
        places = {cvar: override.place for cvar, override in overrides.items() if override.place is not None}
        texts = {cvar: override.text for cvar, override in overrides.items()}
        self._presets.mark_used(self._presets.store(name, texts, places))

    @command("loadPreset")
    def load(self, call: Call, name: PresetName) -> Job[None]:
        """Set the game's cvars as a preset has them, and reset its others that you have changed."""
        stored_name, stored = self._presets.find(name)
        yield from self._engine.sync_cvars()
        cvars = self._engine.cvars
        places = self._presets.places().get(stored_name, {})
        errors: list[Exception] = []
        values = {}
        for cvar in cvars.overrides_to_come():
            del cvars.overrides.in_force[cvar]
            self._configs.keep(call, cvar, None, archived=False)
        for cvar, text in stored.items():
            if cvar in places and places[cvar].module not in cvars.numbers.files:  # It applies once that is loaded.
                cvars.overrides.in_force[cvar] = Override(text, place=places[cvar], is_from_preset=True)
                self._configs.keep(call, cvar, text, archived=False)
                continue
            try:
                values[cvars.numbers.name_at(cvar, places.get(cvar))] = text
            except CommandError as error:
                errors.append(error)
        others = [variable.name for variable in cvars.tuned() if variable.name not in values]
        statements = [Statement(("reset", cvar)) for cvar in others]
        statements += [Statement(("set", cvar, text)) for cvar, text in values.items()]
        yield from self._engine.buffer.execute_all(
            statements, replace(call, in_batch=True), lambda _, error: errors.append(error)
        )
        yield from self._engine.sync_cvars()
        self._presets.mark_used(stored_name)
        if errors:
            raise CommandError(f"the rest of {stored_name} is loaded, but {'; '.join(map(str, errors[:5]))}")

    @command("flipPresets")
    def flip(self, call: Call, first: PresetName | None = None, second: PresetName | None = None) -> Job[str]:
        """Switch between two presets, to compare them: the two that are named, or else the last two that were used."""
        if first is not None and second is not None:
            pair = [self._presets.find(name)[0] for name in (first, second)]
            if self._presets.recent[:1] != (pair[0],):  # FIRST is not in use, so it is the one to load.
                pair.reverse()
            self._presets.recent = tuple(pair)
        elif first is not None or len(self._presets.recent) < 2:
            raise CommandError("name two presets, or first save or load two")
        yield from self.load(call, self._presets.recent[1])
        return self._presets.recent[0]

    @command("deletePreset")
    def delete(self, name: PresetName) -> None:
        """Delete a preset."""
        stored_name = self._presets.store(self._presets.find(name)[0], None, {})
        self._presets.recent = tuple(other for other in self._presets.recent if other != stored_name)

    @command("listPresets", any_time=True, show=_listing)
    def list_presets(self) -> list[dict[str, Any]]:
        """List the presets, with their cvars."""
        return [{"name": name, "cvars": values} for name, values in sorted(self._presets.read().items())]

    @command("exportPreset")
    def export(self, call: Call, name: PresetName, file: FileName) -> str:
        """Write a preset to FILE, as a config for `exec`."""
        stored_name, values = self._presets.find(name)
        places = self._presets.places().get(stored_name, {})
        text = "".join(set_line("set", cvar, value, places.get(cvar)) + "\n" for cvar, value in values.items())
        path = file_argument(call, self._start_folder, file)
        return write_for_user(path if path.suffix else Path(f"{path}.cfg"), text.encode())

    def names(self) -> list[str]:
        """Return the presets' names, for completion."""
        try:
            return sorted(self._presets.read())
        except CommandError as error:
            self._engine.log.warning(str(error))
            return []
