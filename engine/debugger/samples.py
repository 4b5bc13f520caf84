"""An expression that the probe evaluates after frames, and how its results read."""

import itertools
import json
import warnings
from abc import ABC, abstractmethod
from typing import Any

from ..core.errors import CommandError

LONGEST_EXPRESSION = 2000

_serials = itertools.count()


class Sampled(ABC):
    how = "value"  # or place, truth or change: see the probe's `sampling`

    def __init__(self, expression: str) -> None:
        self.expression = expression
        self.endless = ""  # the error that ended its use
        self.serial = next(_serials)

    def wants(self, frame: int) -> bool:
        """Of those that a seek passes through."""
        return False

    @abstractmethod
    def take(self, frame: int, result: Any, has_just_run: bool) -> None:
        """Unless the frame HAS_JUST_RUN in the user's sight, the game was only put there, or edited there."""


def checked(expression: str) -> str:
    expression = expression.strip()
    if len(expression) > LONGEST_EXPRESSION:
        raise CommandError(f"an expression has at most {LONGEST_EXPRESSION:,} characters")
    try:
        with warnings.catch_warnings(action="ignore"):
            compile(expression, "<eval>", "eval")
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise CommandError(f"SyntaxError: {getattr(error, 'msg', 'it is nested too deeply')}") from None
    return expression


def error_in(result: Any) -> str:
    return str(result.get("error", "")) if isinstance(result, dict) else ""


def as_plain(result: Any) -> Any:
    """For JSON. What it cannot hold is a text, and an error is nothing."""
    return result.get("text") if isinstance(result, dict) else result


def as_text(result: Any) -> str:
    if isinstance(result, dict):
        return str(result.get("text", result.get("error")))
    if isinstance(result, list):
        return f"({', '.join(map(as_text, result))})"
    if isinstance(result, str):
        return json.dumps(result, ensure_ascii=False)
    return f"{result:.7g}" if isinstance(result, float) else str(result)
