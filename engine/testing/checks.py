"""The assertions of a saved test, and how their values are written in Python."""

import ast
import json
import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple

from ..core.errors import CommandError, quoted
from ..debugger.samples import checked
from .queries import COMPARISONS

_IDENTITY_TESTS = {"==": "is", "!=": "is not"}


class Check(NamedTuple):
    """An expression in the game, and what is expected of its value."""

    expression: str
    comparison: str
    expected: Any  # plain data, as `valueOf` gives it

    @property
    def is_approximate(self) -> bool:
        """Whether it tests floats for equality. Their last digits may differ on another machine."""
        values = self.expected if isinstance(self.expected, list) else [self.expected]
        kinds = set(map(type, values))
        return self.comparison in _IDENTITY_TESTS and float in kinds and kinds <= {int, float}

    def as_assertion(self) -> str:
        """Return the `assert` statement, for a test in which `game` is what `launch` gave."""
        comparison = self.comparison
        expected = as_python(self.expected)
        if self.expected is None or isinstance(self.expected, bool):
            comparison = _IDENTITY_TESTS.get(comparison, comparison)
        elif self.is_approximate:
            expected = f"pytest.approx({expected})"
        return f"assert game.value({as_python(self.expression)}) {comparison} {expected}"


def parse_checks(words: Sequence[str]) -> list[Check]:
    """Read WORDS in threes: an expression, a comparison and a Python literal. Raise `CommandError` if one is wrong."""
    if len(words) % 3:
        raise CommandError('each check is three words: an expression, a comparison and a value, as in "len(foes)" < 5')
    checks = []
    for expression, comparison, literal in zip(words[::3], words[1::3], words[2::3], strict=True):
        try:
            checks.append(_parse_check(expression, comparison, literal))
        except CommandError as error:
            raise CommandError(f"{quoted(expression)}: {error}") from None
    return checks


def as_python(value: Any) -> str:
    """Return plain data as a Python literal, on one line. Text gets double quotes where it can."""
    if isinstance(value, list):
        return f"[{', '.join(map(as_python, value))}]"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{as_python(key)}: {as_python(item)}" for key, item in value.items()) + "}"
    literal = repr(value)
    return f'"{literal[1:-1]}"' if isinstance(value, str) and '"' not in value else literal


def _parse_check(expression: str, comparison: str, literal: str) -> Check:
    if comparison not in COMPARISONS:
        raise CommandError(f"expected one of {' '.join(COMPARISONS)}, got {quoted(comparison)}")
    try:
        with warnings.catch_warnings(action="ignore"):
            # By way of JSON, as the game's value comes, so that a tuple is a list on both sides.
            expected = json.loads(json.dumps(ast.literal_eval(literal.strip()), allow_nan=False))
    except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
        raise CommandError(
            f'expected a value such as 3, 0.5, True, None, [1, 2] or "text" with its quotes, got {quoted(literal)}'
        ) from None
    if comparison not in _IDENTITY_TESTS and (expected is None or isinstance(expected, dict)):
        raise CommandError(f"{quoted(literal)} can be compared only with == or !=")
    return Check(checked(expression), comparison, expected)
