"""The registry of cvars, and the rules for changing them."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any, Protocol

from ..errors import CommandError, near_matches
from ..log import Log
from .names import NameIndex, ambiguity, last_part, matching
from .numbers import NumberCvars
from .overrides import Override, Overrides
from .value_types import ValueType, frozen
from .variable import CvarFlag, Variable

ENGINE_PREFIX = "framescope."


class _Journal(Protocol):
    @property
    def tables(self) -> Mapping[Any, dict[str, Any]]: ...


class _Replay(Protocol):
    """The part of the journal's cursor that records, and gives back, the value that each cvar started with."""

    @property
    def mode(self) -> str: ...

    @property
    def journal(self) -> _Journal: ...

    def record_start(self, name: str, value: object) -> None: ...


class _NoSuchCvarError(CommandError):
    """Searches for similar names only when its message is read. A config's thousandth error never is."""

    def __init__(self, name: str, suggest: Callable[[str], str]) -> None:
        self._name = name
        self._suggest = suggest

    def __str__(self) -> str:
        return f"no cvar named {self._name}{self._suggest(self._name)}"


class Cvars:
    """Holds the engine's, the game's and the user's cvars, and applies overrides to them."""

    def __init__(self, log: Log, on_edit: Callable[[Variable], None], replay: Callable[[], _Replay]) -> None:
        self.overrides = Overrides()
        self.numbers = NumberCvars()  # They are found by name like the others, but iteration leaves them out.
        self.edits = 0
        self.configured: dict[str, Any] = {}  # what the game's own configs made of a cvar
        self.on_claimed: Callable[[str, str], None] = lambda typed, name: None  # A typed name got its full name.
        self.on_code_edit: Callable[[Variable], None] = lambda variable: None
        self._log = log
        self._on_edit = on_edit
        self._replay = replay
        self._variables: dict[str, Variable] = {}
        self._index = NameIndex()
        self._hidden: list[Variable] = []  # the engine's, renamed while the game has one of the same name

    def __iter__(self) -> Iterator[Variable]:
        return iter(list(self._variables.values()))

    def __len__(self) -> int:
        return len(self._variables)

    def matching(self, name: str) -> list[str]:
        """Return the cvars that NAME may mean. Any other cvar wins over a number in the source."""
        return self.declared_matching(name) or self.numbers.matching(name)

    def declared_matching(self, name: str) -> list[str]:
        """Like `matching`, without numbers. The game's win over the engine's, which `framescope.NAME` reaches."""
        if name.lower() == ENGINE_PREFIX + last_part(name):
            return [other for other in self._index.ending_with(last_part(name)) if self._variables[other].is_engines]
        candidates = self._index.ending_with(name)
        if any(CvarFlag.GAME in self._variables[other].flags for other in candidates):
            candidates = [other for other in candidates if not self._variables[other].is_engines]
        return matching(name, candidates)

    def find(self, name: str) -> Variable | None:
        """Return the cvar that NAME means, or None. Raise `CommandError` if it is ambiguous."""
        matches = self.matching(name)
        if len(matches) > 1:
            raise CommandError(ambiguity(name, matches))
        return self.get(matches[0]) if matches else None

    def get(self, name: str) -> Variable | None:
        """Return the cvar whose full name is exactly NAME, or None."""
        return self._variables.get(name) or self.numbers.variable(name)

    def with_changed_numbers(self) -> list[Variable]:
        """Return the cvars, and after them the numbers that the user has changed."""
        names = dict.fromkeys([*self.overrides.in_force, *self.numbers.changed()])
        return [*self, *filter(None, (self.numbers.variable(name) for name in names if name not in self._variables))]

    def names(self) -> list[str]:
        """Return the names of the cvars, with the numbers that have a name of their own or have been changed."""
        return list(
            dict.fromkeys([*(variable.name for variable in self.with_changed_numbers()), *self.numbers.listed()])
        )

    def require(self, name: str) -> Variable:
        """Return the cvar that NAME means. Raise `CommandError` if there is not exactly one."""
        variable = self.find(name)
        if variable is None:
            raise _NoSuchCvarError(name, self.near)
        return variable

    def tuned(self) -> list[Variable]:
        """Return the game's cvars that the user has changed."""
        fixed = CvarFlag.READONLY | CvarFlag.INIT
        return [
            variable
            for variable in self.with_changed_numbers()
            if CvarFlag.GAME in variable.flags and not variable.flags & fixed and variable.name in self.overrides
        ]

    def chosen_value(self, variable: Variable) -> Any:
        """Return the value that the user gave VARIABLE, even if the game has changed it since, or else its default."""
        override = self.overrides.in_force.get(variable.name)
        return variable.type.parse(override.text) if override else variable.default

    def overrides_to_come(self) -> list[str]:
        """Return the overrides for the parts of the game that have not been loaded yet in this run."""
        return [name for name in self.overrides.in_force if "." in name and self.get(name) is None]

    def near(self, name: str) -> str:
        """Return a "did you mean" ending for a message about NAME, or "". It searches every name."""
        return near_matches(name, (other for other in self.names() if other != name))

    def is_declared(self, name: str) -> bool:
        """Return whether NAME matches a cvar of the engine or the game, and not only one made by `set`."""
        return not all(map(self._is_user_made, self.matching(name)))

    def declare(self, variable: Variable) -> Variable:
        """Register VARIABLE with its override applied. If the name is declared already, the first one serves both."""
        earlier = next((self._variables[name] for name in self._index.equal_to(variable.name)), None)
        if earlier is not None and earlier.is_engines:
            self._hand_over(earlier, variable.name)
        elif earlier is not None and CvarFlag.USER not in earlier.flags:
            if _signature(earlier) != _signature(variable):
                self._log.warning(
                    f"{variable.name} is declared twice, with another default, type or range; the first wins"
                )
            return earlier
        self.remove(variable.name)  # A user cvar's place in the order is not the one that the game chose.
        self.add(variable)
        self.apply_override(variable, self._index)
        variable.on_code_edit = self._edited_by_code
        return variable

    def add(self, variable: Variable) -> None:
        """Register VARIABLE as it is, in place of any cvar of that name. No override is applied."""
        if CvarFlag.GAME in variable.flags:
            for other in (self._variables[name] for name in self._index.equal_to(last_part(variable.name))):
                if other.is_engines and other not in self._hidden:
                    self._hide(other, variable.name)
        if variable.name in self._variables:  # A hosted game's cvar is replaced each time that its value is reported.
            variable.flags |= self._variables[variable.name].flags & CvarFlag.ARCHIVE
        self._variables[variable.name] = variable
        self._index.add(variable.name)

    def remove(self, name: str) -> None:
        self._variables.pop(name, None)
        self._index.discard(name)

    def remove_games(self) -> None:
        """Remove the game's cvars, and give the engine's hidden ones their plain names back."""
        for variable in self:
            if CvarFlag.GAME in variable.flags:
                self.remove(variable.name)
        while self._hidden:
            engine_cvar = self._hidden.pop()
            self.remove(engine_cvar.name)
            engine_cvar.name = engine_cvar.name.removeprefix(ENGINE_PREFIX)
            self.add(engine_cvar)

    def restore(self, stored: dict[str, Override]) -> None:
        """Load the overrides that an earlier run stored under their full names."""
        for name, override in stored.items():
            self.overrides.in_force[name] = override
            if name in self._variables:
                self.apply_override(self._variables[name], NameIndex([name]))
            if self._is_user_made(name):
                self.overrides.hold(name, Override(override.text))

    def apply_override(self, variable: Variable, rivals: NameIndex) -> None:
        """Give a new cvar the value that is waiting for it. RIVALS are all the names that a short name might mean."""

        def resolve(typed: str) -> list[str]:
            return matching(typed, (name for name in rivals.ending_with(typed) if not self._is_user_made(name)))

        self.apply_claimed(variable, resolve, self._replay().journal.tables["starting"])

    def apply_claimed(
        self, variable: Variable, resolve: Callable[[str], list[str]], starting: Mapping[str, Any]
    ) -> None:
        """Like `apply_override`. RESOLVE gives the names that a typed one may mean. STARTING is from the journal."""
        replay = self._replay()
        is_games = CvarFlag.GAME in variable.flags
        is_replayed = is_games and replay.mode != "live"
        # In a replay the cvar starts with its recorded value. An override made since must neither apply nor be lost.
        later = self.overrides.in_force.pop(variable.name, None) if is_replayed else None
        candidates, spellings = self.overrides.claim(variable.name, resolve)
        if later is not None:
            self.overrides.in_force[variable.name] = later
        if is_replayed:
            candidates = [override for override in candidates if not override.config_line]
            if variable.name in starting:
                self.put_back(variable, starting[variable.name])
        for typed in spellings:
            self.on_claimed(typed, variable.name)
            if self._is_user_made(typed):
                self.remove(typed)
        for override in candidates:
            self._try_override(variable, override)
        if is_games and (candidates or (variable.name in starting and not is_replayed)):
            replay.record_start(variable.name, variable.value)

    def _try_override(self, variable: Variable, override: Override) -> None:
        """Write OVERRIDE to VARIABLE, and note in it how that went."""
        override.target = variable.name
        override.displaced = self.overrides.in_force.get(variable.name)
        try:
            self._write(variable, override.text, at_boot=True, config_line=override.config_line)
            override.value = variable.value
        except CommandError as error:
            override.refusal = str(error)
            if override.config_line:
                self._log.error(f"{override.config_line}: {error}")
            elif not override.answered:
                self._log.warning(f"the value kept for {error}")

    def put_back(self, variable: Variable, value: Any) -> None:
        """Give a game's cvar a value from the journal. Warn if the game's code no longer allows that value."""
        try:
            if CvarFlag.GAME in variable.flags:
                variable.assign(variable.clamp(variable.type.accept(frozen(value))))
        except (ValueError, TypeError) as error:
            self._log.warning(f"the value recorded for {variable.name} no longer fits: {error}")

    def create(self, name: str, text: str, config_line: str = "") -> Variable:
        """Make a user cvar. A later declaration takes it over, keeping the value."""
        variable = Variable(name, text, ValueType(), "Made by `set`.", "User", flags=CvarFlag.USER)
        self.add(variable)
        self.overrides.hold(name, Override(text, config_line=config_line))
        return variable

    def forget(self, variable: Variable) -> None:
        """Delete a user cvar."""
        self.remove(variable.name)
        self.overrides.waiting.pop(variable.name, None)
        self.overrides.in_force.pop(variable.name, None)

    def create_unclaimed(self) -> None:
        """Make a user cvar of each stored value that has a plain name and that the game did not declare."""
        for name, override in list(self.overrides.in_force.items()):
            if "." not in name and name not in self.overrides.waiting and not self.declared_matching(name):
                self.create(name, override.text)

    def edit(self, variable: Variable, text: str, at_boot: bool = False, config_line: str = "") -> None:
        """Apply a user's change, and make it an override. It is clamped if need be, or raises `CommandError`."""
        self._write(variable, text, at_boot, config_line)
        self._on_edit(variable)
        if CvarFlag.USER in variable.flags:
            self.overrides.hold(variable.name, Override(text, config_line=config_line))

    def set_by_engine(self, variable: Variable, value: Any) -> None:
        """Apply a change that the engine makes, such as safe mode's. A standalone game archives it."""
        if value != variable.value:
            self.edit(variable, variable.type.format(value), at_boot=True)
            self.on_code_edit(variable)

    def _write(self, variable: Variable, text: str, at_boot: bool, config_line: str) -> None:
        if CvarFlag.READONLY in variable.flags:
            raise CommandError(f"{variable.name} is read-only")
        if CvarFlag.INIT in variable.flags and not at_boot:
            raise CommandError(f"{variable.name} can be set only at boot: start with +set {variable.name} VALUE")
        try:
            requested = variable.type.parse(text)
        except ValueError as error:
            raise CommandError(f"{variable.name}: {error}") from None
        value = variable.clamp(requested)
        if value != requested:
            shown = variable.type.format(requested)
            limit = variable.type.format(value)
            where = f"{config_line}: " if config_line else ""
            self._log.warning(f"{where}{variable.name}: {shown} is out of range, so it is clamped to {limit}")
        variable.assign(value)
        self.edits += 1
        if config_line:
            self.configured[variable.name] = value
        is_held = CvarFlag.USER in variable.flags  # Its waiting override reports any refusal.
        if value == variable.default and value == requested:
            self.overrides.in_force.pop(variable.name, None)
        else:
            place = self.numbers.place_of(variable.name)
            self.overrides.in_force[variable.name] = Override(
                variable.text, answered=is_held, as_given=text, place=place, expression=variable.expression
            )

    def _hand_over(self, engine_cvar: Variable, games_name: str) -> None:
        """Give the game an engine cvar's name, with the override that the user made under that name."""
        engine_cvar.assign(engine_cvar.default)
        if (override := self.overrides.in_force.pop(engine_cvar.name, None)) is not None:
            self.overrides.in_force[games_name] = replace(override, text=override.as_given or override.text)
        self._hide(engine_cvar, games_name)

    def _hide(self, engine_cvar: Variable, games_name: str) -> None:
        """Rename the engine's cvar, so that its plain name means the game's."""
        self.remove(engine_cvar.name)
        engine_cvar.name = ENGINE_PREFIX + engine_cvar.name
        self.add(engine_cvar)
        self._hidden.append(engine_cvar)
        self._log.info(f"The game declares {games_name}, so the engine's cvar of that name is now {engine_cvar.name}.")
        if (override := self.overrides.in_force.get(engine_cvar.name)) is not None:
            engine_cvar.try_text(override.text)

    def _edited_by_code(self, variable: Variable) -> None:
        self.on_code_edit(variable)

    def _is_user_made(self, name: str) -> bool:
        return name in self._variables and CvarFlag.USER in self._variables[name].flags


def _signature(variable: Variable) -> tuple[Any, ...]:
    return variable.default, variable.type, variable.minimum, variable.maximum
