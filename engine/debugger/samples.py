"""An expression that the probe evaluates after frames, and how its results read."""

import itertools
import json
import warnings
from abc import ABC, abstractmethod
from typing import Any

from ..core.errors import CommandError
from ..probe.frame_request import SampleMode
from ..probe.observations import SampleResult

LONGEST_EXPRESSION = 2000

_serials = itertools.count()


class Sampled(ABC):
    how: SampleMode = "value"

    def __init__(self, expression: str) -> None:
        self.expression = expression
        self.endless = ""  # the error that ended its use
        self.serial = next(_serials)

    def wants(self, frame: int) -> bool:
        """Of those that a seek passes through."""
        return False

    @abstractmethod
    def take(self, frame: int, result: SampleResult, has_just_run: bool) -> None:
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


def error_in(result: SampleResult) -> str:
    return result["error"] if isinstance(result, dict) and "error" in result else ""


def is_fatal(result: SampleResult) -> bool:
    """Return whether RESULT is an error after which the expression must not be tried again."""
    return isinstance(result, dict) and "error" in result and result.get("is_fatal", False)


def as_plain(result: SampleResult) -> Any:
    """For JSON. What it cannot hold is a text, and an error is nothing."""
    return result.get("text") if isinstance(result, dict) else result


def as_text(result: SampleResult) -> str:
    if isinstance(result, dict):
        return result["text"] if "text" in result else result["error"]
    if isinstance(result, list):
        return f"({', '.join(map(as_text, result))})"
    if isinstance(result, str):
        return json.dumps(result, ensure_ascii=False)
    return f"{result:.7g}" if isinstance(result, float) else str(result)
