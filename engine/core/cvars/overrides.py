"""The values that users and configs gave to cvars.

An override outlives its cvar: it waits for a name that has not appeared yet, and applies again after a restart.
"""

import itertools
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from .names import NameIndex, suffixes
from .number_file import NumberPlace

_serials = itertools.count()


@dataclass
class Override:
    """A value that a user or a config gave to a name, with what came of applying it."""

    text: str
    answered: bool = False  # a command is waiting to report how it went
    config_line: str = ""  # file:line, if one of the game's own configs gave it
    as_given: str | None = None  # before a cvar clamped it
    earlier: "Override | None" = None  # for the same name; it stays in force if this one is refused
    refusal: str = ""  # why it could not be applied when its name appeared
    target: str = ""  # the full name that it was applied to
    displaced: "Override | None" = None  # the override that the target had before
    value: Any = None  # the value that the target got from it
    place: NumberPlace | None = None  # if it is for a number in the source
    expression: int = 0  # its cvar's, when it was made
    is_from_preset: bool = False  # and for a number that has yet to load. It holds even if that number was edited.
    serial: int = field(default_factory=lambda: next(_serials))  # The later one wins.

    def with_earlier(self) -> "list[Override]":
        """Return this override and the earlier ones for the same name, newest first."""
        chain = [self]
        while chain[-1].earlier is not None:
            chain.append(chain[-1].earlier)
        return chain


class Overrides:
    """Stores the overrides that are in force, and those that wait for their cvar to appear."""

    def __init__(self) -> None:
        self.in_force: dict[str, Override] = {}  # by full name
        self.waiting: dict[str, Override] = {}  # by the name as it was typed
        self.placed: list[tuple[str, NumberPlace, Override]] = []  # from `setNumber`, until their modules load
        self._typed_names = NameIndex()  # every name that has been in `waiting`

    def __contains__(self, name: str) -> bool:
        return name in self.in_force

    def hold(self, name: str, override: Override) -> Override:
        """Store OVERRIDE until a cvar that NAME can mean appears."""
        earlier = self.waiting.pop(name, None)
        if override.answered or override.config_line:
            override.earlier = earlier
        elif earlier is not None:  # What the game's own configs say must still be known.
            override.earlier = next((older for older in earlier.with_earlier() if older.config_line), None)
        self.waiting[name] = override
        self._typed_names.add(name)
        return override

    def among(self, names: list[str]) -> list[str]:
        """Return those of NAMES that have an override, or that a waiting override may be meant for."""
        index = NameIndex(names)
        awaited = {match for typed in self.waiting for match in index.matching(typed)}
        return [name for name in names if name in awaited or name in self.in_force]

    def claim(self, name: str, resolve: Callable[[str], list[str]]) -> tuple[list[Override], list[str]]:
        """Remove and return all the overrides for NAME, oldest first, and the other spellings that they were under.

        RESOLVE returns the full names that a typed name may mean.
        """
        spellings = [
            typed
            for suffix in suffixes(name)
            for typed in self._typed_names.equal_to(suffix)
            if typed in self.waiting and resolve(typed) == [name]
        ]
        spellings.sort(key=lambda typed: self.waiting[typed].serial)
        newest = [self.waiting.pop(typed) for typed in spellings]
        if name in self.in_force:
            newest.append(self.in_force.pop(name))
        claimed = [override for head in newest for override in head.with_earlier()]
        claimed.sort(key=lambda override: override.serial)
        return claimed, [typed for typed in spellings if typed != name]

    def take_back(self, override: Override, rightful: str | None) -> None:
        """Undo an OVERRIDE that went to the wrong cvar, and give it to RIGHTFUL, if any. The game must then reload."""
        self.in_force.pop(override.target, None)
        if override.displaced is not None:
            self.in_force[override.target] = override.displaced
        if rightful is not None:
            override.earlier = self.in_force.get(rightful)
            override.refusal = ""
            override.serial = next(_serials)
            self.in_force[rightful] = override
