"""Summarises an exception in one short text."""

from __future__ import annotations

_MAX_SUMMARY_LENGTH = 2000


def summarise(error: BaseException) -> str:
    """Return the exception's type and message."""
    try:
        text = error.msg if isinstance(error, SyntaxError) else str(error)
    except Exception:
        text = "(its message could not be printed)"
    return (f"{type(error).__name__}: {text}" if text else type(error).__name__)[:_MAX_SUMMARY_LENGTH]
