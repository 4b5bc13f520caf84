"""The base class of expressions that the probe evaluates after frames, and helpers for their results."""

import itertools
import json
import warnings
from abc import ABC, abstractmethod
from typing import Any

from ..core.errors import CommandError
from ..probe.frame_request import SampleMode
from ..probe.observations import SampleResult

MAX_EXPRESSION_LENGTH = 2000

_serials = itertools.count()


class Sampled(ABC):
    """An expression that is evaluated after each frame: a watch, a condition or a search."""

    how: SampleMode = "value"

    def __init__(self, expression: str) -> None:
        self.expression = expression
        self.fatal_error = ""  # After this, it is not evaluated again.
        self.serial = next(_serials)

    def needs_frame(self, frame: int) -> bool:
        """Return whether it must be evaluated at FRAME even if a seek only passes through."""
        return False

    @abstractmethod
    def take(self, frame: int, result: SampleResult, has_just_run: bool) -> None:
        """Receive the RESULT at FRAME. HAS_JUST_RUN is false if the game got there by a seek or an edit."""


def checked(expression: str) -> str:
    """Return EXPRESSION stripped, or raise `CommandError` if it is too long or does not compile."""
    expression = expression.strip()
    if len(expression) > MAX_EXPRESSION_LENGTH:
        raise CommandError(f"an expression has at most {MAX_EXPRESSION_LENGTH:,} characters")
    try:
        with warnings.catch_warnings(action="ignore"):
            compile(expression, "<eval>", "eval")
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise CommandError(f"SyntaxError: {getattr(error, 'msg', 'it is nested too deeply')}") from None
    return expression


def error_in(result: SampleResult) -> str:
    """Return the error in RESULT, or "" if it is a value."""
    return result["error"] if isinstance(result, dict) and "error" in result else ""


def is_fatal(result: SampleResult) -> bool:
    """Return whether RESULT is an error after which the expression must not be tried again."""
    return isinstance(result, dict) and "error" in result and result.get("is_fatal", False)


def as_plain(result: SampleResult) -> Any:
    """Return RESULT for a command's JSON. A value that JSON cannot hold is its text, and an error is None."""
    if isinstance(result, dict) and "text" in result and result.get("is_json"):
        return json.loads(result["text"])
    return result.get("text") if isinstance(result, dict) else result


def as_text(result: SampleResult) -> str:
    """Return RESULT as the user sees it."""
    if isinstance(result, dict):
        return result["text"] if "text" in result else result["error"]
    if isinstance(result, list):
        return f"({', '.join(map(as_text, result))})"
    if isinstance(result, str):
        return json.dumps(result, ensure_ascii=False)
    return f"{result:.7g}" if isinstance(result, float) else str(result)
