"""All the cvars, and the user's overrides of them.

An override outlives its cvar: it waits for a name that has not appeared yet, and applies again after a restart.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from .cvar import CvarFlag, Variable
from .errors import CommandError, near_matches
from .log import Log
from .values import ValueType


@dataclass
class Override:
    text: str
    answered: bool = False  # a command is waiting to report how it went
    earlier: "Override | None" = None  # for the same name; it stays in force if this one is refused
    refusal: str = ""  # why it could not be applied when its name appeared
    target: str = ""  # the full name that it was applied to
    displaced: "Override | None" = None  # the override that that one had
    value: Any = None  # what it came to there

    def in_order(self) -> "list[Override]":
        chain = [self]
        while chain[-1].earlier is not None:
            chain.append(chain[-1].earlier)
        return chain[::-1]


def matching(name: str, known: Iterable[str]) -> list[str]:
    """The best matches: exact case before any case, and a whole name before a dotted suffix."""
    names = list(known)
    for fold in (str, str.lower):
        wanted = fold(name)
        whole = [other for other in names if fold(other) == wanted]
        found = whole or [other for other in names if fold(other).endswith("." + wanted)]
        if found:
            return found
    return []


def ambiguity(name: str, matches: list[str]) -> str:
    more = f" and {len(matches) - 6} more" if len(matches) > 6 else ""
    return f"{name} could be {', '.join(matches[:6])}{more}; give more of the name"


class Cvars:
    def __init__(self, log: Log, on_edit: Callable[[Variable], None]) -> None:
        self.overrides: dict[str, Override] = {}
        self.waiting: dict[str, Override] = {}  # by the name as it was typed
        self.on_claimed: Callable[[str, str], None] = lambda typed, name: None  # A short name has found its cvar.
        self._log = log
        self._on_edit = on_edit
        self._variables: dict[str, Variable] = {}

    def __iter__(self) -> Iterator[Variable]:
        return iter(list(self._variables.values()))

    def __len__(self) -> int:
        return len(self._variables)

    def find(self, name: str) -> Variable | None:
        if name in self._variables:
            return self._variables[name]
        matches = matching(name, self._variables)
        if len(matches) > 1:
            raise CommandError(ambiguity(name, matches))
        return self._variables[matches[0]] if matches else None

    def require(self, name: str) -> Variable:
        variable = self.find(name)
        if variable is None:
            raise CommandError(f"no cvar named {name}{self.near(name)}")
        return variable

    def near(self, name: str) -> str:
        return near_matches(name, self._variables)

    def declare(self, variable: Variable) -> Variable:
        """Register VARIABLE with its override applied. If the name is declared already, the first one serves both."""
        earlier = next((other for other in self if other.name.lower() == variable.name.lower()), None)
        if earlier is None or CvarFlag.USER in earlier.flags:
            self.add(variable)
            self.apply_override(variable, self._variables)
            return variable
        if _signature(earlier) != _signature(variable):
            self._log.warning(f"{variable.name} is declared twice, with another default, type or range; the first wins")
        return earlier

    def add(self, variable: Variable) -> None:
        self._variables[variable.name] = variable

    def remove(self, name: str) -> None:
        self._variables.pop(name, None)

    def remove_games(self) -> None:
        for variable in self:
            if CvarFlag.GAME in variable.flags:
                self.remove(variable.name)

    def hold(self, name: str, text: str, answered: bool = False) -> Override:
        """Keep TEXT for the cvar that NAME will turn out to mean."""
        earlier = self.waiting.pop(name, None)  # The newest goes last, and so wins.
        override = self.waiting[name] = Override(text, answered, earlier if answered else None)
        return override

    def restore(self, stored: dict[str, str]) -> None:
        """Take overrides from an earlier run, by their full names."""
        for name, text in stored.items():
            self.overrides[name] = Override(text)
            if name in self._variables:
                self.apply_override(self._variables[name], self._variables)

    def overridden_among(self, names: list[str]) -> list[str]:
        awaited = {match for typed in self.waiting for match in matching(typed, names)}
        return [name for name in names if name in awaited or name in self.overrides]

    def apply_override(self, variable: Variable, rivals: Iterable[str]) -> None:
        """Give a new cvar the value that was kept for it. RIVALS are the names that a short name might also mean."""
        declared = [name for name in rivals if not self._is_user_made(name)]
        candidates = self.overrides.pop(variable.name).in_order() if variable.name in self.overrides else []
        for typed in list(self.waiting):
            if matching(typed, declared) == [variable.name]:
                candidates += self.waiting.pop(typed).in_order()
                if typed != variable.name:
                    self.on_claimed(typed, variable.name)
                    if self._is_user_made(typed):
                        self.remove(typed)
        for override in candidates:
            override.target, override.displaced = variable.name, self.overrides.get(variable.name)
            try:
                self._write(variable, self._checked(variable, override.text, at_boot=True))
                override.value = variable.value
            except CommandError as error:
                override.refusal = str(error)
                if not override.answered:
                    self._log.warning(f"the value kept for {error}")

    def take_back(self, override: Override, rightful: str | None) -> None:
        """Keep OVERRIDE for the RIGHTFUL name, if any, not the one that took it. The game must then load again."""
        self.overrides.pop(override.target, None)
        if override.displaced is not None:
            self.overrides[override.target] = override.displaced
        if rightful is not None:
            override.earlier, override.refusal = self.overrides.get(rightful), ""
            self.overrides[rightful] = override

    def create(self, name: str, text: str) -> Variable:
        """Make a user cvar. A later declaration takes it over, keeping the value."""
        variable = Variable(name, text, ValueType(), "Made by `set`.", "User", flags=CvarFlag.USER)
        self.add(variable)
        self.hold(name, text)
        return variable

    def create_unclaimed(self) -> None:
        """Stored values with a plain name that the game did not declare were user cvars."""
        for name, override in list(self.overrides.items()):
            if "." not in name and name not in self.waiting and not matching(name, self._variables):
                self.create(name, override.text)

    def edit(self, variable: Variable, text: str, at_boot: bool = False) -> None:
        """A user's change. It is refused or clamped as need be, and becomes an override."""
        self._write(variable, self._checked(variable, text, at_boot))
        if CvarFlag.USER in variable.flags:
            self.hold(variable.name, text)

    def _checked(self, variable: Variable, text: str, at_boot: bool) -> Any:
        if CvarFlag.READONLY in variable.flags:
            raise CommandError(f"{variable.name} is read-only")
        if CvarFlag.INIT in variable.flags and not at_boot:
            raise CommandError(f"{variable.name} can be set only at boot: start with +set {variable.name} VALUE")
        try:
            wanted = variable.type.parse(text)
        except ValueError as error:
            raise CommandError(f"{variable.name}: {error}") from None
        value = variable.clamp(wanted)
        if value != wanted:
            shown, limit = variable.type.format(wanted), variable.type.format(value)
            self._log.warning(f"{variable.name}: {shown} is out of range, so it is clamped to {limit}")
        return value

    def _write(self, variable: Variable, value: Any) -> None:
        variable.assign(value)
        if value == variable.default:
            self.overrides.pop(variable.name, None)
        else:
            self.overrides[variable.name] = Override(variable.type.format(value))
        self._on_edit(variable)

    def _is_user_made(self, name: str) -> bool:
        return name in self._variables and CvarFlag.USER in self._variables[name].flags


def _signature(variable: Variable) -> tuple[Any, ...]:
    return variable.default, variable.type, variable.minimum, variable.maximum
