"""Recognises a read of the keyboard, the mouse or a gamepad. Each toolkit adds a recogniser for its own."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ..cause_report import InputRead

KEY_EVENTS = ["keydown", "keyup"]
BUTTON_EVENTS = ["mousedown", "mouseup"]

# It is given an object, the attribute that is read or "", and the item or the first argument that follows, or None.
Recogniser = Callable[[Any, str, Any], InputRead | None]

recognisers: list[Recogniser] = []
# The input for which a toolkit is calling the game's handlers just now, innermost last.
being_handled: list[InputRead] = []


def input_read(owner: Any, name: str, argument: Any) -> InputRead | None:
    """Return which events decide `OWNER.NAME(ARGUMENT)` or `OWNER[ARGUMENT]`, if it reads input."""
    return next(filter(None, (recognise(owner, name, argument) for recognise in recognisers)), None)
