"""The numbers in the game's source, as cvars.

A game has thousands, so they are not in the registry. Each gets its `Variable` when it is first asked for.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import partial

from ...probe.numbers.catalog import Amount, Catalog, Entry
from ..errors import CommandError
from .names import matching
from .number_file import NumberFile, NumberPlace
from .value_types import Number, Whole
from .variable import CvarFlag, Literal, Variable


class NumberCvars:
    """Knows the numbers that the game has at the cursor, and their values."""

    def __init__(self) -> None:
        self.on_change: Callable[[str, Amount], None] = lambda name, value: None
        self.files: dict[str, NumberFile] = {}  # by module: the version that the game runs
        self._known: dict[str, NumberFile] = {}  # by key: every version of this run
        self._values: dict[str, Amount] = {}  # of those that have been tuned
        self._variables: dict[str, tuple[NumberFile, Variable]] = {}

    @property
    def known_keys(self) -> list[str]:
        return list(self._known)

    def add(self, catalog: Catalog) -> NumberFile:
        """Make CATALOG the current version of its module."""
        if catalog["key"] not in self._known:
            self._known[catalog["key"]] = NumberFile(catalog)
        file = self.files[catalog["module"]] = self._known[catalog["key"]]
        return file

    def update(self, keys: Iterable[str], values: dict[str, Amount]) -> None:
        """Take in which versions the game runs, and the VALUES of the numbers that it has tuned."""
        # A module that is imported only after the cursor stays, so that its numbers can be set from a loop's start.
        later = {module: file for module, file in self.files.items() if file.file.endswith(".py")}
        self.files = later | {self._known[key].module: self._known[key] for key in keys}
        self._values = dict(values)

    def clear(self) -> None:
        self.files = {}
        self._known = {}
        self._values = {}
        self._variables = {}

    def entries(self) -> Iterator[tuple[NumberFile, Entry]]:
        return ((file, entry) for file in self.files.values() for entry in file.entries.values())

    def listed(self) -> list[str]:
        """Return the numbers that have a name of their own in the source."""
        return [entry.name for _, entry in self.entries() if entry.is_listed]

    def changed(self) -> list[str]:
        """Return the numbers that are not at their default at the cursor."""
        variables = filter(None, map(self.variable, self._values))
        return [variable.name for variable in variables if variable.value != variable.default]

    def matching(self, name: str) -> list[str]:
        """Return the numbers that NAME may mean. A module's or a class's own name wins over the others."""
        entries = [entry for file in self.files.values() for entry in file.ending_with(name)]
        own = matching(name, (entry.name for entry in entries if entry.form == "own"))
        return own or matching(name, (entry.name for entry in entries))

    def file_of(self, name: str) -> NumberFile | None:
        """Return the file that has the number with the full NAME, or None."""
        return next((file for file in self.files.values() if name in file.entries), None)

    def place_of(self, name: str) -> NumberPlace | None:
        file = self.file_of(name)
        return None if file is None else file.place_of(name)

    def name_at(self, name: str, place: NumberPlace | None) -> str:
        """Return the present name of what was called NAME at PLACE. Raise `CommandError` if it is gone."""
        if place is None or place.module not in self.files or name in self.files[place.module].constants:
            return name
        found = self.files[place.module].name_at(place, may_be_edited=True)
        if found is None:
            raise CommandError(f"the line of {name} is gone or has changed")
        return found

    def variable(self, name: str) -> Variable | None:
        """Return the cvar for the number with the full NAME, or None."""
        file = self.file_of(name)
        if file is None:
            return None
        if name not in self._variables or self._variables[name][0] is not file:
            variable = self.new_variable(file, name)
            variable.on_change = partial(self._assigned, name)
            self._variables[name] = file, variable
        variable = self._variables[name][1]
        variable.value = self._values.get(name, file.entries[name].default)
        return variable

    def note_value(self, name: str, value: Amount) -> None:
        self._values[name] = value

    @staticmethod
    def new_variable(file: NumberFile, name: str) -> Variable:
        """Return a cvar for a number, which does nothing when it is assigned."""
        entry = file.entries[name]
        return Variable(
            name,
            file.written.get(name, entry.default),
            Whole() if isinstance(entry.default, int) else Number(),
            entry.help,
            file.module,
            flags=CvarFlag.GAME,
            literals=tuple(Literal.at(file.file, span[0], file.digest, [span]) for span in entry.spans),
            on_written=partial(file.written.__setitem__, name),
            label=entry.label,
        )

    def _assigned(self, name: str, value: Amount) -> None:
        self.note_value(name, value)
        self.on_change(name, value)
