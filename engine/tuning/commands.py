"""The commands that find a game's numbers, and the one that replays with a number that was used up."""

import os
import re
import sys
from pathlib import Path
from typing import Any

from ..core.commands.registry import CvarName, Expression, command
from ..core.cvars.variable import CvarFlag, Variable
from ..core.engine import Engine
from ..core.errors import CommandError, counted, near_matches
from ..core.file_names import files_named
from ..core.jobs import Job
from ..history.seek import Seeker
from ..probe.source.lines import Span
from .listing import drivers_of, files_with_numbers, numbers_in


def _row(variable: Variable, span: Span | None = None) -> dict[str, Any]:
    literal = variable.literals[0] if variable.literals else None
    span = span or (literal.spans[0] if literal and literal.spans else None)
    return {
        "name": variable.name,
        "value": variable.value,
        "default": variable.default,
        "file": literal and literal.file,
        "line": span[0] if span else literal and literal.line,
        "column": span and span[1] + 1,
    }


def _listing(rows: list[dict[str, Any]]) -> str:
    places = [f"{os.path.basename(row['file'] or '')}:{row['line']}" if row["file"] else "" for row in rows]
    width = max(map(len, places), default=0)
    lines = []
    for place, row in zip(places, rows, strict=True):
        default = "" if row["value"] == row["default"] else f"  (default {row['default']!r})"
        lines.append(f"{place:<{width}}  {row['name']}  {row['value']!r}{default}")
    return "\n".join([*lines, counted(len(rows), "number")])


class NumberCommands:
    """Provides `literals`, `tunables` and `applyFromStart`."""

    def __init__(self, engine: Engine, seeker: Seeker, start_folder: Path) -> None:
        self._engine = engine
        self._seeker = seeker
        self._start_folder = start_folder

    @command("literals", at_line=True, show=_listing)
    def literals(self, place: str) -> Job[list[dict[str, Any]]]:
        """List every number that can be set at PLACE, which is FILE or FILE:LINE, with the name that sets it."""
        self._engine.require_game()
        yield from self._engine.sync_cvars()
        found = re.fullmatch(r"(.+):(\d{1,9})", place)
        lines = range(int(found[2]), int(found[2]) + 1) if found else range(sys.maxsize)
        file = self._loaded_file(found[1] if found else place)
        return [_row(variable, span) for variable, span in numbers_in(self._engine.cvars, file, lines)]

    @command("tunables", at_line=True, show=_listing)
    def tunables(self, path: Expression) -> Job[list[dict[str, Any]]]:
        """List the values that drive the object at PATH, likeliest first."""
        yield from self._engine.sync_cvars()
        drivers = yield from drivers_of(self._engine, path)
        return [_row(variable) for variable in (*drivers.likely, *drivers.others)]

    @command("applyFromStart")
    def apply_from_start(self, *names: CvarName) -> Job[None]:
        """Replay the same input from frame 0, with NAMES as they are now. Alone: with those that were used up."""
        engine = self._engine
        engine.require_game()
        yield from engine.sync_cvars()
        variables = [engine.cvars.require(name) for name in names or engine.tuning.notes]
        if not variables:
            raise CommandError("every change has reached all of the game; name the cvars to apply from the start")
        if others := [variable.name for variable in variables if CvarFlag.GAME not in variable.flags]:
            raise CommandError(f"{others[0]} is not one of the game's cvars")
        yield from engine.until_between_frames()
        frame = engine.frame
        replay = engine.replay
        replay.flush_hash()
        for variable in variables:
            value = engine.cvars.chosen_value(variable)
            if engine.cvars.numbers.file_of(variable.name) is not None:
                engine.tuning.overrides.record_place(variable.name)
            engine.journal.note("starting", variable.name, value)
            replay.forget(0, variable.name)
            if any(edit.kind == "set" and edit.name == variable.name for edit in engine.journal.edits.get(0, ())):
                engine.journal.record_edit(0, engine.tuning.overrides.edit_for(variable.name, value))
        self._seeker.checkpoints.drop_after(-1)
        self._seeker.go(frame, must_restore=True)
        yield from self._seeker.arrival()
        engine.require_no_failure()
        yield from engine.sync_cvars()

    def _loaded_file(self, typed: str) -> str:
        """Return the one of the game's files that TYPED is a path to, or the end of a path to."""
        game = self._engine.require_game()
        files = list(dict.fromkeys([*files_with_numbers(self._engine.cvars), *game.sources()]))
        whole = os.path.realpath(self._start_folder / os.path.expanduser(typed))
        found = [file for file in files if os.path.realpath(file) == whole]
        found = found or files_named(typed, files)
        if len(found) > 1:
            raise CommandError(f"{typed} could be {' or '.join(found[:4])}; give more of its path")
        if not found:
            hint = near_matches(os.path.basename(typed), map(os.path.basename, files))
            raise CommandError(f"the game has not loaded {typed} by this frame, or has no numbers to set in it{hint}")
        return found[0]
