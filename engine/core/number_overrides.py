"""Gives the numbers of a module the values that the user set before it was loaded, as in an earlier run."""

import os
from collections.abc import Callable
from typing import Any

from ..probe.numbers.catalog import Amount, Catalog, Recorded, name_in_replay
from .cvars.names import matching
from .cvars.number_file import NumberFile, NumberPlace
from .cvars.overrides import Override
from .cvars.registry import Cvars
from .cvars.variable import Variable
from .errors import CommandError
from .journal.journal import Edit
from .journal.replay import Replay
from .log import Log


class NumberOverrides:
    """Keeps each override with its number as the file is edited, and reports those whose number is gone."""

    def __init__(self, cvars: Cvars, log: Log, replay: Callable[[], Replay]) -> None:
        self.on_moved: Callable[[dict[str, str | None]], None] = lambda names: None  # new names by old; None drops one
        self.lost: set[str] = set()  # They stay stored, since the line may come back with another branch of the game.
        self._cvars = cvars
        self._numbers = cvars.numbers
        self._overrides = cvars.overrides
        self._log = log
        self._replay = replay

    def starting_values(self, catalog: Catalog) -> dict[str, Amount]:
        """Add the numbers of a module that is about to run, and return the values of those that are overridden."""
        replay = self._replay()
        is_new_version = catalog["module"] in self._numbers.files and catalog["key"] not in self._numbers.known_keys
        if replay.mode != "live" and is_new_version:  # as in a replay on new code
            self.follow_reload(catalog)
        file = self._numbers.add(catalog)
        if replay.mode == "live":
            self._follow_edits_since_last_run(file)
        self._name_placed(file)
        awaited = (name for typed in self._overrides.waiting for name in self._meant_by(typed))
        values = {}
        starting = self._recorded_starts(file)
        for name in dict.fromkeys([*starting, *self._overrides.in_force, *awaited]):
            if name in file.entries:
                variable = self._numbers.new_variable(file, name)
                self._cvars.apply_claimed(variable, self._meant_by, starting)
                if replay.mode == "live":
                    self.record_place(name)
                if variable.value != file.entries[name].default:
                    values[name] = variable.value
                    self._numbers.note_value(name, variable.value)
        return values

    def record_place(self, name: str) -> None:
        """Journal which number starts with NAME's value, or which constant it is, for a replay on edited code."""
        journal = self._replay().journal
        earlier: Recorded | None = journal.tables["numbers"].get(name)
        digests = earlier["digests"] if earlier else []
        for file in self._numbers.files.values():
            if file.digest not in digests and (fingerprint := file.loaded_fingerprint(name)) is not None:
                recorded = Recorded(module=file.module, digests=[*digests, file.digest], fingerprint=fingerprint)
                journal.note("numbers", name, recorded)

    def edit_for(self, name: str, value: Any) -> Edit:
        """Return the edit that sets the cvar NAME. If that is a number, journal which, since a reload may rename it."""
        file = self._numbers.file_of(name)
        if file is None:
            return Edit("set", name, value)
        journal = self._replay().journal
        place = f"{name} {file.digest[:16]}"
        if place not in journal.tables["numbers"] and (fingerprint := file.loaded_fingerprint(name)) is not None:
            journal.note("numbers", place, Recorded(module=file.module, digests=[file.digest], fingerprint=fingerprint))
        return Edit("set", name, value, place=place)

    def _recorded_starts(self, file: NumberFile) -> dict[str, Any]:
        """Return the values that the journal has the numbers of FILE start with, by their present names."""
        tables = self._replay().journal.tables
        starts = {}
        for name, value in tables["starting"].items():
            recorded: Recorded | None = tables["numbers"].get(name)
            if recorded is not None and recorded["module"] == file.module:
                name = name_in_replay(name, recorded, file.digest, file.entries.values()) or ""
            if name in file.entries:
                starts[name] = value
        return starts

    def follow_constant(self, variable: Variable) -> None:
        """Drop the override of a hosted game's constant, which is about to get it, if its assignment was edited."""
        override = self._overrides.in_force.get(variable.name)
        if override is None or not variable.expression or self._replay().mode != "live":
            return
        if not override.expression:  # It was stored without one, and gets it now.
            self.on_moved({variable.name: variable.name})
        elif override.expression != variable.expression:
            self._yield_to_file(variable, variable.literals[0].file)

    def follow_reload(self, catalog: Catalog) -> None:
        """Add a new version of a module. Where the user has edited a tuned number in the file, that edit wins."""
        in_force = self._overrides.in_force
        defaults = {id(each): each.place.fingerprint.default for each in in_force.values() if each.place}
        gone = self._follow_edits(file := self._numbers.add(catalog))
        edited = [
            name
            for name, override in in_force.items()
            if name in file.entries
            and (name in gone or file.entries[name].default != defaults.get(id(override), file.entries[name].default))
        ]
        for name in edited:
            del in_force[name]
        self.on_moved(dict.fromkeys(edited))

    def report_missing_files(self) -> None:
        """Report the overrides whose whole file is gone. Call it once the game has loaded."""
        for name, override in list(self._overrides.in_force.items()):
            place = override.place
            if place is not None and place.module not in self._numbers.files and not os.path.exists(place.file):
                self._report_lost(name)
        if placed := self._overrides.placed:
            self.report_held(placed[0][0], placed[0][1], others=len(placed) - 1)

    def report_held(self, name: str, place: NumberPlace, others: int = 0) -> None:
        """Say that a value which was given by its PLACE waits for its module."""
        more = f", as are {others:,} more" if others else ""
        self._log.warning(f"{place.module} is not loaded, so the value for {name} is held until it is{more}")

    def drop_those_in(self, path: str, why: str) -> None:
        """Forget the overrides of the numbers in the file PATH, and say WHY."""
        in_force = self._overrides.in_force
        for name in [name for name, each in in_force.items() if each.place and each.place.file == path]:
            self._log.warning(f"the value {in_force.pop(name).text} kept for {name} is dropped, because {why}")
            self.on_moved({name: None})

    def _follow_edits_since_last_run(self, file: NumberFile) -> None:
        in_force = self._overrides.in_force
        places = {id(each): each.place for each in in_force.values() if each.place and each.place.module == file.module}
        for name in self._follow_edits(file):
            if name not in file.constants:  # The name has become a constant, which takes the override.
                self._report_lost(name)
        for name, override in list(in_force.items()):
            before = places.get(id(override))
            if before is None or name not in file.entries or before.fingerprint.default == file.entries[name].default:
                continue
            if override.is_from_preset:
                self.on_moved({name: name})  # So that it is stored with the new default.
            else:
                self._yield_to_file(self._numbers.new_variable(file, name), file.file)

    def _yield_to_file(self, variable: Variable, path: str) -> None:
        """Drop VARIABLE's override, because its value has been edited in PATH. What a config sets stays."""
        name = variable.name
        text = self._overrides.in_force[name].text
        if name in self._cvars.configured and variable.type.format(self._cvars.configured[name]) == text:
            return
        del self._overrides.in_force[name]
        self.on_moved({name: None})
        self._log.write(
            "notice", f"The value {text} kept for {name} is dropped, because {os.path.basename(path)} has a new one."
        )

    def _name_placed(self, file: NumberFile) -> None:
        """Let the overrides that a config gave by their places in FILE wait under the names that they now have."""
        placed = self._overrides.placed
        self._overrides.placed = []
        for name, place, override in placed:
            if place.module != file.module:
                self._overrides.placed.append((name, place, override))
                continue
            try:
                self._overrides.hold(self._numbers.name_at(name, place), override)
            except CommandError as error:
                self._log.error(": ".join(filter(None, (override.config_line, f"{error}, so it is not set"))))

    def _follow_edits(self, file: NumberFile) -> list[str]:
        """Rename the overrides whose numbers have other names in FILE, and return those whose numbers are gone."""
        in_force = self._overrides.in_force
        places = {
            name: each.place for name, each in in_force.items() if each.place and each.place.module == file.module
        }
        names = {name: file.name_at(place) for name, place in places.items()}
        renamed = {old: new for old, new in names.items() if new is not None and new != old}
        gone = [name for name, new in names.items() if new is None]
        for name in set(gone).intersection(renamed.values()):
            self._report_lost(name)
            gone.remove(name)
        moved: dict[str, Override] = {new: in_force.pop(old) for old, new in renamed.items()}
        in_force.update(moved)
        for name in filter(None, names.values()):
            in_force[name].place = file.place_of(name)
        self.on_moved({**renamed})
        return gone

    def _report_lost(self, name: str) -> None:
        override = self._overrides.in_force.pop(name)
        assert override.place is not None
        self.lost.add(name)
        self._log.warning(
            f"the value {override.text} kept for {name} is not applied, because its line in "
            f"{os.path.basename(override.place.file)} is gone or has changed. `reset {name}` forgets it."
        )

    def _meant_by(self, typed: str) -> list[str]:
        """Return the numbers that a waiting override's name means.

        A single word is left for a constant or a `Cvar` that is yet to come, and so is a name in another case.
        """
        if "." not in typed and "@" not in typed:
            return []
        names = [name for name in self._numbers.matching(typed) if name.endswith(typed)]
        constants = (name for file in self._numbers.files.values() for name in file.constants)
        return [] if not names or self._cvars.declared_matching(typed) or matching(typed, constants) else names
