"""Works out the values that a sweep tries."""

from fractions import Fraction

from ..core.cvars.value_types import Choice, Number
from ..core.cvars.variable import CvarFlag, Variable
from ..core.errors import CommandError
from .queries import MAX_SWEEP_COUNT


def why_not_sweepable(variable: Variable) -> str:
    """Return why a sweep cannot vary VARIABLE, or "" if it can."""
    if CvarFlag.GAME not in variable.flags:
        return f"{variable.name} is not one of the game's cvars"
    if variable.flags & (CvarFlag.READONLY | CvarFlag.INIT):
        return f"{variable.name} cannot be changed while the game runs"
    is_number = isinstance(variable.value, int | float) and not isinstance(variable.value, bool)
    if not is_number or isinstance(variable.type, Choice):
        return f"a sweep needs a number, and {variable.name} is a {variable.type.name}"
    return ""


def takes_fractions(variable: Variable) -> bool:
    try:
        variable.type.parse("0.5")
    except ValueError:
        return False
    return True


def sweep_values(variable: Variable, start: float, end: float, count: int) -> list[float]:
    """Return COUNT evenly spaced values from START to END, as `set` would give them to VARIABLE."""
    if why := why_not_sweepable(variable):
        raise CommandError(why)
    if not 1 <= count <= MAX_SWEEP_COUNT:
        raise CommandError(f"sweep COUNT: expected from 1 to {MAX_SWEEP_COUNT}, got {count}")
    for bound in (start, end):
        if (limit := variable.clamp(bound)) != bound:
            side = "least" if bound < limit else "greatest"
            raise CommandError(f"{bound:g} is out of range: the {side} that {variable.name} takes is {limit:g}")
    first, last = Fraction(repr(start)), Fraction(repr(end))  # In floats, 0.1 + 0.2 would not give 0.3.
    points = [first + (last - first) * index / max(1, count - 1) for index in range(count)]
    if not takes_fractions(variable):
        points = [Fraction(round(point)) for point in points]
        if (different := len(set(points))) < count:
            raise CommandError(
                f"{variable.name} takes only whole numbers, so COUNT can be at most {different} for this range"
            )
    try:
        return [variable.type.parse(Number().format(float(point))) for point in points]
    except ValueError as error:
        raise CommandError(f"{variable.name}: {error}") from None
