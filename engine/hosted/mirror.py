"""Mirrors a hosted game's constants and class attributes as cvars."""

from collections.abc import Callable, Collection
from functools import partial
from typing import Any

from ..core.cvars.names import NameIndex
from ..core.cvars.registry import Cvars
from ..core.cvars.value_types import Color, Integer, Number, ValueType, Vector, Whole, frozen, type_of
from ..core.cvars.variable import CvarFlag, Literal, Variable
from ..probe.protocol import Tunable


class CvarMirror:
    """Adds, updates and removes one cvar for each tunable that the game reports."""

    def __init__(
        self, cvars: Cvars, write: Callable[[str, Any], None], before_override: Callable[[Variable], None]
    ) -> None:
        self._mirrored: set[str] = set()
        # What has been written into the source, which makes it the default, by name and by version of the file.
        self._written: dict[tuple[str, str], Any] = {}
        self._before_override = before_override
        self._cvars = cvars
        self._write = write
        self._names: dict[str, None] = {}
        self._index = NameIndex()  # of the same names
        self._added_early: set[str] = set()

    def overridden(self, names: list[str], recorded: Collection[str]) -> list[str]:
        """Return those of a module's NAMES that the user has set, in this run or in the RECORDED one."""
        self._names.update(dict.fromkeys(names))
        for name in names:
            self._index.add(name)
        overridden = {*self._cvars.overrides.among(list(self._names)), *recorded}
        return [name for name in names if name in overridden]

    def starting_value(self, tunable: Tunable) -> Any:
        """Add the cvar for an overridden TUNABLE that the game has just assigned, and return the user's value."""
        variable = self._variable(tunable)
        self._cvars.add(variable)
        self._added_early.add(variable.name)
        self._before_override(variable)
        self._cvars.apply_override(variable, self._index)
        variable.on_change = partial(self._write, variable.name)
        return variable.value

    def update(self, changes: list[Tunable], is_everything: bool) -> None:
        """Apply CHANGES to the cvars. If they are everything that the game has, remove all other mirrored cvars."""
        if is_everything:
            for name in self._mirrored - {tunable["name"] for tunable in changes}:
                self._cvars.remove(name)
        for tunable in changes:
            if tunable["value"] is None:
                self._cvars.remove(tunable["name"])
            else:
                variable = self._variable(tunable)
                if variable.name in self._added_early:  # So that the cvars are listed in the order of the source.
                    self._added_early.remove(variable.name)
                    self._cvars.remove(variable.name)
                variable.on_change = partial(self._write, variable.name)
                self._cvars.add(variable)

    def _variable(self, tunable: Tunable) -> Variable:
        name = tunable["name"]
        value = tunable["value"]
        self._mirrored.add(name)
        default = value if tunable["default"] is None else tunable["default"]
        value_type = _common_type(default, value)
        if value_type is None:  # The game has put something quite different there.
            default = value
            value_type = type_of(value)
        version = name, tunable["digest"]
        variable = Variable(
            name,
            self._written.get(version, frozen(default)),
            _with_fractions(value_type),
            tunable["help"],
            name.rpartition(".")[0],
            flags=CvarFlag.GAME,
            literals=(Literal.at(tunable["file"], tunable["line"], tunable["digest"], tunable["literals"]),),
            on_written=partial(self._written.__setitem__, version),
            expression=0 if version in self._written else tunable["expression"],
        )
        variable.value = frozen(value)
        return variable


def _with_fractions(value_type: ValueType) -> ValueType:
    """Return a type that also takes fractions. `SPEED = 5` does not say that the speed must be whole."""
    if isinstance(value_type, Vector):
        return Vector(value_type.length, _with_fractions(value_type.element))
    return Whole() if isinstance(value_type, Integer) else value_type


def _common_type(default: Any, value: Any) -> ValueType | None:
    """Return a type that holds both values, if there is one. For example, `x = 0` may become 0.5."""
    first = type_of(default)
    second = type_of(value)
    if first == second:
        return first
    if {first, second} == {Integer(), Number()}:
        return first
    if isinstance(default, str) and isinstance(value, str):
        return ValueType()
    if isinstance(first, Color | Vector) and isinstance(default, list) and isinstance(value, list):
        whole = all(isinstance(part, int) for part in default)
        return Vector(len(value), Integer() if whole else Number()) if len(default) == len(value) else None
    return None
