"""The values that users and configs gave to cvars.

An override outlives its cvar: it waits for a name that has not appeared yet, and applies again after a restart.
"""

import itertools
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from .names import NameIndex, last_part, matching

_serials = itertools.count()


@dataclass
class Override:
    text: str
    answered: bool = False  # a command is waiting to report how it went
    config_line: str = ""  # file:line, if one of the game's own configs gave it
    as_given: str | None = None  # before a cvar clamped it
    earlier: "Override | None" = None  # for the same name; it stays in force if this one is refused
    refusal: str = ""  # why it could not be applied when its name appeared
    target: str = ""  # the full name that it was applied to
    displaced: "Override | None" = None  # the override that that one had
    value: Any = None  # what it came to there
    serial: int = field(default_factory=lambda: next(_serials))  # The later one wins.

    def with_earlier(self) -> "list[Override]":
        chain = [self]
        while chain[-1].earlier is not None:
            chain.append(chain[-1].earlier)
        return chain


class Overrides:
    def __init__(self) -> None:
        self.in_force: dict[str, Override] = {}  # by full name
        self.waiting: dict[str, Override] = {}  # by the name as it was typed

    def __contains__(self, name: str) -> bool:
        return name in self.in_force

    def hold(self, name: str, override: Override) -> Override:
        """Keep OVERRIDE for the cvar that NAME will turn out to mean."""
        earlier = self.waiting.pop(name, None)
        if override.answered or override.config_line:
            override.earlier = earlier
        elif earlier is not None:  # What the game's own configs say must still be known.
            override.earlier = next((each for each in earlier.with_earlier() if each.config_line), None)
        self.waiting[name] = override
        return override

    def among(self, names: list[str]) -> list[str]:
        """Those of NAMES that have an override, or that a waiting one may mean."""
        index = NameIndex(names)
        awaited = {match for typed in self.waiting for match in index.matching(typed)}
        return [name for name in names if name in awaited or name in self.in_force]

    def claim(self, name: str, rivals: Iterable[str]) -> tuple[list[Override], list[str]]:
        """Take all that was kept for NAME, weakest first, with the other spellings that it was kept under.

        RIVALS are the names that a short name might also mean.
        """
        last = last_part(name)
        rivals = [rival for rival in rivals if last_part(rival) == last]
        spellings = [typed for typed in self.waiting if last_part(typed) == last and matching(typed, rivals) == [name]]
        kept = [self.waiting.pop(typed) for typed in spellings]
        kept += [self.in_force.pop(name)] if name in self.in_force else []
        in_order = sorted((each for newest in kept for each in newest.with_earlier()), key=lambda each: each.serial)
        return in_order, [typed for typed in spellings if typed != name]

    def take_back(self, override: Override, rightful: str | None) -> None:
        """Keep OVERRIDE for the RIGHTFUL name, if any, not the one that took it. The game must then load again."""
        self.in_force.pop(override.target, None)
        if override.displaced is not None:
            self.in_force[override.target] = override.displaced
        if rightful is not None:
            override.earlier, override.refusal, override.serial = self.in_force.get(rightful), "", next(_serials)
            self.in_force[rightful] = override
