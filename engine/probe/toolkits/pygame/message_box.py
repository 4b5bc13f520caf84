"""Replaces `pygame.display.message_box`. The message goes to the log, and the default button is the answer."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from typing import Any

import pygame

from .checks import c_int


def message_box(
    title: str,
    message: str | None = None,
    message_type: str = "info",
    parent_window: Any = None,
    buttons: Sequence[str] = ("OK",),
    return_button: int = 0,
    escape_button: int | None = None,
) -> int:
    """Print the message, and return the default button.

    The arguments are checked here, because pygame's own function would open a real box, whatever SDL's driver.
    """
    for name, text in (("title", title), ("message", "" if message is None else message), ("type", message_type)):
        if not isinstance(text, str):
            raise TypeError(f"'{name}' must be str, not '{type(text).__name__}'")
    button_indexes = {
        "return_button": c_int(return_button),
        "escape_button": 0 if escape_button is None else c_int(escape_button),
    }
    if message_type not in ("info", "warn", "error"):
        raise ValueError(f"type should be 'info', 'warn' or 'error', got '{message_type}'")
    if parent_window is not None and not isinstance(parent_window, pygame.Window):
        raise TypeError("'parent_window' must be a Window")
    if isinstance(buttons, (str, dict)) or not hasattr(buttons, "__getitem__"):
        raise TypeError(f"'buttons' should be a sequence of string, got '{type(buttons).__name__}'")
    if not len(buttons):
        raise TypeError("'buttons' should contain at least 1 button")
    for name, index in button_indexes.items():
        if not -len(buttons) <= index < len(buttons):
            raise IndexError(f"{name} index out of range")
    if not all(isinstance(button, str) for button in buttons):
        raise TypeError("'buttons' should be a sequence of string")
    print(f"{title}: {message}" if message else title, file=sys.stderr)
    return button_indexes["return_button"] % len(buttons)
