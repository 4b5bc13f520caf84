"""Lists the cvars that are written in a file, and those that drive an object."""

import os
from typing import NamedTuple

from ..core.cvars.registry import Cvars
from ..core.cvars.variable import Variable
from ..core.engine import Engine
from ..core.jobs import Job
from ..probe.source.lines import Span


class WrittenNumber(NamedTuple):
    """One place in a file where a cvar's number is written."""

    variable: Variable
    span: Span


class Drivers(NamedTuple):
    """The cvars that drive an object, likeliest first."""

    title: str  # the name of its class
    likely: list[Variable]
    others: list[Variable]  # such as indexes, colours and starting values of 0


def files_with_numbers(cvars: Cvars) -> list[str]:
    constants = (literal.file for variable in cvars for literal in variable.literals)
    return list(dict.fromkeys([*(file.file for file in cvars.numbers.files.values()), *constants]))


def numbers_in(cvars: Cvars, path: str, lines: range) -> list[WrittenNumber]:
    """Return the numbers that can be set on LINES of the file PATH, in the order of the source."""
    found: dict[Span, Variable] = {}
    for file in cvars.numbers.files.values():
        if os.path.normcase(file.file) != os.path.normcase(path):
            continue
        for entry in (*file.entries.values(), *file.constant_entries.values()):
            spans = [(span[0], span[1], span[2], span[3]) for span in entry.spans if span[0] in lines]
            variable = cvars.get(entry.name) if spans else None
            if variable is not None:
                # Of a constant that is assigned twice, only the assignment that ran last can be set.
                own = {span for literal in variable.literals for span in literal.spans}
                found.update(dict.fromkeys(own.intersection(spans), variable))
    return [WrittenNumber(found[span], span) for span in sorted(found)]


def drivers_of(engine: Engine, path: str) -> Job[Drivers]:
    """Ask the probe which cvars drive the object at PATH."""
    ranking = yield from engine.require_game().answer_to({"kind": "tunables", "path": path}, holds=False)
    variables = [engine.cvars.get(name) for name in ranking["names"]]
    count = ranking["likely"]
    return Drivers(ranking["title"], list(filter(None, variables[:count])), list(filter(None, variables[count:])))
