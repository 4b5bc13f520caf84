"""Turns the engine's mouse events, which count from the top left, into pyglet's, whose y points up."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from .inputs import WindowEvent
from .keyboard import Keyboard

_BUTTONS = {"left": 1, "middle": 2, "right": 4, "back": 8, "forward": 16}


class Mouse:
    """Keeps the pointer's place and the buttons that are held."""

    kinds = ("mousemove", "mousedelta", "mousedown", "mouseup", "wheel", "enter", "leave")

    def __init__(self, keyboard: Keyboard) -> None:
        self._keyboard = keyboard
        self._column = self._row = 0
        self._buttons = 0

    def translate(self, window: Any, event: dict[str, Any]) -> Iterator[WindowEvent]:
        """Apply one of the engine's events, and yield pyglet's."""
        kind = event["kind"]
        right, down = 0, 0
        if kind == "mousedelta":
            right, down = event["x"], event["y"]
            if not window._mouse_exclusive:  # If it is, the pointer stays where it is.
                self._column = max(0, min(self._column + right, window._width - 1))
                self._row = max(0, min(self._row + down, window._height - 1))
        elif kind in ("mousemove", "enter") and "x" in event:
            right, down = event["x"] - self._column, event["y"] - self._row
            self._column, self._row = event["x"], event["y"]
        x, y = window._mouse_x, window._mouse_y = self._column, window._height - 1 - self._row
        if kind in ("enter", "leave"):
            window._mouse_in_window = kind == "enter"
            yield f"on_mouse_{kind}", x, y
        elif kind == "wheel":
            yield "on_mouse_scroll", x, y, event.get("wheel_x", 0), event["wheel"]
        elif kind == "mousedown":
            self._buttons |= _BUTTONS[event["button"]]
            yield "on_mouse_press", x, y, _BUTTONS[event["button"]], self._keyboard.modifiers
        elif kind == "mouseup":
            self._buttons &= ~_BUTTONS[event["button"]]
            yield "on_mouse_release", x, y, _BUTTONS[event["button"]], self._keyboard.modifiers
        elif self._buttons:
            yield "on_mouse_drag", x, y, right, -down, self._buttons, self._keyboard.modifiers
        else:
            yield "on_mouse_motion", x, y, right, -down
