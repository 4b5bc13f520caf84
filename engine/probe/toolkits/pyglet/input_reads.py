"""Recognises the ways in which a game polls input, so that a value can be traced back to a key press."""

from __future__ import annotations

from typing import Any

from ...cause_report import InputRead
from ...causes.inputs import BUTTON_EVENTS, KEY_EVENTS
from ...objects.type_adapters import bases_of, module_of, name_of
from .keyboard import Keyboard

_PAD_EVENTS = {
    "Controller": {
        **dict.fromkeys(("leftx", "lefty", "rightx", "righty", "lefttrigger", "righttrigger"), "padaxis"),
        **dict.fromkeys(("a", "b", "x", "y", "back", "start", "guide", "leftshoulder", "rightshoulder"), "padbutton"),
        **dict.fromkeys(("dpad", "dpadx", "dpady"), "padhat"),
    },
    "Joystick": {
        **dict.fromkeys(("x", "y", "z", "rx", "ry", "rz"), "padaxis"),
        **dict.fromkeys(("hat_x", "hat_y"), "padhat"),
        "buttons": "padbutton",
    },
}


def recognise(keyboard: Keyboard, owner: Any, name: str, argument: Any) -> InputRead | None:
    """With KEYBOARD given, this is a `Recogniser`."""
    kinds = [name_of(base) for base in bases_of(type(owner)) if module_of(base).startswith("pyglet.")]
    if "KeyStateHandler" in kinds and not name:
        return {"kinds": KEY_EVENTS, "keys": [keyboard.names.get(argument, "unknown")] if type(argument) is int else []}
    if "MouseStateHandler" in kinds:
        return {"kinds": BUTTON_EVENTS if type(argument) is int else ["mousemove", "mousedelta"], "keys": []}
    events = [_PAD_EVENTS[kind][name] for kind in kinds if name in _PAD_EVENTS.get(kind, ())]
    return {"kinds": events, "keys": []} if events else None
