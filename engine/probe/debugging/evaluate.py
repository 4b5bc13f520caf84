"""Evaluates a user's expression among a game's variables."""

from __future__ import annotations

import math
from typing import Any

from ..errors import summarise
from ..questions import Json
from ..watchdog import call_with_deadline

_MAX_ITEMS = 1_000_000
_MAX_TEXT_LENGTH = 4_000_000
_MAX_DEPTH = 100


class EvaluationError(Exception):
    """The expression is faulty, raised, or did not finish."""


class _NotPlain(Exception):
    """The value cannot be converted to JSON."""


def evaluate(expression: str, scope: dict[str, Any], seconds: float) -> Json:
    """Return the value if JSON can hold it, else its repr. SCOPE is one dict so that comprehensions see all of it."""

    def run() -> Json:
        value = eval(compile(expression.strip(), "<eval>", "eval"), scope)
        try:
            return _plain(value, [_MAX_ITEMS], 0)
        except _NotPlain:
            return _shortened(repr(value))

    try:
        return call_with_deadline(seconds, run)
    except KeyboardInterrupt:
        raise
    except BaseException as error:
        raise EvaluationError(summarise(error)) from None


def _shortened(text: str) -> str:
    return text if len(text) <= _MAX_TEXT_LENGTH else text[:_MAX_TEXT_LENGTH] + "..."


def _plain(value: Any, budget: list[int], depth: int) -> Json:
    """Convert VALUE to JSON types, or raise `_NotPlain`. BUDGET holds the number of items still allowed."""
    budget[0] -= 1
    if budget[0] < 0 or depth > _MAX_DEPTH:
        raise _NotPlain
    if type(value).__module__ == "numpy" and getattr(value, "shape", None) == ():
        value = value.item()
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, str):
        return _shortened(str.__str__(value))
    if isinstance(value, int) and value.bit_length() < 10_000:  # Python refuses to print much longer ones.
        return int(value)
    if isinstance(value, float) and math.isfinite(value):
        return float(value)
    if isinstance(value, (list, tuple)):
        items = tuple.__iter__(value) if isinstance(value, tuple) else value  # pygame-ce's key states refuse `iter`.
        return [_plain(item, budget, depth + 1) for item in items]
    if isinstance(value, dict) and all(isinstance(key, str) for key in value):
        return {key: _plain(item, budget, depth + 1) for key, item in value.items()}
    raise _NotPlain
